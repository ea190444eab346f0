"""The last step of a fit in the slot recipe: take part of each word's usual context off its pivot.

What all of a word's uses share says nothing of its senses. It also differs between a word's
inflections, and pulls the word's vector towards its part of speech and away from its subject.
"""

import numpy as np

from gensim_ext import thread_runner

from .encoder import CPUEncoder
from .kernels import add_rows
from .parameters import Weights
from .sample import TrainingSample
from .settings import JTWSettings
from .windows import find_windows

# The shares taken off, tuned on TWSI, SemCor and half of MEN. All of it would hurt unequal senses.
_BAG_SHARE = 0.8
_SLOT_SHARE = 0.3
_USES = 60  # Of a word, enough for their mean.
_BATCH = 1 << 15
_RIDGE = 1e-3


def centre_words(
    weights: Weights, sample: TrainingSample, settings: JTWSettings, seed: int, workers: int
) -> Weights:
    """Return weights with new pivots, and layers above them that answer nearly as before."""
    encoder, gain, size = CPUEncoder(weights, settings), weights["gains"][0], settings.vector_size
    chances = _USES / sample.corpus.word_counts(len(weights["pivot"])).clip(1)

    def pool(number: int, part: TrainingSample) -> tuple[np.ndarray, np.ndarray]:
        words = np.asarray(part.corpus.tokens)
        rows = np.random.default_rng([seed, 4, number]).random(len(words)) < chances[words]
        windows = find_windows(weights, part.corpus, None, part.near)
        return words[rows], encoder.pool(windows.take(rows))

    totals, seen = np.zeros((len(chances), size)), np.zeros(len(chances))
    scatter, parts = np.zeros((size, size)), list(enumerate(sample.batches(_BATCH)))
    with thread_runner(workers) as run:
        for start in range(0, len(parts), workers):
            for words, pooled in run(pool, parts[start : start + workers]):
                add_rows(words, pooled, totals)
                seen += np.bincount(words, minlength=len(seen))
                scatter += pooled.T @ pooled

    means = totals / np.maximum(seen, 1)[:, None]
    shares = np.where(np.arange(size) < settings.bag_size, _BAG_SHARE, _SLOT_SHARE)
    shifts = shares * (means - gain * weights["pivot"]) * (seen > 0)[:, None]
    # The least-squares map from a token's new mean back to its old one goes into the next layers.
    mixed = scatter - shifts.T @ totals
    moved = mixed - totals.T @ shifts + shifts.T * seen @ shifts
    ridge = _RIDGE * max(np.trace(moved) / size, 1) * np.eye(size)
    back = np.linalg.solve(moved + ridge, mixed + ridge)
    changed = {"pivot": weights["pivot"] - shifts / gain}
    for name in ("hidden", "topic"):
        changed[name] = np.vstack([back @ weights[name][:-1], weights[name][-1]])
    return weights | {name: array.astype(np.float32) for name, array in changed.items()}
