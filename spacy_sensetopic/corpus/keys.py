"""What a token is counted as: its form or its lemma, under the word rules.

Training reads keys from a `Piece` and annotation from Docs. Both find each distinct token's own
key first, and then correct the few tokens whose key depends on their neighbours.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gensim_ext.corpus.markup import MARKUP_START
from gensim_ext.corpus.words import CONTINUED, WordRules, may_join
from gensim_ext.runtime.memo import HashMemo

from .shard import Piece

if TYPE_CHECKING:
    from spacy.tokens import Doc

ATTRS = ("LOWER", "LEMMA")
# What a token may do to its neighbours' keys, as bits.
_JOINS, _MARKUP, _HOST, _ENDING = 1, 2, 4, 8
# Text that was tokenised before it was saved has "wo n't" and "gon na", with the space.
_HOSTS, _ENDINGS = ("ai", "ca", "gon", "sha", "wo"), ("n't", "n’t", "na")
# Distinct tokens that are remembered: enough for all but the rarest of a large corpus.
_REMEMBERED = 200_000
# "&#39;" is four tokens, and this many hold the start of any tag or entity.
_NAME_TOKENS = 8
_EFFECT_BITS = 4


class DocKeys(NamedTuple):
    """A row for each token of some Docs, end to end."""

    table: np.ndarray  # uint64: the columns that were asked for
    offsets: np.ndarray  # int64 (Docs + 1,)
    codes: np.ndarray  # int32: the key's code in the vocabulary
    continued: np.ndarray  # the positions of terms' later tokens
    has_markup: bool


class KeyReader:
    """Finds the `codes` of Docs' tokens by their keys. Threads may share it."""

    def __init__(self, rules: WordRules, attr: str, codes: dict[str, int]) -> None:
        self._rules, self._attr, self._codes = rules, attr, codes
        self._memo = HashMemo()

    def __call__(self, docs: Sequence[Doc], columns: Sequence[int] = ()) -> DocKeys:
        table, offsets = read_table(docs, [*columns, "SPACY", "ORTH"], self._attr)
        spaces, orths = table[:, -3], table[:, -2]

        mixed = len({id(doc.vocab) for doc in docs}) > 1

        def strings_at(position: int) -> Callable[[int], str]:
            number = int(offsets.searchsorted(position, "right")) - 1 if mixed else 0
            return docs[number].vocab.strings.__getitem__

        def describe(position: int) -> int:
            text, value = map(strings_at(position), table[position, -2:].tolist())
            key, effects = _describe(self._rules, text, source_of(text, value, self._attr))
            return self._codes.get(key, -1) << _EFFECT_BITS | effects

        packed = self._memo(form_hashes(table), describe)
        codes = (packed >> _EFFECT_BITS).astype(np.int32)
        all_effects = (packed & (1 << _EFFECT_BITS) - 1).astype(np.uint8)

        def texts(start: int, end: int) -> list[str]:
            return list(map(strings_at(start), orths[start:end].tolist()))

        keys, has_markup = _keys_in_context(self._rules, all_effects, spaces, offsets, texts)
        for position, key in keys.items():
            codes[position] = self._codes.get(key, -1)
        continued = np.array(sorted(p for p, key in keys.items() if key == CONTINUED), np.int64)
        return DocKeys(table[:, :-3], offsets, codes, continued, has_markup)


def with_keys(piece: Piece, rules: WordRules) -> Piece:
    """`piece`, whose forms are (text, `source_of`), with (text, key) in their place."""
    texts = [text for text, _ in piece.forms]
    described = [_describe(rules, *form) for form in piece.forms]
    forms = [(text, key) for text, (key, _) in zip(texts, described, strict=True)]
    tokens, local = piece.tokens.copy(), piece.tokens >> 1
    keys, _ = _keys_in_context(
        rules,
        np.array([effects for _, effects in described], np.uint8)[local],
        tokens & 1,
        np.concatenate([[0], np.cumsum(piece.lengths)]),
        lambda start, end: [texts[form] for form in local[start:end].tolist()],
    )
    added: dict[tuple[str, str], int] = {}
    positions = np.fromiter(keys, np.int64)
    numbers = [
        added.setdefault((texts[form], key), len(forms) + len(added))
        for form, key in zip(local[positions].tolist(), keys.values(), strict=True)
    ]
    tokens[positions] = 2 * np.array(numbers, np.uint32) + (tokens[positions] & 1)
    return Piece(tokens, piece.lengths, [*forms, *added], piece.digest)


