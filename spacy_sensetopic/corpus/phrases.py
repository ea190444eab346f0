"""Two-word phrases, found by Gensim's `Phrases` and kept as a plain table of word ids."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from gensim_ext import check_float, check_int

from .store import TokenStore

DEFAULTS: dict[str, Any] = {"min_count": 10, "threshold": 0.6, "max_phrases": 5_000}
# Phrases counts in Python, so a larger corpus is sampled in even runs of tokens.
_MAX_TOKENS = 20_000_000
_RUN = 100_000


def check_options(options: dict[str, Any]) -> dict[str, Any]:
    """`options` with the defaults filled in. `threshold` is an NPMI, from -1 to 1."""
    if unknown := sorted(set(options) - set(DEFAULTS)):
        raise ValueError(f"phrases has no setting {unknown[0]!r}. It takes {', '.join(DEFAULTS)}.")
    options = DEFAULTS | options
    check_int("phrases.min_count", options["min_count"], 1)
    check_int("phrases.max_phrases", options["max_phrases"], 1)
    check_float("phrases.threshold", options["threshold"], -1, 1)
    return options


def find_phrases(
    store: TokenStore, token2id: dict[str, int], options: dict[str, Any]
) -> list[tuple[int, int]]:
    """Pairs of word ids that stand side by side far more than by chance, the strongest first."""
    from gensim.models.phrases import Phrases

    options = check_options(options)
    model = Phrases(
        _stretches(store, token2id),
        min_count=options["min_count"],
        threshold=options["threshold"],
        scoring="npmi",
        max_vocab_size=5_000_000,
        progress_per=10**12,
    )
    scores = model.export_phrases()
    best = sorted(scores, key=lambda phrase: (-scores[phrase], phrase))
    pairs = [(int(left), int(right)) for left, right in (phrase.split("_") for phrase in best)]
    return [(left, right) for left, right in pairs if left != right][: options["max_phrases"]]


def _stretches(store: TokenStore, token2id: dict[str, int]) -> Iterator[list[str]]:
    """Unbroken stretches of known words, as their ids in decimal."""
    names = np.array([str(number) for number in range(len(token2id))], object)
    step = _RUN * -(-store.num_tokens // _MAX_TOKENS)
    for shard in store.shards:
        ids = np.array([token2id.get(key, -1) for key in shard.keys.tolist()], np.int32)
        ids = ids[shard.form_keys]
        for start in range(0, len(shard.tokens), step):
            run = ids[shard.tokens[start : start + _RUN] >> 1]
            known = np.flatnonzero(run >= 0)
            documents = np.searchsorted(shard.offsets, start + known, side="right")
            breaks = np.flatnonzero((np.diff(known) > 1) | (np.diff(documents) > 0)) + 1
            words = names[run[known]].tolist()
            for first, end in pairwise([0, *breaks.tolist(), len(words)]):
                yield words[first:end]


class PhraseTable:
    """`rows` is int32 (phrases, 3): the first word's id, the second's, and the phrase's."""

    def __init__(self, rows: np.ndarray) -> None:
        codes = _codes(rows[:, 0], rows[:, 1])
        order = np.argsort(codes)
        self.rows = rows[order]
        self._codes = codes[order]

    def join(self, ids: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Give each phrase's first token the phrase's id and its second -1, in place.

        Returns the first tokens' positions. As in Gensim, the leftmost of two overlapping phrases
        wins.
        """
        if not len(self.rows):
            return np.zeros(0, np.int64)
        starts = np.flatnonzero((ids[:-1] >= 0) & (ids[1:] >= 0))
        codes = _codes(ids[starts], ids[starts + 1])
        at = np.searchsorted(self._codes, codes).clip(max=len(self.rows) - 1)
        hit = (self._codes[at] == codes) & ~np.isin(starts + 1, offsets)
        starts, at = starts[hit], at[hit]
        chain_starts = np.maximum.accumulate(np.where(np.diff(starts, prepend=-2) > 1, starts, 0))
        first = (starts - chain_starts) % 2 == 0
        starts, at = starts[first], at[first]
        ids[starts], ids[starts + 1] = self.rows[at, 2], -1
        return starts


def _codes(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return (left.astype(np.int64) << 32) | right
