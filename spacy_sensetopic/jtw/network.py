"""JTW in torch: the encoder, both decoders and the negative ELBO, for every recipe and device.

Shapes: S runs of L pivots with a margin of R tokens, so T = L + 2R tokens a run.
"""

from collections.abc import Mapping
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..encoders.devices import resolve_device
from .batches import Minibatch
from .kernels import LOG_SIGMA_LIMIT, LOG_WEIGHT_LIMIT, NORM_FLOOR
from .parameters import Weights, fixed_arrays
from .settings import JTWSettings

_opened = cache(resolve_device)  # A Ray task chooses its own GPU.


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
        unaided = direction(shares[shown:] @ vectors[shown:])
        return own + gains[1] * torch.cat([attended, unaided]), None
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


def negative_elbo(
    arrays: Mapping[str, Tensor],
    batch: Minibatch,
    nearness: Tensor,
    predicted: Tensor,
    settings: JTWSettings,
) -> Tensor:
    """Estimate Equation 9's pivot, context and KL terms, with one sample of z for each pivot.

    `arrays` is `batch.gather(weights)`, and the next two are `batch.windows`. Where the word is
    hidden, it is all that z must predict: the encoder has read the rest.
    """
    noise, inputs, log_draws = (
        torch.tensor(each, device=nearness.device)
        for each in (batch.noise, batch.inputs, batch.log_draws)
    )
    shown, middle = slice(batch.shown), batch.middle
    if "pivot" in arrays:
        pivot, context = arrays["pivot"], arrays["context"]
    else:
        pivot = inputs[:, middle] @ arrays["pivot_map"]
        context = F.pad(inputs @ arrays["context_map"], (0, 1))
    near = arrays["neighbours"].flatten(2) if "neighbours" in arrays else None
    query = pivot if near is None else context[shown, middle, :-1]
    pooled, _ = pool(pivot, query, context, nearness, near, arrays, settings)
    mean, log_sigma = posterior(pooled, arrays, settings.recipe)
    z = mean + log_sigma.exp() * noise  # Equation 4.
    zeta = topic_mixture(z[shown], arrays)

    def word_loss(rows: Tensor, states: Tensor, span: int) -> Tensor:
        """-log softmax(row · state + bias), for the `span` targets of each group of states."""
        rivals, targets = rows.tensor_split([len(log_draws)])
        targets = targets.view(len(states), span, rows.shape[1])
        log_total = F.linear(states, rivals[:, :-1], rivals[:, -1] - log_draws).logsumexp(-1, True)
        gaps = log_total - F.pad(states, (0, 1), value=1) @ targets.mT
        # The target joins the sampled denominator, which keeps the loss above zero.
        return gaps if settings.softmax == "full" else F.softplus(gaps)

    context_loss = word_loss(arrays["beta"], zeta, context.shape[1])  # Equation 7.
    if "pivot" in arrays:
        pivot_loss = word_loss(arrays["output"], z.flatten(0, 1)[:, None], 1)  # Equation 5.
    else:
        decoded = F.normalize(affine(arrays["pivot_decoder"], z), dim=-1)
        pivot_loss = settings.angle_weight * angle_loss((decoded * inputs[:, middle]).sum(-1))
        decoded = F.normalize(affine(arrays["context_decoder"], zeta), dim=-1)
        share = settings.angle_weight / (2 * settings.window)
        context_loss = context_loss + share * angle_loss(decoded @ inputs.mT)
    terms = pivot_loss, context_loss * predicted, prior_kl(mean, log_sigma)
    return batch.share * torch.stack([term.sum() for term in terms])


def gradient(
    arrays: Weights, batch: Minibatch, settings: JTWSettings, device: str
) -> tuple[np.ndarray, Weights]:
    """Return the loss's three terms, and its slope for each of the `arrays` that is trained."""
    tensor = partial(torch.tensor, device=_opened(device))
    trained = [name for name in arrays if name not in fixed_arrays(settings)]
    # A caller's no_grad or inference_mode block must not stop training.
    with torch.inference_mode(False), torch.enable_grad():
        tensors = {name: tensor(a, requires_grad=name in trained) for name, a in arrays.items()}
        nearness, predicted = map(tensor, batch.windows(arrays["distance"], settings))
        terms = negative_elbo(tensors, batch, nearness, predicted, settings)
        total = terms[0] + terms[1] + settings.kl_weight * terms[2]
        slopes = torch.autograd.grad(total, [tensors[name] for name in trained])
    found = {name: slope.cpu().numpy() for name, slope in zip(trained, slopes, strict=True)}
    return terms.detach().cpu().numpy(), found
