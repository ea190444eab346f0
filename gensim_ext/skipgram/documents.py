"""How HCT-S turns a document into a vector.

The start is a weighted mean of the document's token vectors. A refinement then replaces the vector
of each word and topic by the sum of the whitened vectors of the documents that hold it: one step of
subspace iteration towards a latent semantic analysis. Skip-gram sees a rare word too seldom to give
it such a vector.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from scipy.sparse import csr_matrix, hstack

from ..corpus.encoded import EncodedCorpus
from ..hct.fitted import FittedHCT
from ..runtime.bars import progress
from ..runtime.vectors import unit, whitening
from ..storage.records import Array, Record

BATCH_TOKENS = 1 << 18
# These four were tuned on the news documents that are not scored.
COUNT_POWER = 0.3  # A word's repeats in a document add little.
RARITY_POWER = 0.4  # A word weighs its number of documents to minus this.
SENSE_WEIGHT = 0.15  # The length of the Bag of Senses beside the words'.
WHITENING = 0.8  # Just short of 1, so that the widest axes still count a little more.
LARGEST_VALUE = 10**9
"""No trained value comes near this, and below it float32 sums of squares cannot overflow."""
_BOUNDED = {"low": -LARGEST_VALUE, "below": LARGEST_VALUE}
_BATCH_DOCUMENTS = 1 << 14
_VARIANCE_FLOOR = 1e-4  # Of the largest, so that whitening does not blow up rounding errors.


@dataclass(frozen=True, eq=False)
class Pooling(Record):
    """All that document vectors depend on, beside HCT.

    Attributes:
        word_weights: a word weighs this times its count to `count_power`.
        table: a vector for each column of `features`, which are the words and then the topics.
        sense_weight: the Bag of Senses' length beside the words'; 0 before any refinement.
        mean, whitening: measured on the training documents.
    """

    word_weights: Annotated[np.ndarray, Array(np.float32, "V", low=1e-9, below=LARGEST_VALUE)]
    table: Annotated[np.ndarray, Array(np.float32, "R", "D", **_BOUNDED)]
    count_power: float
    sense_weight: float
    mean: Annotated[np.ndarray, Array(np.float32, "D", **_BOUNDED)]
    whitening: Annotated[np.ndarray, Array(np.float32, "D", "D", **_BOUNDED)]

    def __post_init__(self) -> None:
        if not (0 <= self.count_power <= 1 and 0 <= self.sense_weight <= 100):
            raise ValueError("its pooling weights are out of range")

    def features(self, batch: EncodedCorpus, hct: FittedHCT, workers: int) -> csr_matrix:
        """Return (documents, words + topics): the words' weights, then the Bag of Senses."""
        known = batch.known()
        parts = np.ones(len(known.tokens), np.float32), known.tokens, known.offsets
        words = csr_matrix(parts, (len(known), len(self.word_weights)), copy=True)
        words.sum_duplicates()
        words.data = words.data**self.count_power * self.word_weights[words.indices]
        bags = hct.analyze(batch, workers=workers, per_token=False).document_vectors
        if self.sense_weight:
            lengths, bags = (
                np.sqrt(words.power(2).sum(axis=1).A1),
                self.sense_weight * np.sqrt(bags),
            )
        else:
            lengths = words.sum(axis=1).A1
        words.data /= np.repeat(lengths, np.diff(words.indptr))
        return hstack([words, csr_matrix(bags * (lengths > 0)[:, None])], "csr")

    def vectors(self, batch: EncodedCorpus, hct: FittedHCT, workers: int) -> np.ndarray:
        """Return (documents, size) at length 1, or zeros for a document with no known word."""
        pooled = unit(self.features(batch, hct, workers) @ self.table)
        centred = (pooled - self.mean) * pooled.any(axis=1, keepdims=True)
        # BLAS would round a row differently depending on the rows beside it.
        return unit(np.einsum("di,ij->dj", centred, self.whitening))


def batches(corpus: EncodedCorpus) -> Iterator[EncodedCorpus]:
    """Yield slices that are bounded in both tokens and documents."""
    for first in range(0, len(corpus), _BATCH_DOCUMENTS):
        yield from corpus.slice(first, first + _BATCH_DOCUMENTS).batches(BATCH_TOKENS)


def fit_pooling(
    corpus: EncodedCorpus, hct: FittedHCT, table: np.ndarray, refinements: int, workers: int
) -> Pooling:
    """Fit in `refinements + 2` passes, from the word vectors stacked on the topic vectors."""
    size, spread = table.shape[1], np.zeros(hct.num_terms)
    for batch in batches(corpus):
        owners = np.repeat(np.arange(len(batch)), np.diff(batch.offsets))
        pairs = np.unique(owners * hct.num_terms + batch.tokens)
        spread += np.bincount(pairs % hct.num_terms, minlength=hct.num_terms)
    weights = (np.maximum(spread, 1) ** -RARITY_POWER).astype(np.float32)
    pooling = Pooling(weights, table, COUNT_POWER, 0.0, np.zeros(size), np.eye(size))

    with progress(total=(refinements + 1) * len(corpus), description="Pooling", unit="doc") as bar:
        for step in range(refinements + 1):
            refined = replace(pooling, sense_weight=SENSE_WEIGHT)
            # With a column of ones, these two products hold the count and all the sums too.
            moments, sums = np.zeros((size + 1, size + 1)), np.zeros((len(table), size + 1), "f4")
            for batch in batches(corpus):
                features = pooling.features(batch, hct, workers)
                pooled = unit(features @ pooling.table)
                rows = np.column_stack([pooled, pooled.any(axis=1)])
                moments += rows.T.astype(float) @ rows
                if step < refinements:
                    features = features if step else refined.features(batch, hct, workers)
                    sums += features.T @ rows
                bar.update(len(batch))
            mean = moments[-1, :-1] / max(moments[-1, -1], 1)
            scatter = moments[:-1, :-1] - np.outer(moments[-1, :-1], mean)
            if step < refinements:
                even = whitening(scatter, 1.0, _VARIANCE_FLOOR, symmetric=True)
                table = (sums[:, :-1] - np.outer(sums[:, -1], mean)) @ even
                pooling = replace(refined, table=table.astype(np.float32))
    final = whitening(scatter, WHITENING, _VARIANCE_FLOOR, symmetric=True).astype(np.float32)
    return replace(pooling, mean=mean.astype(np.float32), whitening=final)
