"""`TextIndex`: texts that a model has read, to search, and to list and count a word's uses in."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from spacy.tokens import Doc, Span

from gensim_ext import Bundle, EncodedCorpus, check_choice, check_int
from gensim_ext.runtime.lazy import cached
from gensim_ext.runtime.vectors import unit
from gensim_ext.storage.bundle import StrPath

from ..analysis.concordance import ConcordanceRow, by_context, by_typicality, show_uses
from ..analysis.contrast_groups import make_groups
from ..analysis.frequencies import TOTAL, Frequency, count_uses
from ..analysis.indexed import KIND, IndexedTexts
from ..analysis.search import Hit, LexicalIndex, best, cosines, join_scores
from ..corpus import TokenStore
from ..corpus.collocations import WINDOW, Collocation, RunningWords
from ..corpus.duplicates import number_texts
from ..corpus.inflections import stem
from ..senses import Sense
from ..themes import Theme
from .fit import Fit
from .lookup import Lookup, keys_of
from .reading import TextReader, Texts

Where = Sequence[bool] | np.ndarray | None
_WIDEST = 100  # Words on one side of a use.


class TextIndex:
    """Made by `pipe.index(texts)`. It follows the model's edits, but not a later fit.

    A `word` is a word, a phrase, a pattern such as "interest*", or a sense such as "court#3".
    `where` has a bool for each document, and leaves out the false ones.

    Attributes:
        columns: lists with a plain value for each document, such as its date. They are saved.
    """

    def __init__(self, model: Any, fit: Fit, indexed: IndexedTexts) -> None:
        self._model, self._latest, self._indexed = model, fit, indexed
        self._reader: TextReader = model.reader
        self._store: TokenStore = indexed.store
        self._cosines = partial(cosines, indexed.values, indexed.scales)
        self.columns = indexed.columns or {}

    @classmethod
    def build(cls, model: Any, texts: Texts) -> Self:
        fit = model.current
        vocabulary, workers = fit.vocabulary, model.settings.workers
        if isinstance(texts, TokenStore) and texts.attr != vocabulary.attr:
            texts = map(texts.text, range(len(texts)))
        store = model.reader.tokens(texts, vocabulary.attr, vocabulary, workers=workers)
        return cls(model, fit, IndexedTexts.build(store, fit))

    @classmethod
    def load(cls, model: Any, path: StrPath) -> Self:
        fit, bundle = model.current, Bundle.load(path, KIND, mmap="r")
        if bundle.value("model", str) != fit.index_id:
            raise ValueError(
                f"The index in {path} was made by another model, or before this one learned from "
                "more text, so its vectors mean something else. Index the texts again."
            )
        return cls(model, fit, IndexedTexts.from_bundle(bundle, D=fit.space.width))

    def __len__(self) -> int:
        return len(self._store)

    def text(self, document: int) -> str:
        return self._store.text(document)

    def save(self, path: StrPath) -> None:
        """Write a folder, atomically. It holds the texts, so only its owner can read it."""
        bundle = replace(self._indexed, columns=self.columns).to_bundle()
        bundle.meta["model"] = self._fit.index_id
        bundle.save(path, mode=0o600)

    def search(
        self,
        query: str | Doc | Span | Theme | Sense | int | None = None,
        topn: int = 10,
        *,
        document: int | None = None,
        topic: int | None = None,
        theme: int | None = None,
        sense: str | None = None,
        where: Where = None,
    ) -> list[Hit]:
        """The distinct texts that best match one of these, best first; `topn` at most.

        query: a text; or a sense's label, a `Sense`, a `Theme` or a position, for the keywords.
        document: the position of an indexed text, which is left out of the hits.
        topic, theme: a number.
        sense: a label such as "court#3".
        """
        check_int("topn", topn, 1)
        if sum(one is not None for one in (query, document, topic, theme, sense)) != 1:
            raise ValueError("Search by exactly one of query, document, topic, theme and sense.")
        if topic is not None:
            scores = self._topic_scores(topic)
        elif theme is not None or isinstance(query, Theme):
            scores = self._theme_scores(query.id if isinstance(query, Theme) else theme)
        elif sense is not None or self._lookup.names_a_sense(query):
            scores = self._sense_scores(query if sense is None else sense)
        elif document is not None or isinstance(query, Integral):
            scores = self._document_scores(query if document is None else document)
        else:
            scores = self._text_scores(query)
        kept = np.flatnonzero(self._kept(where))
        copies, firsts = np.bincount(self._texts[kept]), np.full(len(self), len(self))
        np.minimum.at(firsts, self._texts[kept], kept)
        found = best(scores * (firsts[self._texts] == np.arange(len(self))), topn).tolist()
        return [Hit(n, float(scores[n]), self.text(n), int(copies[self._texts[n]])) for n in found]

    def concordance(
        self,
        word: str | Sense,
        *,
        sort: str | None = None,
        sample: int | None = None,
        seed: int = 0,
        width: int = 60,
        limit: int | None = None,
        where: Where = None,
    ) -> list[ConcordanceRow]:
        """The uses of `word`, each with `width` characters on either side.

        sort: by the words on the "left" or "right"; the most "typical" first; or as in the texts.
        sample: this many at random, which `seed` chooses.
        limit: only the first so many, after sorting.
        """
        if sort is not None:
            check_choice("sort", sort, ("left", "right", "typical"))
        check_int("width", width, 0)
        lookup = self._lookup
        uses = lookup.uses(word, self._kept(where))
        if sample is not None:
            order = np.random.default_rng(check_int("seed", seed, 0)).permutation(len(uses.first))
            uses = uses.take(np.sort(order[: check_int("sample", sample, 1)]))
        if sort == "typical":
            uses = lookup.with_senses(uses)
            uses = uses.take(by_typicality(self._words, uses))
        elif sort is not None:
            uses = uses.take(by_context(lookup.finder, uses, sort))
        if limit is not None:
            uses = uses.take(slice(check_int("limit", limit, 1)))
        return show_uses(lookup.finder, lookup.with_senses(uses), width)

    def collocations(
        self,
        word: str | Sense,
        topn: int = 20,
        *,
        left: int = WINDOW,
        right: int = WINDOW,
        min_count: int = 2,
        where: Where = None,
    ) -> list[Collocation]:
        """The words that stand within so many words to the `left` and `right`, by logDice."""
        check_int("topn", topn, 1)
        window = check_int("left", left, 0, _WIDEST), check_int("right", right, 0, _WIDEST)
        check_int("left + right", left + right, 1)
        kept, spelling = self._kept(where), self._fit.vocabulary.spelling
        uses = self._lookup.uses(word, kept)
        words = self._words if where is None else RunningWords(self._store, kept.astype(np.int64))
        found = words.collocates(uses.first, uses.last, None, *window)
        rows = np.flatnonzero(found.counts >= check_int("min_count", min_count, 1))[:topn]
        best_rows = zip(*(column[rows].tolist() for column in found[1:4]), strict=True)
        return [Collocation(spelling(words.keys[n]), times, score) for n, times, score in best_rows]

    def frequencies(
        self,
        word: str | Sense,
        groups: Iterable[Any] | None = None,
        *,
        period: str | None = None,
        cuts: Any = None,
        total: bool = False,
        where: Where = None,
    ) -> list[Frequency]:
        """How often each sense of `word` occurs in each group.

        groups: a value for each document, divided by `period` or `cuts` as in `contrast`.
            Documents without one make the group None.
        total: add rows with the sense "all".
        """
        kept = self._kept(where)
        groups = [TOTAL] * len(self) if groups is None else groups
        found = make_groups(groups, period=period, cuts=cuts)
        self._check_length("groups", found.codes)
        uses = self._lookup.with_senses(self._lookup.uses(word, kept))
        senses, documents = uses.senses, uses.documents.tolist()
        pairs = [*zip(senses, documents, strict=True), *((TOTAL, n) for n in documents)]
        labels = (sorted(set(senses)) or [""]) + [TOTAL] * total
        return count_uses(pairs, labels, found, np.diff(self._words.offsets) * kept)

    def table(self, rows: Iterable[ConcordanceRow | Hit]) -> list[dict[str, Any]]:
        """Hits or concordance lines as dicts, each with its document's `columns`."""
        table = [dict(vars(row)) for row in rows]
        for name, values in self.columns.items():
            for cells in table:
                cells[f"input_{name}" if name in cells else name] = values[cells["document"]]
        return table

    @property
    def _fit(self) -> Fit:
        if self._model.is_fitted and (fit := self._model.current).index_id == self._latest.index_id:
            self._latest = fit
        return self._latest

    @cached
    def _lookup(self) -> Lookup:
        return Lookup(self._store, self._reader, lambda: self._fit)

    @cached
    def _words(self) -> RunningWords:
        return RunningWords(self._store)

    @cached
    def _texts(self) -> np.ndarray:
        return number_texts(self._store)

    @cached
    def _lexical(self) -> LexicalIndex:
        return LexicalIndex(RunningWords(self._store), self._reader.lang)

    def _kept(self, where: Where) -> np.ndarray:
        kept = np.ones(len(self), bool) if where is None else np.asarray(where)
        if kept.dtype != bool or kept.ndim != 1:
            raise TypeError(f"where is {where!r:.60}. Pass True or False for each document.")
        self._check_length("where", kept)
        return kept

    def _check_length(self, name: str, values: np.ndarray) -> None:
        if len(values) != len(self):
            raise ValueError(
                f"{name} has {len(values):,} values. The index has {len(self):,} documents."
            )

    def _text_scores(self, query: Any) -> np.ndarray:
        if not isinstance(query, str | Doc | Span):
            raise TypeError(f"The query is {query!r:.60}. Pass one text, as a string or a Doc.")
        store = self._lookup.read(query.as_doc() if isinstance(query, Span) else query)
        corpus = EncodedCorpus(self._fit.vocabulary.encode(*store.shards), store.shards[0].offsets)
        vectors, _ = self._fit.space.embed_stored(corpus, store, 0, query=True)
        return self._joined(vectors[0], store, 0)

    def _document_scores(self, document: Any) -> np.ndarray:
        document = check_int("document", document, 0, len(self) - 1)
        vector = self._indexed.values[document] * self._indexed.scales[document]
        return self._joined(vector, self._store, document) * (self._texts != self._texts[document])

    def _joined(self, vector: np.ndarray, store: TokenStore, document: int) -> np.ndarray:
        """Stop words add to a match, but make none by themselves."""
        keys, lexical = keys_of(store, document), self._lexical
        stop_words = self._fit.vocabulary.stop_words or self._reader.source.Defaults.stop_words
        stems = stem(keys, self._reader.lang)
        pairs = zip(keys, stems, strict=True)
        telling = any(key not in stop_words and text in lexical.stems for key, text in pairs)
        matches = lexical.scores(stems if telling or vector.any() else [])
        return join_scores(self._cosines(vector), matches)

    def _topic_scores(self, topic: int) -> np.ndarray:
        members = self._fit.overlays.topics.members(check_int("topic", topic, 0))
        rows, columns = np.isin(self._indexed.topics, members).nonzero()
        return np.bincount(rows, self._indexed.topic_scores[rows, columns], len(self))

    def _theme_scores(self, theme: Any) -> np.ndarray:
        themes = self._fit.theme_model
        members = self._fit.overlays.themes.members(check_int("theme", theme, 0))
        inside = np.isin(themes.theme_of, members)
        centre = unit((inside[:-1] * (themes.contents.documents + 1)) @ themes.centres)
        return (1 + self._cosines(centre)) / 2 * inside[self._indexed.subthemes]

    def _sense_scores(self, sense: Any) -> np.ndarray:
        uses = self._lookup.uses(self._lookup.sense(sense), self._kept(None))
        scores = np.zeros(len(self))
        np.maximum.at(scores, uses.documents, uses.confidences.clip(1e-9))
        return scores
