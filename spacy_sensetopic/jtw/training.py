"""Algorithm 1: minibatch descent on the negative ELBO.

The weights stay in this process. A minibatch is cut into pieces of a fixed size, whose gradients
are added in order, so threads and Ray's workers change nothing but the speed.
"""

import logging
import math
import warnings
from contextlib import ExitStack
from copy import deepcopy
from functools import partial
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from gensim_ext import progress, thread_runner
from gensim_ext.storage.checkpoints import CheckpointFolder

from ..encoders.devices import torch_threads
from .batches import BatchSource, Minibatch
from .checkpoint import TrainingState, deferred_interrupt
from .gradient import slot_gradient
from .kernels import add_rows
from .parameters import Weights
from .sample import Run
from .settings import JTWSettings

logger = logging.getLogger(__name__)

History: TypeAlias = list[dict[str, int | float]]
"""A record for each group of steps: its last "step", and its mean of each of TERMS."""
TERMS = ("loss", "pivot", "context", "kl")

# Each table's step relative to `word_rate`, in proportion to the length of its rows.
_TABLE_RATES = {"pivot": 0.5, "context": 1.0, "output": 2.0, "beta": 4.0, "neighbours": 3.0}
# Starting Adagrad's sums above zero keeps a rare word's first gradient from taking a full step.
_INITIAL_SUM = 2.5e-5
_MOMENTUM, _DECAY, _EPSILON = 0.9, 0.999, 1e-8
_RISING_STEPS = 30  # Adam's first steps are as large as any, and would undo the warm start.
_PIECE_RUNS = 16  # Their rows stay in the processor's cache. A GPU takes the whole minibatch.
_RECORDS = 50
_COLLAPSED_KL = 1.0  # Below a nat, z cannot tell even three words apart.


class PosteriorCollapseWarning(UserWarning):
    """Training left the posterior at the prior, so the vectors say little about their tokens."""


def train(
    run: Run, state: TrainingState, checkpoint: CheckpointFolder | None = None, known_words: int = 0
) -> tuple[Weights, History]:
    """Take the steps that `state` has left.

    With `known_words`, as in an update, only β and the rows of later words are trained.
    """
    state, settings, steps = deepcopy(state), run.settings, len(state.losses)
    source = BatchSource(
        run.sample, run.counts, settings, run.seed, state.weights.get("input_mean")
    )
    with ExitStack() as stack:
        compute, device = stack.enter_context(thread_runner(run.workers)), run.device
        if run.cluster is not None:
            from .distributed import ray_runner

            compute, device = ray_runner(run.cluster)
        gradient: Any = slot_gradient
        if (settings.recipe, settings.init, device) != ("slot", "warm", "cpu"):
            from . import network

            gradient = partial(network.gradient, device=device)
            stack.enter_context(torch_threads(1))
        bar = stack.enter_context(progress(total=steps, initial=state.step, description="JTW"))
        interrupted = stack.enter_context(deferred_interrupt())
        first_step = state.step
        while state.step < steps and not interrupted():
            batch = source.batch(state.step)
            pieces = [*batch.pieces(_PIECE_RUNS)] if run.cluster or device == "cpu" else [batch]
            calls = [(piece.gather(state.weights), piece, settings) for piece in pieces]
            terms, slopes = zip(*compute(gradient, calls), strict=True)
            pivot, context, kl = np.sum(terms, axis=0, dtype=float).tolist()
            if not math.isfinite(loss := pivot + context + settings.kl_weight * kl):
                raise FloatingPointError(
                    f"JTW's loss is {loss} at step {state.step}. Lower learning_rate or word_rate."
                )
            _step(state, pieces, slopes, settings, known_words)
            state.losses[state.step], state.step = (loss, pivot, context, kl), state.step + 1
            bar.update()
            logger.debug("JTW step %d of %d: loss %.2f, KL %.2f", state.step, steps, loss, kl)
            if checkpoint and checkpoint.due:
                state.save(checkpoint)
        if state.step > first_step:
            state.save(checkpoint)
    ends = [*range(0, steps, math.ceil(steps / _RECORDS) or 1), steps]
    history = [
        {"step": end, **dict(zip(TERMS, state.losses[start:end].mean(0).tolist(), strict=True))}
        for start, end in pairwise(ends)
    ]
    kl = history[-1]["kl"] if history else math.nan
    logger.info("JTW took %d steps, and ended at KL %.2f nats a token.", steps, kl)
    if kl < _COLLAPSED_KL:
        warnings.warn(
            f"JTW's posterior has collapsed: its KL is {kl:.2f} nats a token, and a useful model "
            f"has well over {_COLLAPSED_KL:g}. Use init='warm', lower kl_weight, or add text.",
            PosteriorCollapseWarning,
            stacklevel=4,
        )
    return state.weights, history


def _step(
    state: TrainingState,
    pieces: list[Minibatch],
    slopes: tuple[Weights, ...],
    settings: JTWSettings,
    known_words: int,
) -> None:
    """Move the weights, at a rate that rises briefly and then falls linearly to zero."""
    number, left = state.step + 1, 1 - state.step / len(state.losses)
    if settings.recipe == "slot":
        left *= min(1, number / _RISING_STEPS)
    new_words = len(state.weights["beta"]) - known_words
    for name in slopes[0]:
        array, parts = state.weights[name], [each[name] for each in slopes]
        if name in _TABLE_RATES:
            if name not in state.moments:
                state.moments[name] = np.full(len(array), _INITIAL_SUM, np.float32)
            ids = np.concatenate([piece.ids(name).ravel() for piece in pieces])
            rows = np.concatenate([part.reshape(-1, array.shape[1]) for part in parts])
            # New words are the last rows of every table.
            first = len(array) - new_words if known_words and name != "beta" else 0
            rate = left * settings.word_rate * _TABLE_RATES[name]
            adagrad(ids, rows, rate, first, state.moments[name], array)
        elif not known_words:
            if name not in state.moments:
                state.moments[name] = np.zeros((2, *array.shape), np.float32)
            adam(sum(parts), left * settings.learning_rate, number, state.moments[name], array)


def adagrad(
    ids: Any, slopes: Any, rate: float, first: int, squares: np.ndarray, table: np.ndarray
) -> None:
    """Move the rows `ids`, from `first` up, by at most `rate`. Each has one sum of `squares`."""
    rows, places = np.unique(ids, return_inverse=True)
    summed = np.zeros((len(rows), table.shape[1]), np.float32)
    add_rows(places, slopes, summed, 0, table.shape[1])
    squares[rows] += np.einsum("ij,ij->i", summed, summed)
    table[rows] -= summed * (rate / np.sqrt(squares[rows]) * (rows >= first))[:, None]


def adam(slope: Any, rate: float, step: int, moments: np.ndarray, layer: np.ndarray) -> None:
    """Kingma and Ba's update of `layer` and its two `moments`, at the `step` counted from 1."""
    mean, square = moments
    mean += (1 - _MOMENTUM) * (slope - mean)
    square += (1 - _DECAY) * (slope * slope - square)
    layer -= rate / (1 - _MOMENTUM**step) * mean / (np.sqrt(square / (1 - _DECAY**step)) + _EPSILON)
