"""`sensetopic coherence`."""

from typing import Any

from ..readers import ReadOptions
from .options import AsJson, Component, Inputs, MaxTokens, Measure, ModelDir, TopWords
from .output import count, print_json, say, shown
from .pipelines import load_model
from .reading import Documents, Texts
from .topics import show_topics


def coherence(
    folder: ModelDir,
    inputs: Inputs,
    *,
    measure: Measure = "c_npmi",
    words: TopWords = 10,
    max_tokens: MaxTokens = None,
    component: Component = None,
    as_json: AsJson = False,
    reading: ReadOptions,
) -> None:
    """Score topics by how often their top words occur together.

    The text may be the training text or any other. Top words that it lacks are named, and the
    topic is scored on the rest.

    Examples:
      sensetopic coherence model reviews.xlsx
      sensetopic coherence model reference/ --measure c_v --json
    """
    documents = Documents(inputs, reading)
    documents.require_text()
    _, pipe = load_model(folder, component, text=False)
    with documents.naming_the_place():
        texts = Texts(documents)
        result = pipe.coherence(texts, measure, words=words, max_tokens=max_tokens)
    if as_json:
        print_json(result)
    else:
        _show(result)


def _show(result: dict[str, Any]) -> None:
    topics, measure = result["topics"], result["measure"]
    show_topics(topics, measure)
    sampled = result["scored_tokens"] < result["tokens"]
    scored = sum(topic["coherence"] is not None for topic in topics)
    say(
        f"\nMean {measure} {shown(result['coherence'])} over {count(scored, 'topic')}, diversity "
        f"{result['diversity']:.2f}, on {'a sample of ' * sampled}"
        f"{count(result['scored_tokens'], 'word')}"
    )
    if any(topic["missing"] for topic in topics):
        say(f"\nTop words missing from the {'sample' if sampled else 'text'}, and so not scored:")
    for topic in topics:
        if topic["missing"]:
            say(f"{topic['topic']:>5}  {', '.join(topic['missing'])}")
