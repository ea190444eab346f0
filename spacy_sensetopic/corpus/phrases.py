"""Two-word phrases, kept as a plain table of word ids.

Two words with a high NPMI make a phrase, such as "new york". A word also makes one with a
negation before it or a particle after it ("not working", "top up"), though those are stop words.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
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
    settings = PhraseSettings.of(**options)
    partners = [*NEGATIONS.get(lang, ()), *PARTICLES.get(lang, ())]
    # Those that are stop words take the numbers after the words'.
    names = [*words, *(name for name, n in zip(partners, ids(partners), strict=True) if n < 0)]
    extra = {name: number for number, name in enumerate(names) if number >= len(words)}
    counts, together = np.zeros(len(names), np.int64), Counter[tuple[int, int]]()
    for shard in store.shards:
        keys = shard.keys.tolist()
        numbers = np.maximum(ids(keys), [extra.get(key, -1) for key in keys]).astype(np.int32)
        run = numbers[shard.form_keys][shard.tokens >> 1]
        counts += np.bincount(run[run >= 0], minlength=len(names))
        starts = np.flatnonzero((run[:-1] >= 0) & (run[1:] >= 0))
        starts = starts[~np.isin(starts + 1, shard.offsets)]
        codes, uses = np.unique(_pair_codes(run[starts], run[starts + 1]), return_counts=True)
        often = uses * len(store.shards) >= settings.min_count
        for code, count in zip(codes[often].tolist(), uses[often].tolist(), strict=True):
            together[divmod(code, 1 << 32)] += count

    npmi, shares, total = {}, {}, counts[: len(words)].sum()
    for (left, right), count in together.most_common():
        if count < settings.min_count:
            break
        pair = names[left], names[right]
        if max(left, right) < len(words) and left != right:
            pmi = math.log(count * total / (counts[left] * counts[right]))
            npmi[pair] = pmi / math.log(total / count)
        word, partner = (right, left) if pair[0] in NEGATIONS.get(lang, ()) else (left, right)
        least = max(_MIN_SHARE, _MIN_LIFT * counts[partner] / store.num_tokens)
        if names[word] not in partners and carries(lang, *pair) and count / counts[word] >= least:
            shares[pair] = count / counts[word]
    # The leftmost phrase wins, so "not top" would take the verb from "top up".
    phrasal = {left for (left, _), share in shares.items() if left not in partners and share > 0.5}
    carrying = [pair for pair in shares if pair[1] not in phrasal]
    best = [p for p in sorted(npmi, key=lambda p: -npmi[p]) if npmi[p] > settings.threshold]
    return list(dict.fromkeys(carrying + best))[: settings.max_phrases]


class PhraseTable:
    """`rows` is int32 (phrases, 3): the first word's code, the second's, and the phrase's id.

    A word's code is its id. The stop words in phrases, `partners`, have the codes -2, -3 and so on.
    """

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
