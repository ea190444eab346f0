"""Checks of a back end on generated documents. A tiny one runs on the first use of a GPU."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ....corpus.encoded import EncodedCorpus
from ...rule import CONTEXTS, Rule
from ...schedule import Shard, sweep_key
from ..base import Backend
from .reference import first_error

_LENGTHS = (70, 0, 1, 9)
"""Three tiles of tokens, and the smallest documents."""
_WORDS = 23


def find_fault(
    backend: Backend, num_topics: int, lengths: Sequence[int] = _LENGTHS, window: int = 3
) -> str | None:
    """Describe the first wrong result of any kernel on documents of `lengths`, or return None."""
    random = np.random.default_rng(0)
    offsets = np.cumsum([0, *lengths], dtype=np.int64)
    tokens = random.integers(_WORDS, size=offsets[-1], dtype=np.int32)
    # Small, uneven counts and priors, so that every term of the conditional moves the draws.
    shape = (_WORDS, num_topics)
    counts = random.poisson(random.gamma(0.2, 20 / np.sqrt(num_topics), shape)).astype(np.int32)
    alpha = random.uniform(1, 10, num_topics) / num_topics
    for context, ordered in product(CONTEXTS, (True, False)):
        strength = 2.5 if context == "hybrid" else 0.0
        rule = Rule(
            context=context, window=window, eta=0.1, gamma=0.3, strength=strength, inference_steps=3
        )
        topics = random.integers(num_topics, size=len(tokens), dtype=np.uint16)
        weights = random.random(len(tokens) if context == "paper" else 0, np.float32)
        # The shard starts past 2**32 tokens, where 32-bit positions would go wrong.
        shard = Shard(EncodedCorpus(tokens, offsets, ordered), topics, weights, 0, 5 << 31)
        if fault := _step_fault(backend, shard, counts, alpha, rule):
            return f"with context={context!r} on {'texts' if ordered else 'bags'}, {fault}"
    return None


def _step_fault(
    backend: Backend, before: Shard, earlier: np.ndarray, alpha: np.ndarray, rule: Rule
) -> str | None:
    def counts_of(shard: Shard) -> np.ndarray:
        counts = earlier.copy()
        np.add.at(counts, (shard.corpus.tokens, shard.assignments), 1)
        return counts

    after = replace(before, assignments=before.assignments.copy(), weights=before.weights.copy())
    key = sweep_key(0, 1)
    with backend.sampler(after, counts_of(before), rule, 1, 1) as sampler:
        sampler.sweep(key, alpha)
        sampler.sync()
        if error := first_error(before, after, counts_of(before), alpha, rule, key):
            return error
        if (sampler.counts() != counts_of(after)).any():
            return "the counts do not match the tokens' topics"
        sampler.apply(np.array([[1, len(alpha) - 1, 7], [1, len(alpha) - 1, -2]], np.int32))
        if sampler.counts()[1, -1] != counts_of(after)[1, -1] + 5:
            return "changes are not added to the counts"
        usage: Counter[tuple[int, int]] = Counter()
        for topic, uses, documents in sampler.topic_usage().tolist():
            usage[topic, uses] += documents
    parts = np.split(after.assignments, after.corpus.offsets[1:-1])
    if usage != Counter(pair for part in parts for pair in Counter(part.tolist()).items()):
        return "the documents' topic counts are wrong"
    return None
