"""The words that stand near a set of uses, scored by logDice."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

if TYPE_CHECKING:
    from gensim_ext import EncodedCorpus

    from .store import TokenStore

WINDOW = 5  # Words on each side, as in Sketch Engine and AntConc.


@dataclass(frozen=True)
class Collocation:
    """`word` stood near the uses `count` times. `score` is logDice."""

    word: str
    count: int
    score: float


class Collocates(NamedTuple):
    """A row for each node and each word near it: by node, and then the best score first."""

    nodes: np.ndarray
    ids: np.ndarray
    counts: np.ndarray
    scores: np.ndarray


def log_dice(together: np.ndarray, uses: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """14 if two words only occur together, and one less for each halving of that share."""
    return 14 + np.log2(2 * together / (uses + totals))


class RunningWords:
    """A store's words and numbers in order, stop words included, without punctuation or spaces.

    Tokens are numbered through the whole store. `copies` says how often each document counts.

    Attributes:
        keys, totals: each distinct word, and its count.
        ids, places: each running word's number in `keys`, and its token.
        offsets: (documents + 1,), into `ids`.
    """

    def __init__(self, store: "TokenStore", copies: np.ndarray | None = None) -> None:
        numbers: dict[str, int] = {}
        parts, lengths = [], [np.zeros(1, np.int64)]
        for shard in store.shards:
            own = [
                numbers.setdefault(key, len(numbers)) if has_letter(key) else -1
                for key in shard.keys.tolist()
            ]
            parts.append(np.array(own, np.int32)[shard.form_keys].repeat(2)[shard.tokens])
            lengths.append(np.diff(shard.offsets))
        self._index(list(numbers), np.concatenate(parts), np.concatenate(lengths).cumsum(), copies)

    @classmethod
    def of_ids(cls, keys: list[str], text: "EncodedCorpus", copies: np.ndarray) -> Self:
        """The same from tokens that are places in `keys`. Any other token is a word too."""
        own = [number if has_letter(key) else -1 for number, key in enumerate(keys)]
        words, tokens = cls.__new__(cls), np.array([*own, len(keys)], np.int32)[text.tokens]
        words._index([*keys, ""], tokens, np.asarray(text.offsets), copies)
        return words

    def _index(
        self, keys: list[str], tokens: np.ndarray, offsets: np.ndarray, copies: np.ndarray | None
    ) -> None:
        self.keys, self.places = keys, np.flatnonzero(tokens >= 0)
        self.ids, self._token_offsets = tokens[self.places], offsets
        self.offsets = self.places.searchsorted(offsets)
        self.copies = np.ones(len(self.offsets) - 1, np.int64) if copies is None else copies
        weights = None if copies is None else copies.repeat(np.diff(self.offsets))
        self.totals = np.bincount(self.ids, weights, len(self.keys))

    def around(self, first: np.ndarray, last: np.ndarray, left: int, right: int) -> np.ndarray:
        """(uses, left + right): the ids beside each use in reading order, -1 past its document.

        A use runs from the token `first` to the token `last`.
        """
        documents = self._documents(first)[:, None]
        before = self.places.searchsorted(first)[:, None] + np.arange(-left, 0)
        after = self.places.searchsorted(last, "right")[:, None] + np.arange(right)
        near = np.hstack([before, after])
        inside = (near >= self.offsets[documents]) & (near < self.offsets[documents + 1])
        found = np.full(near.shape, -1, np.int32)
        found[inside] = self.ids[near[inside]]
        return found

    def collocates(
        self,
        first: np.ndarray,
        last: np.ndarray | None = None,
        nodes: np.ndarray | None = None,
        left: int = WINDOW,
        right: int = WINDOW,
        min_documents: int = 1,
    ) -> Collocates:
        """The words near these uses, which are in the order of the text.

        `nodes` numbers what each is a use of, if not all of one thing. A word is not its own
        collocate, nor is one that it meets in fewer than `min_documents`, copies aside.
        """
        last = first if last is None else last
        nodes = np.zeros(len(first), np.int64) if nodes is None else nodes.astype(np.int64)
        near, documents = self.around(first, last, left, right), self._documents(first)
        own = np.where((first == last)[:, None], self.around(first, first - 1, 0, 1), -1)
        uses, columns = ((near >= 0) & (near != own)).nonzero()
        pairs = nodes[uses] * len(self.keys) + near[uses, columns]
        order = pairs.argsort(kind="stable")
        pairs, seen_in = pairs[order], documents[uses[order]]
        opens = np.diff(pairs, prepend=-1) > 0
        starts = np.flatnonzero(opens)
        counts = np.add.reduceat(self.copies[seen_in], starts)
        spread = np.add.reduceat(opens | (np.diff(seen_in, prepend=-1) > 0), starts)
        starts, counts = starts[spread >= min_documents], counts[spread >= min_documents]
        node, ids = np.divmod(pairs[starts], len(self.keys))
        sizes = np.bincount(nodes, self.copies[documents])
        scores = log_dice(counts, sizes[node], self.totals[ids])
        order = np.lexsort((-scores, node))
        return Collocates(*(column[order] for column in (node, ids, counts, scores)))

    def _documents(self, tokens: np.ndarray) -> np.ndarray:
        return self._token_offsets.searchsorted(tokens, "right") - 1


def has_letter(key: str) -> bool:
    """Whether a token is a word or a number."""
    return key.isalnum() or any(map(str.isalnum, key))
