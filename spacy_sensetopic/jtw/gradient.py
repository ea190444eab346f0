"""The default recipe's loss and gradient, worked out by hand in NumPy.

It must equal `network.gradient`, which has the equations in their plain form and serves every
other case. This spares a default fit the import of torch, and its pool of threads.
"""

import numpy as np
from scipy.special import softmax

from gensim_ext.runtime.vectors import unit

from .batches import Minibatch
from .kernels import LOG_FLOOR, LOG_SIGMA_LIMIT, LOG_WEIGHT_LIMIT
from .parameters import Weights
from .settings import JTWSettings


@np.errstate(all="ignore")  # The trainer reports a loss that is not finite.
def slot_gradient(
    arrays: Weights, batch: Minibatch, settings: JTWSettings
) -> tuple[np.ndarray, Weights]:
    """Return the loss's pivot, context and KL terms, and its slope for each trained array.

    `arrays` is `batch.gather(weights)`. Below, a row is a pivot, and the first `shown` are seen.
    """
    slopes: Weights = {}
    size, split, length = settings.vector_size, settings.bag_size, batch.noise.shape[1]
    shown, share = batch.shown * length, np.float32(batch.share)

    def forward(name: str, rows: np.ndarray) -> np.ndarray:
        result = rows @ arrays[name][:-1]
        return np.add(result, arrays[name][-1], out=result)

    def backward(name: str, rows: np.ndarray, slope: np.ndarray, first: int = 0) -> np.ndarray:
        """Note the layer's slope, and return that of its inputs from the column `first` on."""
        slopes[name] = np.vstack([rows.T @ slope, np.ones(len(slope), np.float32) @ slope])
        return slope @ arrays[name][first:-1].T

    nearness, predicted = batch.windows(arrays["distance"], settings)
    bag, subject = _bags(arrays, batch, nearness, split)
    read = np.hstack([bag, arrays["neighbours"].reshape(len(bag), -1)])
    units = np.maximum(forward("slot_hidden", read), 0)
    mean = np.hstack([subject, forward("slot_output", units) + forward("slot_linear", bag)])
    mean[:shown] += arrays["gains"][0] * arrays["pivot"].reshape(shown, size)
    hidden = np.maximum(forward("hidden", mean), 0)
    log_sigma = forward("posterior", hidden).clip(-LOG_SIGMA_LIMIT, LOG_SIGMA_LIMIT)
    sigma = np.exp(log_sigma)
    jitter = sigma * batch.noise.reshape(mean.shape)
    z = mean + jitter
    kl = 0.5 * (np.vdot(mean, mean) + np.vdot(sigma, sigma) - mean.size) - log_sigma.sum()

    pivot_loss, d_z, slopes["output"] = _word_loss(arrays["output"], z, share, batch, settings)
    zeta = softmax(forward("topic", z[:shown]), axis=1)
    weights = share * predicted
    context_loss, d_zeta, slopes["beta"] = _word_loss(
        arrays["beta"], zeta, weights, batch, settings
    )
    d_logits = zeta * (d_zeta - (zeta * d_zeta).sum(1, keepdims=True))
    d_z[:shown] += backward("topic", z[:shown], d_logits)

    pull = share * np.float32(settings.kl_weight)
    d_log_sigma = (d_z * jitter + pull * (sigma * sigma - 1)) * (abs(log_sigma) < LOG_SIGMA_LIMIT)
    d_hidden = backward("posterior", hidden, d_log_sigma) * (hidden > 0)
    d_slot = backward("hidden", mean, d_hidden, split) + d_z[:, split:] + pull * mean[:, split:]
    backward("slot_linear", bag, d_slot, size)
    d_units = backward("slot_output", units, d_slot) * (units > 0)
    slopes["neighbours"] = backward("slot_hidden", read, d_units, size)
    return np.array([pivot_loss, context_loss, share * kl]), slopes


def _bags(
    arrays: Weights, batch: Minibatch, nearness: np.ndarray, split: int
) -> tuple[np.ndarray, np.ndarray]:
    """The direction of each pivot's bag, and the bag's part of its mean. Neither is trained."""
    gains, shown, vectors = arrays["gains"], slice(batch.shown), arrays["context"][..., :-1]
    shares = nearness * np.exp(np.minimum(arrays["context"][:, None, :, -1], LOG_WEIGHT_LIMIT))
    bag = unit(shares @ vectors)
    likeness = vectors[shown, batch.middle] @ vectors[shown].swapaxes(1, 2)
    attention = np.exp(np.minimum(gains[2] * likeness, LOG_WEIGHT_LIMIT))
    attended = (shares[shown] * attention) @ vectors[shown, :, :split]
    subject = gains[1] * unit(np.vstack([attended, bag[batch.shown :, :, :split]]))
    return np.concatenate(bag), np.concatenate(subject)


def _word_loss(
    rows: np.ndarray,
    states: np.ndarray,
    weights: np.ndarray | np.float32,
    batch: Minibatch,
    settings: JTWSettings,
) -> tuple[float, np.ndarray, np.ndarray]:
    """The weighted sum of -log softmax(row · state + bias)[target], and its slopes for both.

    With one weight, each state has a target of its own. With (S, L, T), each has its whole run.
    """
    rivals, targets = np.split(rows, [len(batch.candidates)])
    states = np.hstack([states, np.ones((len(states), 1), np.float32)])
    odds = states @ rivals.T
    odds -= batch.log_draws
    top = odds.max(1, keepdims=True)
    np.exp(np.maximum(np.subtract(odds, top, out=odds), LOG_FLOOR, out=odds), out=odds)
    total = odds @ np.ones((len(rivals), 1), np.float32)
    if weights.ndim:
        count, length, span = weights.shape
        runs, targets = (
            states.reshape(count, length, len(rows.T)),
            targets.reshape(count, span, len(rows.T)),
        )
        gaps = (top + np.log(total)).reshape(count, length, 1) - runs @ targets.swapaxes(1, 2)
    else:
        gaps = top + np.log(total) - np.einsum("ij,ij->i", states, targets)[:, None]
    losses = gaps if settings.softmax == "full" else np.logaddexp(0, gaps)
    d_gaps = weights * np.exp(gaps - losses)
    if weights.ndim:
        d_states, d_targets = d_gaps @ targets, d_gaps.swapaxes(1, 2) @ runs
    else:
        d_states, d_targets = d_gaps * targets, d_gaps * states
    pulls = d_gaps.sum(-1).reshape(-1, 1) / total
    d_states = pulls * (odds @ rivals) - d_states.reshape(states.shape)
    d_rows = np.vstack([odds.T @ (pulls * states), -d_targets.reshape(-1, len(rows.T))])
    return (weights * losses).sum(), d_states[:, :-1], d_rows
