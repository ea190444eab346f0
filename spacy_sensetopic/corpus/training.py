"""A token store under a vocabulary: the word ids that the models train on."""

import os
import tempfile
from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np

from gensim_ext import EncodedCorpus
from gensim_ext.corpus.fillers import FillerIds, choose_fillers
from gensim_ext.runtime.lazy import cached

from .sentences import Example, sentence_around
from .store import TokenStore
from .vocabulary import Vocabulary


class TrainingCorpus:
    """`corpus` holds the known tokens only, with one document for each of the store's.

    `positions` (uint32) gives each of those tokens' place in its shard, which leads back to the
    text. Past one shard, both are memory-mapped from temporary files. `fillers` are those of
    an earlier model; by default the store's own are chosen.

    A fit's store holds each distinct text once. `rows` gives each input document's text in the
    store, and `copies` the number of input documents that each text stands for.
    """

    def __init__(
        self,
        store: TokenStore,
        vocabulary: Vocabulary,
        fillers: Sequence[str] | None = None,
        rows: np.ndarray | None = None,
    ) -> None:
        self.rows = np.arange(len(store)) if rows is None else rows
        self.copies = np.bincount(self.rows, minlength=len(store))
        self._fillers = fillers
        self.store = store = store.under(vocabulary.rules)
        self.vocabulary = vocabulary
        key_ids = [vocabulary.ids(shard.keys.tolist()) for shard in store.shards]
        capacity = sum(
            int(shard.counts[ids >= 0].sum())
            for shard, ids in zip(store.shards, key_ids, strict=True)
        )
        tokens, positions = self._allocate(capacity, np.int32), self._allocate(capacity, np.uint32)
        offsets = np.zeros(len(store) + 1, np.int64)
        self._first_tokens = [0]
        for shard, first in zip(store.shards, store.first_documents, strict=False):
            encoded = vocabulary.encode(shard)
            known = np.flatnonzero(encoded >= 0)
            start, end = self._first_tokens[-1], self._first_tokens[-1] + len(known)
            tokens[start:end], positions[start:end] = encoded[known], known
            offsets[first : first + len(shard) + 1] = start + np.searchsorted(known, shard.offsets)
            self._first_tokens.append(end)
        self._key_ids = key_ids
        self.corpus = EncodedCorpus(tokens[: offsets[-1]], offsets)
        self.positions = np.asarray(positions[: offsets[-1]])

    @cached
    def fillers(self) -> Sequence[str]:
        """The frequent tokens that are not words of the vocabulary."""
        return choose_fillers(self._other_tokens()) if self._fillers is None else self._fillers

    @cached
    def text(self) -> EncodedCorpus:
        """Every token: a word's id, a filler's from `len(vocabulary)` up, or -1."""
        filler_ids = FillerIds(self.fillers, len(self.vocabulary))
        tokens, offsets = self._allocate(self.store.num_tokens, np.int32), [np.zeros(1, np.int64)]
        for number, shard in enumerate(self.store.shards):
            ids = np.array(list(map(filler_ids, shard.forms.tolist())), np.int32)
            start, known = offsets[-1][-1], slice(*self._first_tokens[number : number + 2])
            part = tokens[start : start + len(shard.tokens)]
            part[:] = ids[shard.tokens >> 1]
            part[self.positions[known]] = self.corpus.tokens[known]
            offsets.append(start + shard.offsets)
            offsets[-2] = offsets[-2][:-1]
        return EncodedCorpus(tokens, np.concatenate(offsets))

    def _other_tokens(self) -> Iterator[tuple[str, int]]:
        for shard, key_ids in zip(self.store.shards, self._key_ids, strict=True):
            # A number is read by its length alone, so it gives no text away.
            numbers = np.array([not any(map(str.isalpha, k)) for k in shard.keys.tolist()], bool)
            forms = np.flatnonzero(
                ((key_ids < 0) & (numbers | (shard.cover >= 2)))[shard.form_keys]
            )
            counts = np.bincount(shard.tokens >> 1, minlength=len(shard.forms))[forms]
            yield from zip(shard.forms.take(forms), counts.tolist(), strict=True)

    def example(self, index: int) -> Example:
        """The sentence around the corpus's `index`-th token."""
        number = bisect_right(self._first_tokens, index) - 1
        shard, position = self.store.shards[number], int(self.positions[index])
        word = self._key_ids[number][shard.form_keys[shard.tokens[position] >> 1]]
        width = 1 if word == self.corpus.tokens[index] else 2  # It starts a phrase.
        return sentence_around(shard, position, width)

    def token_indices(self, document: int) -> np.ndarray:
        """Which of the document's spaCy tokens the ids of `corpus[document]` stand for."""
        shard, local = self.store.locate(document)
        start, end = self.corpus.offsets[document : document + 2]
        return self.positions[start:end].astype(np.int64) - shard.offsets[local]

    def _allocate(self, size: int, dtype: type) -> np.ndarray:
        if len(self.store.shards) == 1 or not size:
            return np.empty(size, dtype)
        # Beside the shards, since the system's temporary folder may be small or held in memory.
        folder = self.store.folder
        writable = folder is not None and os.access(folder, os.W_OK)
        # The file has no name, so not even a kill leaves it behind.
        with tempfile.TemporaryFile(dir=folder if writable else None) as file:
            if hasattr(os, "posix_fallocate"):  # A full disk would kill a writer to the map.
                os.posix_fallocate(file.fileno(), 0, size * np.dtype(dtype).itemsize)
            return np.memmap(file, dtype, "w+", shape=size)
