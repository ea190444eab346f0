"""The one sequence of stages of a fit and an update: words, HCT, JTW, senses, themes, summary.

With a checkpoint folder, the long stages each keep their progress in a subfolder of it, and the
same call picks them up again.
"""

import inspect
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gensim_ext import ClusterRequest, HCTModel, check_int
from gensim_ext.storage.bundle import StrPath

from ..analysis.summary import summarize
from ..corpus import TrainingCorpus, Vocabulary
from ..corpus.advice import warn_of_language, warn_of_markup
from ..corpus.duplicates import distinct_texts
from ..corpus.metadata import read_metadata
from ..encoders import Encoder, as_encoder, front_end_config, resolve_front_end
from ..encoders.devices import resolve_device
from ..encoders.teacher import Teacher, load_teacher
from ..jtw import JTWModel, JTWSettings
from ..jtw.fitting import check_size
from ..jtw.settings import MAX_TOPICS
from ..senses import SenseInventory
from ..senses.learning import find_senses
from ..themes import ThemeModel
from ..themes.fitting import find_themes, subthemes_of
from .compiling import compiling_ahead
from .devices import Devices
from .encoders import TrainingInputs, check_encoder
from .fit import Fit
from .names import with_names
from .reading import TextReader, Texts
from .settings import ModelSettings
from .short_text import training_length, with_hct_defaults

_RESOURCES = ("workers", "device", "distributed", "actors")


@dataclass(frozen=True, kw_only=True)
class Stages:
    """One call of `fit`, or of `partial_fit` on `earlier`, which stays as it is."""

    settings: ModelSettings
    reader: TextReader
    devices: Devices
    earlier: Fit | None = None
    checkpoint: StrPath | None = None
    store: StrPath | None = None
    metadata: Sequence[Any] | None = None

    def run(self, texts: Texts) -> Fit:
        """An update keeps the word ids, topic numbers, theme numbers and sense labels."""
        encoder = self.earlier.encoder if self.earlier else self.settings.encoder
        encoder = self.devices.place(as_encoder(encoder))
        if self.earlier is None:
            sentence_encoder = self.sentence_encoder()
        else:
            joined = self.earlier.space.encoder
            sentence_encoder = joined and joined.front_end
        ahead = compiling_ahead(self.settings.workers)
        with remembering(encoder), remembering(sentence_encoder), ahead:
            return self._run(texts, encoder, sentence_encoder)

    def _run(self, texts: Texts, encoder: Encoder | None, sentence_encoder: Any) -> Fit:
        settings, earlier, device = self.settings, self.earlier, self.devices.for_training()
        hct_options, jtw_options = settings.hct_options(device), settings.jtw_options(device)
        # Tokenising can take an hour, so every setting is checked first.
        check_hct(settings.num_topics, hct_options)
        jtw_settings = _check_jtw(settings.num_topics, jtw_options)
        SenseInventory.check_options(**_without(settings.senses, SenseInventory.induce))
        if earlier:  # It was checked on loading, but its weights may have changed in memory since.
            check_encoder(earlier, encoder, self.reader)
        teacher = self._teacher(encoder, device)

        training, kept = self.words(texts)
        metadata = read_metadata(self.metadata, kept if settings.distinct else None)
        check_size(jtw_settings, len(training.vocabulary), settings.num_topics)
        inputs = self._inputs(encoder, training)
        recognised = earlier or inputs
        identity = recognised.encoder_identity if recognised else None
        text = training.text if inputs is None else training.corpus

        hct = self._hct(training, hct_options)
        if earlier:
            jtw = JTWModel.from_bundle(earlier.jtw.to_bundle()).configure(**_resources(jtw_options))
            jtw.update(text, hct, inputs=inputs)
        else:
            fillers = training.fillers if inputs is None else None
            options: dict[str, Any] = jtw_options | {
                "checkpoint": self._folder("jtw"),
                "lang": self.reader.lang,
            }
            jtw = JTWModel(text, hct=hct, inputs=inputs, fillers=fillers, **options)

        compared = self.metadata is not None and settings.examples
        assigned = np.empty(len(training.corpus.tokens), np.int16) if compared else None
        inventory = find_senses(
            training,
            hct,
            jtw,
            earlier=earlier.inventory if earlier else None,
            teacher=teacher,
            inputs=inputs,
            examples=settings.examples,
            metadata=metadata,
            skipped=earlier.summary.documents if earlier else 0,
            lang=self.reader.lang,
            assigned=assigned,
            checkpoint=self._folder("teacher") if teacher else None,
            **settings.sense_options(),
        )

        if earlier:
            themes = earlier.themes and self.themes(training, hct, earlier.themes)
        else:
            themes = self.themes(training, hct, front_end=sentence_encoder)
        summary = summarize(
            training,
            hct,
            metadata=metadata,
            examples=settings.examples,
            earlier=earlier.summary if earlier else None,
            workers=settings.workers,
            subthemes_of=None if themes is None else partial(subthemes_of, themes, training),
            senses=None if assigned is None else (inventory.num_senses, assigned),
            codes_of=earlier.codebook.applies if earlier and earlier.codebook else None,
        )
        config = earlier.encoder_config if earlier else encoder.config if encoder else None
        parts = {"hct": hct, "jtw": jtw, "inventory": inventory, "themes": themes}
        parts |= {"vocabulary": training.vocabulary, "summary": summary}
        fit = Fit.of(earlier, config, encoder_identity=identity, **parts)
        return with_names(fit, settings.namer, earlier)

    def words(self, texts: Texts, grow: bool = True) -> tuple[TrainingCorpus, np.ndarray | None]:
        """Each distinct text once, under a new vocabulary or the earlier one, which may `grow`."""
        settings, earlier, reader = self.settings, self.earlier, self.reader
        base = earlier.vocabulary if earlier else None
        store = reader.tokens(
            texts,
            settings.attr if base is None else base.attr,
            base,
            folder=self._folder("tokens") if self.store is None else self.store,
            workers=settings.workers,
        )
        if self.metadata is not None and len(self.metadata) != len(store):
            raise ValueError(
                f"metadata has {len(self.metadata):,} rows for {len(store):,} documents. Give one "
                "(id, label, date) row for each document, in order."
            )
        warn_of_language(store, reader.lang)
        warn_of_markup(store)
        store, rows, kept = distinct_texts(store)
        if base is None or grow:
            rules = settings.vocabulary(reader.source, base)
            seen = earlier.summary.documents if earlier else 0
            base = Vocabulary.build(store, rules, base=base, earlier_texts=seen)
        fillers = earlier.jtw.fillers if earlier else None
        training = TrainingCorpus(store, base, fillers, None if settings.distinct else rows)
        if not len(training.corpus.tokens):
            raise ValueError(
                f"The {len(rows):,} documents hold no word of the vocabulary, and none that enough "
                "different texts use for it to join. Pass more text, or set min_count."
            )
        return training, kept

    def themes(
        self,
        training: TrainingCorpus,
        hct: HCTModel,
        earlier: ThemeModel | None = None,
        front_end: Any = None,
    ) -> ThemeModel:
        return find_themes(
            training,
            hct,
            earlier,
            num_themes=self.settings.num_themes,
            front_end=front_end,
            lang=self.reader.lang,
            examples=self.settings.examples,
            random_state=self.settings.random_state,
            workers=self.settings.workers,
        )

    def sentence_encoder(self) -> Any:
        """The setting's encoder, or None. It is loaded now, so that a wrong name fails early."""
        if (name := self.settings.sentence_encoder) is None:
            return None
        front_end = resolve_front_end(front_end_config(name))
        if not hasattr(front_end, "encode_texts"):
            raise ValueError(
                f"sentence_encoder is {name!r}, which is not a Hugging Face model. Name one such "
                'as "sentence-transformers/all-MiniLM-L6-v2".'
            )
        _ = self.devices.place(front_end).identity
        return front_end

    def _teacher(self, encoder: Encoder | None, device: str) -> Teacher | None:
        """The setting's teacher, or in an update the earlier one, if that can still be loaded."""
        name = self.settings.teacher or (self.earlier.inventory.teacher if self.earlier else None)
        if name is None:
            return None
        if encoder is not None:
            raise ValueError(
                "teacher and encoder are both set, but an encoder teaches the senses itself. Keep "
                "teacher for a model that annotates at full speed, or else encoder."
            )
        return load_teacher(name, self.reader.lang, device, required=self.earlier is None)

    def _hct(self, training: TrainingCorpus, options: dict[str, Any]) -> HCTModel:
        corpus, folder, count = training.corpus, self._folder("hct"), self.settings.num_topics
        if self.earlier is None:
            options = with_hct_defaults(corpus, count, options)
            return HCTModel(
                corpus, count, training.vocabulary.id2word, checkpoint=folder, **options
            )
        hct = HCTModel.from_bundle(self.earlier.hct.to_bundle())
        hct.configure(checkpoint=folder, **_resources(options))
        hct.update(corpus, training.vocabulary.id2word, **training_length(corpus, options))
        return hct

    def _inputs(self, encoder: Encoder | None, training: TrainingCorpus) -> TrainingInputs | None:
        if encoder is None:
            return None
        return TrainingInputs(encoder, training, self.reader)

    def _folder(self, stage: str) -> Path | None:
        if self.checkpoint is None:
            return None
        Path(self.checkpoint).mkdir(0o700, parents=True, exist_ok=True)  # It holds the text.
        return Path(self.checkpoint, stage)


