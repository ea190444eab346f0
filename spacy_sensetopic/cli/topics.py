"""`sensetopic topics`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from .options import AsJson, Component, ModelDir, TopWords
from .output import print_json, say
from .pipelines import load_model
from .scoring import shown

if TYPE_CHECKING:
    from gensim_ext import HCTModel


def topics(
    folder: ModelDir, *, words: TopWords = 10, component: Component = None, as_json: AsJson = False
) -> None:
    """List a model's topics, largest first.

    The score is the coherence of a topic's ten top words on the training text; higher is better.

    Examples:
      sensetopic topics model
      sensetopic topics model --words 20 --json
    """
    from ..edits.topics import shown_topics

    _, pipe = load_model(folder, component)
    scores = pipe.summary.coherence.tolist()
    described = [
        {
            "topic": topic.id,
            "share": round(topic.share, 6),
            "words": topic.words,
            "probabilities": [round(value, 6) for value in topic.probabilities],
            # The score of a merged topic's words was never counted.
            "coherence": round(scores[topic.id], 4)
            if len(topic.members) == 1 and math.isfinite(scores[topic.id])
            else None,
            "name": topic.name,
            "members": topic.members,
        }
        for topic in shown_topics(pipe.hct, pipe.topic_view, pipe.topic_names, words)
    ]
    if as_json:
        print_json({"topics": described})
    else:
        show_topics(described, "c_npmi")


def describe_topics(hct: HCTModel, words: int) -> list[dict[str, Any]]:
    """In the model's order: each topic's share of the training tokens, and its top words."""
    import numpy as np

    sizes = hct.word_topic_counts.sum(axis=0, dtype=np.float64)
    described = []
    for number, row in enumerate(hct.get_topics()):
        top = np.argsort(-row, kind="stable")[:words]
        described.append(
            {
                "topic": number,
                "share": round(float(sizes[number] / sizes.sum()), 6),
                "words": [hct.id2word[int(i)] for i in top],
                "probabilities": [round(float(row[i]), 6) for i in top],
            }
        )
    return described


def show_topics(described: list[dict[str, Any]], measure: str) -> None:
    named = "name" in described[0]
    say(f"topic  share  {measure:>7}  {'name: ' * named}words")
    for topic in sorted(described, key=lambda topic: -topic["share"]):
        score, words = shown(topic["coherence"]), ", ".join(topic["words"])
        name = f"{topic['name']}: " if named else ""
        say(f"{topic['topic']:>5}  {topic['share']:>5.1%}  {score:>7}  {name}{words}")
