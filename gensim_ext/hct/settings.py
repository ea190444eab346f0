"""Training settings, their limits, and the memory that they call for."""

from dataclasses import dataclass
from numbers import Real
from typing import Annotated, Any

import numpy as np

from ..corpus.encoded import EncodedCorpus
from ..runtime.checks import check_choice, check_float, require_memory
from ..runtime.resources import Resources as Resources  # Earlier pickles look for it here.
from ..runtime.settings import CheckedSettings, number, whole
from .rule import MAX_WORD_COUNT, PRIOR_RANGE

MAX_TOPICS = 32_768
MAX_DOCUMENT_TOKENS = 100_000_000

DEFAULT_ETA = 0.03
"""The paper's β, the prior count of a word in a topic. Lower gives sharper, noisier topics."""
DEFAULT_GAMMA = 0.05
"""The prior count of a context word in a topic, which only `context="paper"` reads."""
DEFAULT_ITERATIONS = 100
"""With the last sweeps averaged, enough for a corpus the size of 20 Newsgroups to settle."""
HYBRID_STRENGTH = 0.5
"""λ: a topic in the window counts half as much again as one elsewhere in the document."""
INFERENCE_STEPS = 8
"""EM steps for a document's topics. Each costs a pass over its distinct words."""


@dataclass(frozen=True, kw_only=True)
class Plan(CheckedSettings):
    """The settings that decide the chain. They are saved, so that an update trains the same way."""

    iterations: Annotated[int, whole(1, 1_000_000)]
    random_state: Annotated[int, whole(0)]
    learn_alpha: bool
    tolerance: Annotated[float | None, number(0, exclusive=True)]


def initial_alpha(alpha: Any, num_topics: int) -> np.ndarray:
    """Return α, float64 (topics,), from any form that `LdaModel` takes."""
    default = min(0.1, 10 / num_topics)
    alpha = default if alpha is None else alpha
    if isinstance(alpha, str):
        check_choice("alpha", alpha, ("auto", "symmetric", "asymmetric"))
        if alpha == "asymmetric":
            values = 1 / (np.arange(num_topics) + np.sqrt(num_topics))
            return values / values.sum()
        alpha = default if alpha == "auto" else 1 / num_topics
    if isinstance(alpha, Real):
        return np.full(num_topics, check_float("alpha", alpha, *PRIOR_RANGE))
    if np.shape(alpha) != (num_topics,):
        raise ValueError(
            f"alpha has the shape {np.shape(alpha)}. Pass one number, {num_topics} numbers (one "
            "for each topic), or 'auto'."
        )
    return np.array([check_float("alpha", value, *PRIOR_RANGE) for value in alpha])


def check_size(corpus: EncodedCorpus, num_terms: int, num_topics: int, paper: bool) -> None:
    """Refuse, before any training, a run that passes a limit or cannot fit in memory."""
    # The count tables that exist at once, then each token's topic and μ.
    size = 44 * num_terms * num_topics + len(corpus.tokens) * (6 if paper else 2)
    require_memory(
        size,
        f"Training {num_topics:,} topics on {num_terms:,} words and {len(corpus.tokens):,} tokens",
        "Lower num_topics, or drop rare words with Dictionary.filter_extremes.",
    )
    longest = int(np.diff(corpus.offsets).max())
    if longest > MAX_DOCUMENT_TOKENS:
        raise ValueError(
            f"A document has {longest:,} tokens, and the limit is {MAX_DOCUMENT_TOKENS:,}. "
            "Split it into sections."
        )


def check_word_counts(totals: np.ndarray) -> None:
    """Refuse a word whose occurrences would overflow the int32 counts."""
    if totals.max() > MAX_WORD_COUNT:
        raise ValueError(
            f"The word with id {totals.argmax()} occurs {totals.max():,} times, and the limit is "
            f"{MAX_WORD_COUNT:,}. Remove it as a stop word."
        )
