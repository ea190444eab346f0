"""Each word's posterior, averaged over its occurrences (Section 3.5), and centring by it."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from gensim_ext import progress, thread_runner
from gensim_ext.storage.records import Array, Record

from .encoder import CPUEncoder, Encoding
from .kernels import add_rows
from .parameters import Weights
from .sample import Run, TrainingSample
from .windows import find_windows

_BATCH = 1 << 15
_USES = 128  # Of a word. More would hardly move their mean.
_CENTRING_USES = 32
# The shares that centring takes off, tuned on TWSI, SemCor and half of MEN.
_BAG_SHARE = 0.8
_SLOT_SHARE = 0.3
_RIDGE = 1e-3


@dataclass(frozen=True)
class WordStatistics(Record):
    """Means over each word's `seen` occurrences, or a sample of them: μ, σ and ζ."""

    seen: Annotated[np.ndarray, Array(np.int64, "V", low=0)]
    means: Annotated[np.ndarray, Array(np.float32, "V", "D")]
    sigmas: Annotated[np.ndarray, Array(np.float32, "V", "D", low=1e-6)]
    topics: Annotated[np.ndarray, Array(np.float32, "V", "K", low=0)]

    def tables(self) -> list[np.ndarray]:
        return [self.means, self.sigmas, self.topics]

    def merged(self, later: "WordStatistics") -> "WordStatistics":
        """Pool with the statistics of more text, whose vocabulary may be longer."""
        old, seen, tables = len(self.seen), later.seen.copy(), list(map(np.copy, later.tables()))
        seen[:old] += self.seen
        share = (later.seen[:old] / np.maximum(seen[:old], 1))[:, None].astype(np.float32)
        for earlier, table in zip(self.tables(), tables, strict=True):
            table[:old] = (1 - share) * earlier + share * table[:old]
        return WordStatistics(seen, *tables)


def survey(run: Run, weights: Weights, uses: np.ndarray | int) -> tuple[WordStatistics, np.ndarray]:
    """Return the means over about `uses` of each word, and the sum of all their μ μᵀ."""
    chances = uses / run.sample.corpus.word_counts(len(run.counts)).clip(1)
    encode, size = CPUEncoder(weights, run.settings), run.settings.vector_size

    def read(number: int, part: TrainingSample) -> tuple[np.ndarray, Encoding, np.ndarray]:
        words = np.asarray(part.corpus.tokens, np.int64)
        rows = np.random.default_rng([run.seed, 4, number]).random(len(words)) < chances[words]
        found = encode(find_windows(weights, part.corpus, part.inputs, part.near).take(rows))
        return words[rows], found, found.mean.T @ found.mean

    widths = size, size, weights["topic"].shape[1]
    totals = [np.zeros((len(chances), width), np.float32) for width in widths]
    seen, scatter = np.zeros(len(chances), np.int64), np.zeros((size, size))
    parts = list(enumerate(run.sample.batches(_BATCH)))
    with thread_runner(run.workers) as compute:
        for start in progress(range(0, len(parts), run.workers), description="JTW's words"):
            for words, found, products in compute(read, parts[start : start + run.workers]):
                for rows, total in zip(found.arrays(), totals, strict=False):
                    add_rows(words, rows, total, 0, rows.shape[1])
                seen += np.bincount(words, minlength=len(seen))
                scatter += products
    divisors = seen.clip(1).astype(np.float32)[:, None]
    return WordStatistics(seen, *(total / divisors for total in totals)), scatter


def average_words(run: Run, weights: Weights) -> WordStatistics:
    """Return every word's means. One that the sample lacks stands at the centre of its topics."""
    found, _ = survey(run, weights, _USES)
    seen, missing = run.sample.corpus.word_counts(len(run.counts)), found.seen == 0
    shares = run.topic_counts + 1e-3
    shares /= shares.sum(axis=1, keepdims=True)
    uses = shares.T * seen
    for table in found.tables():
        table[missing] = shares[missing] @ (uses @ table / uses.sum(axis=1, keepdims=True))
    return WordStatistics(seen, *found.tables())


def centre_words(run: Run, weights: Weights) -> Weights:
    """Take part of each word's usual context off its pivot. The layers above answer as before.

    What all of a word's uses share says nothing of its senses. It also differs between a word's
    inflections, and pulls its vector towards its part of speech. All of it would hurt rare senses.
    """
    found, scatter = survey(run, weights, _CENTRING_USES)
    gain, size, seen = weights["gains"][0], run.settings.vector_size, found.seen[:, None]
    shares = np.where(np.arange(size) < run.settings.bag_size, _BAG_SHARE, _SLOT_SHARE)
    shifts = shares * (found.means - gain * weights["pivot"]) * (seen > 0)
    totals = seen * found.means
    # The least-squares map from a token's new mean back to its old one goes into the next layers.
    mixed = scatter - shifts.T @ totals
    moved = mixed - totals.T @ shifts + shifts.T @ (seen * shifts)
    ridge = _RIDGE * max(np.trace(moved) / size, 1) * np.eye(size)
    back = np.linalg.solve(moved + ridge, mixed + ridge)
    changed = {"pivot": weights["pivot"] - shifts / gain}
    for name in ("hidden", "topic"):
        changed[name] = np.vstack([back @ weights[name][:-1], weights[name][-1]])
    return weights | {name: array.astype(np.float32) for name, array in changed.items()}
