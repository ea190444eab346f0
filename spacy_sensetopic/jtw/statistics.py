"""Each word's posterior, averaged over its occurrences (Section 3.5)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gensim_ext import EncodedCorpus, progress, thread_runner

from .encoder import Encoding
from .kernels import add_rows
from .sample import TrainingSample

Encode = Callable[[TrainingSample], Encoding]
_BATCH = 1 << 13


@dataclass(frozen=True)
class WordStatistics:
    """Means over each word's `seen` (V,) occurrences: μ (V, D), σ (V, D) and ζ (V, K)."""

    seen: np.ndarray
    means: np.ndarray
    sigmas: np.ndarray
    topics: np.ndarray

    def merged(self, later: "WordStatistics") -> "WordStatistics":
        """Pool with the statistics of more text, whose vocabulary may be longer."""
        old = len(self.seen)
        seen = later.seen.copy()
        seen[:old] += self.seen
        share = (later.seen[:old] / np.maximum(seen[:old], 1))[:, None].astype(np.float32)
        tables = []
        for name in ("means", "sigmas", "topics"):
            table = getattr(later, name).copy()
            table[:old] = (1 - share) * getattr(self, name) + share * table[:old]
            tables.append(table)
        return WordStatistics(seen, *tables)


def average_words(
    encode: Encode, sample: TrainingSample, topic_counts: np.ndarray, size: int, workers: int
) -> WordStatistics:
    """Encode the sample and average by word. `topic_counts` (V, K) places words that it lacks."""
    num_terms, num_topics = topic_counts.shape
    totals = [np.zeros((num_terms, width)) for width in (size, size, num_topics)]
    parts = sample.batches(_BATCH)
    with thread_runner(workers) as run:
        for start in progress(range(0, len(parts), workers), description="JTW word vectors"):
            group = parts[start : start + workers]
            encodings = run(encode, [(part,) for part in group])
            for part, found in zip(group, encodings, strict=True):
                for total, rows in zip(
                    totals, (found.mean, found.sigma, found.topics), strict=True
                ):
                    add_rows(part.corpus.tokens, rows, total)

    seen = sample.corpus.word_counts(num_terms)
    tables = [(total / np.maximum(seen, 1)[:, None]).astype(np.float32) for total in totals]
    missing = np.flatnonzero(seen == 0)
    if len(missing) and sample.inputs is None:
        alone = EncodedCorpus(missing.astype(np.int32), np.arange(len(missing) + 1, dtype=np.int64))
        found = encode(TrainingSample(alone))
        for table, rows in zip(tables, (found.mean, found.sigma, found.topics), strict=True):
            table[missing] = rows
    elif len(missing):
        # A front end needs a sentence, so such a word stands at the centre of its topics.
        shares = topic_counts + 1e-3
        shares /= shares.sum(axis=1, keepdims=True)
        for table, total in zip(tables, totals, strict=True):
            table[missing] = shares[missing] @ (shares.T @ total / (shares.T @ seen)[:, None])
    return WordStatistics(seen, *tables)
