"""Minibatches as a pure function of (seed, step), read straight from a memory-mapped corpus.

A minibatch is S runs of L consecutive pivots, each run with a margin of R tokens on both sides.
Neighbouring pivots share most of their window, so the tables are read once a token, not 2R times.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .sample import TrainingSample
from .settings import JTWSettings
from .windows import standardize

_RUN = 32
_NEGATIVE_POWER = 0.75


class Minibatch(NamedTuple):
    """One step's data and every random draw that the step needs."""

    words: np.ndarray  # int64 (S, L + 2R)
    documents: np.ndarray  # int64 (S, L + 2R): equal for tokens of one document
    near: np.ndarray  # int64 (S, L, any): each pivot's neighbours in order, in the slot recipe
    dropped: np.ndarray  # bool (S, L + 2R): words that the bags must do without
    noise: np.ndarray  # float32 (S, L, D): ε of Equation 4
    candidates: np.ndarray  # int64 (C,): the words that stand for the softmax's denominator
    log_draws: np.ndarray  # float32 (C,): the log of each one's expected number of draws
    inputs: np.ndarray  # float32 (S, L + 2R, W); W is 0 without a front end
    shown: int  # The leading runs, whose pivots the encoder sees. The others' are hidden.


@dataclass
class BatchSource:
    """Draws minibatches. It holds only arrays, so it can be sent to another process."""

    data: TrainingSample
    counts: np.ndarray
    settings: JTWSettings
    seed: int
    input_mean: np.ndarray | None = None

    def __post_init__(self) -> None:
        weights = np.maximum(self.counts, 1) ** _NEGATIVE_POWER
        self._chances = weights / weights.sum()
        self._cumulative = np.cumsum(self._chances)

    def batch(self, step: int, rank: int = 0, ranks: int = 1) -> Minibatch:
        """Return the minibatch of `step`, or one data-parallel rank's share of it."""
        settings, corpus = self.settings, self.data.corpus
        rng = np.random.default_rng([self.seed, 3, step, rank])
        length = min(_RUN, settings.batch_size)
        runs = -(-settings.batch_size // (length * ranks))
        starts = rng.integers(len(corpus.tokens), size=(runs, 1))
        # Wrapping round gives the corpus's ends their fair share; each lap is new documents.
        laps, places = np.divmod(
            starts + np.arange(length + 2 * settings.reach), len(corpus.tokens)
        )
        documents = np.searchsorted(corpus.offsets, places, "right") + laps * len(corpus.offsets)

        if settings.softmax == "full":
            candidates, log_draws = np.arange(len(self.counts)), np.zeros(len(self.counts))
        else:
            # One draw from each of equal strata has less variance than independent draws.
            points = (np.arange(settings.negatives) + rng.random()) / settings.negatives
            candidates = np.searchsorted(self._cumulative[:-1], points, "right")
            log_draws = np.log(self._chances[candidates] * settings.negatives)

        inputs = np.zeros((*places.shape, 0), np.float32)
        if self.data.inputs is not None and self.input_mean is not None:
            inputs = standardize(self.data.inputs[places], self.input_mean)
        # Over a front end every token has a pivot vector, so there is nothing to rehearse.
        dropout = settings.pivot_dropout if self.data.inputs is None else 0.0
        near = np.zeros((runs, length, 0))
        if self.data.near is not None:
            near = self.data.near[places[:, settings.reach : -settings.reach]]
        return Minibatch(
            np.asarray(corpus.tokens[places], np.int64),
            documents,
            near.astype(np.int64),
            rng.random(places.shape) < settings.context_dropout,
            rng.standard_normal((runs, length, settings.vector_size), np.float32),
            candidates,
            log_draws.astype(np.float32),
            inputs,
            int((1 - dropout) * runs + rng.random()),
        )
