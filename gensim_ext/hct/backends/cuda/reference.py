"""A plain, dense reference for one round of the CUDA sampler, given the same random numbers."""

import numpy as np

from ....runtime.primitives import uniform
from ...equations import conditional
from ...rule import Rule
from ...schedule import Shard
from .source import LANES

_ROUNDING = 1e-5
"""How far float32 may move a cumulative probability."""


def is_drawn(probabilities: np.ndarray, number: float, topic: int) -> bool:
    """Tell whether `number` selects `topic`, with topics laid out lane by lane: 0, 32, ..., 1."""
    if topic >= len(probabilities):
        return False
    order = np.argsort(np.arange(len(probabilities)) % LANES, kind="stable")
    through = np.cumsum(probabilities[order])[order == topic][0]
    return bool(through - probabilities[topic] - _ROUNDING <= number <= through + _ROUNDING)


def first_error(
    before: Shard, after: Shard, counts: np.ndarray, alpha: np.ndarray, rule: Rule, key: np.uint64
) -> str | None:
    """Describe the first wrong token of a round over all of `before`, or return None.

    Each token is judged given the topics that were really drawn before it, so that a tie within
    rounding cannot spoil the rest of its document.
    """
    corpus = before.corpus
    for document, words in enumerate(corpus):
        start = int(corpus.offsets[document])
        topics = before.assignments[start : start + len(words)].astype(np.int64)
        for i, token in enumerate(range(start, start + len(words))):
            mu = float(before.weights[token]) if rule.context == "paper" else 0.0
            probabilities, mus = conditional(
                rule, alpha, counts, (words, topics), i, mu, corpus.ordered
            )
            topics[i] = drawn = int(after.assignments[token])
            if not is_drawn(probabilities, uniform(key, before.first_token + token), drawn):
                return f"token {token} drew topic {drawn}, which its random number does not select"
            if rule.context == "paper" and not abs(after.weights[token] - mus[drawn]) < 1e-4:
                return f"token {token} has the weight {after.weights[token]}, not {mus[drawn]}"
    return None
