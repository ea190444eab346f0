"""Minibatches as a pure function of (seed, step).

A minibatch is S runs of L consecutive pivots, each with a margin of R tokens on both sides, so
T = L + 2R tokens a run. Neighbouring pivots share most of their window, so the tables are read once
a token, not 2R times.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .parameters import WORD_TABLES, Weights
from .sample import TrainingSample
from .settings import JTWSettings
from .windows import standardize

_RUN = 32
_NEGATIVE_POWER = 0.75
# Drawing ε afresh would take a fifth of a step, so each step takes a random stretch of one store.
_SPARE_NOISE = 1 << 20


class Minibatch(NamedTuple):
    """One step's data and every random draw that the step needs, or some runs of them."""

    words: np.ndarray  # (S, T)
    documents: np.ndarray  # (S, T): equal for tokens of one document
    near: np.ndarray  # (S, L, any): each pivot's neighbours in order, in the slot recipe
    dropped: np.ndarray  # bool (S, T): words that the bags must do without
    noise: np.ndarray  # float32 (S, L, D): ε of Equation 4
    inputs: np.ndarray  # float32 (S, T, W); W is 0 without an encoder
    shown: int  # The leading runs, whose pivots the encoder sees. The others' are hidden.
    candidates: np.ndarray  # (C,): the words that stand for the softmax's denominator
    log_draws: np.ndarray  # float32 (C,): the log of each one's expected number of draws
    share: float  # Of each pivot in the loss, which is a mean over the whole minibatch.

    def pieces(self, runs: int) -> Iterator["Minibatch"]:
        """Cut into pieces of so many runs, whose losses and gradients add up to the whole's."""
        for first in range(0, len(self.words), runs):
            by_run = [rows[first : first + runs] for rows in self[:6]]
            fields: list[Any] = [*by_run, max(0, min(self.shown - first, runs)), *self[7:]]
            yield Minibatch(*fields)

    @property
    def middle(self) -> slice:
        """Where the pivots stand in a run."""
        reach = (self.words.shape[1] - self.noise.shape[1]) // 2
        return slice(reach, -reach)

    def ids(self, table: str) -> np.ndarray:
        """The rows that are read from a word table. A decoder's begin with the candidates'."""
        words, pivots = self.words, self.words[:, self.middle]
        if table in ("output", "beta"):
            targets = pivots if table == "output" else words[: self.shown]
            return np.concatenate([self.candidates, targets.ravel()])
        return {"pivot": pivots[: self.shown], "context": words, "neighbours": self.near}[table]

    def gather(self, weights: Weights) -> Weights:
        """The layers, and of each word table only the rows `ids`."""
        return {
            name: array.take(self.ids(name), axis=0) if name in WORD_TABLES else array
            for name, array in weights.items()
        }

    def windows(self, distance: np.ndarray, settings: JTWSettings) -> tuple[np.ndarray, np.ndarray]:
        """Each token's weight in each bag (S, L, T), and which ones a shown pivot predicts."""
        places, middle = np.arange(self.words.shape[1]), self.middle
        apart = abs(places - places[middle, None])
        bag = (self.documents[:, None] == self.documents[:, middle, None]) & (apart > 0)
        predicted = bag[: self.shown] & (apart <= settings.window)
        if settings.recipe != "paper" and not self.inputs.size:
            # A repeat of the pivot says nothing about its sense, and gives a hidden one away.
            bag &= self.words[:, None] != self.words[:, middle, None]
        weights = distance.take(apart, mode="clip") * (apart <= settings.reach)
        return weights * (bag & ~self.dropped[:, None]), predicted


@dataclass
class BatchSource:
    """Draws minibatches from `data`, and their rival words by the `counts` (V,)."""

    data: TrainingSample
    counts: np.ndarray
    settings: JTWSettings
    seed: int
    input_mean: np.ndarray | None = None

    def __post_init__(self) -> None:
        weights = np.maximum(self.counts, 1) ** _NEGATIVE_POWER
        self._chances = weights / weights.sum()
        self._cumulative = np.cumsum(self._chances)
        length = min(_RUN, self.settings.batch_size)
        self._shape = -(-self.settings.batch_size // length), length, self.settings.vector_size
        size = np.prod(self._shape) + _SPARE_NOISE
        self._noise = np.random.default_rng([self.seed, 5]).standard_normal(size, np.float32)

    def batch(self, step: int) -> Minibatch:
        """Return the minibatch of `step`."""
        settings, corpus, (runs, length, size) = self.settings, self.data.corpus, self._shape
        rng = np.random.default_rng([self.seed, 3, step])
        starts = rng.integers(len(corpus.tokens), size=(runs, 1))
        # Wrapping round gives the corpus's ends their fair share; each lap is new documents.
        laps, places = divmod(starts + np.arange(length + 2 * settings.reach), len(corpus.tokens))
        documents = np.searchsorted(corpus.offsets, places, "right") + laps * len(corpus.offsets)

        if settings.softmax == "full":
            candidates, log_draws = np.arange(len(self.counts)), np.zeros(len(self.counts))
        else:
            # One draw from each of equal strata has less variance than independent draws.
            points = (np.arange(settings.negatives) + rng.random()) / settings.negatives
            candidates = np.searchsorted(self._cumulative[:-1], points, "right")
            log_draws = np.log(self._chances[candidates] * settings.negatives)

        inputs, near = np.zeros((*places.shape, 0), np.float32), np.zeros((runs, length, 0), int)
        if self.data.inputs is not None and self.input_mean is not None:
            inputs = standardize(self.data.inputs[places], self.input_mean)
        if self.data.near is not None:
            near = self.data.near[places[:, settings.reach : -settings.reach]]
        # Over an encoder every token has a pivot vector, so there is nothing to rehearse.
        dropout = 0.0 if inputs.size else settings.pivot_dropout
        return Minibatch(
            corpus.tokens[places],
            documents,
            near,
            rng.random(places.shape) < settings.context_dropout,
            self._noise[rng.integers(_SPARE_NOISE) :][: runs * length * size].reshape(self._shape),
            inputs,
            int((1 - dropout) * runs + rng.random()),
            candidates,
            log_draws.astype(np.float32),
            1 / (runs * length),
        )
