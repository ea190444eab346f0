"""The text and the two models, read at chosen places and never all at once."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from gensim_ext import EncodedCorpus, progress, resolve_workers, thread_runner, words_of
from gensim_ext.corpus.encoded import spans
from gensim_ext.runtime.lazy import cached

from ..corpus import TrainingCorpus
from ..text.excerpts import Source
from .findings import Findings
from .kept import KeptText
from .records import Example
from .vectors import quantized
from .view import ModelView, check_corpus, documents_of

Inputs: TypeAlias = Callable[[int, int], np.ndarray]
RowReader: TypeAlias = Callable[[ModelView, np.ndarray], np.ndarray]

_BATCH_VALUES = 1 << 23  # Tokens times topics, which sets the size of a batch's outputs.
_LARGEST_HALF = 6e4  # That float16 holds.
_KEPT_PASSAGE = 1024  # Tokens. Longer documents are cut, so that no one of them takes all the room.
_BYTES_A_TOKEN = 32  # Over an encoder, the room for vectors that each of `kept_tokens` buys.


class SenseCorpus:
    """Everything that senses are induced from: any kept text, and then the new text.

    A *position* counts topic words, and a *row* counts all tokens. The arguments are those of
    `SenseInventory.induce`, and `source_of(document)` says where a new document is from.

    Attributes:
        text, known: every token, and the topic words alone.
        states: over an encoder, its vector for each topic word.
        counts, new_counts: (V,), each word's uses in all of it and in the new text.
        first_new, first_position: the new text's first document, and its first topic word.
        origins, copies: for each passage, a number for its document, and how often that counts.
        cuts: the documents at which batches begin, and the number of documents.
    """

    def __init__(
        self,
        corpus: EncodedCorpus,
        hct: Any,
        jtw: Any,
        *,
        example: Callable[[int], Example] | None = None,
        inputs: Inputs | None = None,
        text: EncodedCorpus | None = None,
        workers: int | None = None,
        earlier: Findings | None = None,
        training: TrainingCorpus | None = None,
        source_of: Callable[[int], Source | None] = lambda _: None,
    ) -> None:
        self.words = check_models(hct, jtw)
        check_corpus(corpus)
        kept = None
        if earlier is not None:
            earlier.check_models(jtw, grown=True)
            kept = earlier.private.kept if earlier.private else None
        corpus.check_ids(len(self.words))
        self.hct, self.jtw, self.workers = hct, jtw, resolve_workers(workers)
        self.kept, self.training, self._source_of = kept, training, source_of
        over_encoder = jtw.input_width is not None
        if over_encoder and inputs is None:
            raise ValueError(
                "This JTW model is over an encoder, so senses need the encoder's vectors too. "
                "Pass inputs=, the function that JTWModel was given."
            )
        self.encoder = getattr(inputs, "encoder", None)
        self.known = corpus.known()
        self.new_counts = self.known.word_counts(len(self.words))
        self.has_examples, self._example = example is not None, example
        self._places = None if self.known is corpus else np.flatnonzero(corpus.tokens >= 0)
        self.text = self.known if over_encoder else corpus if text is None else text
        if len(self.text) != len(corpus):
            raise _other_text()
        self.origins = np.arange(len(corpus))
        self.copies = np.ones(len(corpus), np.int64) if training is None else training.copies
        if kept is not None:
            view = ModelView(kept.text(len(self.words)), len(self.words), hct, jtw)
            self.text, self.known = _joined(view.text, self.text), _joined(view.known, self.known)
            self.origins = np.concatenate([len(corpus) + kept.origins, self.origins])
            self.copies = np.concatenate([kept.copies, self.copies])
        self.first_new = len(self.text) - len(corpus)
        self.first_position = int(self.known.offsets[self.first_new])
        self.counts = self.known.word_counts(len(self.words))
        batch_tokens = _BATCH_VALUES // max(hct.num_topics, jtw.input_width or 0, 128)
        self.cuts = [0, *(end for _, end in self.known.batch_bounds(batch_tokens))]
        self.states = self._spool(corpus, inputs, batch_tokens) if over_encoder and inputs else None

    def _spool(self, corpus: EncodedCorpus, inputs: Inputs, batch_tokens: int) -> np.ndarray:
        """Run the encoder once, since its vectors are read several times."""
        size, start = len(self.known.tokens), self.first_position
        states = room_for_states(size, self.jtw.input_width)
        if self.kept is not None:
            states[:start] = self.kept.codes * self.kept.scales[:, None]
        with progress(total=size - start, description="Encoding for senses", unit="word") as bar:
            for first, end in corpus.batch_bounds(batch_tokens):
                found = inputs(first, end)[corpus.slice(first, end).tokens >= 0]
                states[start : start + len(found)] = found.clip(-_LARGEST_HALF, _LARGEST_HALF)
                start += len(found)
                bar.update(len(found))
        return states

    @cached
    def rows(self) -> np.ndarray:
        """Each position's row."""
        return ModelView(self.text, len(self.words), None, None).places

    def documents(self, positions: np.ndarray) -> np.ndarray:
        """Return numbers that are equal for the uses of one document."""
        return self.origins[documents_of(self.known, positions)]

    def example(self, position: int) -> Example:
        """Return the sentence around a word of the new text."""
        assert self._example is not None
        text, start, end = self._example(int(self.place(position - self.first_position)))
        if not 0 <= start <= end <= len(text):
            raise ValueError(
                f"example() put the word at characters {start} to {end} of a sentence of "
                f"{len(text)}. Count start and end from the beginning of the sentence."
            )
        return Example(text, int(start), int(end))

    def sources_at(self, positions: np.ndarray) -> list[Source | None]:
        """Return where these words of the new text are from."""
        documents = documents_of(self.known, positions) - self.first_new
        return list(map(self._source_of, documents.tolist()))

    def place(self, positions: Any) -> Any:
        """Return where the new text's topic words stand in the corpus that was given."""
        return positions if self._places is None else self._places[positions]

    def written(self, document: int, low: int, high: int) -> list[str]:
        """Return these rows of a document as they were written, each with any space after it."""
        if document >= self.first_new and self.training is not None:
            shard, local = self.training.store.locate(document - self.first_new)
            shift = int(shard.offsets[local] - self.text.offsets[document])
            words, spaces = shard.words(low + shift, high + shift)
            return [word + " " * space for word, space in zip(words, spaces, strict=True)]
        if self.kept is not None and high <= len(self.kept.written):
            return [self.kept.forms[form] for form in self.kept.written[low:high].tolist()]
        return [self._spellings[token] for token in self.text.tokens[low:high].tolist()]

    @cached
    def _spellings(self) -> list[str]:
        return [*(f"{word} " for word in [*self.words, *self.jtw.fillers]), " "]

    def view(self, first: int, end: int) -> ModelView:
        """Return these documents."""
        text, known = self.text.slice(first, end), self.known.slice(first, end)
        span = slice(*self.text.offsets[[first, end]])
        inputs = None if self.states is None else self.states[span]
        view = ModelView(text, len(self.words), self.hct, self.jtw, inputs=inputs)
        if not np.array_equal(view.known.tokens, known.tokens):
            raise _other_text()
        return view

    def read(self, positions: np.ndarray, *readers: RowReader) -> list[np.ndarray]:
        """Return each reader's rows for these topic words, of which there is at least one."""
        order, outputs = np.argsort(positions), list[np.ndarray]()
        rising = positions[order]
        bounds = np.searchsorted(rising, self.known.offsets[self.cuts]).tolist()

        def read(first: int, end: int, low: int, high: int) -> tuple[np.ndarray, list[np.ndarray]]:
            view = self.view(first, end)
            rows = view.places[rising[low:high] - self.known.offsets[first]]
            return order[low:high], [reader(view, rows) for reader in readers]

        batches = zip(pairwise(self.cuts), pairwise(bounds), strict=True)
        calls = [(*documents, low, high) for documents, (low, high) in batches if low < high]
        for indices, found in self.run(read, calls, "Reading uses"):
            outputs = outputs or [np.empty((len(order), *f.shape[1:]), np.float32) for f in found]
            for output, rows in zip(outputs, found, strict=True):
                output[indices] = rows
        return outputs

    def run(
        self, function: Any, calls: Sequence[Any], description: str, threads: bool = True
    ) -> Iterator[Any]:
        """Yield the calls' results in order. Short waves keep the bar moving and Ctrl-C quick."""
        workers = self.workers if threads else 1
        bar = progress(total=len(calls), description=description, unit="block")
        with bar, thread_runner(workers) as run:
            for first in range(0, len(calls), 4 * workers):
                results = run(function, calls[first : first + 4 * workers])
                bar.update(len(results))
                yield from results

    def keep(self, limit: int, seed: int, as_written: bool) -> KeptText:
        """Return the new text and then the earlier, up to `limit` tokens."""
        text, width = self.text, self.jtw.input_width or 0
        limit = limit * _BYTES_A_TOKEN // max(width, _BYTES_A_TOKEN)
        bounds = cut(text.offsets, _KEPT_PASSAGE)
        documents, sizes = documents_of(text, bounds[:-1]), np.diff(bounds)
        earlier = int(np.searchsorted(documents, self.first_new))
        fresh = earlier + np.random.default_rng(seed).permutation(len(documents) - earlier)
        order = np.concatenate([fresh, np.arange(earlier)])
        chosen = order[np.cumsum(sizes[order]) <= limit]
        rows, offsets = spans(bounds[chosen], bounds[chosen + 1])
        vectors = np.empty((len(rows), 0)) if self.states is None else self.states[rows]
        forms: dict[str, int] = {}
        written = [
            forms.setdefault(word, len(forms))
            for passage in (chosen.tolist() if as_written else ())
            for word in self.written(int(documents[passage]), *bounds[passage : passage + 2])
        ]
        return KeptText(
            len(self.words),
            np.asarray(text.tokens[rows]),
            np.unique(self.origins[documents[chosen]], return_inverse=True)[1],
            self.copies[documents[chosen]],
            offsets,
            *quantized(np.asarray(vectors, np.float32)),
            list(forms),
            np.array(written, np.int32),
        )


