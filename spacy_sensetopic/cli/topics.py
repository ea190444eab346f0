"""`sensetopic topics`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .options import AsJson, Component, ModelDir, TopWords
from .output import print_json, say
from .pipelines import load_model

if TYPE_CHECKING:
    from gensim_ext import HCTModel


def topics(
    folder: ModelDir, *, words: TopWords = 10, component: Component = None, as_json: AsJson = False
) -> None:
    """List a model's topics, largest first.

    Examples:
      sensetopic topics model
      sensetopic topics model --words 20 --json
    """
    _, pipe = load_model(folder, component)
    described = describe_topics(pipe.hct, words)
    if as_json:
        print_json({"topics": described})
        return
    say("topic  share  words")
    for topic in by_size(described):
        say(f"{topic['topic']:>5}  {topic['share']:>5.1%}  {', '.join(topic['words'])}")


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


def by_size(described: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(described, key=lambda topic: -topic["share"])
