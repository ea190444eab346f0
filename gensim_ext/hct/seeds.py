"""Seed words, as prior counts that tie a word to a topic."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..runtime.checks import check_int


def seed_counts(
    seed_words: Any, token2id: Mapping[str, int], frequencies: np.ndarray, num_topics: int
) -> np.ndarray:
    """Return float32 (words, topics) prior counts for `{topic: words}` or a list of word lists.

    A seed word counts in its topic as if each of its occurrences had been seen there once before.
    """
    if isinstance(seed_words, list | tuple):
        seed_words = dict(enumerate(seed_words))
    if not isinstance(seed_words, Mapping) or any(
        isinstance(words, str) or not isinstance(words, Iterable) for words in seed_words.values()
    ):
        raise TypeError("seed_words must give each topic a list of words: {0: ['river', 'shore']}.")
    counts = np.zeros((len(frequencies), num_topics), np.float32)
    for topic, words in seed_words.items():
        # A spaCy config, like any JSON, can only have strings as keys.
        number = int(topic) if isinstance(topic, str) and topic.isdecimal() else topic
        number = check_int("A topic number in seed_words", number, 0, num_topics - 1)
        for word in words:
            if word not in token2id:
                raise ValueError(
                    f"The seed word {word!r} is not in the vocabulary. Check its spelling and "
                    "case, keep it in the Dictionary, or leave it out."
                )
            counts[token2id[word], number] = max(frequencies[token2id[word]], 1)
    return counts
