"""Topic coherence and diversity on a corpus, by Gensim's `CoherenceModel`."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

if TYPE_CHECKING:
    from gensim_ext import EncodedCorpus

MEASURES = ("c_npmi", "c_v", "c_uci", "u_mass")
MAX_TOKENS = 1_000_000


def _check_measure(value: str) -> str:
    if value not in MEASURES:
        raise typer.BadParameter(f"found {value!r}; expected one of {', '.join(MEASURES)}.")
    return value


Measure = Annotated[
    str,
    typer.Option(metavar="|".join(MEASURES), callback=_check_measure, help="Higher is better."),
]
MaxTokens = Annotated[
    int, typer.Option(metavar="N", min=1, help="Score on a sample of about this many words.")
]


class Score(NamedTuple):
    """`coherence` is that of the top words which occur; None if fewer than two do."""

    coherence: float | None
    missing: list[str]


def sample_texts(corpus: EncodedCorpus, words: Sequence[str], max_tokens: int) -> list[list[str]]:
    """All the documents, or a fixed random sample of them with at most `max_tokens` words."""
    import numpy as np

    texts, left = [], max_tokens
    for number in np.random.default_rng(0).permutation(len(corpus)):
        if ids := corpus[int(number)][:left].tolist():
            texts.append([words[i] for i in ids])
            left -= len(ids)
        if not left:
            break
    return texts


def score_topics(topics: list[list[str]], texts: list[list[str]], measure: str) -> list[Score]:
    """Gensim gives NaN or infinity for a word that `texts` lack, so such words are set aside."""
    import numpy as np
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    dictionary = Dictionary(texts, prune_at=None)
    present = [[word for word in topic if word in dictionary.token2id] for topic in topics]
    scorable = [topic for topic in present if len(topic) >= 2]
    values: Iterator[float] = iter(())
    if scorable:
        model = CoherenceModel(
            topics=scorable,
            texts=_Shown(texts),
            dictionary=dictionary,
            coherence=measure,
            topn=max(map(len, scorable)),
            processes=1,
        )
        with np.errstate(all="ignore"):
            values = iter(model.get_coherence_per_topic())
    scores = []
    for topic, found in zip(topics, present, strict=True):
        value = float(next(values)) if len(found) >= 2 else math.nan
        missing = [word for word in topic if word not in found]
        scores.append(Score(round(value, 4) if math.isfinite(value) else None, missing))
    return scores


def mean_coherence(scores: Sequence[Score]) -> float | None:
    values = [score.coherence for score in scores if score.coherence is not None]
    return round(sum(values) / len(values), 4) if values else None


def diversity(topics: list[list[str]]) -> float:
    """The share of distinct words among all the topics' top words."""
    return round(len({word for topic in topics for word in topic}) / sum(map(len, topics)), 4)


def shown(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


class _Shown:
    """The texts, with a progress bar while Gensim counts in them."""

    def __init__(self, texts: list[list[str]]) -> None:
        self._texts = texts

    def __iter__(self) -> Iterator[list[str]]:
        from gensim_ext import progress

        return iter(progress(self._texts, description="Scoring", unit="doc"))
