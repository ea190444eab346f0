"""Ranks topics by Gensim's coherence, on text that may lack some of their words."""

import math
import warnings
from typing import Any

import numpy as np
from gensim.models import CoherenceModel
from gensim.topic_coherence.direct_confirmation_measure import EPSILON

from ..corpus.dictionary import make_dictionary, words_of
from ..corpus.encoding import encode_documents
from ..runtime.checks import check_choice

# The score of words that never occur together, which a topic gets when it cannot be scored.
_LOWEST = {"u_mass": math.log(EPSILON), "c_uci": math.log(EPSILON), "c_npmi": -1.0, "c_v": 0.0}
_NAMED_WORDS = 10


def rank_by_coherence(
    topics: list[list[str]], corpus: Any, texts: Any, id2word: Any, measure: str, **options: Any
) -> list[tuple[int, float]]:
    """(topic, coherence), best first. `options` are those of `CoherenceModel`.

    Gensim gives NaN or infinity for a word that the text lacks, so a topic is scored on the words
    that occur. One with fewer than two of those comes last.
    """
    check_choice("coherence", measure, tuple(_LOWEST))
    by_documents = measure == "u_mass"
    source = corpus if texts is None or (by_documents and corpus is not None) else texts
    if source is None:
        raise ValueError("top_topics has no text to score on. Pass corpus or texts.")
    words = words_of(id2word)
    dictionary = make_dictionary(words)
    encoded = encode_documents(source, dictionary.token2id, len(words))
    if not (encoded.ordered or by_documents):
        raise ValueError(f"{measure} needs the order of words. Pass token lists as texts.")
    occurring = {words[index] for index in np.flatnonzero(encoded.word_counts(len(words)))}
    present = {k: [word for word in topic if word in occurring] for k, topic in enumerate(topics)}
    scorable = {k: found for k, found in present.items() if len(found) > 1}
    unscored = [k for k in present if k not in scorable]
    _warn_of_absent(sorted({word for topic in topics for word in topic} - occurring), unscored)
    scores = []
    if scorable:
        names = np.array([*words, None], object)  # An unknown token keeps its place in a window.
        scores = CoherenceModel(
            topics=list(scorable.values()),
            texts=[names[document].tolist() for document in encoded] if not by_documents else None,
            corpus=[_bag(document) for document in encoded.known()] if by_documents else None,
            dictionary=dictionary,
            coherence=measure,
            topn=max(map(len, scorable.values())),
            **options,
        ).get_coherence_per_topic()
    ranked = sorted(zip(scorable, scores, strict=True), key=lambda pair: pair[1], reverse=True)
    lowest = min([_LOWEST[measure], *scores])
    return ranked + [(k, lowest) for k in unscored]


def _bag(ids: np.ndarray) -> list[tuple[int, int]]:
    distinct, counts = np.unique(ids, return_counts=True)
    return list(zip(distinct.tolist(), counts.tolist(), strict=True))


def _warn_of_absent(absent: list[str], unscored: list[int]) -> None:
    if absent:
        named = ", ".join(absent[:_NAMED_WORDS]) + ", ..." * (len(absent) > _NAMED_WORDS)
        last = f" Topics {unscored} have fewer than two left, and come last." if unscored else ""
        warnings.warn(
            f"The text lacks {len(absent):,} of the topics' top words ({named}), so each topic is "
            f"scored on the rest.{last}",
            stacklevel=4,
        )
