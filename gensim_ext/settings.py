"""Training settings, their limits, and the memory that they call for."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from .backends import DEVICES
from .checks import check_choice, check_float, check_int, require_memory, resolve_workers
from .corpus import EncodedCorpus
from .distributed.cluster import ClusterRequest
from .rule import PRIOR_RANGE
from .storage import StrPath

MAX_TOPICS = 32_768
MAX_DOCUMENT_TOKENS = 100_000_000
MAX_WORD_COUNT = 2**31 - 1

DEFAULT_ETA = 0.03
DEFAULT_GAMMA = 0.05
DEFAULT_ITERATIONS = 100
HYBRID_STRENGTH = 0.5
INFERENCE_STEPS = 8


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The settings that decide the chain. They are saved, so that an update trains the same way."""

    iterations: int
    random_state: int
    learn_alpha: bool
    tolerance: float | None

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {
            "iterations": check_int("iterations", self.iterations, 1, 1_000_000),
            "random_state": check_int("random_state", self.random_state, 0),
        }
        if self.tolerance is not None:
            checked["tolerance"] = check_float("tolerance", self.tolerance, 0, exclusive=True)
        for name, value in checked.items():
            object.__setattr__(self, name, value)


@dataclass(frozen=True, kw_only=True)
class Resources:
    """Where the work runs. None of this is saved, and only the device changes the model."""

    workers: int | None = None
    device: str = "auto"
    distributed: bool = False
    actors: int | None = None
    checkpoint: StrPath | None = None

    def __post_init__(self) -> None:
        resolve_workers(self.workers)
        check_choice("device", self.device, DEVICES)
        if self.actors is not None:
            check_int("actors", self.actors, 1)
            if not self.distributed:
                raise ValueError("actors counts Ray processes. Also set distributed=True.")

    @property
    def cluster(self) -> ClusterRequest:
        """What a distributed run asks of Ray."""
        return ClusterRequest(actors=self.actors, workers=self.workers, device=self.device)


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
    size = 32 * num_terms * num_topics + len(corpus.tokens) * (6 if paper else 2)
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
