"""What the report shows of the training corpus. It is taken during a fit, since a saved pipeline
has no corpus, and its cost and size are bounded whatever the corpus's.
"""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ext import Bundle, EncodedCorpus, HCTModel

from .coherence import TOP_WORDS, TRACKED_WORDS, PairCounts
from .excerpts import CANDIDATES, Excerpt, best_distinct, passage, rate
from .metadata import UNITS, Column, DocumentMetadata, choose_unit, period, read_metadata
from .sampling import draw_documents, gather
from .shares import Shares, pool_rare

if TYPE_CHECKING:
    from ..corpus import TrainingCorpus

__all__ = ["Summary", "read_metadata", "summarize"]

KIND = "summary"
_COHERENCE_TOKENS = 3_000_000
_SAMPLE_DOCUMENTS, _SAMPLE_TOKENS = 12_000, 500_000
_CANDIDATE_TOKENS = 300_000
_ENOUGH_LENGTH = 200  # Known tokens. θ from much shorter passages leans towards the prior.
_BATCH_TOKENS = 1 << 16
_TOTALS = ("documents", "tokens", "known_tokens", "sampled_documents", "scored_tokens")
_EXCERPT_TYPES = (str, float, float, int, *[str | None] * 3)


@dataclass(frozen=True, eq=False, kw_only=True)
class Summary:
    """The texts of a fit and of all its updates.

    Attributes:
        documents, tokens: how many were read. `known_tokens` are those in the vocabulary.
        sampled_documents: how many the shares and excerpts come from.
        scored_tokens: how many known tokens `coherence` was counted on.
        excerpts: for each topic, its representative documents; none if examples are off.
        labels, periods: topic shares by label and by date. `unit` is the length of a period.
    """

    documents: int
    tokens: int
    known_tokens: int
    sampled_documents: int
    scored_tokens: int
    pairs: PairCounts
    excerpts: list[list[Excerpt]]
    labels: Shares
    periods: Shares
    unit: str

    @property
    def num_topics(self) -> int:
        return len(self.excerpts)

    @property
    def coherence(self) -> np.ndarray:
        """(K,), Gensim's `c_npmi` of each topic's top ten words; NaN where it cannot be scored."""
        return self.pairs.npmi()

    def to_bundle(self) -> Bundle:
        meta = {name: getattr(self, name) for name in (*_TOTALS, "unit")}
        meta["excerpts"] = [[list(excerpt) for excerpt in own] for own in self.excerpts]
        bundle = Bundle(KIND, meta)
        for name in ("pairs", "labels", "periods"):
            bundle.add(name, getattr(self, name).to_bundle())
        return bundle

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "Summary":
        pairs = PairCounts.from_bundle(bundle.part("pairs", "pair-counts"))
        excerpts, unit = bundle.value("excerpts", list), bundle.value("unit", str)
        labels, periods = (
            Shares.from_bundle(bundle.part(name, "shares"), len(pairs.words))
            for name in ("labels", "periods")
        )
        if unit not in UNITS:
            raise bundle.damaged(f"its unit of time is {unit!r}")
        if len(excerpts) != len(pairs.words) or not all(
            isinstance(own, list) and all(map(_is_excerpt, own)) for own in excerpts
        ):
            raise bundle.damaged("its excerpts are malformed")
        return cls(
            **{name: bundle.value(name, int) for name in _TOTALS},
            pairs=pairs,
            excerpts=[[Excerpt(*values) for values in own] for own in excerpts],
            labels=labels,
            periods=periods,
            unit=unit,
        )


