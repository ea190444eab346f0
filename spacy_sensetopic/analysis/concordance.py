"""Uses in their contexts, and the orders in which a linguist reads them."""

import unicodedata
from dataclasses import dataclass

import numpy as np
import regex

from ..corpus.collocations import WINDOW, RunningWords
from .uses import UseFinder, Uses

_SORTED_CHARACTERS = 60
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")


@dataclass(frozen=True)
class ConcordanceRow:
    """One use, which is `texts[document][start:end]`.

    Attributes:
        left, text, right: the use as written, and the characters on each side of it.
        sense: its label, or "" if it is not a word or a phrase of the vocabulary.
    """

    document: int
    start: int
    end: int
    left: str
    text: str
    right: str
    sense: str


def show_uses(finder: UseFinder, uses: Uses, width: int) -> list[ConcordanceRow]:
    zero = finder.characters[finder.offsets[uses.documents]]
    places = np.stack([uses.documents, uses.starts - zero, uses.ends - zero], 1).tolist()
    rows = zip(places, finder.contexts(uses, width), uses.senses, strict=True)
    return [ConcordanceRow(n, start, end, *texts, sense) for (n, start, end), texts, sense in rows]


def by_context(finder: UseFinder, uses: Uses, side: str) -> np.ndarray:
    """The alphabetical order of the words on the "left" or "right", from the nearest outwards."""
    keys = []
    for left, _, right in finder.contexts(uses, _SORTED_CHARACTERS):
        text = unicodedata.normalize("NFD", (left if side == "left" else right).casefold())
        keys.append(_WORD.findall(text)[:: -1 if side == "left" else 1])
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)


def by_typicality(words: RunningWords, uses: Uses) -> np.ndarray:
    """The surest of its sense first; among equals, the one with the strongest collocates."""
    found, strengths = words.collocates(uses.first, uses.last), np.zeros(len(words.keys) + 1)
    strengths[found.ids] = 2**found.scores * (found.counts > 1)
    company = strengths[words.around(uses.first, uses.last, WINDOW, WINDOW)].sum(axis=1)
    return np.lexsort((-company, -uses.confidences))
