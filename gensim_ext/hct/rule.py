"""The constants that a model's answers depend on. A saved model records all of them."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..runtime.lazy import cached
from ..runtime.settings import CheckedSettings, number, one_of, whole

CONTEXTS = ("hybrid", "paper", "none")
MAX_WINDOW = 10_000
MAX_WORD_COUNT = 2**31 - 1
PRIOR_RANGE = (1e-6, 1e3)
"""Within these, the float32 arithmetic of inference neither underflows nor overflows."""


@dataclass(frozen=True, kw_only=True)
class Rule(CheckedSettings):
    """How a token's topic depends on its word, its document and its window.

    Attributes:
        context: "hybrid", "paper" or "none".
        window: known tokens on each side.
        eta: the prior count of a word in a topic (the paper's β).
        gamma: the prior count of a context word in a topic.
        strength: λ, the extra weight of a topic in the window. It is 0 unless "hybrid".
        inference_steps: EM steps that find a document's topics, before the pass with context.
    """

    context: Annotated[str, one_of(*CONTEXTS)]
    window: Annotated[int, whole(1, MAX_WINDOW)]
    eta: Annotated[float, number(*PRIOR_RANGE)]
    gamma: Annotated[float, number(*PRIOR_RANGE)]
    strength: Annotated[float, number(0, 1e3)]
    inference_steps: Annotated[int, whole(1, 10_000)]


@dataclass(frozen=True, eq=False)
class Tables:
    """All that inference reads.

    Attributes:
        counts: float32 (words, topics), the mean of the last sweeps' word-topic counts.
        alpha: float64 (topics,).
        global_vectors: float32 (words, topics), positive rows that sum to 1 (Definition 3).
        word_weights: float32 (words,), a word's weight in a Bag of Senses.
    """

    rule: Rule
    counts: np.ndarray
    alpha: np.ndarray
    global_vectors: np.ndarray
    word_weights: np.ndarray

    @cached
    def topic_sizes(self) -> np.ndarray:
        """n_k, float64 (topics,)."""
        return np.asarray(self.counts).sum(axis=0, dtype=np.float64)

    @cached
    def topic_scale(self) -> np.ndarray:
        """1 / (n_k + Vη), float32 (topics,), so that φ is `(counts + η) * topic_scale`."""
        return (1 / (self.topic_sizes + len(self.counts) * self.rule.eta)).astype(np.float32)

    @cached
    def context_transform(self) -> np.ndarray:
        """float32 (2, topics): π of Equation 5 is the window's mean φ times row 0, plus row 1."""
        scale = 1 / (self.topic_sizes + len(self.counts) * self.rule.gamma)
        shift = (self.rule.gamma - self.rule.eta) * scale
        return np.array([scale / self.topic_scale, shift], np.float32)
