"""Every choice that shapes a JTW model, validated in one place and saved with the model."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Self

from gensim_ext.runtime.settings import CheckedSettings, number, one_of, whole

MAX_TOPICS = 10_000
SAMPLE_TOKENS = 12_000_000
"""The most topic words that a fit holds in memory, unless it is asked to train on more."""

# Each recipe's departures from the defaults of `JTWSettings`.
_RECIPES: dict[str, dict[str, Any]] = {
    "slot": {},
    "bag": {
        "batch_size": 2048,
        "kl_weight": 0.1,
        "learning_rate": 0.0005,
        "word_rate": 0.05,
        "pivot_dropout": 0.0,
        "context_dropout": 0.5,
    },
    "paper": {
        "init": "random",
        "hidden_size": 100,
        "batch_size": 2048,
        "softmax": "full",
        "kl_weight": 1.0,
        "learning_rate": 0.0005,
        "word_rate": 0.15,
        "pivot_dropout": 0.0,
        "context_dropout": 0.0,
    },
}
# The default budget grows as the square root of the corpus: one of this many topic words is read
# once, and one of four times as many, half. Reading twice as much gained nothing on wide.
_ONE_EPOCH_TOKENS = 375_000
_MOST_EPOCHS = 1.5
_MOST_TOKENS = 6_000_000
# The bag and paper recipes take this many epochs, and the bag learns nothing after these steps.
_PLAIN_EPOCHS = 2
_BAG_STEPS = 600
# The share of z's dimensions that the wide bag keeps to itself. Sharing all of them with the
# neighbours cost 0.02 of the probe on TWSI and SemCor.
_BAG_SHARE = 0.36


@dataclass(frozen=True, kw_only=True)
class JTWSettings(CheckedSettings):
    """The keyword settings of `JTWModel`; docs/jtw.md describes each. `of` applies a recipe."""

    owner = "JTW"

    vector_size: Annotated[int, whole(1, 2048)] = 100
    window: Annotated[int, whole(1, 500)] = 5
    hidden_size: Annotated[int, whole(1, 4096)] = 16
    init: Annotated[str, one_of("warm", "random")] = "warm"
    epochs: Annotated[float | None, number(0, 1e6)] = None
    max_steps: Annotated[int | None, whole(0)] = None
    batch_size: Annotated[int, whole(1, 1 << 20)] = 1024
    softmax: Annotated[str, one_of("sampled", "full")] = "sampled"
    negatives: Annotated[int, whole(1, 1 << 16)] = 256
    kl_weight: Annotated[float, number(0)] = 0.03
    learning_rate: Annotated[float, number(0, 1)] = 0.01
    word_rate: Annotated[float, number(0, 10)] = 0.25
    pivot_dropout: Annotated[float, number(0, 1)] = 0.875
    context_dropout: Annotated[float, number(0, 1)] = 0.2
    angle_weight: Annotated[float, number(0, exclusive=True)] = 200.0
    encoder_tokens: Annotated[int, whole(1)] = 200_000
    topic_bias: Annotated[float, number(0, 1)] = 0.5
    recipe: Annotated[str, one_of(*_RECIPES)] = "slot"
    neighbours: Annotated[int, whole(2, 10)] = 2
    neighbour_size: Annotated[int, whole(1, 1024)] = 48
    slot_units: Annotated[int, whole(1, 4096)] = 128

    @classmethod
    def of(cls, **settings: Any) -> Self:
        """Build from keywords, which override the values of their `recipe`."""
        if settings.get("init") == "random":  # Hidden words teach a random start too little.
            settings.setdefault("recipe", "bag")
        return super().of(**_RECIPES.get(str(settings.get("recipe")), {}) | settings)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.recipe == "paper" and self.init == "warm":
            raise ValueError(
                "init is 'warm', but the paper's encoder has no warm start. Leave init out."
            )

    @property
    def reach(self) -> int:
        """Topic words that the bag holds on each side. Ours is wider than the decoder's window."""
        return self.window if self.recipe == "paper" else 4 * self.window

    @property
    def bag_size(self) -> int:
        """The leading dimensions of z, which hold the bag. The neighbours decide the others."""
        if self.recipe != "slot":
            return self.vector_size
        return round(_BAG_SHARE * self.vector_size)

    def steps(self, tokens: int) -> int:
        """Return the number of minibatches that train on a corpus of so many tokens."""
        if self.epochs is not None:
            read = self.epochs * tokens
        elif self.recipe == "slot":
            read = min(math.sqrt(_ONE_EPOCH_TOKENS * tokens), _MOST_EPOCHS * tokens)
            read = min(read, _MOST_TOKENS) if self.max_steps is None else read
        else:
            read = _PLAIN_EPOCHS * tokens
        steps = math.ceil(read / self.batch_size)
        if self.max_steps is not None:
            return min(steps, self.max_steps)
        return min(steps, _BAG_STEPS) if self.epochs is None and self.recipe == "bag" else steps
