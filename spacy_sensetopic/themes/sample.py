"""Every token of some training documents, within a bound that does not grow with the corpus."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gensim_ext import EncodedCorpus

from ..corpus import TrainingCorpus
from ..corpus.sampling import gathered_places
from .space import ENCODED_CHARACTERS, SILENT, DocumentSpace


@dataclass(frozen=True, eq=False)
class Sample:
    """Documents of `training`, in order. The longest may be cut to evenly spaced passages.

    Attributes:
        corpus: a word id or -1 for each token.
        tokens: the same tokens as a shard numbers them, by `forms` and their `keys`.
    """

    training: TrainingCorpus
    documents: np.ndarray
    corpus: EncodedCorpus
    tokens: np.ndarray
    forms: list[str]
    keys: list[str]

    @classmethod
    def read(cls, training: TrainingCorpus, documents: np.ndarray, max_tokens: int) -> "Sample":
        store, forms, keys = training.store, list[str](), list[str]()
        ids, tokens, lengths = [], [], []
        for shard, (first, end) in zip(store.shards, pairwise(store.first_documents), strict=True):
            local = documents[(first <= documents) & (documents < end)] - first
            whole = EncodedCorpus(training.vocabulary.encode(shard), shard.offsets)
            room = max_tokens * len(local) // max(len(documents), 1)
            places, offsets = gathered_places(whole, local, room)
            own = shard.tokens[places].astype(np.int64)
            used, numbers = np.unique(own >> 1, return_inverse=True)
            ids.append(whole.tokens[places])
            tokens.append(2 * (numbers + len(forms)) + (own & 1))
            lengths.append(np.diff(offsets))
            forms += shard.forms.take(used)
            keys += shard.keys.take(shard.form_keys[used])
        corpus = EncodedCorpus(np.concatenate(ids), np.cumsum(np.concatenate([[0], *lengths])))
        return cls(training, documents, corpus, np.concatenate(tokens), forms, keys)

    def texts(self) -> list[str]:
        """As much of each as a sentence encoder reads."""
        text = self.training.store.text
        return [text(n, ENCODED_CHARACTERS)[:ENCODED_CHARACTERS] for n in self.documents.tolist()]

    def roles(self, space: DocumentSpace) -> np.ndarray:
        return space.roles(self.forms)[self.tokens >> 1]

    def rows(self, space: DocumentSpace) -> EncodedCorpus:
        """The documents' words that say something, as rows of `space.vectors`."""
        rows = space.read(self.corpus, self.roles(space))
        rows.tokens[rows.tokens == SILENT] = -1
        return rows.known()

    def embed(self, space: DocumentSpace) -> tuple[np.ndarray, np.ndarray]:
        """What annotation computes, unless the documents are too long to be read whole."""
        return space.embed(self.corpus, self.texts, self.roles(space))
