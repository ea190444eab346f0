"""The text that an inventory keeps, so that many small updates find what one fit would."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from gensim_ext import EncodedCorpus
from gensim_ext.storage.records import Array, Record

from .view import documents_of

_KEPT_USES = 200  # They put a share within about seven points of the whole text's.


@dataclass(frozen=True, eq=False)
class KeptText(Record):
    """Passages, the latest first.

    Attributes:
        tokens, offsets: ids as JTW reads them. Its fillers are numbered from `num_words`.
        origins, copies: for each passage, a number for its document, and how often that counts.
        codes, scales: over an encoder, their product is its vectors.
        forms, written: for a teacher, the distinct tokens as they were written, each with any
            space after it, and each token's place among them.
    """

    num_words: int
    tokens: Annotated[np.ndarray, Array(np.int32, "N", low=-1)]
    origins: Annotated[np.ndarray, Array(np.int64, "P", low=0)]
    copies: Annotated[np.ndarray, Array(np.int64, "P", low=1)]
    offsets: Annotated[np.ndarray, Array(np.int64, "P+1")]
    codes: Annotated[np.ndarray, Array(np.int8, "N", None)]
    scales: Annotated[np.ndarray, Array(np.float32, "N", low=0)]
    forms: list[str]
    written: Annotated[np.ndarray, Array(np.int32, None, low=0)]

    def __post_init__(self) -> None:
        EncodedCorpus(self.tokens, self.offsets)
        last = self.written.max(initial=-1)
        if len(self.written) not in (0, len(self.tokens)) or last >= len(self.forms):
            raise ValueError("its kept tokens do not match their spellings")

    def text(self, num_words: int) -> EncodedCorpus:
        """Return the text for a vocabulary that has grown, which moves the fillers' ids up."""
        shift = np.int32(num_words - self.num_words) * (self.tokens >= self.num_words)
        return EncodedCorpus(self.tokens + shift, self.offsets)

    def around(self, word: int) -> tuple[EncodedCorpus, np.ndarray, np.ndarray | None]:
        """Return the passages with some of a word's uses, their rows, and any encoder's vectors."""
        uses = np.flatnonzero(self.tokens == word)
        uses = uses[:: max(1, -(-len(uses) // _KEPT_USES))]
        chosen, sizes = np.zeros(len(self.origins), bool), np.diff(self.offsets)
        chosen[documents_of(EncodedCorpus(self.tokens, self.offsets), uses)] = True
        rows = np.flatnonzero(np.repeat(chosen, sizes))
        batch = EncodedCorpus(self.tokens[rows], np.append(0, np.cumsum(sizes[chosen])))
        inputs = self.codes[rows] * self.scales[rows, None] if self.codes.shape[1] else None
        return batch, np.searchsorted(rows, uses), inputs
