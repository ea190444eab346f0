"""JTW in torch: the encoder, both decoders and the negative ELBO.

Shapes: S runs of L pivots with a margin of R tokens, so T = L + 2R tokens a run.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .batches import Minibatch
from .kernels import LOG_SIGMA_LIMIT, LOG_WEIGHT_LIMIT, NORM_FLOOR
from .parameters import FIXED, WORD_TABLES, Weights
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


def pool(pivot: Tensor, context: Tensor, nearness: Tensor, gains: Tensor) -> Tensor:
    """Add each pivot (S, L, D) to the direction of its weighted window.

    `context` is (S, T, D + 1), its last column a log weight. `nearness` (S, L, T) is each token's
    weight by distance, and 0 outside the window.
    """
    vectors, log_weights = context.split([pivot.shape[-1], 1], -1)
    scores = log_weights.mT + gains[2] * (pivot @ vectors.mT)
    total = (nearness * scores.clamp(max=LOG_WEIGHT_LIMIT).exp()) @ vectors
    length = total.square().sum(-1, keepdim=True).clamp(min=NORM_FLOOR**2).sqrt()
    return gains[0] * pivot + total * (gains[1] / length)


def posterior(pooled: Tensor, hidden: Tensor, output: Tensor) -> tuple[Tensor, Tensor]:
    """Return μ and log σ (Section 3.2): a linear path plus a perceptron with one hidden layer."""
    correction, log_sigma = affine(output, affine(hidden, pooled).relu()).chunk(2, -1)
    return pooled + correction, log_sigma.clamp(-LOG_SIGMA_LIMIT, LOG_SIGMA_LIMIT)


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
        for name, array in weights.items():
            tensor, freeze = torch.from_numpy(np.array(array)), name in FIXED or name in frozen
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
        """Estimate the negative ELBO (Equation 9) with one sample of z for each pivot."""
        layers, reach = self.layers, self.settings.reach
        words, documents, hidden_pivots, hidden_context, noise, candidates, log_draws, inputs = (
            torch.as_tensor(array, device=layers["gains"].device) for array in batch
        )
        places = torch.arange(words.shape[1], device=words.device)
        middle = slice(reach, -reach)
        apart = (places - places[middle, None]).abs()
        near = (documents[:, None] == documents[:, middle, None]) & (apart <= reach) & (apart > 0)
        window = near & (apart <= self.settings.window)

        if "pivot" in self.tables:
            pivot = self.tables["pivot"](words[:, middle]) * ~hidden_pivots[..., None]
            context = self.tables["context"](words)
            # A repeat of the pivot says nothing about its sense, and would give a hidden one away.
            near = near & (words[:, None] != words[:, middle, None])
        else:
            pivot = inputs[:, middle] @ layers["pivot_map"]
            context = F.pad(inputs @ layers["context_map"], (0, 1))
        nearness = layers["distance"][apart.clamp(max=reach)] * (near & ~hidden_context[:, None])
        pooled = pool(pivot, context, nearness, layers["gains"])
        mean, log_sigma = posterior(pooled, layers["hidden"], layers["posterior"])
        z = mean + log_sigma.exp() * noise  # Equation 4.
        zeta = affine(layers["topic"], z).softmax(-1)  # Equation 6.

        denominator = candidates, log_draws
        context_loss = self._word_loss("beta", zeta, words[:, None], *denominator)  # Equation 7.
        if "pivot" in self.tables:
            pivot_loss = self._word_loss("output", z, words[:, middle, None], *denominator)  # 5.
        else:
            decoded = F.normalize(affine(layers["pivot_decoder"], z), dim=-1)
            power = self.settings.angle_weight
            pivot_loss = power * angle_loss((decoded * inputs[:, middle]).sum(-1))
            decoded = F.normalize(affine(layers["context_decoder"], zeta), dim=-1)
            share = power / (2 * self.settings.window)
            context_loss = context_loss + share * angle_loss(decoded @ inputs.mT)

        terms = pivot_loss.mean(), (context_loss * window).sum(-1).mean()
        kl = prior_kl(mean, log_sigma).mean()
        total = terms[0] + terms[1] + self.settings.kl_weight * kl
        return Loss(total, terms[0].detach(), terms[1].detach(), kl.detach())

    def _word_loss(
        self, table: str, states: Tensor, targets: Tensor, candidates: Tensor, log_draws: Tensor
    ) -> Tensor:
        """-log softmax(table · state + bias)[target].

        `targets` is (S, L, 1) for a word each state, or (S, 1, T) for every word of its run.
        """
        rows = self.tables[table](torch.cat([candidates, targets.flatten()]))
        rivals, rows = rows.split([len(candidates), targets.numel()])
        rows = rows.view(len(targets), -1, rows.shape[-1])
        log_total = F.linear(states, rivals[:, :-1], rivals[:, -1] - log_draws).logsumexp(-1, True)
        states = F.pad(states, (0, 1), value=1.0)
        logits = states @ rows.mT if table == "beta" else (states * rows).sum(-1, keepdim=True)
        if self.settings.softmax == "full":
            return log_total - logits
        # The target joins the sampled denominator, which keeps the loss above zero.
        return F.softplus(log_total - logits)
