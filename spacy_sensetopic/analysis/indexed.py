"""What an index keeps of its texts: their tokens, vectors, leading topics and subthemes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gensim_ext import Bundle, EncodedCorpus, HCTModel, progress
from gensim_ext.corpus.lower_case import read_rules
from gensim_ext.storage.bundle import StrPath

from ..corpus import TokenStore, Vocabulary
from ..corpus.shard import KIND as SHARD_KIND
from ..corpus.shard import ShardBuilder, TokenShard
from ..text.excerpts import rate
from ..themes import NO_THEME, ThemeModel
from ..themes.space import DocumentSpace
from .search import LexicalIndex, PackedVectors

KIND = "index"
# A document is found under this many of its topics. All K would outweigh the rest of the index.
_LEADING_TOPICS = 3
_BATCH_TOKENS = 1 << 16


@dataclass(frozen=True, eq=False)
class IndexedTexts:
    """One row for each of N documents.

    Attributes:
        subthemes: int32 (N,), or -1.
        topics: uint16 (N, 3), the largest. `topic_scores` is float16, and 0 without a known word.
    """

    store: TokenStore
    lexical: LexicalIndex
    vectors: PackedVectors
    subthemes: np.ndarray
    topics: np.ndarray
    topic_scores: np.ndarray

    @classmethod
    def build(
        cls,
        store: TokenStore,
        vocabulary: Vocabulary,
        hct: HCTModel,
        space: DocumentSpace,
        themes: ThemeModel | None,
        lang: str,
    ) -> "IndexedTexts":
        size, leading = len(store), min(_LEADING_TOPICS, hct.num_topics)
        found = cls(
            store,
            LexicalIndex.build(store, lang),
            PackedVectors.blank(size, space.width),
            np.full(size, NO_THEME, np.int32),
            np.zeros((size, leading), np.uint16),
            np.zeros((size, leading), np.float16),
        )
        with progress(total=size, description="Indexing", unit="doc") as bar:
            for rows, corpus in encoded_batches(store, vocabulary):
                vectors, explained = embed_stored(space, store, rows, corpus)
                found.vectors.put(rows, vectors)
                if themes is not None:
                    found.subthemes[rows] = themes.locate(vectors, explained)
                known = corpus.known()
                theta = hct.analyze(known, per_token=False).document_topics
                top = found.topics[rows] = np.argpartition(theta, -leading)[:, -leading:]
                shares = np.take_along_axis(theta, top, 1)
                # A topic at or below an even share is only the prior's.
                shares[shares * hct.num_topics < 1] = 0
                found.topic_scores[rows] = rate(shares, np.diff(known.offsets))
                bar.update(len(corpus))
        return found

    def to_bundle(self) -> Bundle:
        meta = {"shards": len(self.store.shards), "attr": self.store.attr, **self.store.rules.meta}
        arrays = {name: getattr(self, name) for name in ("subthemes", "topics", "topic_scores")}
        bundle = Bundle(KIND, meta, arrays | vars(self.vectors))
        bundle.add("lexical", self.lexical.to_bundle())
        for number, shard in enumerate(self.store.shards):
            builder = ShardBuilder()
            for batch in range(len(shard.digests)):
                builder.add(shard.batch(batch))
            bundle.add(f"shard{number}", builder.to_bundle(""))
        return bundle

    @classmethod
    def from_bundle(cls, bundle: Bundle, width: int) -> "IndexedTexts":
        numbers = range(bundle.value("shards", int))
        shards = [TokenShard(bundle.part(f"shard{number}", SHARD_KIND)) for number in numbers]
        store = TokenStore(shards, bundle.value("attr", str), None, read_rules(bundle))
        size = len(store)
        topics = bundle.array("topics", np.uint16, (size, None))
        return cls(
            store,
            LexicalIndex.from_bundle(bundle.part("lexical", "lexical-index"), size),
            PackedVectors(
                bundle.array("values", np.int8, (size, width)),
                bundle.array("scales", np.float32, (size,), 0),
            ),
            bundle.array("subthemes", np.int32, (size,), NO_THEME),
            topics,
            bundle.array("topic_scores", np.float16, topics.shape, 0),
        )


def holds_index(path: StrPath) -> bool:
    """Whether this is the folder of a saved index, whole or not."""
    return any(Path(path).glob("lexical.weights-*.npy"))


def encoded_batches(
    store: TokenStore, vocabulary: Vocabulary
) -> Iterator[tuple[slice, EncodedCorpus]]:
    """Runs of the store's documents, and an id for each of their tokens."""
    for shard, first in zip(store.shards, store.first_documents, strict=False):
        corpus = EncodedCorpus(vocabulary.encode(shard), shard.offsets)
        for start, stop in corpus.batch_bounds(_BATCH_TOKENS):
            yield slice(first + start, first + stop), corpus.slice(start, stop)


def embed_stored(
    space: DocumentSpace, store: TokenStore, rows: slice, corpus: EncodedCorpus
) -> tuple[np.ndarray, np.ndarray]:
    return space.embed_stored(corpus, store, rows.start)
