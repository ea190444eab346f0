"""A corpus as two flat arrays, which is what every kernel reads."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

UNKNOWN = -1
_BLOCK = 1 << 22


@dataclass(frozen=True, eq=False)
class EncodedCorpus:
    """Documents as word ids, end to end.

    Attributes:
        tokens: int32 (tokens,), possibly memory-mapped. -1 is a word outside the vocabulary.
        offsets: int64 (documents + 1,). Document d is `tokens[offsets[d]:offsets[d + 1]]`.
        ordered: False for bags of words, whose order means nothing.
    """

    tokens: np.ndarray
    offsets: np.ndarray
    ordered: bool = True

    def __post_init__(self) -> None:
        for name, dtype in (("tokens", np.int32), ("offsets", np.int64)):
            array = getattr(self, name)
            if not isinstance(array, np.ndarray) or array.dtype != dtype or array.ndim != 1:
                raise TypeError(
                    f"EncodedCorpus.{name} must be a one-dimensional {dtype.__name__} array. "
                    f"Convert it with numpy.asarray({name}, dtype='{dtype.__name__}')."
                )
            if not array.flags.c_contiguous:
                object.__setattr__(self, name, np.ascontiguousarray(array))
        offsets = self.offsets
        if (
            len(offsets) == 0
            or offsets[0] != 0
            or offsets[-1] != len(self.tokens)
            or (offsets[1:] < offsets[:-1]).any()
        ):
            raise ValueError(
                f"EncodedCorpus.offsets must rise from 0 to the token count, {len(self.tokens):,}. "
                "Build it as the cumulative sum of the document lengths, with a 0 in front."
            )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, document: int) -> np.ndarray:
        document = range(len(self))[document]
        return self.tokens[self.offsets[document] : self.offsets[document + 1]]

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[document] for document in range(len(self)))

    def slice(self, start: int, stop: int) -> "EncodedCorpus":
        """Return documents `start` to `stop`, sharing this corpus's tokens."""
        offsets = np.asarray(self.offsets[start : stop + 1])
        tokens = self.tokens[offsets[0] : offsets[-1]]
        return EncodedCorpus(tokens, offsets - offsets[0], self.ordered)

    def positions(self, documents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the places of these documents' tokens, end to end, and their offsets there."""
        return spans(self.offsets[documents], self.offsets[documents + 1])

    def batch_bounds(self, max_tokens: int) -> Iterator[tuple[int, int]]:
        """Yield (start, stop) of runs of at most `max_tokens` tokens, or of one longer document."""
        start = 0
        while start < len(self):
            stop = int(np.searchsorted(self.offsets, self.offsets[start] + max_tokens, "right")) - 1
            stop = min(max(stop, start + 1), start + max_tokens)
            yield start, stop
            start = stop

    def batches(self, max_tokens: int) -> Iterator["EncodedCorpus"]:
        """Yield the slices that `batch_bounds` describes."""
        return (self.slice(start, stop) for start, stop in self.batch_bounds(max_tokens))

    def known(self) -> "EncodedCorpus":
        """Return the same documents without their unknown tokens."""
        if len(self.tokens) == 0 or self.tokens.min() >= 0:
            return self
        positions = np.flatnonzero(self.tokens >= 0)
        offsets = np.searchsorted(positions, self.offsets).astype(np.int64)
        return EncodedCorpus(np.asarray(self.tokens[positions]), offsets, self.ordered)

    def check_ids(self, num_terms: int) -> None:
        """Raise unless every id is -1 or below `num_terms`. Kernels do not check bounds."""
        if len(self.tokens) == 0:
            return
        for found in (self.tokens.min(), self.tokens.max()):
            if not UNKNOWN <= found < num_terms:
                position = int(np.argmax(self.tokens == found))
                document = int(np.searchsorted(self.offsets, position, "right")) - 1
                raise id_error(document, int(found), num_terms)

    def word_counts(self, num_terms: int) -> np.ndarray:
        """Return each word's occurrences, int64 (num_terms,), in bounded memory."""
        counts = np.zeros(num_terms, np.int64)
        for start in range(0, len(self.tokens), _BLOCK):
            block = self.tokens[start : start + _BLOCK]
            counts += np.bincount(block[block >= 0], minlength=num_terms)
        return counts


def spans(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the ranges from `starts` to `ends`, end to end, and their offsets there."""
    offsets = np.concatenate([[0], np.cumsum(ends - starts)])
    return np.repeat(starts - offsets[:-1], ends - starts) + np.arange(offsets[-1]), offsets


def id_error(document: int, found: int, num_terms: int) -> ValueError:
    """The error for a word id outside the vocabulary."""
    return ValueError(
        f"Document {document} has the word id {found}, but the vocabulary's ids run from 0 to "
        f"{num_terms - 1}. Was the Dictionary filtered or grown after the corpus was built? "
        "Build the corpus again with the Dictionary that the model has."
    )
