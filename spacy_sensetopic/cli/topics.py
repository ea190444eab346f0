"""`sensetopic topics`."""

from __future__ import annotations

import math
from typing import Any

from .options import AsJson, Component, ModelDir, TopWords
from .output import print_json, say, shown
from .pipelines import open_model


def topics(
    folder: ModelDir, *, words: TopWords = 10, component: Component = None, as_json: AsJson = False
) -> None:
    """List a model's topics, largest first.

    The score is the coherence of a topic's ten top words on the training text; higher is better.

    Examples:
      sensetopic topics model
      sensetopic topics model --words 20 --json
    """
    model = open_model(folder, component, text=False)
    scores = model.summary.coherence.tolist()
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
        for topic in model.topics(words)
    ]
    if as_json:
        print_json({"topics": described})
    else:
        show_topics(described, "c_npmi")


def show_topics(described: list[dict[str, Any]], measure: str) -> None:
    say(f"topic  share  {measure:>7}  name: words")
    for topic in sorted(described, key=lambda topic: -topic["share"]):
        score, words = shown(topic["coherence"]), ", ".join(topic["words"])
        say(f"{topic['topic']:>5}  {topic['share']:>5.1%}  {score:>7}  {topic['name']}: {words}")
