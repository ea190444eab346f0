"""Inference on a corpus. It is a small part of any job, and runs on the CPU on any device."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..corpus.encoded import EncodedCorpus
from ..runtime.checks import require_memory
from ..runtime.compiled import frozen, thread_runner
from ..runtime.lanes import padded, padded_zeros
from .inference import (
    GROUP,
    ROWS,
    SUMS,
    InferenceModel,
    InferenceResults,
    InferenceScratch,
    analyze_documents,
)
from .rule import Tables
from .schedule import balanced_bounds

_TASK_TOKENS = 20_000
"""A few milliseconds of work, beside which handing it to a thread costs little."""


@dataclass(frozen=True, eq=False)
class Analysis:
    """The results of inference, as float32 arrays with a row for every input token or document.

    Attributes:
        offsets: int64 (documents + 1,). Document d has the token rows `offsets[d]:offsets[d + 1]`.
        sense_vectors: (tokens, topics), Definition 5. An unknown token has its local vector.
        sense_weights: (tokens,), μ as its expectation over the token's topics; 1 if unknown.
        token_topics: (tokens, topics), the token's posterior, or if unknown its window's mean.
        bag_weights: (tokens,), the token's weight in a Bag of Senses; 0 if unknown.
        document_topics: (documents, topics), θ.
        document_vectors: (documents, topics), the Bag of Senses.
    """

    offsets: np.ndarray
    sense_vectors: np.ndarray
    sense_weights: np.ndarray
    token_topics: np.ndarray
    bag_weights: np.ndarray
    document_topics: np.ndarray
    document_vectors: np.ndarray

    @property
    def results(self) -> tuple[np.ndarray, ...]:
        """The arrays that inference fills, in the order above."""
        per_token = (self.sense_vectors, self.sense_weights, self.token_topics, self.bag_weights)
        return (*per_token, self.document_topics, self.document_vectors)


def analyze(
    corpus: EncodedCorpus, tables: Tables, workers: int, per_token: bool, senses: bool = True
) -> Analysis:
    """Return the results for a validated corpus.

    Those for tokens are empty unless `per_token`. Without that or `senses`, θ is the only one.
    """
    topics, tokens = len(tables.alpha), len(corpus.tokens) if per_token else 0
    require_memory(
        8 * (topics + 1) * (tokens + len(corpus)),
        f"The vectors of {tokens or len(corpus):,} {'tokens' if tokens else 'documents'}",
        "Pass the text in smaller batches.",
    )
    shapes = [(tokens, topics), (tokens,)] * 2 + [(len(corpus), topics)]
    shapes.append((len(corpus) if per_token or senses else 0, topics))
    out = Analysis(corpus.offsets, *(np.empty(shape, np.float32) for shape in shapes))
    _fill(corpus, tables, out, workers)
    return out


def _fill(corpus: EncodedCorpus, tables: Tables, out: Analysis, workers: int) -> None:
    rule, (num_terms, num_topics) = tables.rule, tables.counts.shape
    model = InferenceModel(
        frozen(np.ascontiguousarray(tables.counts)),
        frozen(np.ascontiguousarray(tables.global_vectors)),
        frozen(tables.word_weights),
        padded(np.vstack([tables.alpha, tables.topic_scale, tables.context_transform])),
        rule.context == "paper",
        rule.window,
        np.float32(rule.eta),
        rule.strength,
        rule.inference_steps,
    )
    text = frozen(corpus.tokens), frozen(corpus.offsets), corpus.ordered

    def work(first: int, last: int) -> None:
        tokens = corpus.offsets[last] - corpus.offsets[first]
        scratch = InferenceScratch(
            rows=padded_zeros(int(ROWS), num_topics),
            sums=padded_zeros(int(SUMS), num_topics, np.float64),
            words=np.empty(tokens, np.int32),
            distinct=np.zeros(min(tokens, num_terms) + 2 * GROUP, np.int32),
            repeats=np.zeros(num_terms, np.int32),
            inverse_mass=np.empty(num_terms, np.float32),
        )
        analyze_documents((first, last), text, model, scratch, InferenceResults(*out.results))

    tasks = 1 + len(corpus.tokens) // _TASK_TOKENS
    with thread_runner(min(workers, tasks)) as run:
        run(work, list(pairwise(balanced_bounds(corpus.offsets, tasks))))
