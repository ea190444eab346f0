"""Diversity, and topic coherence on a corpus, as Gensim's `CoherenceModel` defines it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

if TYPE_CHECKING:
    from gensim_ext import EncodedCorpus

    from ..corpus import Vocabulary

MEASURES = ("c_npmi", "c_v", "c_uci", "u_mass")
_GENSIM_TOKENS = 1_000_000


def _check_measure(value: str) -> str:
    if value not in MEASURES:
        raise typer.BadParameter(f"found {value!r}; expected one of {', '.join(MEASURES)}.")
    return value


Measure = Annotated[
    str,
    typer.Option(metavar="|".join(MEASURES), callback=_check_measure, help="Higher is better."),
]
MaxTokens = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Score on a sample of this many words.")
]


class Score(NamedTuple):
    """`coherence` is that of the top words which occur; None if fewer than two do."""

    coherence: float | None
    missing: list[str]


def draw_sample(
    corpus: EncodedCorpus, measure: str, words: int, max_tokens: int | None
) -> EncodedCorpus:
    """The corpus, or a fixed random sample of its documents with `max_tokens` tokens."""
    import numpy as np

    from gensim_ext import EncodedCorpus

    left = max_tokens or (len(corpus.tokens) if _is_quick(measure, words) else _GENSIM_TOKENS)
    if left >= len(corpus.tokens):
        return corpus
    documents = []
    for number in np.random.default_rng(0).permutation(len(corpus)):
        documents.append(corpus[int(number)][:left])
        if not (left := left - len(documents[-1])):
            break
    offsets = np.cumsum([0, *map(len, documents)], dtype=np.int64)
    return EncodedCorpus(np.concatenate(documents), offsets)


def score_topics(
    topics: list[list[str]], corpus: EncodedCorpus, vocabulary: Vocabulary, measure: str
) -> list[Score]:
    """Gensim gives NaN or infinity for a word that the text lacks, so such words are set aside."""
    import numpy as np

    from ..summary.coherence import PairCounts

    occurs = np.zeros(len(vocabulary), bool)
    for batch in corpus.batches(1 << 20):
        occurs[batch.tokens] = True
    present = [[word for word in topic if occurs[vocabulary.token2id[word]]] for topic in topics]
    if not occurs.any():
        values = [math.nan] * len(topics)
    elif _is_quick(measure, len(topics[0])):
        ids = np.array([vocabulary.ids(topic) for topic in topics], np.int64)
        values = PairCounts.count(corpus, ids).npmi().tolist()
    else:
        values = _by_gensim(present, _Texts(corpus, vocabulary.words), measure)
    return [
        Score(round(value, 4) if math.isfinite(value) else None, [w for w in own if w not in found])
        for own, found, value in zip(topics, present, values, strict=True)
    ]


def _is_quick(measure: str, words: int) -> bool:
    """Whether our own counting applies, which gives Gensim's figure in a fraction of its time."""
    from ..summary.coherence import TOP_WORDS

    return measure == "c_npmi" and words <= TOP_WORDS


def _by_gensim(topics: list[list[str]], texts: _Texts, measure: str) -> list[float]:
    import numpy as np
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    scorable = [topic for topic in topics if len(topic) >= 2]
    if not scorable:
        return [math.nan] * len(topics)
    model = CoherenceModel(
        topics=scorable,
        texts=texts,
        dictionary=Dictionary(texts, prune_at=None),
        coherence=measure,
        topn=max(map(len, scorable)),
        processes=1,
    )
    with np.errstate(all="ignore"):
        values = iter(model.get_coherence_per_topic())
    return [float(next(values)) if len(topic) >= 2 else math.nan for topic in topics]


def mean_coherence(scores: Sequence[Score]) -> float | None:
    values = [score.coherence for score in scores if score.coherence is not None]
    return round(sum(values) / len(values), 4) if values else None


def diversity(topics: list[list[str]]) -> float:
    """The share of distinct words among all the topics' top words."""
    return round(len({word for topic in topics for word in topic}) / sum(map(len, topics)), 4)


def shown(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


class _Texts:
    """A corpus as token lists, with a progress bar on each of Gensim's passes."""

    def __init__(self, corpus: EncodedCorpus, words: list[str]) -> None:
        self._corpus, self._words = corpus, words

    def __iter__(self) -> Iterator[list[str]]:
        from gensim_ext import progress

        for number in progress(range(len(self._corpus)), description="Scoring", unit="doc"):
            yield [self._words[i] for i in self._corpus[number].tolist()]
