"""What an index keeps of its texts: tokens, vectors, leading topics, subthemes and columns."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Self

import numpy as np

from gensim_ext import Bundle, EncodedCorpus, progress
from gensim_ext.corpus.lower_case import read_rules
from gensim_ext.storage.records import Array, Record

from ..corpus import TokenStore
from ..corpus.shard import ShardBuilder, TokenShard
from ..text.excerpts import rate
from ..themes import NO_THEME
from .search import pack

KIND = "index"
# A document is found under this many of its topics. All K would outweigh the rest of the index.
_LEADING_TOPICS = 3
_BATCH_TOKENS = 1 << 16


@dataclass(frozen=True, eq=False)
class IndexedTexts(Record):
    """One row for each of N documents.

    Attributes:
        values, scales: its vector, as `pack` gives it.
        topics, topic_scores: the largest, and their shares, which are 0 without a known word.
        columns: the user's own, such as dates.
    """

    values: Annotated[np.ndarray, Array(np.int8, "N", "D")]
    scales: Annotated[np.ndarray, Array(np.float32, "N", low=0)]
    subthemes: Annotated[np.ndarray, Array(np.int32, "N", low=NO_THEME)]
    topics: Annotated[np.ndarray, Array(np.uint16, "N", "T")]
    topic_scores: Annotated[np.ndarray, Array(np.float16, "N", "T", low=0)]
    columns: dict[str, list[Any]] | None
    store: Any = field(default=None, compare=False)

    @classmethod
    def build(cls, store: TokenStore, fit: Any) -> Self:
        batches = []
        with progress(total=len(store), description="Indexing", unit="doc") as bar:
            for shard, first in zip(store.shards, store.first_documents, strict=False):
                corpus = EncodedCorpus(fit.vocabulary.encode(shard), shard.offsets)
                for start, stop in corpus.batch_bounds(_BATCH_TOKENS):
                    batches.append(_describe(corpus.slice(start, stop), store, first + start, fit))
                    bar.update(stop - start)
        values, scales, subthemes, topics, scores = map(np.concatenate, zip(*batches, strict=True))
        return cls(values, scales, subthemes, topics, scores, None, store)

    def to_bundle(self) -> Bundle:
        bundle, store = replace(super().to_bundle(), kind=KIND), self.store
        bundle.meta |= {"shards": len(store.shards), "attr": store.attr, **store.rules.meta}
        for number, shard in enumerate(store.shards):
            builder = ShardBuilder()
            for batch in range(len(shard.digests)):
                builder.add(shard.batch(batch))
            bundle.add(f"shard{number}", builder.to_bundle(""))
        return bundle

    @classmethod
    def from_bundle(cls, bundle: Bundle, **sizes: int) -> Self:
        shards = [TokenShard(bundle.part(f"shard{n}")) for n in range(bundle.value("shards", int))]
        store = TokenStore(shards, bundle.value("attr", str), None, read_rules(bundle))
        return replace(super().from_bundle(bundle, N=len(store), **sizes), store=store)


def _describe(corpus: EncodedCorpus, store: TokenStore, first: int, fit: Any) -> list[np.ndarray]:
    """The rows of `IndexedTexts` for the store's documents from `first`, whose ids are `corpus`."""
    vectors, explained = fit.space.embed_stored(corpus, store, first)
    subthemes = (
        np.full(len(corpus), NO_THEME)
        if fit.themes is None
        else fit.themes.locate(vectors, explained)
    )
    known, leading = corpus.known(), min(_LEADING_TOPICS, fit.hct.num_topics)
    theta = fit.hct.analyze(known, per_token=False).document_topics
    topics = np.argpartition(theta, -leading)[:, -leading:]
    shares = np.take_along_axis(theta, topics, 1)
    shares[shares * fit.hct.num_topics < 1] = 0  # A topic below an even share is only the prior's.
    scores = rate(shares, np.diff(known.offsets)).astype(np.float16)
    return [*pack(vectors), subthemes, topics.astype(np.uint16), scores]
