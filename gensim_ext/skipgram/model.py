"""`HCTSkipGram`: settings, vectors and saving."""

import copy
from dataclasses import asdict
from typing import Any, Self

import numpy as np
from gensim.corpora import Dictionary
from gensim.models import KeyedVectors

from ..corpus.dictionary import words_of
from ..corpus.encoding import encode_corpus
from ..hct.model import HCTModel
from ..runtime.assignment import FixedSettings
from ..runtime.bars import progress
from ..runtime.checks import require_memory, resolve_workers, seed_of
from ..runtime.compiled import frozen
from ..runtime.lazy import cached
from ..storage.bundle import Bundle, StrPath
from .documents import LARGEST_VALUE, Pooling, batches, fit_pooling
from .training import SkipGramSettings, train

_KIND = "hct-skipgram"
_DEFAULT_TOPICS = 100


class HCTSkipGram(FixedSettings):
    """HCT-S of Li and Suzuki: skip-gram with each occurrence's sense vector as a further input.

    Args:
        corpus: whatever `HCTModel` takes. It is read once.
        num_topics: K. The default is `hct`'s, or else 100.
        id2word: a Dictionary or {id: word}. The default is `hct`'s, or the corpus's own words.
        hct: a trained `HCTModel`. Without it, one is fitted with its default settings.
        vector_size: the dimensions of word, token and document vectors.
        window: a token predicts words up to this far away. In a bag of words, any other.
        epochs: the default is enough for five million tokens, within 2 to 20.
        negative, sample: noise words a token, and the subsampling threshold, as in `Word2Vec`.
        learning_rate: at the start. It falls linearly to 0.
        refinements: passes that fit the document vectors to the corpus. With 0, a document's vector
            is the whitened mean of its tokens'.
        random_state: one seed gives one model on a machine, whatever the workers.
        workers: HCT's threads; None is every core. The gradient steps use one.
        device: where HCT is fitted: "auto", "cpu" or "cuda".

    Attributes:
        hct: the topic model. Later updates of the one that was passed do not reach it.
        losses: each epoch's mean loss, in nats a predicted word.
    """

    assignable = ("hct",)

    def __init__(
        self,
        corpus: Any,
        num_topics: int | None = None,
        id2word: Any = None,
        *,
        hct: HCTModel | None = None,
        vector_size: int = 200,
        window: int = 50,
        epochs: int | None = None,
        negative: int = 6,
        sample: float = 1e-4,
        learning_rate: float = 0.05,
        refinements: int = 2,
        random_state: Any = 0,
        workers: int | None = None,
        device: str = "auto",
    ) -> None:
        random_state = seed_of(random_state)
        self.settings = settings = SkipGramSettings(
            vector_size=vector_size,
            window=window,
            epochs=epochs,
            negative=negative,
            sample=sample,
            learning_rate=learning_rate,
            refinements=refinements,
            random_state=random_state,
        )
        self._workers, threads = workers, resolve_workers(workers)
        if hct is None:
            topics = _DEFAULT_TOPICS if num_topics is None else num_topics
            self.hct = HCTModel(
                None, topics, random_state=random_state, workers=workers, device=device
            )
        elif isinstance(hct, HCTModel):
            hct.check_partner(num_topics, id2word)
            self.hct, id2word = copy.copy(hct), hct.id2word
        else:
            raise TypeError(f"hct is a {type(hct).__name__}. Pass a trained HCTModel, or none.")
        encoded, dictionary = encode_corpus(corpus, id2word)
        require_memory(
            36 * len(dictionary) * settings.vector_size,
            f"Training {settings.vector_size:,} dimensions for {len(dictionary):,} words",
            "Lower vector_size, or drop rare words with Dictionary.filter_extremes.",
        )
        if hct is None:
            self.hct.update(encoded, dictionary)
        words, topics_table, self.losses = train(encoded, self.hct, settings, threads)
        self._table = np.concatenate([words, topics_table])
        if not np.abs(self._table).max() < LARGEST_VALUE:
            raise ValueError(f"Training diverged at learning_rate={learning_rate}. Lower it.")
        self._pooling = fit_pooling(encoded, self.hct, self._table, settings.refinements, threads)

    def __str__(self) -> str:
        size = f"num_terms={len(self.word_vectors)}, num_topics={self.hct.num_topics}"
        return f"HCTSkipGram<{size}, vector_size={self.vector_size}>"

    @property
    def id2word(self) -> Dictionary:
        """The vocabulary, which is HCT's."""
        return self.hct.id2word

    @property
    def vector_size(self) -> int:
        """The dimensions of every vector."""
        return self.settings.vector_size

    @property
    def word_vectors(self) -> np.ndarray:
        """float32 (words, size): the part of a token's vector that comes from its word."""
        return frozen(self._table[: -self.hct.num_topics])

    @property
    def topic_vectors(self) -> np.ndarray:
        """float32 (topics, size): a sense vector times this is the other part."""
        return frozen(self._table[-self.hct.num_topics :])

    @cached
    def wv(self) -> KeyedVectors:
        """Each word out of context, with its global sense vector, centred over the vocabulary."""
        vectors = self.word_vectors + self._trained_hct.global_vectors @ self.topic_vectors
        keyed = KeyedVectors(self.vector_size)
        keyed.add_vectors(words_of(self.id2word), vectors - vectors.mean(axis=0))
        return keyed

    def token_vectors(self, tokens: Any) -> np.ndarray:
        """Return (len(tokens), size) for one document. An unknown token has only a sense part."""
        encoded = self._trained_hct.encode([tokens])
        vectors = self.hct.analyze(encoded).sense_vectors @ self.topic_vectors
        known = encoded.tokens >= 0
        vectors[known] += self.word_vectors[encoded.tokens[known]]
        return vectors

    def document_vectors(self, corpus: Any) -> np.ndarray:
        """Return (documents, size), each row of length 1, or zero if it has no known word."""
        encoded, workers = self._trained_hct.encode(corpus), resolve_workers(self._workers)
        what = f"The vectors of {len(encoded):,} documents"
        require_memory(4 * len(encoded) * self.vector_size, what, "Pass them in smaller batches.")
        vectors, done = np.empty((len(encoded), self.vector_size), np.float32), 0
        with progress(total=len(encoded), description="Inference", unit="doc") as bar:
            for batch in batches(encoded):
                vectors[done : done + len(batch)] = self._pooling.vectors(batch, self.hct, workers)
                done += len(batch)
                bar.update(len(batch))
        return vectors

    def infer_vector(self, tokens: Any) -> np.ndarray:
        """Return one document's vector, (size,). Unlike `Doc2Vec`'s, it is the same every time."""
        return self.document_vectors([tokens])[0]

    @property
    def _trained_hct(self) -> HCTModel:
        if self.hct.num_terms + self.hct.num_topics != len(self._table):
            raise ValueError(
                "This model's hct has gained words since HCT-S was trained on it. Train a new "
                "HCTSkipGram with hct= set to it."
            )
        return self.hct

    def to_bundle(self) -> Bundle:
        """Return all that the model's answers depend on, HCT included."""
        pooling = self._pooling.to_bundle()
        meta = pooling.meta | {"settings": asdict(self.settings), "losses": self.losses}
        bundle = Bundle(_KIND, meta, pooling.arrays | {"vectors": self._table})
        bundle.add("hct", self._trained_hct.to_bundle())
        return bundle

    @classmethod
    def from_bundle(cls, bundle: Bundle, *, device: str = "cpu") -> Self:
        """Rebuild a model, checking every value."""
        model = cls.__new__(cls)
        model.hct = hct = HCTModel.from_bundle(bundle.part("hct", "hct"), device=device)
        settings, losses = bundle.value("settings", dict), bundle.value("losses", list)
        try:
            model.settings, model.losses = SkipGramSettings(**settings), list(map(float, losses))
        except (TypeError, ValueError) as error:
            raise bundle.damaged(str(error).rstrip(".")) from error
        rows, size = hct.num_terms + hct.num_topics, model.vector_size
        model._table = bundle.array(
            "vectors", np.float32, (rows, size), -LARGEST_VALUE, LARGEST_VALUE
        )
        model._pooling = Pooling.from_bundle(bundle, V=hct.num_terms, R=rows, D=size)
        model._workers = None
        return model

    def save(self, fname: StrPath) -> None:
        """Write the model to a folder, atomically and without pickle."""
        self.to_bundle().save(fname)

    @classmethod
    def load(cls, fname: StrPath, mmap: str | None = None, *, device: str = "cpu") -> Self:
        """Read a saved model. With `mmap="r"`, processes share its tables."""
        return cls.from_bundle(Bundle.load(fname, _KIND, mmap), device=device)
