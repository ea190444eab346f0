"""Topic coherence and diversity, from counts that later texts can add to.

The measures are those of Gensim's `CoherenceModel` (Röder, Both and Hinneburg 2015), and give its
figures. It visits every pair of words in every window in Python, which can take hours.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from gensim_ext import EncodedCorpus, check_choice, frozen, kernel
from gensim_ext.storage.records import Array, Record

TOP_WORDS = 10
# More words than are scored, since an update may bring one of them into the top ten.
TRACKED_WORDS = 14
WHOLE_DOCUMENT = 1 << 40
WINDOWS = {"c_npmi": 10, "c_v": 110, "c_uci": 10, "u_mass": WHOLE_DOCUMENT}
# Gensim adds this to the share of windows that hold a pair, so that its logarithm is finite.
_EPSILON = 1e-12
# Tokens in one call of the kernel, between which Ctrl-C is heard.
_BATCH_TOKENS = 1 << 18


@dataclass(frozen=True, eq=False)
class PairCounts(Record):
    """Sliding windows over the text, for each pair of a topic's T leading words.

    Attributes:
        words: int64 (K, T), word ids, the likeliest first.
        counts: float32 (3, K, T, T): the windows seen while the pair (i, j) was tracked, those of
            them that hold word i, and those that hold both.
    """

    words: Annotated[np.ndarray, Array(np.int64, "K", "T", low=0)]
    counts: Annotated[np.ndarray, Array(np.float32, 3, "K", "T", "T", low=0)]

    @classmethod
    def count(
        cls,
        corpus: EncodedCorpus,
        words: np.ndarray,
        weight: float = 1,
        window: int = WINDOWS["c_npmi"],
    ) -> "PairCounts":
        """`weight` is the number of windows that each of a sample's stands for."""
        words = np.array(words, np.int64, order="C")
        places = np.argsort(words, axis=None)
        firsts = np.searchsorted(words.ravel()[places], np.arange(words.max() + 2))
        halves = np.zeros((*words.shape, words.shape[1]), np.int64)
        for batch in corpus.batches(_BATCH_TOKENS):
            text = frozen(batch.tokens), frozen(batch.offsets)
            _count_windows(*text, window, words, places, firsts, halves)
        both = halves + halves.swapaxes(1, 2) * ~np.eye(words.shape[1], dtype=bool)
        single = np.broadcast_to(np.einsum("kii->ki", both)[:, :, None], both.shape)
        windows = np.maximum(np.diff(corpus.offsets) - window + 1, 1).sum()
        counts = weight * np.stack([np.full(both.shape, windows), single, both])
        return cls(words, counts.astype(np.float32))

    def plus(self, earlier: "PairCounts") -> "PairCounts":
        """Add the earlier counts of the pairs that both track."""
        same = (self.words[:, :, None] == earlier.words[:, None, :]).astype(np.float32)
        return PairCounts(self.words, self.counts + same @ earlier.counts @ same.swapaxes(1, 2))

    def npmi(self) -> np.ndarray:
        """(K,), `c_npmi` of each topic's top ten words."""
        top = slice(TOP_WORDS)
        return PairCounts(self.words[:, top], self.counts[:, :, top, top]).coherence("c_npmi")

    def coherence(self, measure: str) -> np.ndarray:
        """(K,), over the words that occur; NaN for a topic with fewer than two of them."""
        with np.errstate(all="ignore"):
            left, joint = self.counts[1:].astype(np.float64) / self.counts[0]
            right, joint = left.swapaxes(1, 2), joint + _EPSILON
            occur, others = left * right > 0, ~np.eye(left.shape[1], dtype=bool)
            pmi = np.log(joint / (left * right))
            npmi = np.where(occur, pmi / -np.log(joint), 0)
            if measure == "c_v":  # The cosine of each word's row of NPMI with the sum of all rows.
                total = npmi.sum(axis=1, keepdims=True)
                lengths = np.linalg.norm(npmi, axis=2) * np.linalg.norm(total, axis=2)
                values, scored = (npmi * total).sum(axis=2) / lengths, (occur & others).any(axis=2)
            elif measure == "u_mass":  # Each word's probability, given a likelier word.
                values, scored = np.log(joint / right), occur & np.tril(others)
            else:
                values, scored = npmi if measure == "c_npmi" else pmi, occur & others
            axes = tuple(range(1, values.ndim))
            return np.where(scored, values, 0).sum(axes) / scored.sum(axes)

    def pooled_npmi(self) -> float | None:
        """The mean over all topics' pairs, unsmoothed: -1 if never together, and 1 if always."""
        left, joint = self.counts[1:].astype(np.float64) / np.maximum(self.counts[0], 1)
        chance = np.triu(left * left.swapaxes(1, 2), 1)
        joint, chance = joint[chance > 0], chance[chance > 0]
        with np.errstate(all="ignore"):
            npmi = np.log(joint / chance) / -np.log(joint)
        npmi = np.select([joint == 0, joint == 1], [-1.0, 1.0], npmi)
        return float(npmi.mean()) if len(npmi) else None


