"""Scores topics on a text. The commands print what they return."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from gensim_ext import EncodedCorpus, HCTModel, check_choice, check_int

from ..analysis.coherence import TOP_WORDS, WINDOWS, diversity, sample_tokens, topic_coherence
from ..analysis.summary import top_word_ids
from ..corpus import TrainingCorpus, Vocabulary
from .fit import Fit
from .reading import TextReader, Texts
from .short_text import with_hct_defaults
from .stages import Stages, check_hct


def coherence(
    fit: Fit,
    reader: TextReader,
    texts: Texts,
    measure: str,
    *,
    words: int = TOP_WORDS,
    max_tokens: int | None = None,
) -> dict[str, Any]:
    """Score the topics, as edited, by how often their top `words` occur together in `texts`.

    `measure` is "c_npmi", "c_v", "c_uci" or "u_mass", and `max_tokens` the size of a sample.
    The result has the mean "coherence" and the "diversity". Each of its "topics" has its own
    "coherence", or None, and the top words that are "missing" from the text.
    """
    _check(measure, words, max_tokens)
    vocabulary = fit.vocabulary
    store = reader.tokens(texts, vocabulary.attr, vocabulary, workers=None)
    corpus = TrainingCorpus(store, vocabulary).corpus
    sample = sample_tokens(corpus, max_tokens)
    shown = fit.shown_topics(words)
    top = np.array([vocabulary.ids(topic.words) for topic in shown])
    overall, scores = _score(top, sample, vocabulary, measure)
    topics = [
        {
            "topic": topic.id,
            "name": topic.name,
            "share": round(topic.share, 6),
            "words": topic.words,
            "probabilities": [round(value, 6) for value in topic.probabilities],
            **score,
        }
        for topic, score in zip(shown, scores, strict=True)
    ]
    sizes = {"scored_tokens": len(sample.tokens), "tokens": len(corpus.tokens)}
    return {"measure": measure, **overall, **sizes, "topics": topics}


def compare_counts(
    stages: Stages,
    texts: Texts,
    counts: Iterable[int],
    measure: str,
    *,
    words: int = TOP_WORDS,
    max_tokens: int | None = None,
) -> list[dict[str, Any]]:
    """A row has a count as "topics", and "coherence", "diversity" and the "missing" top words."""
    _check(measure, words, max_tokens)
    counts = sorted({check_int("A topic count", count, 1) for count in counts})
    options = stages.settings.hct_options(stages.devices.for_training())
    check_hct(max(counts, default=1), options)
    training, rows = stages.words(texts)[0], []
    corpus, vocabulary = training.corpus, training.vocabulary
    sample = sample_tokens(corpus, max_tokens)
    for count in counts:
        chosen = with_hct_defaults(corpus, count, options)
        hct = HCTModel(corpus, count, vocabulary.id2word, **chosen)
        overall, scores = _score(top_word_ids(hct, words), sample, vocabulary, measure)
        missing = sorted({word for score in scores for word in score["missing"]})
        rows.append({"topics": count, **overall, "missing": missing})
    return rows


def _check(measure: str, words: int, max_tokens: int | None) -> None:
    check_choice("measure", measure, tuple(WINDOWS))
    check_int("words", words, 1)
    if max_tokens is not None:
        check_int("max_tokens", max_tokens, 1)


def _score(
    top: np.ndarray, corpus: EncodedCorpus, vocabulary: Vocabulary, measure: str
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The scores of all these topics, and those of each one."""
    found = topic_coherence(top, corpus, measure)
    each = [
        {"coherence": _rounded(score), "missing": [vocabulary.words[i] for i in ids[missing]]}
        for ids, score, missing in zip(top, found.scores, found.missing, strict=True)
    ]
    return {"coherence": _rounded(found.mean), "diversity": _rounded(diversity(top))}, each


def _rounded(value: float) -> float | None:
    return round(float(value), 4) if math.isfinite(value) else None
