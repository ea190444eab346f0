"""Coherence of any model's topic-word matrix, as one figure."""

import numpy as np

from gensim_ext import EncodedCorpus

from ..analysis.coherence import TOP_WORDS, topic_coherence
from ..analysis.coherence import diversity as diversity


def top_words(topics: np.ndarray) -> np.ndarray:
    """Return the ids (topics, 10) of the most probable words of `topics` (topics, words)."""
    return np.argsort(-topics, axis=1, kind="stable")[:, :TOP_WORDS]


def coherence(
    top: np.ndarray, corpus: EncodedCorpus, num_terms: int, measure: str
) -> tuple[float, np.ndarray]:
    """Return the topics' mean coherence in `corpus`, and the ids of top words that it lacks."""
    found = topic_coherence(top, corpus, measure)
    return found.mean, np.unique(top[found.missing])
