"""The text and the two models, read at chosen places and never all at once."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from gensim_ext import EncodedCorpus, frozen, kernel, progress, words_of

from .evidence import KeptText
from .records import Example

Inputs: TypeAlias = Callable[[int, int], np.ndarray]
Examples: TypeAlias = Callable[[int], Example]

_BATCH_VALUES = 1 << 23  # Tokens times topics, which sets the size of a batch's outputs.
_LARGEST_HALF = 6e4  # That float16 holds.
_REACH = 8  # Tokens on each side that count towards a use's amount of context.
_HALF_AMOUNT = 2.0  # With this many topic words among those, a use has half the amount.
_FILLER_WEIGHT = 0.25  # What a stop word or a mark counts for, where a topic word counts 1.


@dataclass(eq=False)
class ModelView:
    """A batch of text and what the models make of it. What is not given is computed when needed.

    Attributes:
        text: ids below `num_words` are topic words, and higher ones are JTW's fillers.
    """

    text: EncodedCorpus
    num_words: int
    hct: Any
    jtw: Any
    analysis: Any = None
    encoding: Any = None
    inputs: Any = None
    _latest: tuple[Any, Any] = (None, None)  # Several readers ask for the same rows in turn.

    @cached_property
    def places(self) -> np.ndarray:
        """The rows of the topic words."""
        return np.flatnonzero((self.text.tokens >= 0) & (self.text.tokens < self.num_words))

    @cached_property
    def known(self) -> EncodedCorpus:
        """The topic words alone."""
        offsets = np.searchsorted(self.places, self.text.offsets)
        return EncodedCorpus(np.asarray(self.text.tokens[self.places]), offsets)

    def sense_vectors(self, rows: np.ndarray) -> np.ndarray:
        """Return HCT's sense vectors of these topic words."""
        given = getattr(self.analysis, "sense_vectors", None)
        if given is None and self.hct is not None:
            return self._known_vectors[np.searchsorted(self.places, rows)]
        return self._checked(given, "analysis=hct.analyze(batch)")[rows]

    @cached_property
    def _known_vectors(self) -> np.ndarray:
        return self.hct.analyze(self.known).sense_vectors

    def encoded(self, rows: np.ndarray, field: str) -> np.ndarray:
        """Return a field of JTW's `Encoding` at these rows."""
        if self.encoding is None and self.jtw is not None and self.jtw.input_width is None:
            if self._latest[0] is not rows:
                self._latest = rows, self.jtw.encode_at(self.text, rows)
            return getattr(self._latest[1], field)
        given = self.inputs if field == "inputs" else None
        if given is None and self.encoding is None and self.inputs is not None:
            self.encoding = self.jtw.encode(self.text, np.asarray(self.inputs, np.float32))
        given = getattr(self.encoding, field, None) if given is None else given
        found = self._checked(given, "encoding=jtw.encode(batch, inputs)")[rows]
        return np.asarray(found, np.float32)

    def amounts(self, rows: np.ndarray) -> np.ndarray:
        """Return how much context each row has: 0 for none, and nearly 1 in a full sentence."""
        arrays = self.text.tokens, self.text.offsets, rows
        return _amounts(*map(frozen, arrays), self.num_words)

    def _checked(self, outputs: Any, call: str) -> np.ndarray:
        if outputs is None or len(outputs) != len(self.text.tokens):
            raise ValueError(
                f"These senses need a vector for each of the batch's {len(self.text.tokens):,} "
                f"tokens, and got {0 if outputs is None else len(outputs):,}. Pass {call}."
            )
        return outputs


@kernel
def _amounts(
    tokens: np.ndarray, offsets: np.ndarray, rows: np.ndarray, num_words: int
) -> np.ndarray:
    amounts = np.empty(len(rows), np.float32)
    for index, row in enumerate(rows):
        end, total = np.searchsorted(offsets, row, "right"), 0.0
        for other in range(
            max(offsets[end - 1], row - _REACH), min(offsets[end], row + _REACH + 1)
        ):
            if tokens[other] != tokens[row]:
                total += 1.0 if 0 <= tokens[other] < num_words else _FILLER_WEIGHT
        amounts[index] = total / (total + _HALF_AMOUNT)
    return amounts


