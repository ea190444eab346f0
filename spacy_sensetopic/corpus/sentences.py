"""Rebuilds the sentence around a token, with no parser and no copy of the text."""

from typing import NamedTuple

from gensim_ext.corpus.words import CONTINUED

from .shard import TokenShard

# Tokens to each side: enough to show a sense, and short enough for a table.
REACH = 24
_FULL_STOPS = frozenset([".", "!", "?", "...", "…", "。", "！", "？", "।", "؟", "۔"])


class Example(NamedTuple):
    """A sentence in which `text[start:end]` is the word."""

    text: str
    start: int
    end: int


def sentence_around(shard: TokenShard, position: int, width: int) -> Example:
    """The sentence of the `width` tokens at `position`, on one line. A cut is marked with "…"."""
    document = int(shard.offsets.searchsorted(position, side="right"))
    first, end = shard.offsets[document - 1 : document + 1].tolist()
    # A term such as "5G" goes on over its later tokens.
    last = min(end, position + width + REACH)
    while position + width < last and shard.key(position + width) == CONTINUED:
        width += 1
    low, high = max(first, position - REACH), min(end, position + width + REACH)
    words, spaces = shard.words(low, high)
    pivot = position - low
    start, stop = pivot, pivot + width
    while start > 0 and not ends_sentence(words[start - 1]):
        start -= 1
    while stop < len(words) and not ends_sentence(words[stop - 1]):
        stop += 1
    pieces = [word + " " if space else word for word, space in zip(words, spaces, strict=True)]
    before = _one_line(pieces[start:pivot]).lstrip()
    word = _one_line(pieces[pivot : pivot + width]).rstrip()
    after = _one_line([" " * spaces[pivot + width - 1], *pieces[pivot + width : stop]]).rstrip()
    if start == 0 and low > first:
        before = "… " + before
    if stop == len(words) and high < end and not ends_sentence(words[-1]):
        after += " …"
    return Example(before + word + after, len(before), len(before) + len(word))


def ends_sentence(word: str) -> bool:
    return word in _FULL_STOPS or (word.isspace() and word.count("\n") > 1)


def _one_line(pieces: list[str]) -> str:
    # The sentinels keep a space at either edge through the split.
    return " ".join(f"|{''.join(pieces)}|".split())[1:-1]
