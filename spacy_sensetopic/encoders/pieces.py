"""A transformer's word pieces: their alignment with tokens, and windows over long documents."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np


class Pieces(NamedTuple):
    """A text's piece ids, and for each token the range of the pieces that overlap it."""

    ids: list[int]
    starts: np.ndarray
    ends: np.ndarray


class PieceReader:
    """Cuts text into pieces as the model saw it in training.

    A tokenizer that reads spaces, such as RoBERTa's, gets the text as it was written. WordPiece
    does not read them, and gets spaCy's tokens, so that no piece straddles two of those.
    """

    def __init__(self, tokenizer: Any, spaced: bool) -> None:
        # The Rust tokenizer itself, which threads can share because no call changes its settings.
        backend = tokenizer.backend_tokenizer
        backend.no_truncation()
        backend.no_padding()
        backend.encode_special_tokens = True  # A "[MASK]" in the text is only text.
        self._encode = partial(backend.encode, add_special_tokens=False)
        self.reads_spaces = not spaced and self.ids(["a,a"]) != self.ids(["a , a"])
        probe = backend.encode(["a"], is_pretokenized=True)
        inner = [place for place, word in enumerate(probe.word_ids) if word is not None]
        # The special pieces before a window, and after it.
        self.prefix: list[int] = probe.ids[: inner[0]]
        self.suffix: list[int] = probe.ids[inner[-1] + 1 :]

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        """The pieces of each text."""
        return [self._encode(_clean(text)).ids for text in texts]

    def read(self, words: Sequence[str], spaces: Sequence[bool]) -> Pieces:
        """The pieces of a document. A token of whitespace has none of its own."""
        filled = np.array([bool(word.strip()) for word in words], bool)
        if not filled.any():
            return Pieces([], *np.zeros((2, len(words)), np.intp))
        if self.reads_spaces:
            written = [word + " " * space for word, space in zip(words, spaces, strict=True)]
            text = _clean("".join(written)).removesuffix(" " * spaces[-1])
            encoded = self._encode(text)
            first = np.array([0, *accumulate(map(len, written[:-1]))])
            last = first + [len(word) for word in words]
            lefts, rights = np.array(encoded.offsets, np.intp).reshape(-1, 2).T
        else:
            places = np.flatnonzero(filled)
            kept = [_clean(words[i]) for i in places.tolist()]
            encoded = self._encode(kept, is_pretokenized=True)
            first, lefts = np.arange(len(words)), places[encoded.word_ids]
            last, rights = first + 1, lefts + 1
        starts, ends = rights.searchsorted(first, "right"), lefts.searchsorted(last)
        return Pieces(encoded.ids, starts, np.where(filled, ends, starts))


def _clean(text: str) -> str:
    """The tokenizer refuses the lone surrogates of badly decoded text. The length is kept."""
    return text.encode(errors="replace").decode()


def cut_windows(length: int, room: int) -> Iterator[tuple[int, int, int]]:
    """Cover `length` pieces with windows of `room`: (start, first kept, end of kept).

    Windows overlap by a quarter, and each piece is kept from one in which it has context.
    """
    margin, kept = room // 8, 0
    while kept < length:
        start = max(0, min(kept - margin, length - room))
        end = length if start + room >= length else start + room - margin
        yield start, kept, end
        kept = end
