"""The `spacy_factories` entry point. Every `spacy.blank()` imports it, so it imports only spaCy."""

from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe

from ..model.attributes import ASSIGNS
from ..model.settings import FACTORY, ModelSettings

DEFAULT_CONFIG = ModelSettings.defaults()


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
    teacher: str | None = None,
) -> Pipe:
    """Make the component. docs/spacy.md describes each setting."""
    arguments = locals()
    from .component import SenseTopics

    return SenseTopics(nlp, name, {key: arguments[key] for key in DEFAULT_CONFIG})
