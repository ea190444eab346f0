"""Inference on CPU threads."""

from itertools import pairwise

import numpy as np

from ....corpus.encoded import EncodedCorpus
from ....runtime.compiled import frozen, thread_runner
from ....runtime.lanes import padded, padded_zeros
from ...rule import Tables
from ...schedule import balanced_bounds
from ..base import Analysis
from .inference import (
    GROUP,
    ROWS,
    SUMS,
    InferenceModel,
    InferenceResults,
    InferenceScratch,
    analyze_documents,
)

_TASK_TOKENS = 20_000
"""A few milliseconds of work, beside which handing it to a thread costs little."""


def analyze(corpus: EncodedCorpus, tables: Tables, out: Analysis, workers: int) -> None:
    """Fill `out` with the results for `corpus`."""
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
