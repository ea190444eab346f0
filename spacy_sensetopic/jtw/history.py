"""The training record, and the warning for a collapsed posterior."""

import warnings
from typing import TypeAlias

# One record for each group of steps: "step", and the mean nats a token of each of TERMS.
History: TypeAlias = list[dict[str, float]]
TERMS = ("loss", "pivot", "context", "kl")

# Below a nat, z cannot tell even three words apart.
_COLLAPSED_KL = 1.0


class PosteriorCollapseWarning(UserWarning):
    """Training left the posterior at the prior, so the vectors say little about their tokens."""


def warn_of_collapse(history: History) -> None:
    """Warn if the last record's KL shows that the encoder ignores its input."""
    if history and history[-1]["kl"] < _COLLAPSED_KL:
        warnings.warn(
            f"JTW's posterior has collapsed: its KL is {history[-1]['kl']:.2f} nats a token, and a "
            f"useful model has well over {_COLLAPSED_KL:g}. Use init='warm', lower kl_weight, or "
            "train on more text.",
            PosteriorCollapseWarning,
            stacklevel=4,
        )
