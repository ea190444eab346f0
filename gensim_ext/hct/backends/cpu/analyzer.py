"""Inference on CPU threads."""

from itertools import pairwise

import numpy as np

from ....corpus.encoded import EncodedCorpus
from ....runtime.compiled import frozen, thread_runner
from ...rule import Tables
from ...schedule import balanced_bounds
from ..base import Analysis
from .inference import analyze_documents

_TASK_TOKENS = 20_000


def analyze(corpus: EncodedCorpus, tables: Tables, out: Analysis, workers: int) -> None:
    """Fill `out` with the results for `corpus`."""
    rule, tasks = tables.rule, 1 + len(corpus.tokens) // _TASK_TOKENS
    inputs = (
        frozen(corpus.tokens),
        frozen(corpus.offsets),
        corpus.ordered,
        frozen(tables.counts),
        tables.alpha.astype(np.float32),
        tables.topic_scale,
        frozen(tables.global_vectors),
        frozen(tables.word_weights),
        tables.context_transform,
        rule.context == "paper",
        rule.window,
        np.float32(rule.eta),
        rule.strength,
        rule.inference_steps,
    )
    bounds = balanced_bounds(corpus.offsets, tasks)
    with thread_runner(min(workers, tasks)) as run:
        run(analyze_documents, [(*pair, *inputs, *out.results) for pair in pairwise(bounds)])
