"""The senses of every word in a vocabulary."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ext import Bundle, EncodedCorpus, check_int, resolve_workers

from .contexts import Contexts, needs_rows, points_of
from .induction import counted, discover
from .portraits import Sketch, draw_sketches, moved, sketches_from_bundle, sketches_to_bundle
from .ranking import ambiguity
from .records import Portrait, Sense
from .settings import SenseSettings
from .source import Examples, Inputs, SenseCorpus, check_corpus, check_models
from .space import WindowSpace
from .table import SenseRows, SenseTable
from .updating import merge_senses

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

_KIND = "senses"
_CHUNK = 20_000


class SenseInventory:
    """Each word's senses, and the rule that assigns tokens to them. Build one with `induce`.

    Attributes:
        words: the vocabulary, in id order.
    """

    def __init__(
        self,
        words: list[str],
        settings: SenseSettings,
        space: WindowSpace | None,
        table: SenseTable,
        sketches: dict[int, Sketch],
        vector_size: int,
    ) -> None:
        self.words = words
        self._ids = {word: index for index, word in enumerate(words)}
        self._settings = settings
        self._space = space
        self._table = table
        self._sketches = sketches
        self._vector_size = vector_size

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
        **options: Any,
    ) -> "SenseInventory":
        """Find the senses of every word in the corpus that the two models were trained on.

        Args:
            example: `example(i)` is the sentence around `corpus.tokens[i]`. None keeps no text.
            inputs: for JTW over an encoder, `inputs(first, end)` gives the encoder's vectors for
                the tokens of `corpus.slice(first, end)`.
            workers: threads. The result does not depend on them.
            options: see `check_options`.
        """
        settings = SenseSettings.of(random_state, options, jtw.input_width is not None)
        workers = resolve_workers(workers)
        source = SenseCorpus(corpus, hct, jtw, example, inputs)
        if not source.counts.any():
            raise ValueError(
                "The corpus has no word of the vocabulary, so there are no senses to find. "
                "Pass the corpus that the models were trained on."
            )
        space = WindowSpace.build(source, random_state) if settings.method == "auto" else None
        contexts = Contexts.draw(source, space, settings, source.counts)
        rows = discover(contexts, settings, workers)
        absent = SenseRows.blank(np.flatnonzero(source.counts == 0), rows.centres.shape[1])
        rows = SenseRows.join([rows, absent])
        table = counted(source, space, rows, np.zeros(len(rows.words), bool), workers)
        sketches = draw_sketches(contexts, table, table.ambiguous, {}, workers)
        return cls(source.words, settings, space, table, sketches, jtw.vector_size)

    @staticmethod
    def check_options(**options: Any) -> None:
        """Raise a ValueError unless `induce` accepts these options, which docs/senses.md lists."""
        SenseSettings.of(0, options)

    def assign(
        self, batch: EncodedCorpus, analysis: Any = None, encoding: Any = None
    ) -> np.ndarray:
        """Return each token's sense number, int16 (N,), or -1 outside the vocabulary.

        A document's result does not depend on its batch.

        Args:
            analysis: `hct.analyze(batch)`. Only the method "silhouette" reads it.
            encoding: `jtw.encode(batch, inputs)`. Only senses over an encoder read it.
        """
        check_corpus(batch, len(self.words))
        outputs = self._outputs(batch, analysis, encoding)
        places = np.flatnonzero(batch.tokens >= 0)
        known = EncodedCorpus(batch.tokens[places], np.searchsorted(places, batch.offsets))
        numbers = np.full(len(batch.tokens), -1, np.int16)
        numbers[places] = 0
        ambiguous = np.flatnonzero(self._table.ambiguous[known.tokens])
        for first in range(0, len(ambiguous), _CHUNK):
            positions = ambiguous[first : first + _CHUNK]
            rows = None if outputs is None else outputs[places[positions]]
            points = points_of(self._space, known, positions, rows)
            numbers[places[positions]] = self._table.nearest(points, known.tokens[positions])
        return numbers

    def _outputs(self, batch: EncodedCorpus, analysis: Any, encoding: Any) -> np.ndarray | None:
        if not needs_rows(self._space):
            return None
        if self._space is None:
            outputs, call = getattr(analysis, "sense_vectors", None), "analysis=hct.analyze(batch)"
        else:
            outputs, call = getattr(encoding, "mean", None), "encoding=jtw.encode(batch, inputs)"
        if outputs is None or len(outputs) != len(batch.tokens):
            raise ValueError(
                f"These senses need a vector for each of the batch's {len(batch.tokens):,} tokens, "
                f"and got {0 if outputs is None else len(outputs):,}. Pass {call}."
            )
        return outputs

    def __contains__(self, word: object) -> bool:
        return word in self._ids

    @property
    def num_senses(self) -> np.ndarray:
        """(V,), each word's number of senses."""
        return np.diff(self._table.starts)

    def senses(self, word: str) -> list[Sense]:
        """Return a word's senses in the order of their numbers; none outside the vocabulary."""
        if word not in self._ids:
            return []
        rows, own = self._table.rows, self._table.of(self._ids[word])
        return [
            Sense(
                f"{word}#{number}",
                int(rows.counts[row]),
                [self.words[other] for other in rows.context_words[row] if other >= 0],
                [example.text for example in rows.examples[row]],
                [(example.start, example.end) for example in rows.examples[row]],
                word,
                number,
            )
            for number, row in enumerate(range(own.start, own.stop))
        ]

    def ambiguous_words(self, topn: int | None = None) -> list[tuple[str, float]]:
        """Return (word, score from 0 to 1) for the words with several senses, clearest first."""
        rows, scored = self._table.rows, []
        for word in np.flatnonzero(self._table.ambiguous).tolist():
            own = self._table.of(word)
            sums = rows.sums(own)
            if self._table.euclidean:  # Distributions are not unit vectors; take them as tight.
                lengths = np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12)
                sums *= rows.support[own, None] / lengths
            scored.append((self.words[word], ambiguity(sums, rows.support[own], rows.counts[own])))
        limit = None if topn is None else check_int("topn", topn, 0)
        return sorted(scored, key=lambda pair: -pair[1])[:limit]

    def portrait(self, word: str) -> Portrait | None:
        """Return what to plot for a word, or None unless it has several senses."""
        sketch = self._sketches.get(self._ids.get(word, -1))
        if sketch is None:
            return None
        counts = self._table.rows.counts[self._table.of(self._ids[word])]
        topics, zetas = (part.astype(np.float32) for part in (sketch.topics, sketch.context_topics))
        return Portrait(
            sketch.points.astype(np.float32),
            sketch.point_senses.copy(),
            sketch.point_weights.astype(np.float32),
            topics / topics.sum(axis=1, keepdims=True),
            zetas / zetas.sum(axis=1, keepdims=True),
            counts / max(counts.sum(), 1),
        )

    def keyed_vectors(self, jtw: Any = None) -> "KeyedVectors":
        """Return the ambiguous words' senses in JTW's space, keyed like "apollo#1".

        A sense's vector is the mean contextual vector of its sampled occurrences. Given `jtw`,
        every other word is there too, as "word#0" with its word vector. Frequent senses come first.
        """
        from gensim.models import KeyedVectors

        table, rows = self._table, self._table.rows
        if jtw is None:
            chosen = np.flatnonzero(table.ambiguous[rows.words])
            vectors = np.zeros((len(rows.words), self._vector_size), np.float32)
        else:
            self._check_vocabulary(check_models(jtw, jtw), jtw, grown=False)
            chosen, vectors = np.arange(len(rows.words)), np.asarray(jtw.word_means)[rows.words]
        for word, sketch in self._sketches.items():
            vectors[table.of(word)] = sketch.vector + sketch.offsets
        chosen = chosen[np.argsort(-rows.counts[chosen], kind="stable")]
        words = rows.words[chosen]
        numbers = chosen - table.starts[words]
        keys = [f"{self.words[word]}#{number}" for word, number in zip(words, numbers, strict=True)]
        result = KeyedVectors(self._vector_size)
        if keys:
            result.add_vectors(keys, vectors[chosen])
            result.expandos["count"] = rows.counts[chosen]
        return result

    def update(
        self,
        corpus: EncodedCorpus,
        hct: Any,
        jtw: Any,
        *,
        example: Examples | None = None,
        inputs: Inputs | None = None,
        workers: int | None = None,
    ) -> None:
        """Take in new documents, after both models have been updated on them.

        Existing senses keep their labels, new ones are appended, and the counts grow by the new
        tokens. On failure the inventory is unchanged.
        """
        workers = resolve_workers(workers)
        source = SenseCorpus(corpus, hct, jtw, example, inputs)
        self._check_vocabulary(source.words, jtw, grown=True)
        settings, old = self._settings, self._table
        space = self._realigned(jtw)
        if space is not None:
            counts = source.counts.copy()
            np.add.at(counts, old.rows.words, old.rows.counts)
            space = space.extended(source, counts)
        contexts = Contexts.draw(source, space, settings, source.counts)
        rows, fixed = merge_senses(old, discover(contexts, settings, workers), source, settings)
        table = counted(source, space, rows, fixed, workers)

        changed = table.ambiguous.copy()
        changed[: len(self.words)] &= np.diff(table.starts)[: len(self.words)] > self.num_senses
        sketches = moved(self._sketches, jtw)
        sketches |= draw_sketches(contexts, table, changed, sketches, workers)
        updated = SenseInventory(source.words, settings, space, table, sketches, self._vector_size)
        self.__dict__ = updated.__dict__

    def refresh(
        self,
        hct: Any,
        jtw: Any,
        *,
        corpus: EncodedCorpus | None = None,
        inputs: Inputs | None = None,
        workers: int | None = None,
    ) -> None:
        """Follow JTW after more training steps on the same text. Labels and counts stay.

        Without a corpus this takes milliseconds, and moves each sense's vector with its word's.
        With one, the sense vectors and portraits are measured again.
        """
        self._check_vocabulary(check_models(hct, jtw), jtw, grown=False)
        space, sketches = self._realigned(jtw), moved(self._sketches, jtw)
        if corpus is not None:
            source, table = SenseCorpus(corpus, hct, jtw, None, inputs), self._table
            contexts = Contexts.draw(source, space, self._settings, source.counts * table.ambiguous)
            workers = resolve_workers(workers)
            sketches |= draw_sketches(contexts, table, table.ambiguous, sketches, workers)
        self._space, self._sketches = space, sketches

    def _realigned(self, jtw: Any) -> WindowSpace | None:
        if self._space is None or self._space.bridge is None:
            return self._space
        return replace(self._space, bridge=self._space.bridge.realigned(jtw))

    def _check_vocabulary(self, words: list[str], jtw: Any, *, grown: bool) -> None:
        if (words[: len(self.words)] if grown else words) != self.words:
            raise ValueError(
                f"The models' vocabulary ({len(words):,} words) does not match the senses' "
                f"({len(self.words):,}). Use the models that the senses were induced with, and "
                "call update() when they have gained words."
            )
        if jtw.vector_size != self._vector_size:
            raise ValueError(
                f"JTW's vectors have {jtw.vector_size} dimensions, but the senses' have "
                f"{self._vector_size}. Use the model that the senses were induced with."
            )

    def to_bundle(self) -> Bundle:
        meta = {"settings": self._settings.to_meta(), "vector_size": self._vector_size}
        bundle = Bundle(_KIND, {**meta, "words": list(self.words)})
        bundle.add("rows", self._table.rows.to_bundle())
        bundle.add("sketches", sketches_to_bundle(self._sketches))
        if self._space is not None:
            bundle.add("space", self._space.to_bundle())
        return bundle

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "SenseInventory":
        """Check every shape and index range, so that no kernel sees a bad array."""
        settings, words = SenseSettings.from_bundle(bundle), bundle.value("words", list)
        if not all(isinstance(word, str) for word in words) or not 0 < len(words) == len(
            set(words)
        ):
            raise bundle.damaged("its words are not distinct strings")
        vector_size = bundle.value("vector_size", int)
        if vector_size < 1:
            raise bundle.damaged(f"its vector size is {vector_size}")
        space = None
        if settings.method == "auto":
            space = WindowSpace.from_bundle(bundle.part("space", "sense-space"), len(words))
        width = None if space is None else space.width
        rows = SenseRows.from_bundle(bundle.part("rows", "sense-rows"), len(words), width)
        table = SenseTable(rows, space is None)
        sketches = sketches_from_bundle(
            bundle.part("sketches", "sense-sketches"), table, vector_size
        )
        return cls(list(words), settings, space, table, sketches, vector_size)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write to a folder, atomically and without pickle."""
        self.to_bundle().save(folder)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "SenseInventory":
        return cls.from_bundle(Bundle.load(folder, _KIND))
