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
from .fitted import FittedHCT

# The score of words that never occur together, which a topic gets when it cannot be scored.
_LOWEST = {"u_mass": math.log(EPSILON), "c_uci": math.log(EPSILON), "c_npmi": -1.0, "c_v": 0.0}
_NAMED_WORDS = 10


def top_topics(
    model: FittedHCT,
    corpus: Any = None,
    texts: Any = None,
    dictionary: Any = None,
    window_size: int | None = None,
    coherence: str = "u_mass",
    topn: int = 20,
    processes: int = -1,
) -> list[tuple[list[tuple[float, str]], float]]:
    """Return ([(probability, word), ...], coherence) for each topic, most coherent first.

    Gensim gives NaN or infinity for a word that the text lacks, so a topic is scored on the words
    that occur. One with fewer than two of those comes last.
    """
    shown = [[(p, word) for word, p in model.show_topic(k, topn)] for k in range(model.num_topics)]
    topics = [[word for _, word in topic] for topic in shown]
    by_documents = check_choice("coherence", coherence, tuple(_LOWEST)) == "u_mass"
    source = corpus if texts is None or (by_documents and corpus is not None) else texts
    if source is None:
        raise ValueError("top_topics has no text to score on. Pass corpus or texts.")
    words = model.words if dictionary is None else words_of(dictionary)
    dictionary = make_dictionary(words)
    encoded = encode_documents(source, dictionary.token2id, len(words))
    if not (encoded.ordered or by_documents):
        raise ValueError(f"{coherence} needs the order of words. Pass token lists as texts.")
    occurring = {words[index] for index in np.flatnonzero(encoded.word_counts(len(words)))}
    present = {k: [word for word in topic if word in occurring] for k, topic in enumerate(topics)}
    scorable = {k: found for k, found in present.items() if len(found) > 1}
    unscored = [k for k in present if k not in scorable]
    _warn_of_absent(sorted({word for topic in topics for word in topic} - occurring), unscored)
    scores = []
    if scorable:
        names = np.array([*words, None], object)  # An unknown token keeps its place in a window.
        documents = encoded.known() if by_documents else encoded
        token_lists = (names[document].tolist() for document in documents)
        scores = CoherenceModel(
            topics=list(scorable.values()),
            texts=None if by_documents else list(token_lists),
            corpus=list(map(dictionary.doc2bow, token_lists)) if by_documents else None,
            dictionary=dictionary,
            coherence=coherence,
            topn=max(map(len, scorable.values())),
            window_size=window_size,
            processes=processes,
        ).get_coherence_per_topic()
    ranked = sorted(zip(scorable, scores, strict=True), key=lambda pair: pair[1], reverse=True)
    lowest = min([_LOWEST[coherence], *scores])
    return [(shown[k], score) for k, score in ranked] + [(shown[k], lowest) for k in unscored]


def _warn_of_absent(absent: list[str], unscored: list[int]) -> None:
    if absent:
        named = ", ".join(absent[:_NAMED_WORDS]) + ", ..." * (len(absent) > _NAMED_WORDS)
        last = f" Topics {unscored} have fewer than two left, and come last." if unscored else ""
        warnings.warn(
            f"The text lacks {len(absent):,} of the topics' top words ({named}), so each topic is "
            f"scored on the rest.{last}",
            stacklevel=3,
        )
