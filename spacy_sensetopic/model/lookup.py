"""From what a user types to its uses in indexed texts, and the sense of each."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from spacy.tokens import Doc

from gensim_ext import EncodedCorpus
from gensim_ext.runtime.lazy import cached

from ..analysis.uses import UseFinder, Uses, spellings
from ..corpus import TokenStore
from ..senses import Sense
from .encoders import encode_words
from .fit import Fit
from .reading import TextReader

_SENSE_LABEL = re.compile(r"(.*\S)#\d{1,5}")
# Tokens that are read for their senses at once, and fewer with an encoder's vector for each.
_BATCH_TOKENS, _ENCODED_TOKENS = 1 << 20, 1 << 14


class Lookup:
    """`fit()` gives the model with its latest edits."""

    def __init__(self, store: TokenStore, reader: TextReader, fit: Callable[[], Fit]) -> None:
        self._store, self._reader, self._fit = store, reader, fit
        self._vocabulary = fit().vocabulary

    @cached
    def finder(self) -> UseFinder:
        return UseFinder(self._store)

    @cached
    def _lemma_finder(self) -> UseFinder:
        return UseFinder(self._store, lemmas=True)

    @cached
    def _ids(self) -> np.ndarray:
        return np.concatenate([self._vocabulary.encode(shard) for shard in self._store.shards])

    def read(self, text: str | Doc) -> TokenStore:
        """One text's tokens. Given a string, `tokens` would first copy the tokenizer."""
        docs = self._reader.docs([text], self._vocabulary, False)
        return self._reader.tokens(docs, self._vocabulary.attr, self._vocabulary)

    def names_a_sense(self, query: Any) -> bool:
        """A text such as "order#12" is a label only if its word is the model's."""
        match = _SENSE_LABEL.fullmatch(query.strip()) if isinstance(query, str) else None
        return isinstance(query, Sense) or bool(match and self._id(match[1]) >= 0)

    def sense(self, given: Any) -> str:
        """The label as the model spells it."""
        typed = given.label if isinstance(given, Sense) else str(given).strip()
        word, _, number = typed.rpartition("#")
        word = self._vocabulary.spelling(word or typed)
        labels = [one.label for one in self._fit().senses.senses(word)]
        if f"{word}#{number}" not in labels:
            known = f"It has {', '.join(labels)}" if labels else "It is not in the vocabulary"
            raise ValueError(f"{word!r} has no sense {typed!r}. {known}.")
        return f"{word}#{number}"

    def uses(self, word: Any, kept: np.ndarray) -> Uses:
        """Every use in the `kept` documents, in the order of the texts."""
        if self.names_a_sense(word):
            label = self.sense(word)
            uses = self.with_senses(self.uses(label.rpartition("#")[0], kept))
            return uses.take(uses.senses == label)
        if not isinstance(word, str) or not word.strip():
            raise ValueError(f"The word is {word!r:.60}. Pass a word, a phrase or a sense's label.")
        number = self._id(word)
        is_phrase = number in self._vocabulary.phrases.rows[:, 2]
        query = self._vocabulary.rules.fold(word.replace("_", " ") if is_phrase else word).strip()
        uses = self.finder.find(query)
        if self._store.attr == "LEMMA":
            # Alone, a word of the vocabulary may get another lemma than it has in a sentence.
            lemmas = query if "*" in query or number >= 0 else self._lemmas(query)
            uses = self._lemma_finder.find(lemmas).joined(uses)
        if number >= 0 and not query.endswith("."):
            # The model also reads a word in other spellings: "not_working" in "isn't working".
            first = np.flatnonzero(self._ids == number)
            uses = uses.joined(self.finder.at(first, first + is_phrase, word))
        return uses.take(kept[uses.documents])

    def with_senses(self, uses: Uses) -> Uses:
        """A use that the model does not read as one word has no label, and the confidence 0."""
        if not np.isnan(uses.confidences).any():
            return uses
        ids, words = self._ids[uses.first], self._vocabulary.words
        known = np.flatnonzero((ids >= 0) & (ids == list(map(cache(self._id), uses.words))))
        places, rows = np.unique(uses.first[known], return_inverse=True)
        numbers, sure = self._classify(places)
        labels, confidences = np.full(len(ids), "", object), np.zeros(len(ids), np.float32)
        pairs = zip(ids[known].tolist(), numbers[rows].tolist(), strict=True)
        labels[known] = [f"{words[word]}#{number}" for word, number in pairs]
        confidences[known] = sure[rows]
        return uses._replace(senses=labels, confidences=confidences)

    def _id(self, word: str) -> int:
        return self._vocabulary.token2id.get(self._vocabulary.spelling(word), -1)

    def _lemmas(self, query: str) -> str:
        (shard,) = self.read(query).shards
        forms = spellings(shard, self._vocabulary.rules.fold, lemmas=True)
        return "".join(forms[token >> 1] + " " * (token & 1) for token in shard.tokens.tolist())

    def _classify(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sense numbers and confidences of these tokens. Only their documents are read."""
        fit, offsets = self._fit(), self.finder.offsets
        numbers, confidences = np.zeros(len(places), np.int64), np.zeros(len(places), np.float32)
        documents = np.unique(offsets.searchsorted(places, "right") - 1)
        sizes = np.diff(offsets)[documents]
        bounds = np.append(0, sizes.cumsum())
        tokens = np.arange(bounds[-1]) + (offsets[documents] - bounds[:-1]).repeat(sizes)
        text, rows = EncodedCorpus(self._with_fillers(tokens), bounds), tokens.searchsorted(places)
        for start, stop in text.batch_bounds(_ENCODED_TOKENS if fit.encoder else _BATCH_TOKENS):
            own, batch = slice(*rows.searchsorted(bounds[[start, stop]])), text.slice(start, stop)
            stored = map(self._store.words, documents[start:stop].tolist())
            inputs = encode_words(fit.encoder, self._reader, stored) if fit.encoder else None
            found = fit.senses.classify(batch, inputs=inputs, rows=rows[own] - bounds[start])
            numbers[own], confidences[own] = found
        return numbers, confidences

    def _with_fillers(self, tokens: np.ndarray) -> np.ndarray:
        """These tokens' ids, where JTW has one for a stop word or a mark too."""
        ids, forms, texts = self._ids[tokens], self.finder.tokens[tokens] >> 1, self.finder.forms
        others = np.flatnonzero(np.bincount(forms[ids < 0])).tolist()
        fillers = np.full(len(texts), -1, np.int32)
        fillers[others] = list(
            map(self._fit().jtw.token_ids.filler_ids, (texts[n] for n in others))
        )
        return np.where(ids < 0, fillers[forms], ids)


def keys_of(store: TokenStore, document: int) -> list[str]:
    """The key of each of a document's tokens."""
    shard, local = store.locate(document)
    tokens = shard.tokens[shard.offsets[local] : shard.offsets[local + 1]]
    return shard.keys.take(shard.form_keys[tokens >> 1])
