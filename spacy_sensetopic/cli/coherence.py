"""`sensetopic coherence`."""

from typing import Any

from ..readers import ReadOptions
from .options import AsJson, Component, Inputs, ModelDir, TopWords
from .output import count, print_json, say
from .pipelines import load_model, tokenize_for
from .reading import Documents
from .scoring import (
    MAX_TOKENS,
    MaxTokens,
    Measure,
    diversity,
    mean_coherence,
    sample_texts,
    score_topics,
    shown,
)
from .topics import by_size, describe_topics


def coherence(
    folder: ModelDir,
    inputs: Inputs,
    *,
    measure: Measure = "c_npmi",
    words: TopWords = 10,
    max_tokens: MaxTokens = MAX_TOKENS,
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
    nlp, pipe = load_model(folder, component)
    from ..corpus import TrainingCorpus

    vocabulary = pipe._fitted()[0].vocabulary
    store = tokenize_for(nlp, pipe, documents, attr=vocabulary.attr)
    corpus = TrainingCorpus(store, vocabulary).corpus
    texts = sample_texts(corpus, vocabulary.words, max_tokens)
    described = describe_topics(pipe.hct, words)
    top_words = [topic["words"] for topic in described]
    scores = score_topics(top_words, texts, measure)
    result = {
        "measure": measure,
        "coherence": mean_coherence(scores),
        "diversity": diversity(top_words),
        "scored_tokens": sum(map(len, texts)),
        "tokens": len(corpus.tokens),
        "topics": [{**t, **score._asdict()} for t, score in zip(described, scores, strict=True)],
    }
    if as_json:
        print_json(result)
    else:
        _show(result)


def _show(result: dict[str, Any]) -> None:
    topics, measure = by_size(result["topics"]), result["measure"]
    say(f"topic  share  {measure:>7}  words")
    for topic in topics:
        score, words = shown(topic["coherence"]), ", ".join(topic["words"])
        say(f"{topic['topic']:>5}  {topic['share']:>5.1%}  {score:>7}  {words}")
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
