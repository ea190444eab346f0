"""The senses of every word in a vocabulary."""

import os
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ext import Bundle, EncodedCorpus, check_int
from gensim_ext.runtime.lazy import cached
from gensim_ext.storage.records import Record

from ..migrate import unpickle_edits, unpickle_inventory, upgrade
from .advice import TooLittleTextWarning, advice_for, update_advice
from .entries import Entry, WordEdits
from .findings import Findings, classify_rows
from .records import Example, Portrait, Sense
from .settings import SenseSettings
from .teaching import Lesson, Uses
from .view import ModelView, check_corpus

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

    from .source import Inputs, SenseCorpus

Models = Callable[[], tuple[Any, Any]]
_KIND = "senses"


@dataclass(frozen=True, eq=False)
class _Saved(Record):
    findings: Findings
    edits: list[WordEdits]


class SenseInventory:
    """Each word's senses, and the rule that assigns tokens to them. Build one with `induce`.

    `models()` gives HCT and JTW, and is called only when a text is read. Under `edits`, a word's
    sense numbers can have gaps.

    Attributes:
        words: the vocabulary, in id order.
        teacher: the name of the pretrained model that taught the senses, or None.
    """

    def __init__(self, findings: Findings, models: Models, edits: Iterable[WordEdits] = ()) -> None:
        self.findings, self.words, self.teacher = findings, findings.words, findings.teacher
        self._models, self._entries = models, dict[int, Entry]()
        self._edits = {findings.ids[one.word]: one for one in edits}

    @classmethod
    def induce(
        cls,
        corpus: EncodedCorpus,
        hct: Any,
        jtw: Any,
        *,
        example: Callable[[int], Example] | None = None,
        inputs: "Inputs | None" = None,
        random_state: int = 0,
        workers: int | None = None,
        text: EncodedCorpus | None = None,
        assigned: np.ndarray | None = None,
        **options: Any,
    ) -> "SenseInventory":
        """Find the senses of every word in the corpus that the two models were trained on.

        Args:
            example: `example(i)` is the sentence around `corpus.tokens[i]`. None keeps no text.
            inputs: for JTW over an encoder, `inputs(first, end)` gives the encoder's vectors for
                the tokens of `corpus.slice(first, end)`.
            workers: threads. The result does not depend on them.
            text: the same documents as `jtw.read` gives them, stop words and punctuation included.
            assigned: an int16 array as long as `corpus.tokens`, to be filled with sense numbers.
            options: see `check_options`.
        """
        from .source import SenseCorpus

        settings = SenseSettings.of(**options, random_state=random_state)
        given: dict[str, Any] = {"example": example, "inputs": inputs, "text": text}
        source = SenseCorpus(corpus, hct, jtw, workers=workers, **given)
        return cls.learn(source, settings, None, assigned)

    def update(
        self,
        corpus: EncodedCorpus,
        hct: Any,
        jtw: Any,
        *,
        assigned: np.ndarray | None = None,
        **given: Any,
    ) -> None:
        """Take in new documents, after both models have been updated on them.

        Existing senses keep their labels, new ones are appended, and the counts grow by the new
        tokens. On failure the inventory is unchanged. The arguments are those of `induce`.
        """
        from .source import SenseCorpus

        if self._edits:
            raise ValueError("These senses have edits. Use partial_fit, which keeps them.")
        source = SenseCorpus(corpus, hct, jtw, earlier=self.findings, **given)
        self.__dict__ = vars(self.learn(source, self.findings.settings, self.findings, assigned))

    @classmethod
    def learn(
        cls,
        source: "SenseCorpus",
        settings: SenseSettings,
        earlier: Findings | None,
        assigned: np.ndarray | None,
        **teaching: Any,
    ) -> "SenseInventory":
        """The one step behind `induce`, `update` and `find_senses`: see `Induction`."""
        from .induction import Induction

        findings, numbers = Induction(source, settings, earlier, **teaching).run()
        if assigned is not None:
            assigned[:] = -1
            assigned[source.place(slice(None))] = numbers[source.first_position :]
        inventory = cls(findings, partial(tuple, (source.hct, source.jtw)))
        advice = inventory.advice
        if earlier is not None and source.kept is None:
            advice = update_advice(int(source.new_counts.sum()))
        if advice:
            warnings.warn(advice, TooLittleTextWarning, stacklevel=3)
        return inventory

    @staticmethod
    def check_options(**options: Any) -> None:
        """Raise a ValueError unless `induce` accepts these options, which docs/senses.md lists."""
        SenseSettings.of(**options)

    def with_edits(self, edits: Iterable[WordEdits]) -> "SenseInventory":
        """Return the same senses under these edits."""
        return SenseInventory(self.findings, self._models, edits)

    @cached
    def unedited(self) -> "SenseInventory":
        """The induced and the taught senses, before any is renamed or merged."""
        return self.with_edits(one.lessons_alone() for one in self._edits.values() if one.lessons)

    def __contains__(self, word: object) -> bool:
        return word in self.findings.ids

    @property
    def has_text(self) -> bool:
        """Whether the examples, and the text kept for updates, are at hand."""
        return self.findings.private is not None

    @property
    def advice(self) -> str:
        """What to do about too little text, or "" if there was enough."""
        found = self.findings
        pretrained = found.teacher is not None or found.space.field == "inputs"
        return advice_for(
            found.word_counts, found.settings.min_count, pretrained, found.first_words
        )

    @property
    def too_little_text(self) -> bool:
        return bool(self.advice)

    @property
    def num_senses(self) -> np.ndarray:
        """(V,), each word's number of senses."""
        sizes = self.findings.sizes.copy()
        sizes[list(self._edits)] = [len(one.groups) for one in self._edits.values()]
        return sizes

    def senses(self, word: str, num_examples: int | None = None) -> list[Sense]:
        """Return a word's senses in the order of their numbers; none outside the vocabulary."""
        shown = self.findings.settings.num_examples if num_examples is None else num_examples
        return self._entry(self.findings.ids[word]).senses(shown) if word in self else []

    def shown_numbers(self, word: str) -> np.ndarray:
        """Return for each of a word's `unedited` senses the number that it is shown as."""
        return self._entry(self.findings.ids[word]).shown_numbers

    def ambiguous_words(self, topn: int | None = None) -> list[tuple[str, float]]:
        """Return (word, score from 0 to 1) for the words with several senses, clearest first.

        A word that has been taught a sense has the score 1.
        """
        scores, ids = self.findings.clarity.copy(), np.flatnonzero(self.num_senses > 1)
        scores[[word for word, edits in self._edits.items() if edits.lessons]] = 1
        ids = ids[np.argsort(-scores[ids], kind="stable")]
        ids = ids[: None if topn is None else check_int("topn", topn, 0)]
        return [(self.words[word], float(scores[word])) for word in ids.tolist()]

    def portrait(self, word: str) -> Portrait | None:
        """Return what to plot for a word, or None unless it has several senses."""
        return self._entry(self.findings.ids[word]).portrait() if word in self else None

    def keyed_vectors(self, jtw: Any = None) -> "KeyedVectors":
        """Return the ambiguous words' senses in JTW's space, keyed like "apollo#1".

        A sense's vector is the mean contextual vector of its sampled occurrences. Given `jtw`,
        every other word is there too, as "word#0" with its word vector. Frequent senses come first.
        """
        from gensim.models import KeyedVectors

        found, rows = self.findings, []
        if jtw is not None:
            found.check_models(jtw, grown=False)
        for word in np.flatnonzero((self.num_senses > 1) | (jtw is not None)).tolist():
            entry = self._entry(word)
            several = len(entry.edits.numbers) > 1
            vectors = entry.profile("vectors") if several else jtw.word_means[word : word + 1]
            for group, vector in zip(entry.edits.groups, vectors, strict=True):
                label = f"{entry.word}#{entry.edits.numbers[group[0]]}"
                rows.append((label, vector, entry.counts[group].sum()))
        result = KeyedVectors(found.profiles.vectors.shape[1])
        if rows:
            labels, vectors, counts = zip(*sorted(rows, key=lambda row: -row[2]), strict=True)
            result.add_vectors(list(labels), np.array(vectors))
            result.expandos["count"] = np.array(counts)
        return result

    def assign(
        self, batch: EncodedCorpus, analysis: Any = None, encoding: Any = None
    ) -> np.ndarray:
        """Return each token's sense number, int16 (N,), or -1 outside the vocabulary.

        A document's result does not depend on its batch.

        Args:
            batch: the documents as `jtw.read` gives them.
            analysis, encoding: `hct.analyze(batch)` and `jtw.encode(batch, inputs)`, if they are at
                hand. Over an encoder, the second must be given.
        """
        return self.classify(batch, analysis, encoding)[0]

    def classify(
        self,
        batch: EncodedCorpus,
        analysis: Any = None,
        encoding: Any = None,
        inputs: Any = None,
        rows: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return what `assign` does, and each token's confidence, float32 (N,), from 0 to 1.

        Over an encoder, its vectors `inputs` can stand for the `encoding`. Given `rows`, only
        those tokens are read and returned.
        """
        view, space = self._view(batch, analysis, encoding, inputs), self.findings.space
        rows = np.arange(len(batch.tokens)) if rows is None else np.asarray(rows, np.int64)
        numbers, confidences = classify_rows(view, space, self.findings.student, rows)
        words = batch.tokens[rows]
        for word in np.intersect1d(words, self._reassigned).tolist() if self._edits else ():
            entry, own = self._entry(word), np.flatnonzero(words == word)
            if entry.edits.lessons:
                uses = rows[own]
                found = entry.classify(space.points(view, uses), view.amounts(uses))
                numbers[own], confidences[own] = found
            numbers[own] = entry.shown_numbers[numbers[own]]
            if len(entry.edits.groups) == 1:
                confidences[own] = 1
        return numbers, confidences

    @cached
    def _reassigned(self) -> list[int]:
        """The words whose tokens an edit gives other numbers."""
        return [
            word
            for word, edits in self._edits.items()
            if edits.lessons or edits.numbers != list(range(len(edits.groups)))
        ]

    def names(self, ids: np.ndarray, numbers: np.ndarray) -> list[str]:
        """Return the names of these words' senses, with "" where the number is -1."""
        keys = np.where(numbers < 0, -1, ids.astype(np.int64) << 16 | numbers)
        return list(map(self._names.__getitem__, keys.tolist()))

    @cached
    def _names(self) -> dict[int, str]:
        return _Names(self._entry)

    def read_lesson(
        self, word: int, batch: EncodedCorpus, rows: np.ndarray, inputs: Any = None
    ) -> Lesson:
        """Return what these uses of a word teach, with nothing that quotes them."""
        from .describing import lesson_substitutes

        view, size = self._view(batch, None, None, inputs), int(self.findings.sizes[word])
        ids = lesson_substitutes(view, rows, self.findings.word_counts)
        uses, substitutes = Uses.read(view, self.findings.space, rows), [self.words[i] for i in ids]
        variance = float(uses.points.var(axis=0, ddof=1).sum()) if len(rows) > 1 else 1.0
        lesson = Lesson(uses.mean(), len(rows), variance, substitutes, [], False, None)
        positions = list(range(size + 1))
        edits = WordEdits(self.words[word], positions, [positions], {}, [lesson], [size])
        moves = Entry(self.findings, word, edits, partial(self._kept_uses, word)).measure_moves()
        return replace(lesson, taken=moves[:, size].tolist())

    def _entry(self, word: int) -> Entry:
        entry = self._entries.get(word)
        if entry is None:
            entry = Entry(
                self.findings, word, self._edits.get(word), partial(self._kept_uses, word)
            )
        return self._entries.setdefault(word, entry) if word in self._edits else entry

    def _kept_uses(self, word: int) -> Uses | None:
        kept = self.findings.private.kept if self.findings.private else None
        if kept is None or word not in kept.tokens:
            return None
        batch, rows, inputs = kept.around(word)
        return Uses.read(self._view(batch, None, None, inputs), self.findings.space, rows)

    def _view(self, batch: EncodedCorpus, analysis: Any, encoding: Any, inputs: Any) -> ModelView:
        check_corpus(batch)
        hct, jtw = self._models()
        batch.check_ids(len(self.words) + len(getattr(jtw, "fillers", ())))
        return ModelView(batch, len(self.words), hct, jtw, analysis, encoding, inputs)

    def to_bundle(self, *, with_models: bool = True) -> Bundle:
        """The models that assignment reads come too, unless the caller saves them itself."""
        bundle = _Saved(self.findings, list(self._edits.values())).to_bundle()
        for name, model in zip(("hct", "jtw"), self._models() if with_models else (), strict=False):
            if model is not None:
                bundle.add(name, model.to_bundle())
        return replace(bundle, kind=_KIND)

    @classmethod
    def from_bundle(cls, bundle: Bundle, models: Models | None = None) -> "SenseInventory":
        """Check every shape and index range, so that no kernel sees a bad array.

        Args:
            models: gives HCT and JTW, for a bundle that was made without them.
        """
        saved = _Saved.from_bundle(upgrade(bundle))
        found: tuple[Any, Any] = None, None
        if "jtw" in bundle.meta:
            from gensim_ext import HCTModel

            from ..jtw import JTWModel

            found = (
                HCTModel.from_bundle(bundle.part("hct")),
                JTWModel.from_bundle(bundle.part("jtw")),
            )
        if not all(one.word in saved.findings.ids for one in saved.edits):
            raise bundle.damaged("it has edits for a word that it lacks")
        return cls(saved.findings, models or partial(tuple, found), saved.edits)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write to a folder, atomically and without pickle or text."""
        self.to_bundle().save(folder)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "SenseInventory":
        return cls.from_bundle(Bundle.load(folder, _KIND))

    def __reduce__(self) -> tuple[Any, ...]:
        return SenseInventory.from_bundle, (self.to_bundle().split()[0],)

    def __copy__(self) -> "SenseInventory":
        return self.with_edits(self._edits.values())

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_overlays" in state:  # An edited one, which holds the induced one.
            found = map(unpickle_edits, state["_overlays"].values())
            edits = [replace(WordEdits.from_bundle(one), sentences=said) for one, said in found]
            self.__dict__ = vars(state["unedited"].induced.with_edits(edits))
        else:
            models = partial(tuple, state.get("_models", (None, None)))
            self.__dict__ = vars(self.from_bundle(unpickle_inventory(state), models))


class _Names(dict[int, str]):
    """The senses' names by `word << 16 | number`, each worked out when it is first needed."""

    def __init__(self, entry: Callable[[int], Entry]) -> None:
        super().__init__({-1: ""})
        self._entry = entry

    def __missing__(self, key: int) -> str:
        return self.setdefault(key, self._entry(key >> 16).names[key & 0xFFFF])