def cut(bounds: np.ndarray, longest: int) -> np.ndarray:
    """Return these rising bounds, with every longer stretch between two cut into equal parts."""
    sizes = np.diff(bounds)
    parts = -(-sizes // longest)
    own = np.repeat(np.arange(len(sizes)), parts)
    numbers = np.arange(len(own)) - (np.cumsum(parts) - parts)[own]
    return np.append(bounds[own] + numbers * sizes[own] // parts[own], bounds[-1])


def room_for_states(size: int, width: int) -> np.ndarray:
    """Return float16 (size, width) in a file with no name, so that not even a kill leaves it."""
    with tempfile.TemporaryFile() as file:
        return np.memmap(file, np.float16, "w+", shape=(size + 1, width))[:size]


def check_models(hct: Any, jtw: Any) -> list[str]:
    """Return the vocabulary that the two models must share."""
    words = words_of(hct.id2word)
    if words_of(jtw.id2word) != words:
        raise ValueError(
            f"HCT's vocabulary ({len(words):,} words) differs from JTW's ({len(jtw.id2word):,}). "
            "Build JTW with hct=, and update both models before the senses."
        )
    return words


def _joined(first: EncodedCorpus, second: EncodedCorpus) -> EncodedCorpus:
    offsets = np.concatenate([first.offsets, second.offsets[1:] + len(first.tokens)])
    return EncodedCorpus(np.concatenate([first.tokens, second.tokens]), offsets)


def _other_text() -> ValueError:
    return ValueError(
        "text and corpus differ in their documents or topic words. Pass text=jtw.read(texts) for "
        "the very texts that the corpus was made from."
    )