class Coherence(NamedTuple):
    """One measure of K topics with T top words each.

    Attributes:
        scores: (K,); NaN for a topic of which fewer than two words occur.
        missing: bool (K, T), the top words that the text lacks, and that are not scored.
    """

    scores: np.ndarray
    missing: np.ndarray

    @property
    def mean(self) -> float:
        scored = self.scores[np.isfinite(self.scores)]
        return float(scored.mean()) if len(scored) else np.nan


def topic_coherence(top: np.ndarray, corpus: EncodedCorpus, measure: str = "c_npmi") -> Coherence:
    """Score the topics whose top words' ids are `top` (K, T) on `corpus`."""
    window = WINDOWS[check_choice("measure", measure, tuple(WINDOWS))]
    pairs = PairCounts.count(corpus, top, window=window)
    return Coherence(pairs.coherence(measure), pairs.counts[1, :, :, 0] == 0)


def sample_tokens(corpus: EncodedCorpus, max_tokens: int | None) -> EncodedCorpus:
    """The corpus, or a fixed random sample of its documents with `max_tokens` tokens."""
    if max_tokens is None or max_tokens >= len(corpus.tokens):
        return corpus
    order = np.random.default_rng(0).permutation(len(corpus))
    ends = np.diff(corpus.offsets)[order].cumsum()
    count = ends.searchsorted(max_tokens) + 1
    tokens = np.concatenate([corpus[number] for number in order[:count].tolist()])
    return EncodedCorpus(tokens[:max_tokens], np.append(0, ends[:count].clip(max=max_tokens)))


def diversity(top: np.ndarray) -> float:
    """The share of distinct words among all topics' top words."""
    return len(np.unique(top)) / top.size


@kernel
def _count_windows(
    tokens: np.ndarray,
    offsets: np.ndarray,
    size: int,
    words: np.ndarray,
    places: np.ndarray,
    firsts: np.ndarray,
    halves: np.ndarray,
) -> None:
    """Add to `halves[k, i, j] + halves[k, j, i]` the windows that hold both of a topic's words.

    Word w stands in the flattened `words` at `places[firsts[w] : firsts[w + 1]]`. A pair is counted
    when the first of the two leaves the window. As in Gensim, a word leaves as soon as any of its
    occurrences slides out, even if the window holds another.
    """
    since = np.full(len(firsts) - 1, -1)  # The window at which each word came in.
    for document in range(len(offsets) - 1):
        text = tokens[offsets[document] : offsets[document + 1]]
        windows = max(len(text) - size + 1, 1)
        for window in range(windows):
            for word in text[window + size - 1 if window else 0 : window + size]:
                if 0 <= word < len(since) and since[word] < 0:
                    since[word] = window
            for word in text[window : window + 1 if window + 1 < windows else len(text)]:
                if 0 <= word < len(since) and since[word] >= 0:
                    for place in places[firsts[word] : firsts[word + 1]]:
                        topic, i = divmod(place, words.shape[1])
                        for j, other in enumerate(words[topic]):
                            if since[other] >= 0:
                                halves[topic, i, j] += window + 1 - max(since[word], since[other])
                    since[word] = -1
