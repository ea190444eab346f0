"""Refuses an assignment to a setting, which Python would accept and the model never read."""

import inspect
from functools import cache
from typing import Any, ClassVar

# HCT's, which users also try on the models that are built on it.
_TOPIC_SETTINGS = frozenset(["alpha", "iterations", "num_topics", "seed_words"])


class FixedSettings:
    """For a class whose settings are its constructor's arguments and the fields of `settings`."""

    assignable: ClassVar[tuple[str, ...]] = ()
    """The settings that are real attributes, which the class reads when it needs them."""

    def __setattr__(self, name: str, value: Any) -> None:
        settings = getattr(vars(self).get("settings"), "__dataclass_fields__", ())
        cls: type = type(self)
        if (name in settings or name in _arguments(cls)) and name not in self.assignable:
            raise AttributeError(
                f"Assigning to {name} would have no effect on this {type(self).__name__}. "
                "Pass it when you make a new model."
            )
        super().__setattr__(name, value)


@cache
def _arguments(cls: type) -> frozenset[str]:
    return _TOPIC_SETTINGS.union(inspect.signature(cls).parameters) - {"settings"}
