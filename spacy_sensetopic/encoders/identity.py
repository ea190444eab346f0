"""Which encoder a model was fitted over."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Self

import numpy as np

from gensim_ext.storage.records import Array, Length, Record

from .protocol import Encoder, EncoderMismatchError

logger = logging.getLogger(__name__)

# The probe is made of the model's own words, so that it suits any language and any table of words.
_PROBE_WORDS = 96
# A vector may differ by this share of its length: more than another device or float16 changes it.
_TOLERANCE = 0.01

Probe = Callable[[list[str]], np.ndarray]  # Gives the encoder's (words, width) for one text.


@dataclass(frozen=True, eq=False)
class EncoderIdentity(Record):
    """An encoder's own `identity`, or else its vectors for a probe text. With neither, any passes.

    `spaced` is whether the model was fitted over the encoder's `spaced()` form.
    """

    declared: str | None = None
    words: Annotated[list[str], Length("P")] = field(default_factory=list)
    vectors: Annotated[np.ndarray | None, Array(np.float32, "P", None)] = None
    spaced: bool = False

    @classmethod
    def of(cls, encoder: Encoder, vocabulary: Sequence[str], probe: Probe) -> Self:
        """Warns of an encoder that gives no way to recognise it."""
        if (declared := encoder.identity) is not None:
            return cls(declared)
        words = list(vocabulary[:: -(-len(vocabulary) // _PROBE_WORDS)])
        try:
            identity = cls(None, words, probe(words))
            identity.check(encoder, probe)
            return identity
        except EncoderMismatchError:
            problem = "gives other vectors each time that it reads a text"
        except Exception as error:  # The user's own code, which may know only the user's texts.
            problem = f"cannot read a text made of the vocabulary's words ({error!r})"
        logger.warning(
            "The encoder %s, so the model cannot tell it from another. Give it a string attribute "
            "`identity` that changes with its weights.",
            problem,
        )
        return cls()

    @property
    def checksum(self) -> str | None:
        """For a checkpoint, which any difference sends back to its start."""
        return (
            self.declared if self.vectors is None else hashlib.sha256(self.vectors.data).hexdigest()
        )

    def check(self, encoder: Encoder, probe: Probe) -> None:
        """Raise `EncoderMismatchError` unless `encoder` is the same one."""
        if self.declared is not None and encoder.identity != self.declared:
            difference = f"its identity is {encoder.identity!s:.40}, not {self.declared:.40}"
        elif self.vectors is not None and not _alike(probe(self.words), self.vectors):
            difference = "it gives other vectors for the same words"
        else:
            return
        raise EncoderMismatchError(
            f"This model was fitted over a different encoder: {difference}. The weights or the "
            "settings have changed, so its vectors would be wrong. Restore the encoder that it was "
            "fitted over, or fit a new model."
        )


def _alike(found: np.ndarray, kept: np.ndarray) -> bool:
    allowed = _TOLERANCE * np.linalg.norm(kept, axis=1)
    return found.shape == kept.shape and all(np.linalg.norm(found - kept, axis=1) <= allowed)
