"""Two-word phrases, kept as a plain table of word ids.

Gensim's `Phrases` finds pairs of words, such as "new york". A word also makes a phrase with a
negation before it or a particle after it ("not working", "top up"), though those are stop words.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any

import numpy as np

from gensim_ext.runtime.settings import CheckedSettings, number, whole

from .store import TokenStore

NEGATIONS = {
    "en": ("not", "no", "never", "without"),
    "de": ("nicht", "kein", "keine", "nie", "ohne"),
    "es": ("no", "nunca", "sin"),
    "fr": ("pas", "jamais", "sans"),
    "it": ("non", "mai", "senza"),
    "nl": ("niet", "geen", "nooit", "zonder"),
    "pt": ("não", "nunca", "sem"),
    "ru": ("не", "нет", "без"),
}
PARTICLES = {"en": ("up", "down", "out", "off", "back", "away", "in", "on")}
# After any other verb, "in" and "on" are mostly prepositions: "interested in", "depends on".
_IN_AND_ON = re.compile(r"(log|sign|check|plug|opt|drop)(s|g?ed|g?ing|ped|ping)? in|built in"
                        r"|(turn|switch|power|log)(s|g?ed|g?ing)? on")  # fmt: skip
# A stop word is so common that NPMI rarely passes it, so it joins a word when it stands beside
# this share of the word's uses. Chosen by reading the phrases of banking77 and the Alexa reviews.
_MIN_SHARE = 0.2
# The share must also be this many times what chance gives, which matters in a tiny corpus.
_MIN_LIFT = 2
# Phrases counts in Python, so a larger corpus is sampled in even runs of tokens.
_MAX_TOKENS = 20_000_000
_RUN = 100_000


@dataclass(frozen=True, kw_only=True)
class PhraseSettings(CheckedSettings):
    """`threshold` is an NPMI, from -1 to 1."""

    owner = "phrases"

    min_count: Annotated[int, whole(1)] = 10
    threshold: Annotated[float, number(-1, 1)] = 0.6
    max_phrases: Annotated[int, whole(1)] = 5_000


def carries(lang: str, left: str, right: str) -> bool:
    """Whether two keys are a negation and its word, or a word and its particle."""
    if left in NEGATIONS.get(lang, ()):
        return True
    if right in ("in", "on") and not _IN_AND_ON.fullmatch(f"{left} {right}"):
        return False
    return right in PARTICLES.get(lang, ())


def find_phrases(
    store: TokenStore,
    words: Sequence[str],
    ids: Callable[[Sequence[str]], np.ndarray],
    lang: str,
    options: dict[str, Any],
) -> list[tuple[str, str]]:
    """Pairs that stand side by side far more than by chance. `ids` numbers keys as `words`."""
    from gensim.models.phrases import Phrases

    settings = PhraseSettings.of(**options)
    model = Phrases(
        _stretches(store, len(words), ids),
        min_count=settings.min_count,
        threshold=settings.threshold,
        scoring="npmi",
        max_vocab_size=5_000_000,
        progress_per=10**12,
    )
    scores = model.export_phrases()
    best = (phrase.split("_") for phrase in sorted(scores, key=lambda p: (-scores[p], p)))
    pairs = [(words[int(left)], words[int(right)]) for left, right in best if left != right]
    carrying = _carrying_pairs(store, words, ids, lang, settings.min_count)
    return list(dict.fromkeys(carrying + pairs))[: settings.max_phrases]


def _runs(
    store: TokenStore, ids: Callable[[Sequence[str]], np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The ids of runs of tokens, and the number of each token's document."""
    step = _RUN * -(-store.num_tokens // _MAX_TOKENS)
    for shard in store.shards:
        forms = ids(shard.keys.tolist())[shard.form_keys]
        for start in range(0, len(shard.tokens), step):
            run = forms[shard.tokens[start : start + _RUN] >> 1]
            yield run, np.searchsorted(shard.offsets, start + np.arange(len(run)), side="right")


def _stretches(
    store: TokenStore, size: int, ids: Callable[[Sequence[str]], np.ndarray]
) -> Iterator[list[str]]:
    """Unbroken stretches of known words, as their ids in decimal."""
    names = np.array([str(number) for number in range(size)], object)
    for run, documents in _runs(store, ids):
        known = np.flatnonzero(run >= 0)
        breaks = np.flatnonzero((np.diff(known) > 1) | (np.diff(documents[known]) > 0)) + 1
        words = names[run[known]].tolist()
        for first, end in pairwise([0, *breaks.tolist(), len(words)]):
            yield words[first:end]


def _carrying_pairs(
    store: TokenStore,
    words: Sequence[str],
    ids: Callable[[Sequence[str]], np.ndarray],
    lang: str,
    min_count: int,
) -> list[tuple[str, str]]:
    """Words with their negation or particle, the most frequent first."""
    negations, particles = NEGATIONS.get(lang, ()), PARTICLES.get(lang, ())
    # The partners take the numbers after the words', whether or not they are words too.
    names = [*words, *negations, *particles]
    partners = {name: len(words) + n for n, name in enumerate(names[len(words) :])}
    first_particle = len(words) + len(negations)

    def number_keys(keys: Sequence[str]) -> np.ndarray:
        own = np.array([partners.get(key, -1) for key in keys], np.int32)
        return np.where(own >= 0, own, ids(keys))

    counts, total = np.zeros(len(names), np.int64), 0
    together: Counter[tuple[int, int]] = Counter()
    for run, documents in _runs(store, number_keys):
        counts += np.bincount(run[run >= 0], minlength=len(names))
        total += len(run)
        left, right, is_word = run[:-1], run[1:], (run >= 0) & (run < len(words))
        negated = (left >= len(words)) & (left < first_particle) & is_word[1:]
        wanted = (negated | (is_word[:-1] & (right >= first_particle))) & (np.diff(documents) == 0)
        together.update(zip(left[wanted].tolist(), right[wanted].tolist(), strict=True))
    shares = {
        pair: share
        for pair, count in together.most_common()
        if count >= min_count
        and (share := count / counts[min(pair)]) >= _MIN_SHARE
        and share >= _MIN_LIFT * counts[max(pair)] / total
        and carries(lang, names[pair[0]], names[pair[1]])
    }
    # The leftmost phrase wins, so "not top" would take the verb from "top up".
    phrasal = {left for (left, _), share in shares.items() if left < len(words) and share > 0.5}
    return [(names[left], names[right]) for left, right in shares if right not in phrasal]


class PhraseTable:
    """`rows` is int32 (phrases, 3): the first word's code, the second's, and the phrase's id.

    A word's code is its id. The stop words in phrases, `partners`, have the codes -2, -3 and so on.
    """

    partners: Sequence[str] = ()

    def __init__(self, rows: np.ndarray, partners: Sequence[str] = ()) -> None:
        codes = _pair_codes(rows[:, 0], rows[:, 1])
        order = np.argsort(codes)
        self.rows = rows[order]
        self.partners = list(partners)
        self._codes = codes[order]

    def join(self, ids: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Give each phrase's first token the phrase's id and its second -1, in place.

        A partner outside a phrase becomes -1 too. Returns the first tokens' positions. As in
        Gensim, the leftmost of two overlapping phrases wins.
        """
        if not len(self.rows):
            return np.zeros(0, np.int64)
        starts = np.flatnonzero((ids[:-1] != -1) & (ids[1:] != -1))
        codes = _pair_codes(ids[starts], ids[starts + 1])
        at = np.searchsorted(self._codes, codes).clip(max=len(self.rows) - 1)
        hit = (self._codes[at] == codes) & ~np.isin(starts + 1, offsets)
        starts, at = starts[hit], at[hit]
        chain_starts = np.maximum.accumulate(np.where(np.diff(starts, prepend=-2) > 1, starts, 0))
        first = (starts - chain_starts) % 2 == 0
        starts, at = starts[first], at[first]
        ids[starts], ids[starts + 1] = self.rows[at, 2], -1
        np.maximum(ids, -1, out=ids)
        return starts


def _pair_codes(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return (left.astype(np.int64) << 32) + right
