"""What every encoder offers, be it ours or a user's own function."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

if TYPE_CHECKING:
    from spacy.tokens import Doc


class EncoderMismatchError(ValueError):
    """A model was given another encoder than the one that it was fitted over."""


class Encoder(Protocol):
    """Gives a vector for every token. A subclass inherits these defaults."""

    def __call__(self, docs: Sequence["Doc"]) -> Sequence[np.ndarray]:
        """One (len(doc), width) array for each Doc."""

    @property
    def needs_pipeline(self) -> bool:
        """Whether the Docs must have been through the pipeline's earlier components."""
        return False

    @property
    def identity(self) -> str | None:
        """A string that changes whenever the vectors would, beyond rounding."""
        return None

    @property
    def config(self) -> dict[str, Any] | None:
        """The config block for the same vectors, without this machine's cache and device."""
        return None

    def use_device(self, device: str) -> None:
        """Take the component's device, which holds unless this encoder was given its own."""
        return None

    def remembering(self) -> AbstractContextManager[Any]:
        """A block within which no text is encoded twice."""
        return nullcontext()

    def spaced(self) -> "Encoder":
        """This encoder, reading a space before every token instead of the text as written."""
        return self

    def word_predictor(self, words: Sequence[str]) -> Any:
        """A `WordPredictor` for `words` as substitutes, or None without a masked-word head."""
        return None


class _UsersEncoder(Encoder):
    """Any callable, with the optional attributes that docs/encoders.md lists."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def __call__(self, docs: Sequence["Doc"]) -> Sequence[np.ndarray]:
        return self._function(docs)

    @property
    def needs_pipeline(self) -> bool:
        return bool(getattr(self._function, "needs_pipeline", False))

    @property
    def identity(self) -> str | None:
        identity = getattr(self._function, "identity", None)
        return identity if isinstance(identity, str) and identity else None

    def use_device(self, device: str) -> None:
        getattr(self._function, "use_device", super().use_device)(device)


def as_encoder(given: Any) -> Any:
    """Return an `Encoder` for the setting `encoder`, or None for None."""
    return given if given is None or Encoder in type(given).__mro__ else _UsersEncoder(given)