def remembering(encoder: Encoder | None) -> AbstractContextManager[Any]:
    """A block within which the encoder, if there is one, reads no text twice."""
    return nullcontext() if encoder is None else encoder.remembering()


def check_hct(num_topics: int, options: dict[str, Any]) -> None:
    """Refuse a wrong setting before any slow work."""
    parameters = inspect.signature(HCTModel).parameters
    names = [name for name, found in parameters.items() if found.kind == found.KEYWORD_ONLY]
    if unknown := [name for name in options if name not in names]:
        raise ValueError(f"HCT has no setting {unknown[0]!r}. Choose from {', '.join(names)}.")
    HCTModel(None, num_topics, **options)


def _check_jtw(num_topics: int, options: dict[str, Any]) -> JTWSettings:
    check_int("num_topics", num_topics, 1, MAX_TOPICS)
    if options.get("distributed"):
        wanted = {name: options.get(name) for name in ("actors", "workers")}
        ClusterRequest(device=options["device"], **wanted).plan()
    else:
        resolve_device(options["device"])
    return JTWSettings.of(**_without(options, JTWModel))


def _resources(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in _RESOURCES if name in options}


def _without(options: dict[str, Any], function: Callable[..., Any]) -> dict[str, Any]:
    """The options that `function` does not name, and so takes as `**settings`."""
    named = inspect.signature(function).parameters
    return {name: value for name, value in options.items() if name not in named}
