"""Which encoder a model was fitted over."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gensim_ext import Bundle

from . import EncoderMismatchError

logger = logging.getLogger(__name__)

_PART = "encoder_identity"
# The probe is made of the model's own words, so that it suits any language and any table of words.
_PROBE_WORDS = 96
# A vector may differ by this share of its length: more than another device or float16 changes it.
_TOLERANCE = 0.01

Probe = Callable[[list[str]], np.ndarray]  # Gives the encoder's (words, width) for one text.


@dataclass(frozen=True, eq=False)
class EncoderIdentity:
    """An encoder's own `identity` string if it has one, and its vectors for a probe text."""

    declared: str | None
    words: list[str]
    vectors: np.ndarray

    @classmethod
    def of(cls, encoder: Any, vocabulary: Sequence[str], probe: Probe) -> Self | None:
        """None, with a warning, for an encoder that gives no way to recognise it."""
        words = list(vocabulary[:: -(-len(vocabulary) // _PROBE_WORDS)])
        if (declared := _declared(encoder)) is not None:
            return cls(declared, [], np.zeros((0, 0), np.float32))
        try:
            identity = cls(None, words, probe(words))
            if identity._agrees_with(probe(words)):
                return identity
            problem = "gives other vectors each time that it reads a text"
        except Exception as error:  # The user's own code, which may know only the user's texts.
            problem = f"cannot read a text made of the vocabulary's words ({error!r})"
        logger.warning(
            "The encoder %s, so the model cannot tell it from another. Give it a string attribute "
            "`identity` that changes with its weights.",
            problem,
        )
        return None

    @property
    def checksum(self) -> str:
        """For a checkpoint, which any difference sends back to its start."""
        return self.declared or hashlib.sha256(self.vectors.tobytes()).hexdigest()

    def check(self, encoder: Any, probe: Probe) -> None:
        """Raise `EncoderMismatchError` unless `encoder` is the same one."""
        if self.declared is not None:
            found = _declared(encoder)
            if found == self.declared:
                return
            difference = f"its identity is {found!s:.40}, not {self.declared:.40}"
        elif self._agrees_with(probe(self.words)):
            return
        else:
            difference = "it gives other vectors for the same words"
        raise EncoderMismatchError(
            f"This model was fitted over a different encoder: {difference}. The weights or the "
            "settings have changed, so its vectors would be wrong. Restore the encoder that it was "
            "fitted over, or fit a new model."
        )

    def _agrees_with(self, vectors: np.ndarray) -> bool:
        if vectors.shape != self.vectors.shape:
            return False
        distances = np.linalg.norm(vectors - self.vectors, axis=1)
        return bool((distances <= _TOLERANCE * np.linalg.norm(self.vectors, axis=1)).all())

    def add_to(self, model: Bundle) -> None:
        meta = {"declared": self.declared, "words": self.words}
        model.add(_PART, Bundle(_PART, meta, {"vectors": self.vectors}))

    @classmethod
    def read_from(cls, model: Bundle) -> Self | None:
        """None for a model that records no encoder, as none of format 1 does."""
        if _PART not in model.meta:
            return None
        bundle = model.part(_PART, _PART)
        words = bundle.value("words", list)
        vectors = bundle.array("vectors", np.float32, (len(words), None))
        return cls(bundle.value("declared", (str, type(None))), words, vectors)


def _declared(encoder: Any) -> str | None:
    identity = getattr(encoder, "identity", None)
    return identity if isinstance(identity, str) and identity else None
