"""`TextIndex`: texts that a fitted component has read, to search and to list a word's uses in."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span
from spacy.util import minibatch

from gensim_ext import Bundle, check_int
from gensim_ext.corpus.words import CONTINUED
from gensim_ext.runtime.vectors import unit
from gensim_ext.storage.bundle import StrPath

from ..analysis.concordance import ConcordanceRow, Uses, find_uses, keys_of, show_uses
from ..analysis.indexed import KIND, IndexedTexts, embed_stored, encoded_batches
from ..analysis.search import Hit, best, join_scores, lexical_stems
from ..corpus import TokenStore
from ..senses import Sense
from ..themes import Theme
from .annotation import make_blocks
from .attributes import fields_for
from .blocks import Block
from .encoders import prepare_docs
from .fit import Fit
from .reading import TextReader, Texts

_SENSE_LABEL = re.compile(r"(\S.*)#(\d{1,5})")
_BATCH_DOCUMENTS = 64
# Characters. Reading strings in bulk starts by copying the tokenizer, which outlasts a search.
_SHORT_QUERY = 1_000
# With a sentence encoder, a query that shares no word with the model or the texts still finds
# those whose sentence vectors have this cosine. Strings of random letters stay below it.
_MEANINGFUL = 0.4


class TextIndex:
    """Made by `pipe.index(texts)`. It follows the model's edits, but not a later fit."""

    def __init__(self, owner: Any, indexed: IndexedTexts) -> None:
        self._owner, self._indexed, self._fit = owner, indexed, owner.current

    @classmethod
    def build(cls, owner: Any, texts: Texts) -> "TextIndex":
        """`owner` is a `SenseTopicModel`."""
        model = owner.current
        store = _read(owner.reader, model, texts, owner.settings.workers)
        parts = model.vocabulary, model.hct, model.space, model.themes
        return cls(owner, IndexedTexts.build(store, *parts, owner.reader.lang))

    @classmethod
    def load(cls, owner: Any, path: StrPath) -> "TextIndex":
        model, bundle = owner.current, Bundle.load(path, KIND, mmap="r")
        if bundle.value("model", str) != model.index_id:
            raise ValueError(
                f"The index in {path} was made by another model, or before this one learned from "
                "more text, so its vectors mean something else. Index the texts again."
            )
        return cls(owner, IndexedTexts.from_bundle(bundle, model.space.width))

    def __len__(self) -> int:
        return len(self._indexed.store)

    def text(self, document: int) -> str:
        return self._indexed.store.text(document)

    def save(self, path: StrPath) -> None:
        """Write a folder, atomically. It holds the texts, and needs this model to be opened."""
        bundle = self._indexed.to_bundle()
        bundle.meta["model"] = self._model.index_id
        bundle.save(path)

    def search(
        self,
        query: str | Doc | Span | Theme | Sense | int | None = None,
        topn: int = 10,
        *,
        document: int | None = None,
        topic: int | None = None,
        theme: int | None = None,
        sense: str | None = None,
    ) -> list[Hit]:
        """The documents that best match one of these, best first. There may be fewer than `topn`.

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
        elif sense is not None or self._names_a_sense(query):
            scores = self._sense_scores(query if sense is None else sense)
        elif document is not None or isinstance(query, Integral):
            scores = self._document_scores(query if document is None else document)
        else:
            scores = self._text_scores(query)
        return [Hit(n, float(scores[n]), self.text(n)) for n in best(scores, topn).tolist()]

    def concordance(
        self, word: str | Sense, *, width: int = 60, limit: int | None = None
    ) -> list[ConcordanceRow]:
        """The uses of a word, a phrase or a sense such as "court#3", in the order of the texts.

        width: characters of context on each side.
        limit: stop after this many.
        """
        check_int("width", width, 0)
        store, wanted = self._indexed.store, None
        if isinstance(word, Sense) or self._names_a_sense(word):
            word, wanted = self._sense(word)
        keys = self._keys(word)
        rows = (
            row
            for uses, senses, _ in self._senses_at(find_uses(store, keys), word)
            for row in show_uses(store, uses, len(keys), senses, width)
            if wanted in (None, row.sense)
        )
        return list(islice(rows, None if limit is None else check_int("limit", limit, 1)))

    @property
    def _model(self) -> Fit:
        if self._owner.is_fitted and (fit := self._owner.current).index_id == self._fit.index_id:
            self._fit = fit
        return self._fit

    def _tokens(self, text: Any) -> TokenStore:
        if not isinstance(text, str | Doc | Span):
            raise TypeError(f"The query is {text!r:.60}. Pass one text, as a string or a Doc.")
        reader = self._owner.reader
        if isinstance(text, Span):
            text = text.as_doc()
        elif isinstance(text, str) and len(text) < _SHORT_QUERY and not reader.components:
            with suppress(UnicodeError):  # Reading the string itself deals with a lone surrogate.
                text = reader.nlp.make_doc(text)
        return _read(reader, self._model, [text])

    def _keys(self, word: str) -> list[str]:
        """The keys of the tokens of a word or a phrase."""
        vocabulary = self._model.vocabulary
        if not isinstance(word, str) or not word.strip():
            raise ValueError(f"The word is {word!r:.60}. Pass a word, a phrase or a sense's label.")
        number = vocabulary.token2id.get(vocabulary.spelling(word), -1)
        if number in vocabulary.phrases.rows[:, 2]:
            word = word.replace("_", " ")
        elif number >= 0:  # Alone, a word may get another lemma than it has in a sentence.
            return [vocabulary.rules.fold(vocabulary.words[number])]
        keys = keys_of(self._tokens(" ".join(word.split())), 0)
        while len(keys) > 1 and keys[-1] == CONTINUED:
            keys.pop()
        return keys

    def _text_scores(self, query: Any) -> np.ndarray:
        model, store = self._model, self._tokens(query)
        ((rows, corpus),) = encoded_batches(store, model.vocabulary)
        vectors, _ = embed_stored(model.space, store, rows, corpus)
        return self._joined(vectors[0], keys_of(store, 0))

    def _document_scores(self, document: Any) -> np.ndarray:
        document = check_int("document", document, 0, len(self) - 1)
        vectors = self._indexed.vectors
        vector = vectors.values[document] * vectors.scales[document]
        scores = self._joined(vector, keys_of(self._indexed.store, document))
        scores[document] = 0
        return scores

    def _joined(self, vector: np.ndarray, keys: list[str]) -> np.ndarray:
        model, lexical, lang = self._model, self._indexed.lexical, self._owner.reader.lang
        stems, cosines = lexical_stems(keys, lang), self._indexed.vectors.cosines(vector)
        stop_words = model.vocabulary.stop_words or self._owner.reader.source.Defaults.stop_words
        pairs = zip(keys, stems, strict=True)
        if vector[: model.space.words.shape[1]].any() or any(
            key not in stop_words and text in lexical.numbers for key, text in pairs
        ):
            return join_scores(cosines, lexical.scores(stems))
        cosines[(cosines < _MEANINGFUL) | (self._indexed.subthemes < 0)] = 0
        return join_scores(cosines, np.zeros_like(cosines))

    def _topic_scores(self, topic: int) -> np.ndarray:
        members = self._model.overlays.topics.members(check_int("topic", topic, 0))
        rows, columns = np.isin(self._indexed.topics, members).nonzero()
        return np.bincount(rows, self._indexed.topic_scores[rows, columns], len(self))

    def _theme_scores(self, theme: Any) -> np.ndarray:
        themes = self._model.theme_model
        members = self._model.overlays.themes.members(check_int("theme", theme, 0))
        inside = np.isin(themes.theme_of, members)
        centre = unit((inside[:-1] * (themes.contents.documents + 1)) @ themes.centres)
        return (1 + self._indexed.vectors.cosines(centre)) / 2 * inside[self._indexed.subthemes]

    def _sense_scores(self, sense: Any) -> np.ndarray:
        word, label = self._sense(sense)
        scores, found = np.zeros(len(self)), find_uses(self._indexed.store, self._keys(word))
        for uses, senses, confidences in self._senses_at(found, word):
            own = confidences[np.array(senses) == label]
            scores[uses.document] = own.clip(np.finfo(np.float32).tiny).max(initial=0)
        return scores

    def _names_a_sense(self, query: Any) -> bool:
        """A text such as "order#12" is a label only if its word is the model's."""
        match = _SENSE_LABEL.fullmatch(query.strip()) if isinstance(query, str) else None
        vocabulary = self._model.vocabulary
        known = match is not None and match[1] == match[1].rstrip()
        return isinstance(query, Sense) or bool(
            match and known and vocabulary.spelling(match[1]) in vocabulary.token2id
        )

    def _sense(self, sense: Any) -> tuple[str, str]:
        """The word, and the label as the model spells it."""
        typed = sense.label if isinstance(sense, Sense) else str(sense).strip()
        word, _, number = typed.rpartition("#")
        word = self._model.vocabulary.spelling(word or typed)
        labels = [one.label for one in self._model.senses.senses(word)]
        if f"{word}#{number}" not in labels:
            known = f"It has {', '.join(labels)}" if labels else "It is not in the vocabulary"
            raise ValueError(f"{word!r} has no sense {typed!r}. {known}.")
        return word, f"{word}#{number}"

    def _senses_at(
        self, found: Iterable[Uses], word: str
    ) -> Iterator[tuple[Uses, list[str], np.ndarray]]:
        """Each use's label and confidence. Only the documents that hold the word are annotated."""
        model = self._model
        word = model.vocabulary.spelling(word)
        number = model.vocabulary.token2id.get(word)
        for batch in minibatch(found, _BATCH_DOCUMENTS):
            if number is None:
                yield from ((one, [""] * len(one.tokens), np.zeros(0)) for one in batch)
                continue
            for uses, block in zip(batch, self._blocks(batch), strict=True):
                pairs = zip(block["ids"][uses.tokens], block["senses"][uses.tokens], strict=True)
                labels = [f"{word}#{sense}" if own == number else "" for own, sense in pairs]
                yield uses, labels, block["sense_confidences"][uses.tokens]

    def _blocks(self, batch: list[Uses]) -> list[Block]:
        store, model, reader, docs = self._indexed.store, self._model, self._owner.reader, []
        nlp = reader.nlp
        for uses in batch:
            words, spaces = store.words(uses.document)
            lemmas = keys_of(store, uses.document) if store.attr == "LEMMA" else None
            docs.append(Doc(nlp.vocab, words, list(map(bool, spaces)), lemmas=lemmas))
        docs = prepare_docs(model.encoder, nlp, reader.components, docs)
        return make_blocks(model, docs, fields_for(["sense_confidence"]) | {"ids"})


def _read(reader: TextReader, model: Fit, texts: Texts, workers: int | None = 1) -> TokenStore:
    vocabulary = model.vocabulary
    if isinstance(texts, TokenStore) and texts.attr != vocabulary.attr:
        texts = map(texts.text, range(len(texts)))
    return reader.tokens(texts, vocabulary.attr, vocabulary, workers=workers)
