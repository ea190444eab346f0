"""Gensim's c_npmi and c_v, with the windows counted by a compiled kernel.

`CoherenceModel` visits every pair of words in every window in Python, which takes hours for c_v's
110-word windows and a thousand topics. The tests check that both give the same figures.
"""

import math

import numpy as np

from gensim_ext import EncodedCorpus, frozen, kernel, require_memory

WINDOWS = {"c_npmi": 10, "c_v": 110}
TOP_WORDS = 10
_EPSILON = 1e-12


def top_words(topics: np.ndarray) -> np.ndarray:
    """Return the ids (topics, 10) of the most probable words of `topics` (topics, words)."""
    return np.argsort(-topics, axis=1, kind="stable")[:, :TOP_WORDS]


def diversity(top: np.ndarray) -> float:
    """Return the share of distinct words among all topics' top words."""
    return len(np.unique(top)) / top.size


@kernel
def _count_windows(
    tokens: np.ndarray, offsets: np.ndarray, slots: np.ndarray, size: int, counts: np.ndarray
) -> None:
    """Add to `counts[a, b] + counts[b, a]` the windows with both words, and to [a, a] with a.

    A pair is counted when the first of the two leaves. As in Gensim, a word leaves as soon as any
    of its occurrences slides out, even if the window holds another.
    """
    since, present = np.full(len(counts), -1), np.empty(len(counts), np.int64)
    for document in range(len(offsets) - 1):
        text = slots[tokens[offsets[document] : offsets[document + 1]]]
        windows, held = max(len(text) - size + 1, 1), 0
        for window in range(windows + 1):
            for place in range(held - 1, -1, -1):
                word = present[place]
                if window == windows or word == text[window - 1]:
                    for other in present[:held]:
                        counts[word, other] += window - max(since[word], since[other])
                    held -= 1
                    present[place], since[word] = present[held], -1
            if window < windows:
                for word in text[:size] if window == 0 else text[window + size - 1 : window + size]:
                    if word >= 0 and since[word] < 0:
                        present[held], since[word] = word, window
                        held += 1


def coherence(
    top: np.ndarray, corpus: EncodedCorpus, num_terms: int, measure: str
) -> tuple[float, np.ndarray]:
    """Return the topics' mean coherence in `corpus`, and the ids of top words that it lacks.

    A topic is scored on the words that occur, and left out if fewer than two do.
    """
    words, size = np.unique(top), WINDOWS[measure]
    slots = np.full(num_terms + 1, -1)  # The last one is for unknown tokens.
    slots[words] = np.arange(len(words))
    require_memory(8 * len(words) ** 2, "Counting the top words' pairs", "Use fewer topics.")
    counts = np.zeros((len(words), len(words)), np.int64)
    _count_windows(frozen(corpus.tokens), frozen(corpus.offsets), slots, size, counts)
    windows = np.maximum(np.diff(corpus.offsets) - size + 1, 1).sum()
    occurs = np.diagonal(counts) > 0
    scores = []
    for topic in slots[top]:
        if len(topic := topic[occurs[topic]]) >= 2:
            halves = counts[np.ix_(topic, topic)]
            npmi = _npmi((halves + halves.T - np.diag(np.diagonal(halves))) / windows)
            off_diagonal = ~np.eye(len(topic), dtype=bool)
            scores.append(_c_v(npmi) if measure == "c_v" else npmi[off_diagonal].mean())
    return float(np.mean(scores)) if scores else math.nan, words[~occurs]


def _npmi(joint: np.ndarray) -> np.ndarray:
    """NPMI of every pair, from the shares of windows that hold both words."""
    single, joint = np.diagonal(joint), joint + _EPSILON
    return np.log(joint / np.outer(single, single)) / -np.log(joint)


def _c_v(npmi: np.ndarray) -> float:
    """The mean cosine between each word's row of NPMI values and the sum of all rows."""
    total = npmi.sum(axis=0)
    return float(np.mean(npmi @ total / (np.linalg.norm(npmi, axis=1) * np.linalg.norm(total))))
