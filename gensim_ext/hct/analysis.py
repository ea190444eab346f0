"""Inference on a corpus. It is a small part of any job, and runs on the CPU on any device."""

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
    Analysis,
    InferenceModel,
    InferenceScratch,
    analyze_documents,
)
from .rule import Rule, Tables
from .schedule import balanced_bounds

_TASK_TOKENS = 20_000
"""A few milliseconds of work, beside which handing it to a thread costs little."""


def analyze(
    corpus: EncodedCorpus, tables: Tables, workers: int, per_token: bool, senses: bool = True
) -> Analysis:
    """Return the results for a validated corpus.

    Those for tokens are empty unless `per_token`. Without that or `senses`, θ is the only one.
    """
    rule, (num_terms, topics) = tables.rule, tables.counts.shape
    tokens = len(corpus.tokens) if per_token else 0
    require_memory(
        8 * (topics + 1) * (tokens + len(corpus)),
        f"The vectors of {tokens or len(corpus):,} {'tokens' if tokens else 'documents'}",
        "Pass the text in smaller batches.",
    )
    shapes = [(tokens, topics), (tokens,)] * 2 + [(len(corpus), topics)]
    shapes.append((len(corpus) if per_token or senses else 0, topics))
    out = Analysis(frozen(corpus.offsets), *(np.empty(shape, np.float32) for shape in shapes))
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
        size = corpus.offsets[last] - corpus.offsets[first]
        scratch = InferenceScratch(
            rows=padded_zeros(int(ROWS), topics),
            sums=padded_zeros(int(SUMS), topics, np.float64),
            words=np.empty(size, np.int32),
            distinct=np.zeros(min(size, num_terms) + 2 * GROUP, np.int32),
            repeats=np.zeros(num_terms, np.int32),
            inverse_mass=np.empty(num_terms, np.float32),
        )
        analyze_documents((first, last), text, model, scratch, out)

    tasks = 1 + len(corpus.tokens) // _TASK_TOKENS
    with thread_runner(min(workers, tasks)) as run:
        run(work, list(pairwise(balanced_bounds(corpus.offsets, tasks))))
    return out


def inference_awaits_cache() -> bool:
    """Whether `compile_inference` would spare later processes any work."""
    return analyze_documents.awaits_cache


def compile_inference() -> None:
    """Compile the kernel that every model's inference calls, without training a model."""
    corpus = EncodedCorpus(np.arange(2, dtype=np.int32), np.array([0, 2]))
    rule = Rule(context="hybrid", window=1, eta=1, gamma=1, strength=1, inference_steps=1)
    halves = np.full((2, 2), 0.5, np.float32)
    analyze(corpus, Tables(rule, halves, np.ones(2), halves, halves[0]), 1, True)