def summarize(
    training: "TrainingCorpus",
    hct: HCTModel,
    *,
    metadata: DocumentMetadata | None = None,
    examples: bool = True,
    earlier: Summary | None = None,
    workers: int | None = 1,
) -> Summary:
    """Summarise the texts that `hct` has just learned from, pooled with `earlier` after an update.

    Without `examples`, no document's text or id is kept, not even from `earlier`.
    """
    corpus, num_topics = training.corpus, hct.num_topics
    lengths = np.diff(corpus.offsets)
    top = top_word_ids(hct, TRACKED_WORDS)
    pairs, scored = _count_pairs(corpus, lengths, top)

    label_column, period_column, unit = _groups(metadata, len(corpus), earlier)
    columns = (label_column, period_column)
    labels, periods = (Shares.blank(column, num_topics) for column in columns)
    typical = np.minimum(lengths, _ENOUGH_LENGTH).sum() / np.count_nonzero(lengths)
    size = min(int(_SAMPLE_TOKENS / typical), _SAMPLE_DOCUMENTS)
    documents, weights = draw_documents(lengths, size, columns)
    theta = _theta(hct, gather(corpus, documents, _SAMPLE_TOKENS), workers)
    for shares, column in zip((labels, periods), columns, strict=True):
        codes = column.codes[documents]
        for code in range(len(column.names)):
            shares.sums[code] = weights[codes == code] @ theta[codes == code]

    excerpts: list[list[Excerpt]] = [[] for _ in range(num_topics)]
    if examples:
        # The sample cuts long documents short, so the best few are read again more fully.
        ranked = np.argsort(-rate(theta, lengths[documents]), axis=0, kind="stable")
        chosen = documents[np.unique(ranked[:CANDIDATES])]
        theta = _theta(hct, gather(corpus, chosen, _CANDIDATE_TOKENS), workers)
        scores, skipped = rate(theta, lengths[chosen]), earlier.documents if earlier else 0
        for topic, own in enumerate(excerpts):
            own += earlier.excerpts[topic] if earlier else []
            for row in np.argsort(-scores[:, topic], kind="stable")[:CANDIDATES]:
                document = int(chosen[row])
                text = passage(training, document, top[topic, :TOP_WORDS])
                share, score = float(theta[row, topic]), float(scores[row, topic])
                cells = metadata.describe(document) if metadata else [None] * 3
                own.append(Excerpt(text, share, score, skipped + document, *cells))

    counts = (len(corpus), training.store.num_tokens, len(corpus.tokens), len(documents), scored)
    totals = dict(zip(_TOTALS, counts, strict=True))
    if earlier:
        totals = {name: count + getattr(earlier, name) for name, count in totals.items()}
        pairs, labels = pairs.plus(earlier.pairs), labels.plus(earlier.labels)
        labels = labels.renamed(pool_rare(labels.names, labels.documents))
        periods = periods.plus(earlier.periods)
        periods = periods.renamed([period(name, unit) for name in periods.names])
    return Summary(
        **totals,
        pairs=pairs,
        excerpts=[best_distinct(own) for own in excerpts],
        labels=labels,
        periods=periods,
        unit=unit,
    )


def top_word_ids(hct: HCTModel, size: int) -> np.ndarray:
    """int64 (K, at most `size`): each topic's likeliest words, in order. Lower ids win ties."""
    top = []
    for row in hct.get_topics():
        row = np.ascontiguousarray(row)
        found = np.flatnonzero(row >= np.partition(row, -min(size, len(row)))[-min(size, len(row))])
        top.append(found[np.argsort(-row[found], kind="stable")[:size]])
    return np.array(top, np.int64)


def _theta(hct: HCTModel, sample: EncodedCorpus, workers: int | None) -> np.ndarray:
    batches = sample.batches(_BATCH_TOKENS)
    return np.vstack(
        [hct.analyze(b, workers=workers, per_token=False).document_topics for b in batches]
    )


def _count_pairs(
    corpus: EncodedCorpus, lengths: np.ndarray, top: np.ndarray
) -> tuple[PairCounts, int]:
    sample = corpus
    if len(corpus.tokens) > _COHERENCE_TOKENS:
        share = _COHERENCE_TOKENS / len(corpus.tokens)
        size = max(int(share * np.count_nonzero(lengths)), _SAMPLE_DOCUMENTS)
        sample = gather(corpus, draw_documents(lengths, size, [])[0], _COHERENCE_TOKENS)
    scored = len(sample.tokens)
    return PairCounts.count(sample, top, len(corpus.tokens) / scored), scored


def _groups(
    metadata: DocumentMetadata | None, size: int, earlier: Summary | None
) -> tuple[Column, Column, str]:
    """Each document's label and period, and the length of the periods."""
    none = Column([], np.broadcast_to(np.int32(-1), size))
    labels, dates = (metadata.labels, metadata.dates) if metadata else (none, none)
    seen, finest = Counter(dict(zip(dates.names, dates.counts.tolist(), strict=True))), UNITS[0]
    if earlier and earlier.periods.names:
        finest = earlier.unit
        seen.update(dict(zip(earlier.periods.names, earlier.periods.documents, strict=True)))
    unit = choose_unit(seen, finest)
    return (
        labels.renamed(pool_rare(labels.names, labels.counts)),
        dates.renamed([period(name, unit) for name in dates.names]),
        unit,
    )


def _is_excerpt(values: Any) -> bool:
    return (
        isinstance(values, list)
        and len(values) == len(_EXCERPT_TYPES)
        and all(map(isinstance, values, _EXCERPT_TYPES))
    )
