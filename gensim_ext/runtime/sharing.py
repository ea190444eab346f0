"""Keeps a model from training alone while other models depend on its words and topics."""

from typing import Any, TypeVar
from weakref import WeakSet

T = TypeVar("T")

_shared: WeakSet[Any] = WeakSet()


def shared(model: T) -> T:
    """Mark this very object. Its copies are free."""
    _shared.add(model)
    return model


def refuse_if_shared(model: Any) -> None:
    if model in _shared:
        raise ValueError(
            f"This {type(model).__name__} is part of a pipeline, whose other parts would not "
            "follow it. Train them all with pipe.partial_fit(texts), or train a copy.deepcopy."
        )
