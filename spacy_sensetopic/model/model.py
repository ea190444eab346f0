"""`SenseTopicModel`: everything that a user can do with a model, each in one short method.

Reading a saved model and listing what it has found needs neither spaCy nor Gensim, so the methods
that read text import their modules when they are called.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from gensim_ext import Bundle
from gensim_ext.runtime.lazy import cached
from gensim_ext.storage.bundle import StrPath, read_manifest

from ..edits.files import write_edits
from ..edits.topics import ShownTopic
from ..encoders import as_encoder
from ..migrate import FORMATS_WITH_TEXT, upgrade
from . import coding, editing, saving
from .devices import Devices
from .fit import KIND, Fit
from .names import with_names_from
from .retheming import cut_themes, refit_themes
from .settings import ModelSettings
from .turns import Turns

if TYPE_CHECKING:
    from gensim.models import KeyedVectors
    from spacy.language import Language
    from spacy.tokens import Doc, Token

    from ..codes import Code, Codebook
    from ..senses import Sense
    from ..themes import Theme, ThemeGroup
    from ..themes.naming import Namer
    from .reading import TextReader, Texts
    from .stages import Stages
    from .text_index import TextIndex


def _of_fit(name: str, doc: str) -> Any:
    return property(lambda model: getattr(model.current, name), doc=doc)


class SenseTopicModel:
    """Topics, themes, senses and vectors, learned from unlabelled text.

    It takes the settings of the `sense_topics` component, and the spaCy pipeline that tokenises its
    texts, by default a blank English one. A method that fails changes nothing. Any number of
    threads may read a model, even while another changes it.
    """

    def __init__(self, nlp: Language | None = None, **settings: Any) -> None:
        self.settings = ModelSettings.of(**settings)
        self._nlp, self._devices = nlp, Devices(self.settings.device)
        self._turns, self._fit = Turns(), None

    _fit: Fit | None
    _folder: Path | None = None  # Of the saved pipeline that `load` has not opened yet.
    # While it lacks the text that it was saved with: the folders whose text it wrote itself.
    _own_texts: set[Path] | None = None

    hct = _of_fit("hct", "The topic model, which edits leave as it was fitted.")
    jtw = _of_fit("jtw", "The model of contextual vectors.")
    inventory = _of_fit("senses", "The senses of every word, as edited.")
    vocabulary = _of_fit("vocabulary", "The words and phrases that all the parts share.")
    summary = _of_fit("summary", "What the report shows of the training corpus.")
    theme_model = _of_fit("theme_model", "The unedited themes, their hierarchy and their map.")
    codebook = _of_fit("codebook", "What finds the user's codes in strings, or None.")
    model_id = _of_fit("id", "Tells this fit's numbering from another's, in an edits file.")

    @property
    def is_fitted(self) -> bool:
        return self._fit is not None

    @property
    def current(self) -> Fit:
        """The model as it now stands. Whatever happens to the model later, this stays whole."""
        if (fit := self._fit) is None:
            raise ValueError(
                "The sense_topics model is not fitted. Fit it on your texts with pipe.fit(texts), "
                "or train it with `spacy train` or `sensetopic train`."
            )
        return fit

    @cached
    def settings(self) -> ModelSettings:
        return self._saved_pipeline.settings

    @cached
    def reader(self) -> TextReader:
        """What tokenises the model's texts."""
        import spacy

        from .reading import TextReader

        if self._folder is not None:
            return self._saved_pipeline.reader
        return TextReader(self._nlp or spacy.blank("en"))

    @cached
    def _saved_pipeline(self) -> Any:
        import spacy

        assert self._folder is not None
        return spacy.load(self._folder.parent).get_pipe(self._folder.name)

    def docs(self, texts: Iterable[str | Doc]) -> Iterator[Doc]:
        """The texts, tokenised as the model needs them."""
        fit = self.current
        return self.reader.docs(
            texts, fit.vocabulary, bool(fit.encoder and fit.encoder.needs_pipeline)
        )

    def change(self, make: Callable[[Fit], Fit]) -> tuple[Fit, Fit]:
        """Replace `current` by `make(current)`, and return both. Writers take turns."""
        with self._turns.brief():
            before = self.current
            self._fit = after = make(before)
        return before, after

    def fit(
        self,
        texts: Texts,
        *,
        checkpoint: StrPath | None = None,
        store: StrPath | None = None,
        metadata: Sequence[Any] | None = None,
        reader: TextReader | None = None,
    ) -> Self:
        """Learn a new model.

        texts: strings or Docs, read once; or a `TokenStore`.
        checkpoint: a folder. After an interruption the same call resumes from it.
        store: a folder that keeps the tokenised text, so that later fits on it start sooner.
        metadata: an (id, label, date) row for each document, for the report.
        """
        with self._turns.long():
            if self._fit is not None and self._fit.log.edits:
                warnings.warn(
                    "A new fit numbers its topics, themes and senses anew, so this model's edits "
                    "will be dropped. To keep them, use partial_fit.",
                    stacklevel=3,
                )
            stages = self._stages(reader, checkpoint=checkpoint, store=store, metadata=metadata)
            fit = self._open(stages.run(texts).to_bundle()).checked()
            self._fit = self._coder.carry(fit, self._fit.codebook if self._fit else None)
            self._own_texts = None
        return self

    def partial_fit(self, texts: Texts, **options: Any) -> Self:
        """Learn from more texts, new words included, keeping numbers, labels and edits.

        It takes what `fit` takes, and is a `fit` if there has been none.
        """
        if not self.is_fitted:
            return self.fit(texts, **options)
        with self._turns.long():
            earlier = self.current
            updated = self._stages(earlier=earlier, **options).run(texts)
            updated = editing.with_edits_of(earlier, self._open(updated.to_bundle()), self.docs)
            self._fit = updated.checked().replace(codebook=earlier.codebook)
        return self

    def fit_themes(
        self, texts: Texts, *, metadata: Sequence[Any] | None = None, **settings: Any
    ) -> Self:
        """Find the themes of these texts afresh, and leave topics, senses and vectors as they are.

        `settings` replace the model's for this call, as in `num_themes=12`.
        """
        with self._turns.long():
            stages = self._stages(earlier=self.current, metadata=metadata)
            stages = replace(stages, settings=replace(self.settings, **settings))
            self._fit = self._open(refit_themes(self.current, stages, texts).to_bundle()).checked()
        return self

    def set_num_themes(self, num_themes: int) -> Self:
        """Cut the hierarchy into this many themes, without a fit. They get new ids and names."""
        self.change(lambda fit: cut_themes(fit, num_themes, self.settings.namer))
        return self

    def name_with(self, namer: Namer) -> Self:
        """Take the names of topics and themes from a function, as the setting `namer` does."""
        self.change(lambda fit: with_names_from(fit, namer))
        return self

    def topics(self, words: int = 10) -> list[ShownTopic]:
        """The topics as edited, in the order of their numbers, each with its top `words`."""
        return self.current.shown_topics(words)

    @property
    def topic_names(self) -> list[str]:
        """K names, as edited. A topic that was merged into another has that one's."""
        fit = self.current
        return fit.overlays.topics.named(fit.topic_names)

    @property
    def themes(self) -> list[Theme]:
        """The themes as edited, in the order of their ids."""
        return list(self.current.shown_themes)

    @property
    def theme_tree(self) -> Theme | ThemeGroup:
        """The hierarchy above `themes`. Each theme's `topics` are the level below it."""
        fit = self.current
        return fit.theme_model.hierarchy(fit.shown_themes)

    def senses(self, word: str) -> list[Sense]:
        """The senses of a word, in any letter case. A word outside the vocabulary has none."""
        fit = self.current
        return fit.senses.senses(fit.vocabulary.spelling(word))

    def keyed_vectors(self) -> KeyedVectors:
        """JTW's mean vector for each word."""
        return self.jtw.keyed_vectors()

    def substitutes(
        self, token: Token, candidates: Iterable[str] | None = None, *, topn: int | None = None
    ) -> list[tuple[str, float]]:
        """(word, score) pairs that could replace `token` where it stands, best first.

        They are the vocabulary's ten best, or else all the `candidates` that it has.
        """
        from .batch import rank_substitutes

        return rank_substitutes(self.current, token, candidates, topn)

    def results(
        self, texts: Iterable[str | Doc], *, vectors: bool = False
    ) -> Iterator[dict[str, Any]]:
        """A row of plain values for each text, as `sensetopic annotate` writes them."""
        from .results import result_rows

        return result_rows(self.current, self.docs(texts), vectors)

    def contrast(self, texts: Iterable[str | Doc], groups: Any, **options: Any) -> Any:
        """Find what differs between groups of texts. `contrasting.contrast` has the options."""
        from .contrasting import contrast

        return contrast(self.current, texts, self.docs(texts), groups, **options)

    def coherence(self, texts: Texts, measure: str = "c_npmi", **options: Any) -> dict[str, Any]:
        """Score the topics on any text. `topic_scores.coherence` has the options."""
        from .topic_scores import coherence

        return coherence(self.current, self.reader, texts, measure, **options)

    def compare_topic_counts(
        self,
        texts: Texts,
        counts: Iterable[int],
        measure: str = "c_npmi",
        *,
        store: StrPath | None = None,
        **options: Any,
    ) -> list[dict[str, Any]]:
        """Score the topics that `fit` would find with each count. The model does not change."""
        from .topic_scores import compare_counts

        return compare_counts(self._stages(store=store), texts, counts, measure, **options)

    def index(self, texts: Texts) -> TextIndex:
        """Read strings or Docs, once, to search and to list uses in. The model does not change."""
        from .text_index import TextIndex

        return TextIndex.build(self, texts)

    def load_index(self, path: StrPath) -> TextIndex:
        """Open what `TextIndex.save` wrote, with the model that made it."""
        from .text_index import TextIndex

        return TextIndex.load(self, path)

    @property
    def edits(self) -> list[dict[str, Any]]:
        """Every edit in order, as an edits file lists them."""
        return [edit.to_json() for edit in self.current.log.edits]

    topic_view = property(
        lambda self: self.current.overlays.topics,
        doc="Which topics are shown, merged and hidden. Its `pool` applies that to K-wide vectors.",
    )
    theme_view = property(lambda self: self.current.overlays.themes, doc="Likewise for themes.")

    def rename_topic(self, topic: int, name: str) -> None:
        self._edit(rename_topic=topic, name=name)

    def merge_topics(self, topics: Iterable[int]) -> None:
        """Show these as one, under the first's number. K-wide vectors keep their columns."""
        self._edit(merge_topics=topics)

    def hide_topic(self, topic: int) -> None:
        """Leave a topic out of listings and results. K-wide vectors keep its column."""
        self._edit(hide_topic=topic)

    def show_topic(self, topic: int) -> None:
        self._edit(show_topic=topic)

    def rename_theme(self, theme: int, name: str) -> None:
        self._edit(rename_theme=theme, name=name)

    def merge_themes(self, themes: Iterable[int]) -> None:
        """Give the documents of all these themes the first one's number."""
        self._edit(merge_themes=themes)

    def hide_theme(self, theme: int) -> None:
        """Leave a theme out. Its documents get the theme -1."""
        self._edit(hide_theme=theme)

    def show_theme(self, theme: int) -> None:
        self._edit(show_theme=theme)

    def rename_sense(self, label: str, name: str) -> None:
        self._edit(rename_sense=label, name=name)

    def merge_senses(self, labels: Iterable[str]) -> None:
        """Give the uses of these senses of one word the first label."""
        self._edit(merge_senses=labels)

    def teach_sense(self, word: str, name: str, sentences: Iterable[str]) -> str:
        """Give a new label to the uses of `word` that are like those in two or three sentences.

        Returns the label. With a label such as "bank#2" for `word`, or a name that one of the
        word's senses has already, it adds the sentences to that sense.
        """
        if isinstance(sentences, Iterable) and not isinstance(sentences, str):
            sentences = list(sentences)
        edit = self._edit(teach_sense=word, name=name, sentences=sentences)
        return f"{edit.word}#{edit.numbers[0]}"

    def undo_edit(self, position: int = -1) -> dict[str, Any]:
        """Take back `edits[position]`, by default the last, and return it."""
        before, _ = self.change(lambda fit: editing.without_edit(fit, position))
        return before.log.edits[position].to_json()

    def clear_edits(self) -> None:
        """Take back every edit."""
        self.change(lambda fit: fit.with_edits([]))

    def apply_edits(self, edits: StrPath | Iterable[Mapping[str, Any]]) -> int:
        """Apply an edits file, or a list like `pipe.edits`: all of it, or else none.

        Edits that the model has already are skipped. Returns how many were added, or taken back
        because the report that wrote the file has undone them.
        """
        before, after = self.change(lambda fit: editing.with_all(fit, edits, self.docs))
        return len(set(map(id, after.log.edits)) ^ set(map(id, before.log.edits)))

    def export_edits(self, path: StrPath) -> None:
        """Write every edit to a file that `apply_edits` reads."""
        write_edits(path, self.model_id, self.edits)

    @property
    def codes(self) -> list[Code]:
        """The user's codes in order, each with its keywords and its cross-validated scores."""
        return list(book.codes) if (book := self.codebook) else []

    def define_codes(self, codebook: Mapping[str, Iterable[str]] | Codebook) -> None:
        """Give each of these codes its keywords, or take over another model's `codebook`."""
        self.change(lambda fit: self._coder.define(fit, codebook))

    def teach_codes(self, texts: Iterable[str | Doc], codes: Iterable[Iterable[str]]) -> None:
        """Learn from texts, each with all the names that apply to it. New names are added."""
        self.change(lambda fit: self._coder.teach(fit, texts, codes))

    def clear_codes(self) -> None:
        """Forget every code, keyword and coded text."""
        self.change(lambda fit: coding.with_codebook(fit, None))

    def doubts(self, texts: Iterable[str | Doc], topn: int = 20) -> list[int]:
        """The positions of the texts that are most worth coding next."""
        return coding.doubts(self.current, texts, topn)

    @property
    def _coder(self) -> coding.Coder:
        return coding.Coder(self.reader.lang, self.settings.examples)

    @classmethod
    def load(cls, path: StrPath, component: str | None = None) -> Self:
        """Open a model's own folder, or a saved pipeline's model, without spaCy until it is needed.

        `component` chooses among several in one pipeline.
        """
        model, folder = cls(), saving.find_model(path, component)
        if saving.in_pipeline(folder):
            model._folder = folder
            del model.settings
        return model._adopt(Bundle.load(folder, KIND), check=False)

    @classmethod
    @contextmanager
    def changing(cls, path: StrPath, component: str | None = None) -> Iterator[Self]:
        """Open a saved model with its text, and save both if the block changes them and succeeds.

        Other writers of that model wait, and then start from the result.
        """
        folder = saving.find_model(path, component)
        with saving.turn_at(folder.parent if saving.in_pipeline(folder) else folder):
            model, text = cls.load(folder), saving.text_of(folder)
            loaded, before = model.load_text_if_there(text), model.current
            yield model
            if model.current is not before:
                saving.write_text(model.current, text)
                model.to_disk(folder)
                if loaded:
                    saving.remove_other_texts(model.current, text)

    def to_disk(self, path: StrPath) -> None:
        """Save in one atomic step, without the text. A kill leaves an earlier save whole."""
        if self._fit and read_manifest(Path(path)).get("format_version") in FORMATS_WITH_TEXT:
            saving.write_text(self._fit, saving.text_of(Path(path)))
        self._to_bundle().save(path)

    def from_disk(self, path: StrPath) -> Self:
        return self._adopt(Bundle.load(path, KIND))

    def to_bytes(self) -> bytes:
        return self._to_bundle().to_bytes()

    def from_bytes(self, data: bytes) -> Self:
        return self._adopt(Bundle.from_bytes(data, KIND))

    def save_text(self, path: StrPath) -> None:
        """Write what quotes the corpus to a folder that only its owner can read."""
        fit, folder, own = self.current, Path(path), self._own_texts
        saving.check_text_kept(fit, folder, unread=own is not None and folder.resolve() not in own)
        saving.write_text(fit, folder)
        saving.remove_other_texts(fit, folder)
        if own is not None and fit.text.meta["parts"]:
            own.add(folder.resolve())

    def load_text(self, path: StrPath) -> Self:
        """Give the model back its examples. Text that belongs to another fit is refused."""
        self.change(lambda fit: self._open(saving.with_text(fit, Path(path))))
        self._own_texts = None
        return self

    def load_text_if_there(self, path: Path) -> bool:
        """As commands do it: go on without a text that is missing, or from before an update."""
        try:
            self.load_text(path)
        except FileNotFoundError:
            return False
        except saving.EarlierTextError as error:
            warnings.warn(f"{error} It is not used.", stacklevel=2)
            return False
        return True

    def __getstate__(self) -> dict[str, Any]:
        return {"reader": self.reader, "settings": self.settings, "data": self.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        SenseTopicModel.__init__(self, **state["settings"].as_dict())
        self.reader = state["reader"]
        self.from_bytes(state["data"])

    def _to_bundle(self) -> Bundle:
        fit = self._fit
        return Bundle(KIND, {"fitted": False}) if fit is None else fit.to_bundle()

    def _adopt(self, saved: Bundle, check: bool = True) -> Self:
        with self._turns.brief():
            fit = self._open(saved) if saved.value("fitted", bool) else None
            self._fit = fit.checked() if fit and check else fit
            self._own_texts = None if saved.version in FORMATS_WITH_TEXT else set()
        return self

    def _open(self, bundle: Bundle) -> Fit:
        return Fit(upgrade(bundle), self._devices.for_annotation(), self._encoder_of)

    def _encoder_of(self, fit: Fit) -> Any:
        from .encoders import check_encoder, find_encoder

        encoder = self._devices.place(find_encoder(fit, as_encoder(self.settings.encoder)))
        if encoder is not None:  # Otherwise a saved pipeline need not be loaded for its reader.
            check_encoder(fit, encoder, self.reader)
        return encoder

    def _stages(self, reader: TextReader | None = None, **options: Any) -> Stages:
        from .stages import Stages

        reader = reader or self.reader
        return Stages(reader=reader, settings=self.settings, devices=self._devices, **options)

    def _edit(self, **entry: Any) -> Any:
        with self._turns.brief():
            draft = editing.Draft(self.current, self.docs)
            edit = draft.add(entry)
            self._fit = draft.finished()
        return edit