def source_of(text: str, value: str, attr: str) -> str:
    """What a key is made from: the `attr`, or the text itself, which Turkish lowers its own way."""
    return text if attr == "LOWER" and value == text.lower() else value


def form_hashes(table: np.ndarray) -> np.ndarray:
    """One number for each pair of hashes in the last two columns: an odd multiple mixes them."""
    return table[:, -2] + table[:, -1] * np.uint64(0x9E3779B97F4A7C15)


@lru_cache(_REMEMBERED)
def _describe(rules: WordRules, text: str, source: str) -> tuple[str, int]:
    """A token's own key, and what it may do to its neighbours'."""
    lower = text.lower()
    effects = _JOINS * may_join(text) + _MARKUP * ("<" in text or "&" in text)
    return rules.key(source), effects + _HOST * (lower in _HOSTS) + _ENDING * (lower in _ENDINGS)


def _keys_in_context(
    rules: WordRules,
    effects: np.ndarray,
    spaces: np.ndarray,
    offsets: np.ndarray,
    texts: Callable[[int, int], list[str]],
) -> tuple[dict[int, str], bool]:
    """By position, the keys that differ from the tokens' own; and whether there was HTML."""
    before, after = effects[:-1], effects[1:]
    touch = (before & after & _JOINS).astype(bool) & (spaces[:-1] == 0)
    # linked[n] says that token n goes with the one before it.
    linked = np.zeros(len(effects) + 1, bool)
    linked[1:-1] = touch | ((2 * before) & after & _ENDING).astype(bool)  # 2 * _HOST is _ENDING.
    linked[offsets] = False
    edges = np.flatnonzero(linked[1:] != linked[:-1]).tolist()
    keys: dict[int, str] = {}
    for start, last in zip(edges[::2], edges[1::2], strict=True):
        for position, key in rules.run_keys(texts(start, last + 1)).items():
            keys[start + position] = key
    has_markup, done = False, 0
    suspects = np.flatnonzero(effects & _MARKUP)
    for place, document in zip(
        suspects.tolist(), offsets.searchsorted(suspects, "right").tolist(), strict=True
    ):
        start, end = offsets[document - 1 : document + 1].tolist()
        if place < done or not MARKUP_START.search(_run_from(place, end, texts, spaces)):
            continue
        done = end
        found = rules.markup_keys(texts(start, end), spaces[start:end].tolist())
        keys.update((start + position, key) for position, key in found.items())
        has_markup |= bool(found)
    return keys, has_markup


def _run_from(
    start: int, end: int, texts: Callable[[int, int], list[str]], spaces: np.ndarray
) -> str:
    """The text from a token to the next space, or enough of it to hold a tag's name."""
    end = min(end, start + _NAME_TOKENS)
    return "".join(texts(start, start + 1 + [*spaces[start : end - 1].tolist(), 1].index(1)))


def read_table(
    docs: Sequence[Doc], columns: list[int | str], attr: str
) -> tuple[np.ndarray, np.ndarray]:
    """The tokens' `columns` and then the hash of their `attr`, uint64; and the Docs' offsets."""
    from spacy.attrs import IDS

    wanted: list[int | str] = [int(IDS.get(column, column)) for column in (*columns, attr)]
    arrays = [doc.to_array(wanted) for doc in docs]
    offsets = np.cumsum([0, *map(len, arrays)], dtype=np.int64)
    table = np.concatenate(arrays)
    # A lemmatizer may skip a token, and a Doc over a bare Vocab() has no lower-case forms.
    for row in np.flatnonzero(table[:, -1] == 0).tolist():
        number = int(np.searchsorted(offsets[1:], row, side="right"))
        doc = docs[number]
        if attr == "LEMMA" and not arrays[number][:, -1].any():
            _refuse_without_lemmas(doc)
        table[row, -1] = doc.vocab.strings.add(doc[row - int(offsets[number])].text.lower())
    return table, offsets


def _refuse_without_lemmas(doc: Doc) -> None:
    if not doc.text.isspace():
        raise ValueError(
            f'attr is "LEMMA", but the text {doc[:8].text!r} has no lemmas. Put a lemmatizer '
            'before this component, as en_core_web_sm has, or set attr to "LOWER".'
        )
