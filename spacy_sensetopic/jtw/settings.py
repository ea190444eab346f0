"""Every choice that shapes a JTW model, validated in one place and saved with the model."""

import math
from dataclasses import dataclass, fields
from typing import Any

from gensim_ext import check_choice, check_float, check_int

MAX_TOPICS = 10_000
# Without `epochs`, training time stops growing with the corpus at this many steps.
_AUTO_EPOCHS, _AUTO_STEPS = 2, 600


@dataclass(frozen=True, kw_only=True)
class JTWSettings:
    """The keyword settings of `JTWModel`; docs/jtw.md describes each."""

    vector_size: int = 100
    window: int = 5
    hidden_size: int = 16
    init: str = "warm"
    epochs: float | None = None
    max_steps: int | None = None
    batch_size: int = 2048
    softmax: str = "sampled"
    negatives: int = 256
    kl_weight: float = 0.1
    learning_rate: float = 0.0005
    word_rate: float = 0.05
    pivot_dropout: float = 0.0
    context_dropout: float = 0.5
    angle_weight: float = 200.0
    encoder_tokens: int = 200_000
    topic_bias: float = 0.5

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {
            "vector_size": check_int("vector_size", self.vector_size, 1, 2048),
            "window": check_int("window", self.window, 1, 500),
            "hidden_size": check_int("hidden_size", self.hidden_size, 1, 4096),
            "init": check_choice("init", self.init, ("warm", "random")),
            "batch_size": check_int("batch_size", self.batch_size, 1, 1 << 20),
            "softmax": check_choice("softmax", self.softmax, ("sampled", "full")),
            "negatives": check_int("negatives", self.negatives, 1, 1 << 16),
            "kl_weight": check_float("kl_weight", self.kl_weight, 0),
            "learning_rate": check_float("learning_rate", self.learning_rate, 0, 1),
            "word_rate": check_float("word_rate", self.word_rate, 0, 10),
            "pivot_dropout": check_float("pivot_dropout", self.pivot_dropout, 0, 1),
            "context_dropout": check_float("context_dropout", self.context_dropout, 0, 1),
            "angle_weight": check_float("angle_weight", self.angle_weight, 0, exclusive=True),
            "encoder_tokens": check_int("encoder_tokens", self.encoder_tokens, 1),
            "topic_bias": check_float("topic_bias", self.topic_bias, 0, 1),
        }
        if self.epochs is not None:
            checked["epochs"] = check_float("epochs", self.epochs, 0, 1e6)
        if self.max_steps is not None:
            checked["max_steps"] = check_int("max_steps", self.max_steps, 0)
        for name, value in checked.items():  # NumPy scalars become plain numbers, for JSON.
            object.__setattr__(self, name, value)

    @classmethod
    def of(cls, **settings: Any) -> "JTWSettings":
        """Build from keywords, with an error that lists the valid names for a wrong one."""
        names = [field.name for field in fields(cls)]
        for name in settings:
            if name not in names:
                raise ValueError(f"JTW has no setting {name!r}. Choose from {', '.join(names)}.")
        return cls(**settings)

    @property
    def reach(self) -> int:
        """Known tokens that the encoder reads on each side: 4 × what the decoder predicts."""
        return 4 * self.window

    def steps(self, tokens: int) -> int:
        """Return the number of minibatches that train on a corpus of so many tokens."""
        epochs = _AUTO_EPOCHS if self.epochs is None else self.epochs
        steps = math.ceil(epochs * tokens / self.batch_size)
        if self.max_steps is not None:
            return min(steps, self.max_steps)
        return min(steps, _AUTO_STEPS) if self.epochs is None else steps
