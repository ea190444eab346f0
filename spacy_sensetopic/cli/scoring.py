"""The flags and the printed form of topic coherence."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from gensim_ext import EncodedCorpus

    from ..corpus import Vocabulary

MEASURES = ("c_npmi", "c_v", "c_uci", "u_mass")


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


def score_topics(
    topics: list[list[str]], corpus: EncodedCorpus, vocabulary: Vocabulary, measure: str
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The scores of all these topics, and of each one, given their top words."""
    import numpy as np

    from ..summary.coherence import diversity, topic_coherence

    top = np.array([vocabulary.ids(topic) for topic in topics])
    found = topic_coherence(top, corpus, measure)
    each = [
        {"coherence": rounded(score), "missing": [topic[i] for i in np.flatnonzero(missing)]}
        for topic, score, missing in zip(topics, *found, strict=True)
    ]
    return {"coherence": rounded(found.mean), "diversity": rounded(diversity(top))}, each


def rounded(value: float) -> float | None:
    return round(float(value), 4) if math.isfinite(value) else None


def shown(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
