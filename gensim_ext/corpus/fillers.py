"""Fillers: the frequent tokens that are not topic words, such as stop words, punctuation, numbers.

No topic holds them, but they say what kind of word can stand beside them, so JTW reads them.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ..runtime.memo import HashMemo

# Beyond the first few hundred, the other tokens are too rare to learn from.
MAX_FILLERS = 1000
MIN_COUNT = 10
# Longer ones are addresses and the like, which a model should not keep.
_MAX_LENGTH = 16
# Numbers are read by their length up to this, which tells a year from a count.
_MAX_DIGITS = 5
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def filler_key(text: str) -> str:
    """The spelling that a token is read as: "The" as "the", and "1984" as "0000"."""
    if text.isspace():
        return "\n" if "\n" in text else " "
    text = unicodedata.normalize("NFC", text.lower()).replace("’", "'")
    return _NUMBER.sub(lambda number: "0" * min(len(number[0]), _MAX_DIGITS), text)


def choose_fillers(counts: Iterable[tuple[str, int]]) -> list[str]:
    """Return the fillers among (token, occurrences) pairs, the most frequent first."""
    totals: Counter[str] = Counter()
    for text, count in counts:
        if len(text) <= _MAX_LENGTH:
            totals[filler_key(text)] += count
    ranked = sorted(totals, key=lambda key: (-totals[key], key))[:MAX_FILLERS]
    return [key for key in ranked if totals[key] >= MIN_COUNT]


class FillerIds:
    """Numbers the `fillers` from `first`, the size of the vocabulary. Other tokens have -1."""

    def __init__(self, fillers: Sequence[str], first: int) -> None:
        self._ids = {key: first + index for index, key in enumerate(fillers)}
        self._memo = HashMemo()

    def __call__(self, text: str) -> int:
        return self._ids.get(filler_key(text), -1) if self._ids else -1

    def lookup(self, hashes: np.ndarray, text_at: Callable[[int], str]) -> np.ndarray:
        """int32 ids from hashes of the tokens' texts. `text_at(i)` is asked only for a new hash."""
        return self._memo(hashes, lambda index: self(text_at(index))).astype(np.int32)
