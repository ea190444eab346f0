"""The `spacy_factories` entry point. Every `spacy.blank()` imports it, so it imports only spaCy."""

from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe

from .attributes import ASSIGNS

FACTORY = "sense_topics"
DEFAULT_CONFIG: dict[str, Any] = {
    "num_topics": 50,
    "vector_size": 100,
    "window": 5,
    "attr": "LOWER",
    "prefix": "",
    "device": "auto",
    "random_state": 0,
    "workers": None,
    "stop_words": True,
    "extra_stop_words": [],
    "min_count": None,
    "max_doc_share": 1.0,
    "max_vocab": 30_000,
    "examples": True,
    "phrases": False,
    "encoder": None,
    "hct": {},
    "jtw": {},
    "senses": {},
    "attributes": None,
    "spacy_vectors": False,
    "distinct": False,
    "num_themes": "auto",
    "sentence_encoder": None,
    "namer": None,
}


@Language.factory(
    FACTORY,
    default_config=DEFAULT_CONFIG,
    assigns=ASSIGNS,
    default_score_weights={"topic_npmi": 1.0, "topic_diversity": 0.0, "known_words": 0.0},
)
def make_sense_topics(
    nlp: Language,
    name: str,
    num_topics: int,
    vector_size: int,
    window: int,
    attr: str,
    prefix: str,
    device: str,
    random_state: int,
    workers: int | None,
    stop_words: bool | list[str],
    extra_stop_words: list[str],
    min_count: int | None,
    max_doc_share: float,
    max_vocab: int,
    examples: bool,
    phrases: bool | dict[str, Any],
    encoder: Any,
    hct: dict[str, Any],
    jtw: dict[str, Any],
    senses: dict[str, Any],
    attributes: list[str] | None = None,
    spacy_vectors: bool = False,
    distinct: bool = False,
    num_themes: int | str = "auto",
    sentence_encoder: str | None = None,
    namer: Any = None,
) -> Pipe:
    """Make the component. docs/spacy.md describes each setting."""
    arguments = locals()
    from .component import SenseTopics
    from .settings import ComponentSettings

    return SenseTopics(
        nlp, name, ComponentSettings(**{key: arguments[key] for key in DEFAULT_CONFIG})
    )
