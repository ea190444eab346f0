"""The last stage of a fit: themes, and names for them and for the topics."""

from dataclasses import replace
from typing import Any

from spacy.language import Language

from gensim_ext import HCTModel

from ..analysis.summary import top_word_ids
from ..corpus import TrainingCorpus
from ..encoders import front_end_config, resolve_front_end
from ..themes import ThemeFit, ThemeModel
from ..themes.naming import Namer, NameRequest, ask_namer, name_topics
from .devices import Devices
from .model import FittedModel
from .settings import ComponentSettings

_REQUEST_WORDS = 10
_REQUEST_EXAMPLES = 5


def theme_fit(
    settings: ComponentSettings, nlp: Language, training: TrainingCorpus, hct: HCTModel
) -> ThemeFit:
    return ThemeFit(
        training=training,
        hct=hct,
        lang=nlp.lang or "xx",
        examples=settings.examples,
        random_state=settings.random_state,
        workers=settings.workers,
    )


def load_sentence_encoder(settings: ComponentSettings) -> Any:
    """The setting's front end, or None. It is loaded at once, so that a wrong name fails early."""
    if settings.sentence_encoder is None:
        return None
    front_end = resolve_front_end(front_end_config(settings.sentence_encoder))
    if not hasattr(front_end, "encode_texts"):
        raise ValueError(
            f"sentence_encoder is {settings.sentence_encoder!r}, which is not a Hugging Face "
            'model. Name one such as "sentence-transformers/all-MiniLM-L6-v2".'
        )
    _ = Devices(settings.device).place(front_end).identity
    return front_end


def with_themes(model: FittedModel, themes: ThemeModel | None, namer: Namer | None) -> FittedModel:
    """A fitted model with these new themes, and with new names for its topics."""
    model = replace(model, themes=themes, saved_topic_names=_automatic(model.hct, themes))
    return with_names_from(model, namer)


def with_grown_themes(
    model: FittedModel, earlier: FittedModel, themes: ThemeModel | None, namer: Namer | None
) -> FittedModel:
    """An updated model. A topic's automatic name follows its words, and any other name stays."""
    names = zip(
        earlier.topic_names,
        _automatic(earlier.hct, earlier.themes),
        _automatic(model.hct, themes),
        strict=True,
    )
    kept = [new if shown == old else shown for shown, old, new in names]
    model = replace(model, themes=themes, saved_topic_names=kept)
    return with_names_from(model, namer, topics=False, first_theme=earlier.num_themes)


def with_names_from(
    model: FittedModel, namer: Namer | None, *, topics: bool = True, first_theme: int = 0
) -> FittedModel:
    """Ask `namer` once for the topics' names, and once for those of the themes."""
    if namer is None:
        return model
    if topics:
        requests = [
            NameRequest(
                "topic",
                number,
                model.topic_names[number],
                [model.vocabulary.words[word] for word in words],
                [excerpt.text for excerpt in model.summary.excerpts[number][:_REQUEST_EXAMPLES]],
            )
            for number, words in enumerate(top_word_ids(model.hct, _REQUEST_WORDS))
        ]
        model = replace(model, saved_topic_names=ask_namer(namer, requests))
    if model.themes is not None and first_theme < model.num_themes:
        requests = [
            NameRequest("theme", theme.id, theme.name, theme.words[:_REQUEST_WORDS], theme.examples)
            for theme in model.themes.themes[first_theme:]
        ]
        names = ask_namer(namer, requests, model.themes.names[:first_theme])
        model = replace(model, themes=replace(model.themes, names=names))
    return model


def _automatic(hct: HCTModel, themes: ThemeModel | None) -> list[str]:
    if themes is None:
        return name_topics(hct)
    return name_topics(hct, themes.contents.terms, themes.contents.term_totals)
