"""A fit, stage by stage: tokens, vocabulary, HCT, JTW, senses, themes.

With a checkpoint folder, the long stages each keep their progress in a subfolder of it, and the
same call picks them up again.
"""

import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language

from gensim_ext import ClusterRequest, HCTModel, check_int

from ..analysis.summary import read_metadata, summarize
from ..corpus import TrainingCorpus
from ..encoders.devices import resolve_device
from ..jtw import JTWModel, JTWSettings
from ..jtw.fitting import check_size
from ..jtw.settings import MAX_TOPICS
from ..senses import SenseInventory
from .encoders import TrainingInputs, check_encoder
from .model import FittedModel
from .settings import ComponentSettings, Encoder
from .short_text import choose_sweeps, hct_defaults
from .theme_stage import load_sentence_encoder, theme_fit, with_grown_themes, with_themes
from .words import Texts, read_words

StrPath = str | os.PathLike[str]

_RESOURCES = ("workers", "device", "distributed", "actors")


@dataclass(frozen=True, kw_only=True)
class PipelineFit:
    """One call of `fit` or `partial_fit`. `components` are the names of those before ours."""

    settings: ComponentSettings
    encoder: Encoder | None
    nlp: Language
    components: Sequence[str]
    device: str
    checkpoint: StrPath | None
    store: StrPath | None
    metadata: Sequence[Any] | None

    def fit(self, texts: Texts) -> FittedModel:
        settings = self.settings
        hct_options, jtw_options = (
            settings.hct_options(self.device),
            settings.jtw_options(self.device),
        )
        # Tokenising can take an hour, so every setting is checked first.
        check_hct_names(hct_options)
        jtw_settings = _check_jtw(settings.num_topics, jtw_options)
        make_hct = partial(HCTModel, None, settings.num_topics, checkpoint=self._folder("hct"))
        make_hct(**hct_options)
        SenseInventory.check_options(**_without(settings.senses, SenseInventory.induce))
        sentence_encoder = load_sentence_encoder(settings)

        store, kept, vocabulary = read_words(self, texts)
        metadata = read_metadata(self.metadata, kept)
        check_size(jtw_settings, len(vocabulary), settings.num_topics)
        training = TrainingCorpus(store, vocabulary)
        corpus, inputs = training.corpus, self._inputs(training)
        identity = None if inputs is None else inputs.encoder_identity
        hct = make_hct(**hct_defaults(corpus, settings.num_topics) | hct_options)
        hct.update(corpus, vocabulary.id2word)
        text = training.text if inputs is None else corpus
        jtw = JTWModel(
            text,
            hct=hct,
            inputs=inputs,
            fillers=training.fillers if inputs is None else None,
            checkpoint=self._folder("jtw"),
            **jtw_options,
        )
        example = training.example if settings.examples else None
        assigned = self._room_for_senses(training)
        inventory = SenseInventory.induce(
            corpus,
            hct,
            jtw,
            example=example,
            inputs=inputs,
            text=text,
            assigned=assigned,
            **settings.sense_options(),
        )
        finder = theme_fit(settings, self.nlp, training, hct)
        themes = finder.fit(settings.num_themes, sentence_encoder)
        summary = summarize(
            training,
            hct,
            metadata=metadata,
            examples=settings.examples,
            workers=settings.workers,
            subthemes_of=partial(finder.subthemes, themes),
            senses=None if assigned is None else (inventory.num_senses, assigned),
        )
        config = getattr(self.encoder, "config", None)
        model = FittedModel(vocabulary, hct, jtw, inventory, summary, config, identity)
        return with_themes(model, themes, settings.namer)

    def update(self, earlier: FittedModel, texts: Texts) -> FittedModel:
        """Train a copy of `earlier` further. Its word ids, topic numbers and sense labels stay."""
        settings = self.settings
        check_encoder(earlier, self.encoder, self.nlp, self.components)
        store, kept, vocabulary = read_words(self, texts, earlier.vocabulary)
        metadata = read_metadata(self.metadata, kept)
        training = TrainingCorpus(store, vocabulary, earlier.jtw.fillers)
        corpus, inputs = training.corpus, self._inputs(training)
        if not len(corpus.tokens):
            raise ValueError(
                f"The {len(store):,} new documents hold no word of the vocabulary, and none that "
                "is frequent enough to join it. Pass more text, or lower min_count."
            )
        draft = FittedModel.from_bundle(earlier.to_bundle(), "cpu")
        hct_options, jtw_options = (
            settings.hct_options(self.device),
            settings.jtw_options(self.device),
        )
        hct = draft.hct.configure(checkpoint=self._folder("hct"), **_resources(hct_options))
        jtw = draft.jtw.configure(**_resources(jtw_options))
        inventory = draft.inventory
        sweeps = None if "iterations" in hct_options else choose_sweeps(corpus)
        hct.update(corpus, vocabulary.id2word, iterations=sweeps)
        text = training.text if inputs is None else corpus
        jtw.update(text, hct, inputs=inputs)
        example = training.example if settings.examples else None
        assigned = self._room_for_senses(training)
        inventory.update(
            corpus,
            hct,
            jtw,
            example=example,
            inputs=inputs,
            text=text,
            assigned=assigned,
            workers=settings.workers,
        )
        finder = theme_fit(settings, self.nlp, training, hct)
        themes = earlier.themes and finder.update(earlier.themes)
        summary = summarize(
            training,
            hct,
            metadata=metadata,
            examples=settings.examples,
            earlier=earlier.summary,
            workers=settings.workers,
            subthemes_of=None if themes is None else partial(finder.subthemes, themes),
            senses=None if assigned is None else (inventory.num_senses, assigned),
        )
        encoder = earlier.encoder_config, earlier.encoder_identity
        model = FittedModel(vocabulary, hct, jtw, inventory, summary, *encoder)
        return with_grown_themes(model, earlier, themes, settings.namer)

    def _inputs(self, training: TrainingCorpus) -> TrainingInputs | None:
        if self.encoder is None:
            return None
        return TrainingInputs(self.encoder, training, self.nlp, self.components)

    def _room_for_senses(self, training: TrainingCorpus) -> np.ndarray | None:
        """For each token's sense, if the summary is to compare senses by label or date."""
        wanted = self.metadata is not None and self.settings.examples
        return np.empty(len(training.corpus.tokens), np.int16) if wanted else None

    def _folder(self, stage: str) -> Path | None:
        return None if self.checkpoint is None else Path(self.checkpoint, stage)


def _resources(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in _RESOURCES if name in options}


def check_hct_names(options: dict[str, Any]) -> None:
    parameters = inspect.signature(HCTModel).parameters
    names = [name for name, found in parameters.items() if found.kind == found.KEYWORD_ONLY]
    if unknown := [name for name in options if name not in names]:
        raise ValueError(f"HCT has no setting {unknown[0]!r}. Choose from {', '.join(names)}.")


def _check_jtw(num_topics: int, options: dict[str, Any]) -> JTWSettings:
    check_int("num_topics", num_topics, 1, MAX_TOPICS)
    if options.get("distributed"):
        wanted = {name: options.get(name) for name in ("actors", "workers")}
        ClusterRequest(device=options["device"], **wanted).plan()
    else:
        resolve_device(options["device"])
    return JTWSettings.of(**_without(options, JTWModel))


def _without(options: dict[str, Any], function: Callable[..., Any]) -> dict[str, Any]:
    """The options that `function` does not name, and so takes as `**settings`."""
    named = inspect.signature(function).parameters
    return {name: value for name, value in options.items() if name not in named}
