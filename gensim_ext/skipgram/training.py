"""HCT-S's settings, and its passes of stochastic gradient descent over the corpus."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..corpus.encoded import EncodedCorpus
from ..hct.fitted import FittedHCT
from ..hct.rule import MAX_WINDOW
from ..runtime.bars import progress
from ..runtime.compiled import frozen
from ..runtime.settings import CheckedSettings, number, whole
from .kernels import train_batch

_AUTO_TOKENS, _AUTO_EPOCHS = 5_000_000, (2, 20)
_BATCH_VALUES = 1 << 22  # Of sense vectors at a time.
_NOISE_POWER, _NOISE_SLOTS = 0.75, 16
# Each topic's row moves thousands of times for one move of a rare word's, and would drown it.
TOPIC_RATE = 0.01


@dataclass(frozen=True, kw_only=True)
class SkipGramSettings(CheckedSettings):
    """The keyword settings of `HCTSkipGram`, which are saved with it."""

    vector_size: Annotated[int, whole(1, 2048)]
    window: Annotated[int, whole(1, MAX_WINDOW)]
    epochs: Annotated[int | None, whole(1, 10_000)]
    negative: Annotated[int, whole(1, 100)]
    sample: Annotated[float, number(0, 1)]
    learning_rate: Annotated[float, number(0, 1, exclusive=True)]
    refinements: Annotated[int, whole(0, 100)]
    random_state: Annotated[int, whole(0)]


def train(
    corpus: EncodedCorpus, hct: FittedHCT, settings: SkipGramSettings, workers: int
) -> tuple[np.ndarray, np.ndarray, list[float]]:
    """Return the word vectors (words, size), topic vectors (topics, size) and epochs' losses.

    A word's vector is the sum of its input and output rows. The steps run on one thread in a seeded
    order, so one seed gives one model; `workers` compute the sense vectors.
    """
    random, size = np.random.default_rng(settings.random_state), settings.vector_size
    word_inputs = (random.random((hct.num_terms, size), np.float32) - 0.5) / size
    outputs, topic_inputs = np.zeros_like(word_inputs), np.zeros((hct.num_topics, size), np.float32)
    counts = corpus.word_counts(hct.num_terms)
    keep, noise = keep_probabilities(counts, settings.sample), noise_table(counts)
    window = settings.window if corpus.ordered else len(corpus.tokens)
    epochs = settings.epochs or int(np.clip(-(-_AUTO_TOKENS // counts.sum()), *_AUTO_EPOCHS))
    total, done, losses = epochs * len(corpus.tokens), 0, []
    with progress(total=total, description="Skip-gram", unit="token", unit_scale=True) as bar:
        for _ in range(epochs):
            # A corpus that is sorted by subject would otherwise be remembered by its end.
            order, sums = random.permutation(len(corpus)), np.zeros(2)
            ends = np.cumsum(np.diff(corpus.offsets)[order]) // (_BATCH_VALUES // hct.num_topics)
            for documents in np.split(order, np.flatnonzero(np.diff(ends)) + 1):
                places, offsets = corpus.positions(documents)
                batch = EncodedCorpus(np.asarray(corpus.tokens[places]), offsets, corpus.ordered)
                senses = hct.analyze(batch, workers=workers).sense_vectors
                rate = np.float32(settings.learning_rate * (1 - done / total))
                sums += train_batch(
                    *map(frozen, (batch.tokens, batch.offsets, senses)),
                    *(keep, noise, word_inputs, topic_inputs, outputs),
                    *(window, settings.negative, rate, np.float32(TOPIC_RATE)),
                    random.integers(2**64, dtype=np.uint64),
                )
                done += len(batch.tokens)
                bar.update(len(batch.tokens))
            losses.append(float(sums[0] / max(sums[1], 1)))
    return word_inputs + outputs, topic_inputs, losses


def keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """Return word2vec's subsampling: each word's chance to be trained on. 0 keeps every token."""
    if sample == 0:
        return np.ones(len(counts))
    ratio = sample * counts.sum() / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1)


def noise_table(counts: np.ndarray) -> np.ndarray:
    """Return word ids, int32, each about as often as its count to the power ¾."""
    shares, size = np.cumsum(counts**_NOISE_POWER), max(_NOISE_SLOTS * len(counts), 1 << 12)
    return np.searchsorted(shares / shares[-1], (np.arange(size) + 0.5) / size).astype(np.int32)
