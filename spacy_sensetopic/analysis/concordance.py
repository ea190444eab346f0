"""Finds each use of a word or a phrase in tokenised text, and shows it in its context."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gensim_ext.corpus.words import CONTINUED

from ..corpus import TokenStore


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


class Uses(NamedTuple):
    """The tokens of one document at which the uses start."""

    document: int
    tokens: np.ndarray


def find_uses(store: TokenStore, keys: Sequence[str]) -> Iterator[Uses]:
    """The runs of tokens that have these keys, in the order of the text."""
    for shard, first in zip(store.shards, store.first_documents, strict=False):
        numbers = {key: number for number, key in enumerate(shard.keys.tolist())}
        if not all(key in numbers for key in keys):
            continue
        starts = np.flatnonzero(np.repeat(shard.form_keys == numbers[keys[0]], 2)[shard.tokens])
        documents = shard.offsets.searchsorted(starts, "right") - 1
        whole = starts + len(keys) <= shard.offsets[documents + 1]
        for step, key in enumerate(keys[1:], 1):
            following = shard.tokens.take(starts + step, mode="clip")
            whole &= shard.form_keys[following >> 1] == numbers[key]
        documents, starts = documents[whole], starts[whole]
        distinct, firsts = np.unique(documents, return_index=True)
        for document, own in zip(distinct.tolist(), np.split(starts, firsts[1:]), strict=False):
            yield Uses(first + document, own - shard.offsets[document])


def keys_of(store: TokenStore, document: int) -> list[str]:
    """The key of each of a document's tokens."""
    shard, local = store.locate(document)
    tokens = shard.tokens[shard.offsets[local] : shard.offsets[local + 1]]
    return shard.keys.take(shard.form_keys[tokens >> 1])


def show_uses(
    store: TokenStore, uses: Uses, length: int, senses: Sequence[str], width: int
) -> Iterator[ConcordanceRow]:
    """A row for each use of `length` tokens, with `width` characters on each side."""
    (words, spaces), keys = store.words(uses.document), keys_of(store, uses.document)
    text = store.text(uses.document)
    starts = np.cumsum([0, *(len(w) + space for w, space in zip(words, spaces, strict=True))])
    for first, sense in zip(uses.tokens.tolist(), senses, strict=True):
        last = first + length - 1
        while keys[last + 1 : last + 2] == [CONTINUED]:  # The "G" of "5G".
            last += 1
        start, end = int(starts[first]), int(starts[last]) + len(words[last])
        around = text[max(start - width, 0) : start], text[start:end], text[end : end + width]
        yield ConcordanceRow(uses.document, start, end, *around, sense)
