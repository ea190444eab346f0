"""JTW in torch: the encoder, both decoders and the negative ELBO.

Shapes: S runs of L pivots with a margin of R tokens, so T = L + 2R tokens a run.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .batches import Minibatch
from .kernels import LOG_SIGMA_LIMIT, LOG_WEIGHT_LIMIT, NORM_FLOOR
from .parameters import WORD_TABLES, Weights, fixed_arrays
from .settings import JTWSettings


class Loss(NamedTuple):
    """Means over a minibatch's pivots, in nats. Only `total` carries a gradient."""

    total: Tensor
    pivot: Tensor
    context: Tensor
    kl: Tensor


def affine(layer: Tensor, vectors: Tensor) -> Tensor:
    """Apply a dense layer whose last row is its bias."""
    return F.linear(vectors, layer[:-1].T, layer[-1])


def prior_kl(mean: Tensor, log_sigma: Tensor) -> Tensor:
    """KL(q ‖ N(0, I)), with the sign of Equation 2; Equation 9 misprints it."""
    return 0.5 * (mean.square() + (2 * log_sigma).exp() - 1 - 2 * log_sigma).sum(-1)


def angle_loss(cosine: Tensor) -> Tensor:
    """-log cos(½ arccos c) of Equation 11, as -½ log((1 + c) / 2): finite gradients at c = 1."""
    return -0.5 * ((1 + cosine) / 2).clamp(min=1e-6).log()


def direction(vectors: Tensor) -> Tensor:
    """Scale to length 1, with a finite gradient at 0."""
    return vectors * vectors.square().sum(-1, keepdim=True).clamp(min=NORM_FLOOR**2).rsqrt()


def pool(
    pivot: Tensor,
    query: Tensor,
    context: Tensor,
    nearness: Tensor,
    near: Tensor | None,
    layers: Mapping[str, Tensor],
    settings: JTWSettings,
) -> tuple[Tensor, Tensor | None]:
    """Return the pooled vectors (S, L, D), and in the slot recipe the same with every word hidden.

    `pivot` holds the words of the leading runs, and those of the others are hidden. A bag attends
    to words like the pivot's `query`. `context` is (S, T, D + 1), its last column a log weight.
    `nearness` (S, L, T) is each token's weight by distance, and 0 outside the bag. `near` is the
    neighbours' vectors side by side, (S, L, any).
    """
    gains, size, shown = layers["gains"], settings.bag_size, len(pivot)
    vectors, log_weights = context.split([settings.vector_size, 1], -1)
    own = F.pad(gains[0] * pivot, (0, 0, 0, 0, 0, len(context) - shown))
    if settings.recipe == "paper":
        return own + nearness @ vectors, None
    shares = nearness * log_weights.mT.clamp(max=LOG_WEIGHT_LIMIT).exp()
    attention = (gains[2] * (query @ vectors[:shown].mT)).clamp(max=LOG_WEIGHT_LIMIT).exp()
    attended = direction((shares[:shown] * attention) @ vectors[:shown, :, :size])
    if near is None:
        return own + gains[1] * torch.cat(
            [attended, direction(shares[shown:] @ vectors[shown:])]
        ), None
    bag = direction(shares @ vectors)
    slot, unaided = slot_network(bag, near, layers), gains[1] * direction(bag[..., :size])
    pooled = torch.cat([torch.cat([gains[1] * attended, unaided[shown:]]), slot], -1)
    return own + pooled, torch.cat([unaided, slot], -1)


def slot_network(bag: Tensor, near: Tensor, layers: Mapping[str, Tensor]) -> Tensor:
    """What the neighbours, in order, and the bag say of the word that stands between them."""
    units = affine(layers["slot_hidden"], torch.cat([bag, near], -1)).relu()
    return affine(layers["slot_output"], units) + affine(layers["slot_linear"], bag)


def posterior(pooled: Tensor, layers: Mapping[str, Tensor], recipe: str) -> tuple[Tensor, Tensor]:
    """Return μ and log σ (Section 3.2), from a perceptron with one hidden layer.

    It gives the paper's mean, corrects the bag recipe's, and leaves the slot recipe's as it is.
    """
    outputs = affine(layers["posterior"], affine(layers["hidden"], pooled).relu())
    own, log_sigma = outputs.tensor_split([-pooled.shape[-1]], -1)
    mean = own if recipe == "paper" else pooled + own if recipe == "bag" else pooled
    return mean, log_sigma.clamp(-LOG_SIGMA_LIMIT, LOG_SIGMA_LIMIT)


def topic_mixture(z: Tensor, layers: Mapping[str, Tensor]) -> Tensor:
    """ζ of Equation 6. The paper's perceptron has a hidden layer, and ours has none."""
    if "topic_hidden" in layers:
        z = affine(layers["topic_hidden"], z).relu()
    return affine(layers["topic"], z).softmax(-1)


