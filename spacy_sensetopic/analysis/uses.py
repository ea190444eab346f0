"""The one lookup of uses, which finds what a plain search of the text would.

A tokenizer cuts "tax/relief" and "cannot" by rules of its own, so tokens only narrow the search.
The text around them is put together again, and a regular expression decides.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import regex

from ..corpus import TokenStore
from ..corpus.shard import TokenShard

# A pattern with more uses than this would take minutes to list, and nobody could read them.
MAX_PATTERN_USES = 200_000
# What a word cannot begin or end next to. Scripts without spaces mark no such boundary.
_LETTER = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Line_Break=Complex_Context}]]"
_RUN = regex.compile(rf"(?V1)[{_LETTER}*]+")
_PIECE = regex.compile(rf"{_RUN.pattern}|\S")


class Uses(NamedTuple):
    """Arrays with a row for each use. Tokens and characters are numbered through all the texts."""

    documents: np.ndarray
    first: np.ndarray
    last: np.ndarray  # The token that it ends in.
    starts: np.ndarray
    ends: np.ndarray
    words: np.ndarray  # As `spellings` writes it.
    senses: np.ndarray  # Labels, or "".
    confidences: np.ndarray  # NaN until the senses are known.

    def take(self, rows: np.ndarray | slice) -> "Uses":
        return Uses(*(column[rows] for column in self))

    def joined(self, other: "Uses") -> "Uses":
        """These uses, and those of `other` that begin at none of their first or last tokens."""
        other = other.take(~np.isin(other.first, [self.first, self.last]))
        both = Uses(*map(np.concatenate, zip(self, other, strict=True)))
        return both.take(both.starts.argsort(kind="stable"))


def spellings(shard: TokenShard, fold: Callable[[str], str], lemmas: bool) -> list[str]:
    """Each form as a search reads it: folded, or as its lemma. Most keys are the folded form."""
    pairs = zip(shard.forms.tolist(), shard.keys.take(shard.form_keys), strict=True)
    return [
        key if key == form.lower() or (lemmas and form.isalpha() and key.isalpha()) else fold(form)
        for form, key in pairs
    ]


class UseFinder:
    """A store's tokens end to end. `offsets` divides them into documents.

    `characters` gives each token's first character, and last the length of all the texts.
    """

    def __init__(self, store: TokenStore, lemmas: bool = False) -> None:
        self.forms: list[str] = []
        spelled, parts = [], []
        for shard in store.shards:
            parts.append(shard.tokens + np.uint32(2 * len(self.forms)))
            self.forms += shard.forms.tolist()
            spelled += spellings(shard, store.rules.fold, lemmas)
        self.tokens = np.concatenate(parts)
        self.offsets = np.cumsum(np.concatenate([[0], *(np.diff(s.offsets) for s in store.shards)]))
        self._written, self._spelled = _with_spaces(self.forms), _with_spaces(spelled)
        self._spelled_lengths = _lengths(spelled)
        self.characters = np.zeros(len(self.tokens) + 1, np.int64)
        np.cumsum(_lengths(self.forms)[self.tokens], out=self.characters[1:])
        self._table, self._table_ends = "\n".join(spelled), self._spelled_lengths[1::2].cumsum()
        self._counts = np.bincount(self.tokens, minlength=len(self._written))
        letters = {char for char in set(self._table) - {"*"} if _RUN.match(char)}
        opens = np.array([text[:1] in letters for text in spelled], bool).repeat(2)
        closes = np.outer([text[-1:] in letters for text in spelled], [1, 0]).ravel() > 0
        # The tokens at which a word is cut in two, so that neither part holds the word.
        unspaced = np.flatnonzero(closes[self.tokens[:-1]])
        self._cuts = unspaced[opens[self.tokens[unspaced + 1]]]

    def find(self, query: str) -> Uses:
        """The uses of a folded word or phrase, in which * stands for any letters and digits."""
        pieces = _PIECE.findall(query)
        anchors = [self._holding(piece) for piece in set(pieces) if piece.strip("*")]
        rarest = min(anchors, key=lambda forms: self._counts[forms].sum(), default=None)
        if rarest is None or ("*" in query and self._counts[rarest].sum() > MAX_PATTERN_USES):
            raise ValueError(
                f"The pattern {query!r:.60} matches too much: it needs more than *, and at most "
                f"{MAX_PATTERN_USES:,} uses. Give more of the word's letters, as in 'interest*'."
            )
        near = np.concatenate([np.flatnonzero(rarest[self.tokens]), self._cuts])
        inside, reach = np.zeros(len(self.tokens), bool), 2 * len(pieces) + 1
        for step in range(-reach, reach + 1):
            inside[(near + step).clip(0, len(inside) - 1)] = True
        return self._match(_expression(query), np.flatnonzero(inside))

    def at(self, first: np.ndarray, last: np.ndarray, word: str) -> Uses:
        """These runs of whole tokens, as uses of `word`."""
        ends = self.characters[last + 1] - (self.tokens[last] & 1)
        words, senses = (np.full(len(first), text, object) for text in (word, ""))
        places = self._documents(first), first, last, self.characters[first], ends
        return Uses(*places, words, senses, np.full(len(first), np.nan))

    def contexts(self, uses: Uses, width: int) -> list[tuple[str, str, str]]:
        """Each use as written, between up to `width` characters of its document on each side."""
        lows = np.maximum(uses.starts - width, self.characters[self.offsets[uses.documents]])
        highs = np.minimum(uses.ends + width, self.characters[self.offsets[uses.documents + 1]])
        first, end = (
            self.characters.searchsorted(lows, "right") - 1,
            self.characters.searchsorted(highs),
        )
        cuts = np.stack([lows, uses.starts, uses.ends, highs], 1) - self.characters[first, None]
        texts = (
            "".join(self._written[self.tokens[a:b]].tolist())
            for a, b in zip(first, end, strict=True)
        )
        return [
            (t[a:b], t[b:c], t[c:d]) for t, (a, b, c, d) in zip(texts, cuts.tolist(), strict=True)
        ]

    def _holding(self, piece: str) -> np.ndarray:
        """Which values of `tokens` hold this piece of a query."""
        found = np.zeros(len(self.forms), bool)
        places = [match.start() for match in _expression(piece).finditer(self._table)]
        found[self._table_ends.searchsorted(places, "right")] = True
        return found.repeat(2)

    def _match(self, expression: regex.Pattern[str], places: np.ndarray) -> Uses:
        """Search the text of these tokens. A noncharacter keeps a phrase from spanning a gap."""
        tokens, documents = self.tokens[places], self._documents(places)
        texts, lengths = self._spelled[tokens], self._spelled_lengths[tokens]
        breaks = np.flatnonzero((np.diff(places) > 1) | (np.diff(documents) > 0))
        texts[breaks] += "\uffff"
        lengths[breaks] += 1
        matches = list(expression.finditer("".join(texts.tolist())))
        low, high = np.array([match.span() for match in matches], np.int64).reshape(-1, 2).T
        bounds = np.append(0, lengths.cumsum())
        opening, closing = bounds.searchsorted(low, "right") - 1, bounds.searchsorted(high) - 1
        uses = self.at(places[opening], places[closing], "")
        uses.words[:] = [match[0] for match in matches]
        # Folding may change a token's length, so each edge is measured from that side of its token.
        after = bounds[closing] + self._spelled_lengths[tokens[closing] >> 1 << 1] - high
        starts = np.minimum(uses.starts + low - bounds[opening], uses.ends - 1)
        return uses._replace(starts=starts, ends=np.maximum(uses.ends - after, starts + 1))

    def _documents(self, tokens: np.ndarray) -> np.ndarray:
        return self.offsets.searchsorted(tokens, "right") - 1


def _expression(query: str) -> regex.Pattern[str]:
    """Whole words, with any spaces between them. As in `fnmatch`, no star backtracks."""
    words = []
    for word in query.split():
        head, *rest = map(regex.escape, word.split("*"))
        middle = "".join(f"(?>{_LETTER}*?{part})" for part in rest[:-1])
        pattern = f"{head}{middle}{_LETTER}*{rest[-1]}" if rest else head
        words.append(pattern if word.strip("*") else f"{_LETTER}+")
    before = f"(?<!{_LETTER})" if _RUN.match(query[0]) else ""
    after = f"(?!{_LETTER})" if _RUN.match(query[-1]) else ""
    return regex.compile(before + r"\s+".join(words) + after, regex.V1)


def _with_spaces(forms: list[str]) -> np.ndarray:
    """The text of each value that a token can have."""
    return (np.array(forms, object)[:, None] + np.array(["", " "], object)).ravel()


def _lengths(forms: list[str]) -> np.ndarray:
    return (np.fromiter(map(len, forms), np.int64)[:, None] + [0, 1]).ravel()
