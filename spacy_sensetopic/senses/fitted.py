"""What an inventory answers about words and tokens."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ext import EncodedCorpus, check_int
from gensim_ext.runtime.vectors import unit

from .advice import Grounding, advice_for
from .features import ModelSpace, Space
from .induction import classify_view
from .portraits import Sketch
from .ranking import ambiguity
from .records import Portrait, Sense
from .settings import SenseSettings
from .source import ModelView, check_corpus, check_models
from .substitutes import Substituter, best_substitutes, name_senses
from .table import SenseTable

if TYPE_CHECKING:
    from gensim.models import KeyedVectors


class FittedSenses:
    """The read-only half of `SenseInventory`."""

    words: list[str]
    _ids: dict[str, int]
    _settings: SenseSettings
    _space: Space
    _table: SenseTable
    _sketches: dict[int, Sketch]
    _vector_size: int
    _grounding = Grounding()
    _models: tuple[Any, Any] = (None, None)

    @property
    def advice(self) -> str:
        """What to do about too little text, or "" if there was enough."""
        rows, jtw = self._table.rows, self._models[1]
        counts = np.bincount(rows.words, rows.counts).astype(np.int64).tolist()
        over_encoder = getattr(jtw, "input_width", None) is not None
        return advice_for(counts, self._settings.min_count, over_encoder, self._grounding.words)

    @property
    def too_little_text(self) -> bool:
        return bool(self.advice)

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
        self, batch: EncodedCorpus, analysis: Any = None, encoding: Any = None, inputs: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return what `assign` does, and each token's confidence, float32 (N,), from 0 to 1.

        Over an encoder, its vectors `inputs` can stand for the `encoding`.
        """
        view = self._view(batch, analysis, encoding, inputs)
        return classify_view(view, self._space, self._table)

    def points(
        self,
        batch: EncodedCorpus,
        positions: np.ndarray,
        analysis: Any = None,
        encoding: Any = None,
        inputs: Any = None,
    ) -> np.ndarray:
        """Return the vectors by which these topic words are assigned, float32 (positions, W)."""
        view = self._view(batch, analysis, encoding, inputs)
        return self._space.points(view, np.asarray(positions, np.int64))

    def centres(self, word_id: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean `points` of a word's senses, (S, W), and how many each is the mean of."""
        rows, own = self._table.rows, self._table.of(word_id)
        return rows.centres[own].astype(np.float32), rows.support[own].copy()

    def probabilities(self, word_id: int, points: np.ndarray) -> np.ndarray:
        """Return how likely each of a word's senses is at these `points`, (n, S)."""
        return self._table.probabilities(word_id, np.ascontiguousarray(points, np.float32))

    def substitutes_in(
        self, word_id: int, batch: EncodedCorpus, positions: np.ndarray, inputs: Any = None
    ) -> list[str]:
        """Return the words that JTW would put in place of these uses of a word, best first."""
        model = self._substituter
        slots = model.slots(self._view(batch, None, None, inputs), np.asarray(positions, np.int64))
        (cosines,) = model.cosines(np.array([word_id]))
        found = model.weigh(word_id, cosines, slots, np.zeros(len(slots), int), 1)
        return self._spelled(best_substitutes(*found)[0])

    @cached_property
    def _substituter(self) -> Substituter:
        counts = np.bincount(self._table.rows.words, self._table.rows.counts)
        return Substituter.of(self._models[1], None, self.words, counts)

    def names(self, ids: np.ndarray, numbers: np.ndarray) -> list[str]:
        """Return the names of these words' senses, with "" where the number is -1."""
        rows = self._table.starts[np.where(numbers < 0, 0, ids)] + numbers
        return self._names.take(rows).tolist()

    @cached_property
    def _names(self) -> np.ndarray:
        """Each row's name, and "" last."""
        rows, starts = self._table.rows, self._table.starts.tolist()
        lists = [rows.substitutes, rows.context_words]
        listed = np.hstack(lists if self._grounding.names_by_substitutes else lists[::-1])
        names: list[str] = []
        for word, first, end in zip(self.words, starts, starts[1:], strict=False):
            names += name_senses(word, [self._spelled(ids) for ids in listed[first:end]])
        return np.array([*names, ""], object)

    def _spelled(self, ids: np.ndarray) -> list[str]:
        return [self.words[index] for index in ids.tolist() if index >= 0]

    def _view(self, batch: EncodedCorpus, analysis: Any, encoding: Any, inputs: Any) -> ModelView:
        check_corpus(batch)
        hct, jtw = self._models
        batch.check_ids(len(self.words) + len(getattr(jtw, "fillers", ())))
        return ModelView(batch, len(self.words), hct, jtw, analysis, encoding, inputs)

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
                self._spelled(rows.context_words[row]),
                [example.text for example in rows.examples[row]],
                [(example.start, example.end) for example in rows.examples[row]],
                word,
                number,
                self._spelled(rows.substitutes[row]),
                self._names[row],
            )
            for number, row in enumerate(range(own.start, own.stop))
        ]

    def ambiguous_words(self, topn: int | None = None) -> list[tuple[str, float]]:
        """Return (word, score from 0 to 1) for the words with several senses, clearest first."""
        return self._ranking[: None if topn is None else check_int("topn", topn, 0)]

    @cached_property
    def _ranking(self) -> list[tuple[str, float]]:
        rows, scored = self._table.rows, []
        for word in np.flatnonzero(self._table.ambiguous).tolist():
            own = self._table.of(word)
            if isinstance(self._space, ModelSpace):
                scored.append((self.words[word], float(rows.clarity[own].max())))
                continue
            sums = rows.sums(own)
            if self._table.euclidean:  # Distributions are not unit vectors; take them as tight.
                sums = unit(sums) * rows.support[own, None].astype(np.float32)
            scored.append((self.words[word], ambiguity(sums, rows.support[own], rows.counts[own])))
        return sorted(scored, key=lambda pair: -pair[1])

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
            None if sketch.point_confidences is None else sketch.point_confidences.astype("f4"),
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