class SenseCorpus:
    """Everything that senses are induced from: any kept text, and then the new text.

    Positions count topic words only.

    Attributes:
        text, known: every token, and the topic words alone.
        rows: over an encoder, its vector for each token of `text`.
        counts, new_counts: (V,), each word's uses in all of it and in the new text.
        earlier: the sense number of each kept topic word. The new ones follow them.
        first_new: the first document of the new text.
        origins: (documents,), equal for the kept passages of one document.
        cuts: the documents at which batches begin, and the number of documents.
    """

    def __init__(
        self,
        corpus: EncodedCorpus,
        hct: Any,
        jtw: Any,
        example: Examples | None = None,
        inputs: Inputs | None = None,
        text: EncodedCorpus | None = None,
        kept: KeptText | None = None,
    ) -> None:
        self.words = check_models(hct, jtw)
        check_corpus(corpus)
        corpus.check_ids(len(self.words))
        self.hct, self.jtw, self.over_encoder = hct, jtw, jtw.input_width is not None
        if self.over_encoder and inputs is None:
            raise ValueError(
                "This JTW model is over an encoder, so senses need the encoder's vectors too. "
                "Pass inputs=, the function that JTWModel was given."
            )
        self.encoder = getattr(inputs, "encoder", None)
        self.known = corpus.known()
        self.new_counts = self.known.word_counts(len(self.words))
        self.has_examples, self._example = example is not None, example
        self._places = None if self.known is corpus else np.flatnonzero(corpus.tokens >= 0)
        self.text = self.known if self.over_encoder else corpus if text is None else text
        if len(self.text) != len(corpus):
            raise _other_text()
        self.earlier, self.origins = np.empty(0, np.int16), np.arange(len(corpus))
        if kept is not None:
            view = ModelView(kept.text_for(len(self.words)), len(self.words), hct, jtw)
            self.text, self.known = _joined(view.text, self.text), _joined(view.known, self.known)
            self.earlier = kept.senses[view.places]
            self.origins = np.concatenate([len(corpus) + kept.origins, self.origins])
        self.first_new = len(self.text) - len(corpus)
        self.counts = self.known.word_counts(len(self.words))
        batch_tokens = _BATCH_VALUES // max(hct.num_topics, jtw.input_width or 0, 128)
        self.cuts = [0, *(end for _, end in self.known.batch_bounds(batch_tokens))]
        self.rows = None
        if self.over_encoder and inputs is not None:
            self.rows = self._spool(corpus, inputs, kept, batch_tokens)

    def _spool(
        self, corpus: EncodedCorpus, inputs: Inputs, kept: KeptText | None, batch_tokens: int
    ) -> np.ndarray:
        """Run the encoder once, into a temporary file, since its vectors are read several times."""
        size, start = len(self.known.tokens), len(self.earlier)
        with tempfile.TemporaryFile() as file:
            rows = np.memmap(file, np.float16, "w+", shape=(size + 1, self.jtw.input_width))[:size]
        if kept is not None:
            rows[:start] = kept.codes * kept.scales[:, None]
        with progress(total=size - start, description="Encoding for senses", unit="word") as bar:
            for first, end in corpus.batch_bounds(batch_tokens):
                found = inputs(first, end)[corpus.slice(first, end).tokens >= 0]
                rows[start : start + len(found)] = found.clip(-_LARGEST_HALF, _LARGEST_HALF)
                start += len(found)
                bar.update(len(found))
        return rows

    def example(self, position: int) -> Example:
        """Return the sentence around a word of the new text."""
        assert self._example is not None
        text, start, end = self._example(int(self.place(position - len(self.earlier))))
        if not 0 <= start <= end <= len(text):
            raise ValueError(
                f"example() put the word at characters {start} to {end} of a sentence of "
                f"{len(text)}. Count start and end from the beginning of the sentence."
            )
        return Example(text, int(start), int(end))

    def place(self, positions: Any) -> Any:
        """Return where the new text's topic words stand in the corpus that was given."""
        return positions if self._places is None else self._places[positions]

    def view(self, first: int, end: int) -> ModelView:
        """Return these documents."""
        text, known = self.text.slice(first, end), self.known.slice(first, end)
        inputs = None if self.rows is None else self.rows[slice(*self.text.offsets[[first, end]])]
        view = ModelView(text, len(self.words), self.hct, self.jtw, inputs=inputs)
        if not np.array_equal(view.known.tokens, known.tokens):
            raise _other_text()
        return view

    def batches(self, positions: np.ndarray) -> Iterator[tuple[int, int, slice]]:
        """Yield the first and end document of each batch, and its part of rising positions."""
        bounds = np.searchsorted(positions, self.known.offsets[self.cuts]).tolist()
        for (first, end), (low, high) in zip(pairwise(self.cuts), pairwise(bounds), strict=True):
            if low < high:
                yield first, end, slice(low, high)


def _joined(first: EncodedCorpus, second: EncodedCorpus) -> EncodedCorpus:
    offsets = np.concatenate([first.offsets, second.offsets[1:] + len(first.tokens)])
    return EncodedCorpus(np.concatenate([first.tokens, second.tokens]), offsets)


def _other_text() -> ValueError:
    return ValueError(
        "text and corpus differ in their documents or topic words. Pass text=jtw.read(texts) for "
        "the very texts that the corpus was made from."
    )


def check_models(hct: Any, jtw: Any) -> list[str]:
    """Return the vocabulary that the two models must share."""
    words = words_of(hct.id2word)
    if words_of(jtw.id2word) != words:
        raise ValueError(
            f"HCT's vocabulary ({len(words):,} words) differs from JTW's ({len(jtw.id2word):,}). "
            "Build JTW with hct=, and update both models before the senses."
        )
    return words


def check_corpus(corpus: EncodedCorpus) -> None:
    if not isinstance(corpus, EncodedCorpus):
        raise TypeError(
            f"Senses take an EncodedCorpus, not a {type(corpus).__name__}. Convert texts with "
            "jtw.read(token_lists)."
        )
    if not corpus.ordered:
        raise ValueError("Senses need word order, which bags of words lack. Pass token lists.")
