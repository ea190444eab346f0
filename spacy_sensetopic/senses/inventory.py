"""The senses of every word in a vocabulary."""

import os
import warnings
from dataclasses import asdict
from typing import Any

import numpy as np

from gensim_ext import Bundle, EncodedCorpus, HCTModel, resolve_workers

from ..jtw import JTWModel
from .advice import Grounding, TooLittleTextWarning, update_advice
from .evidence import KeptText
from .features import ModelSpace, Space, TopicSpace
from .fitted import FittedSenses
from .induction import Induction, assign_source
from .portraits import Sketch, draw_sketches, moved, sketches_from_bundle, sketches_to_bundle
from .settings import SenseSettings
from .source import Examples, Inputs, SenseCorpus, check_models
from .table import SenseRows, SenseTable
from .updating import EarlierSenses
from .uses import Uses, kept_passages
from .window import WindowSpace

_KIND = "senses"


class SenseInventory(FittedSenses):
    """Each word's senses, and the rule that assigns tokens to them. Build one with `induce`.

    Attributes:
        words: the vocabulary, in id order.
    """

    _kept: KeptText | None = None

    def __init__(
        self,
        words: list[str],
        settings: SenseSettings,
        space: Space | None,
        table: SenseTable,
        sketches: dict[int, Sketch],
        vector_size: int,
        kept: KeptText | None = None,
        models: tuple[Any, Any] = (None, None),
        grounding: Grounding | None = None,
    ) -> None:
        self.words = words
        self._ids = {word: index for index, word in enumerate(words)}
        self._settings = settings
        self._space = space or TopicSpace(table.rows.centres.shape[1])
        self._table = table
        self._sketches = sketches
        self._vector_size = vector_size
        self._kept = kept
        self._models = models
        self._grounding = grounding or Grounding()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._space = self._space or TopicSpace(self._table.rows.centres.shape[1])

    def use_models(self, hct: Any, jtw: Any) -> None:
        """Read these models from now on. They must be the inventory's own, or copies of them."""
        self._models = hct, jtw

    def read_uses(self, batch: EncodedCorpus, positions: np.ndarray, inputs: Any = None) -> Uses:
        """Return what the models make of these topic words of a batch."""
        return Uses.read(self._view(batch, None, None, inputs), self._space, positions)

    def kept_uses(self, word_id: int) -> Uses | None:
        """Return a sample of a word's uses in the kept text, or None if that has none."""
        if self._kept is None:
            return None
        batch, positions, inputs = kept_passages(self._kept, word_id, len(self.words))
        return self.read_uses(batch, positions, inputs) if len(positions) else None

    @classmethod
    def induce(
        cls,
        corpus: EncodedCorpus,
        hct: Any,
        jtw: Any,
        *,
        example: Examples | None = None,
        inputs: Inputs | None = None,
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
        settings = SenseSettings.from_options(options | {"random_state": random_state}, warn=True)
        workers = resolve_workers(workers)
        source = SenseCorpus(corpus, hct, jtw, example, inputs, text)
        if not source.counts.any():
            raise ValueError(
                "The corpus has no word of the vocabulary, so there are no senses to find. "
                "Pass the corpus that the models were trained on."
            )
        space: Space = TopicSpace(hct.num_topics)
        if settings.method == "auto":
            space = ModelSpace.build(source, random_state, workers)
        inventory = cls._learn(Induction(source, space, settings, workers), {}, assigned)
        if inventory.advice:
            warnings.warn(inventory.advice, TooLittleTextWarning, stacklevel=2)
        return inventory

    @classmethod
    def _learn(
        cls, job: Induction, sketches: dict[int, Sketch], assigned: np.ndarray | None
    ) -> "SenseInventory":
        source, settings, earlier = job.source, job.settings, job.earlier
        table, numbers = job.run()
        changed = table.ambiguous.copy()
        if earlier is not None and not earlier.complete:
            sizes = np.diff(earlier.table.starts)
            changed[: len(sizes)] &= np.diff(table.starts)[: len(sizes)] > sizes
        sketches |= draw_sketches(source, job.space, table, numbers, changed, sketches, job.workers)
        kept = None
        if settings.kept_tokens and not job.private:
            complete = earlier is None or earlier.complete
            kept = KeptText.of(
                source, numbers, settings.kept_tokens, settings.random_state, complete
            )
        if assigned is not None:
            new = numbers[len(source.earlier) :]
            assigned[:] = -1
            assigned[source.place(slice(None))] = new
        size, models = source.jtw.vector_size, (source.hct, source.jtw)
        grounding = Grounding(job.learned_words, job.substituter.sees_word)
        return cls(
            source.words, settings, job.space, table, sketches, size, kept, models, grounding
        )

    @staticmethod
    def check_options(**options: Any) -> None:
        """Raise a ValueError unless `induce` accepts these options, which docs/senses.md lists."""
        SenseSettings.from_options(options)

    def update(
        self,
        corpus: EncodedCorpus,
        hct: Any,
        jtw: Any,
        *,
        example: Examples | None = None,
        inputs: Inputs | None = None,
        workers: int | None = None,
        text: EncodedCorpus | None = None,
        assigned: np.ndarray | None = None,
    ) -> None:
        """Take in new documents, after both models have been updated on them.

        Existing senses keep their labels, new ones are appended, and the counts grow by the new
        tokens. On failure the inventory is unchanged. The arguments are those of `induce`.
        """
        self._check_vocabulary(check_models(hct, jtw), jtw, grown=True)
        source = SenseCorpus(corpus, hct, jtw, example, inputs, text, self._kept)
        updated = self._updated(source, resolve_workers(workers), assigned)
        advice = updated.advice if updated._kept else update_advice(int(source.new_counts.sum()))
        if advice:
            warnings.warn(advice, TooLittleTextWarning, stacklevel=2)
        self.__dict__ = updated.__dict__

    def _updated(
        self, source: SenseCorpus, workers: int, assigned: np.ndarray | None = None
    ) -> "SenseInventory":
        complete = self._kept is not None and self._kept.complete
        earlier = EarlierSenses(self._table, complete, self._grounding.words)
        space = self._space
        if isinstance(space, WindowSpace):
            counts = source.new_counts + earlier.counts(len(source.words))
            space = space.realigned(source.jtw).extended(source, counts)
        elif isinstance(space, ModelSpace) and earlier.complete:
            space = ModelSpace.build(source, self._settings.random_state, workers)
        job = Induction(source, space, self._settings, workers, earlier)
        return self._learn(job, moved(self._sketches, source.jtw), assigned)

    def refresh(
        self,
        hct: Any,
        jtw: Any,
        *,
        corpus: EncodedCorpus | None = None,
        inputs: Inputs | None = None,
        workers: int | None = None,
        text: EncodedCorpus | None = None,
    ) -> None:
        """Follow JTW after more training steps on the same text. Labels and counts stay.

        Without a corpus this takes milliseconds, and moves each sense's vector with its word's.
        With one, the sense vectors and portraits are measured again.
        """
        self._check_vocabulary(check_models(hct, jtw), jtw, grown=False)
        space, sketches, table = self._space, moved(self._sketches, jtw), self._table
        if isinstance(space, WindowSpace):
            space = space.realigned(jtw)
        if corpus is not None:
            source = SenseCorpus(corpus, hct, jtw, None, inputs, text)
            workers = resolve_workers(workers)
            numbers = assign_source(source, space, table, workers).clip(0)
            wanted = table.ambiguous
            sketches |= draw_sketches(source, space, table, numbers, wanted, sketches, workers)
        self._space, self._sketches, self._models = space, sketches, (hct, jtw)
        vars(self).pop("_substituter", None)

    def to_bundle(self, *, with_models: bool = True) -> Bundle:
        """The models that assignment reads come too, unless the caller saves them itself."""
        meta = {"settings": asdict(self._settings), "vector_size": self._vector_size}
        bundle = Bundle(_KIND, {**meta, "words": list(self.words)})
        bundle.add("grounding", self._grounding.to_bundle())
        bundle.add("rows", self._table.rows.to_bundle())
        bundle.add("sketches", sketches_to_bundle(self._sketches))
        if not isinstance(self._space, TopicSpace):
            name = "map" if isinstance(self._space, ModelSpace) else "space"
            bundle.add(name, self._space.to_bundle())
        if self._kept is not None:
            bundle.add("kept", self._kept.to_bundle())
        if with_models and self._models[0] is not None:
            for name, model in zip(("hct", "jtw"), self._models, strict=True):
                bundle.add(name, model.to_bundle())
        return bundle

    @classmethod
    def from_bundle(
        cls, bundle: Bundle, models: tuple[Any, Any] = (None, None)
    ) -> "SenseInventory":
        """Check every shape and index range, so that no kernel sees a bad array.

        Args:
            models: HCT and JTW, for a bundle that was made without them.
        """
        settings, words = SenseSettings.from_bundle(bundle), bundle.value("words", list)
        if not all(isinstance(word, str) for word in words) or not 0 < len(words) == len(
            set(words)
        ):
            raise bundle.damaged("its words are not distinct strings")
        vector_size = bundle.value("vector_size", int)
        if vector_size < 1:
            raise bundle.damaged(f"its vector size is {vector_size}")
        space: Space | None = None
        if "map" in bundle.meta:
            space = ModelSpace.from_bundle(bundle.part("map", "sense-map"))
        elif settings.method == "auto":
            space = WindowSpace.from_bundle(bundle.part("space", "sense-space"), len(words))
        width = None if space is None else space.width
        rows = SenseRows.from_bundle(bundle.part("rows", "sense-rows"), len(words), width)
        table = SenseTable(rows, space is None)
        sketches = sketches_from_bundle(
            bundle.part("sketches", "sense-sketches"), table, vector_size
        )
        kept = None
        if "kept" in bundle.meta:
            kept = KeptText.from_bundle(
                bundle.part("kept", "sense-evidence"), np.diff(table.starts)
            )
        if "jtw" in bundle.meta:
            hct, jtw = bundle.part("hct", "hct"), bundle.part("jtw", "jtw")
            models = HCTModel.from_bundle(hct), JTWModel.from_bundle(jtw)
        grounding = None
        if "grounding" in bundle.meta:
            grounding = Grounding.from_bundle(bundle.part("grounding", "sense-grounding"))
        return cls(
            list(words), settings, space, table, sketches, vector_size, kept, models, grounding
        )

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write to a folder, atomically and without pickle."""
        self.to_bundle().save(folder)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "SenseInventory":
        return cls.from_bundle(Bundle.load(folder, _KIND))