class JTWNetwork(nn.Module):
    """The trainable form of `Weights`. `forward` uses every parameter, as DDP requires.

    Word tables are sparse `nn.Embedding`s, which is how DDP knows to exchange only touched rows.
    """

    def __init__(
        self, weights: Weights, settings: JTWSettings, frozen: Collection[str] = ()
    ) -> None:
        super().__init__()
        self.settings = settings
        self.tables, self.layers = nn.ModuleDict(), nn.ParameterDict()
        frozen = fixed_arrays(settings).union(frozen)
        for name, array in weights.items():
            tensor, freeze = torch.from_numpy(np.array(array)), name in frozen
            if name in WORD_TABLES:
                self.tables[name] = nn.Embedding.from_pretrained(tensor, freeze, sparse=True)
            else:
                self.layers[name] = nn.Parameter(tensor, requires_grad=not freeze)

    def weights(self) -> Weights:
        """Return a copy of every array, on the CPU."""
        tensors = {name: table.get_parameter("weight") for name, table in self.tables.items()}
        tensors.update(self.layers.items())
        return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}

    def forward(self, batch: Minibatch) -> Loss:
        """Estimate the negative ELBO (Equation 9) with one sample of z for each pivot.

        Where the word is hidden, it is all that z must predict: the encoder has read the rest.
        """
        layers, settings, reach = dict(self.layers.items()), self.settings, self.settings.reach
        words, documents, near, dropped, noise, candidates, log_draws, inputs = (
            torch.as_tensor(array, device=layers["gains"].device) for array in batch[:-1]
        )
        places = torch.arange(words.shape[1], device=words.device)
        shown, middle = slice(batch.shown), slice(reach, -reach)
        apart = (places - places[middle, None]).abs()
        bag = (documents[:, None] == documents[:, middle, None]) & ((apart <= reach) & (apart > 0))
        window = bag[shown] & (apart <= settings.window)

        if "pivot" in self.tables:
            pivot, context = (
                self.tables["pivot"](words[shown, middle]),
                self.tables["context"](words),
            )
            if settings.recipe != "paper":
                # A repeat of the pivot says nothing about its sense, and gives a hidden one away.
                bag = bag & (words[:, None] != words[:, middle, None])
        else:
            pivot = inputs[:, middle] @ layers["pivot_map"]
            context = F.pad(inputs @ layers["context_map"], (0, 1))
        nearness = layers["distance"][apart.clamp(max=reach)] * (bag & ~dropped[:, None])
        beside = self.tables["neighbours"](near).flatten(2) if "neighbours" in self.tables else None
        query = pivot if beside is None else context[shown, middle, :-1]
        pooled, _ = pool(pivot, query, context, nearness, beside, layers, settings)
        mean, log_sigma = posterior(pooled, layers, settings.recipe)
        z = mean + log_sigma.exp() * noise  # Equation 4.
        zeta = topic_mixture(z[shown], layers)

        denominator = candidates, log_draws
        context_loss = self._word_loss(
            "beta", zeta, words[shown, None], *denominator
        )  # Equation 7.
        if "pivot" in self.tables:
            pivot_loss = self._word_loss("output", z, words[:, middle, None], *denominator)  # 5.
        else:
            decoded = F.normalize(affine(layers["pivot_decoder"], z), dim=-1)
            power = settings.angle_weight
            pivot_loss = power * angle_loss((decoded * inputs[:, middle]).sum(-1))
            decoded = F.normalize(affine(layers["context_decoder"], zeta), dim=-1)
            share = power / (2 * settings.window)
            context_loss = context_loss + share * angle_loss(decoded @ inputs.mT)

        terms = pivot_loss.mean(), (context_loss * window).sum() / pivot_loss.numel()
        kl = prior_kl(mean, log_sigma).mean()
        total = terms[0] + terms[1] + settings.kl_weight * kl
        return Loss(total, terms[0].detach(), terms[1].detach(), kl.detach())

    def _word_loss(
        self, table: str, states: Tensor, targets: Tensor, candidates: Tensor, log_draws: Tensor
    ) -> Tensor:
        """-log softmax(table · state + bias)[target].

        `targets` is (S, L, 1) for a word each state, or (S, 1, T) for every word of its run.
        """
        rows = self.tables[table](torch.cat([candidates, targets.flatten()]))
        rivals, rows = rows.split([len(candidates), targets.numel()])
        rows = rows.view(len(targets), targets.shape[1] * targets.shape[2], rows.shape[-1])
        log_total = F.linear(states, rivals[:, :-1], rivals[:, -1] - log_draws).logsumexp(-1, True)
        vectors, bias = rows.split([states.shape[-1], 1], -1)
        if table == "beta":
            logits = states @ vectors.mT + bias.mT
        else:
            logits = (states * vectors).sum(-1, keepdim=True) + bias
        if self.settings.softmax == "full":
            return log_total - logits
        # The target joins the sampled denominator, which keeps the loss above zero.
        return F.softplus(log_total - logits)
