"""The `spacy_factories` entry point. Every `spacy.blank()` imports it, so it imports only spaCy."""

from inspect import Parameter, Signature
from typing import Any, get_type_hints

from spacy.language import Language
from spacy.pipeline import Pipe

from ..model.attributes import ASSIGNS
from ..model.settings import FACTORY, ModelSettings


def make_sense_topics(nlp: Language, name: str, **settings: Any) -> Pipe:
    """Make the component. docs/spacy.md describes each setting."""
    from .component import SenseTopics

    return SenseTopics(nlp, name, settings)


# spaCy checks a config against its factory's signature, so that must list every setting.
_DEFAULTS = ModelSettings.defaults()
_TYPES = {"nlp": Language, "name": str} | get_type_hints(ModelSettings)
make_sense_topics.__signature__ = Signature(  # type: ignore[attr-defined]
    [
        Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=_TYPES[name])
        for name in ("nlp", "name", *_DEFAULTS)
    ]
)
Language.factory(
    FACTORY,
    default_config=_DEFAULTS,
    assigns=ASSIGNS,
    default_score_weights={"topic_npmi": 1.0, "topic_diversity": 0.0, "known_words": 0.0},
    func=make_sense_topics,
)
