"""What an index keeps of its texts: tokens, vectors, leading topics, subthemes and columns."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np

from gensim_ext import Bundle, EncodedCorpus, HCTModel, progress
from gensim_ext.corpus.lower_case import read_rules
from gensim_ext.storage.records import Array, Record

from ..corpus import TokenStore, Vocabulary
from ..corpus.collocations import RunningWords
from ..corpus.shard import KIND as SHARD_KIND
from ..corpus.shard import ShardBuilder, TokenShard
from ..migrate.index import upgrade_index
from ..text.excerpts import rate
from ..themes import NO_THEME, ThemeModel
from ..themes.space import DocumentSpace
from .search import LexicalIndex, PackedVectors

KIND = "index"
# A document is found under this many of its topics. All K would outweigh the rest of the index.
_LEADING_TOPICS = 3
_BATCH_TOKENS = 1 << 16


@dataclass(frozen=True, eq=False)
class IndexedTexts(Record):
    """One row for each of N documents.

    Attributes:
        topics, topic_scores: the largest, and their shares, which are 0 without a known word.
        columns: the user's own, such as dates.
    """

    subthemes: Annotated[np.ndarray, Array(np.int32, "N", low=NO_THEME)]
    topics: Annotated[np.ndarray, Array(np.uint16, "N", "T")]
    topic_scores: Annotated[np.ndarray, Array(np.float16, "N", "T", low=0)]
    vectors: PackedVectors
    lexical: LexicalIndex
    columns: dict[str, list[Any]]
    store: Any = field(default=None, compare=False)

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
            np.full(size, NO_THEME, np.int32),
            np.zeros((size, leading), np.uint16),
            np.zeros((size, leading), np.float16),
            PackedVectors.blank(size, space.width),
            LexicalIndex.build(RunningWords(store), lang),
            {},
            store,
        )
        with progress(total=size, description="Indexing", unit="doc") as bar:
            for rows, corpus in encoded_batches(store, vocabulary):
                vectors, explained = space.embed_stored(corpus, store, rows.start)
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
        bundle = Bundle(KIND, meta)
        bundle.add("rows", super().to_bundle())
        for number, shard in enumerate(self.store.shards):
            builder = ShardBuilder()
            for batch in range(len(shard.digests)):
                builder.add(shard.batch(batch))
            bundle.add(f"shard{number}", builder.to_bundle(""))
        return bundle

    @classmethod
    def from_bundle(cls, bundle: Bundle, **sizes: int) -> "IndexedTexts":
        bundle = upgrade_index(bundle) if bundle.version < 3 else bundle
        numbers = range(bundle.value("shards", int))
        shards = [TokenShard(bundle.part(f"shard{number}", SHARD_KIND)) for number in numbers]
        store = TokenStore(shards, bundle.value("attr", str), None, read_rules(bundle))
        return replace(super().from_bundle(bundle.part("rows"), N=len(store), **sizes), store=store)


def encoded_batches(
    store: TokenStore, vocabulary: Vocabulary
) -> Iterator[tuple[slice, EncodedCorpus]]:
    """Runs of the store's documents, and an id for each of their tokens."""
    for shard, first in zip(store.shards, store.first_documents, strict=False):
        corpus = EncodedCorpus(vocabulary.encode(shard), shard.offsets)
        for start, stop in corpus.batch_bounds(_BATCH_TOKENS):
            yield slice(first + start, first + stop), corpus.slice(start, stop)
