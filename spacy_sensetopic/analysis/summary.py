"""What the report shows of the training corpus. It is taken during a fit, since a saved pipeline
has no corpus, and its cost and size are bounded whatever the corpus's.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ext import Bundle, EncodedCorpus, HCTModel

from ..corpus.metadata import UNITS, Column, DocumentMetadata, choose_unit, read_metadata
from ..corpus.sampling import draw_documents, draw_weighted, gather, gathered_places
from ..text.excerpts import Excerpt, best_distinct, candidates, passages, rate
from .coherence import TOP_WORDS, TRACKED_WORDS, PairCounts
from .sample import KIND as SAMPLE_KIND
from .sample import NO_THEMES, NO_USES, DocumentSample, Grouping
from .shares import MAX_LABELS, Shares

if TYPE_CHECKING:
    from ..corpus import TrainingCorpus

__all__ = ["Summary", "read_metadata", "summarize"]

KIND = "summary"
_COHERENCE_TOKENS = 3_000_000  # Known tokens. Each topic's NPMI has settled well before this.
_SAMPLE_DOCUMENTS = 12_000  # Gives a share to within one point.
_SAMPLE_TOKENS = 500_000  # Known tokens, which take about a second to analyse.
_SAMPLE_VALUES = 4_000_000  # Documents × topics, which keeps the saved sample to about 16 MB.
_CANDIDATE_TOKENS = 300_000  # Known tokens of the candidates for excerpts that are read again.
_ENOUGH_LENGTH = 200  # Known tokens. θ from much shorter passages leans towards the prior.
_SENTENCE = 40  # Known tokens; few sentences have more.
_BATCH_TOKENS = 1 << 16
_TOTALS = ("documents", "tokens", "known_tokens", "sampled_documents", "scored_tokens")
_EXCERPT_TYPES = (str, float, float, int, *[str | None] * 3, str, int)

# From positions in the corpus to something about each of those documents.
ByDocument = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False, kw_only=True)
class Summary:
    """The texts of a fit and of all its updates.

    Attributes:
        documents, tokens: how many were read. `known_tokens` are those in the vocabulary.
        sampled_documents: how many the shares and excerpts come from.
        scored_tokens: how many known tokens `coherence` was counted on.
        excerpts: for each topic, its representative documents; none if examples are off.
        sample: the documents with a label or a date, or a sample of them.
        unit: the length of the `periods`.
        label_name: what the user calls the label column, or empty.
        copies: how many documents repeat another, if so many do that they sway a comparison.
    """

    documents: int
    tokens: int
    known_tokens: int
    sampled_documents: int
    scored_tokens: int
    pairs: PairCounts
    excerpts: list[list[Excerpt]]
    sample: DocumentSample
    unit: str
    label_name: str = ""
    copies: int = 0

    @property
    def num_topics(self) -> int:
        return len(self.excerpts)

    @property
    def coherence(self) -> np.ndarray:
        """(K,), Gensim's `c_npmi` of each topic's top ten words; NaN where it cannot be scored."""
        return self.pairs.npmi()

    @cached_property
    def labels(self) -> Shares:
        """Topic shares by label."""
        return self.sample.shares(self.sample.labels)

    @cached_property
    def periods(self) -> Shares:
        """Topic shares by date."""
        return self.sample.shares(self.sample.dates.by_period(self.unit))

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "sample" not in state:  # Pickled in format 1.
            state["sample"] = DocumentSample.of_shares(state["labels"], state["periods"])
        self.__dict__.update(state)

    def to_bundle(self) -> Bundle:
        meta = {name: getattr(self, name) for name in (*_TOTALS, "unit", "label_name", "copies")}
        meta["excerpts"] = [[list(excerpt) for excerpt in own] for own in self.excerpts]
        bundle = Bundle(KIND, meta)
        bundle.add("pairs", self.pairs.to_bundle())
        bundle.add("sample", self.sample.to_bundle())
        return bundle

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "Summary":
        pairs = PairCounts.from_bundle(bundle.part("pairs", "pair-counts"))
        excerpts, unit = bundle.value("excerpts", list), bundle.value("unit", str)
        size = len(pairs.words)
        if "sample" in bundle.meta:
            sample = DocumentSample.from_bundle(bundle.part("sample", SAMPLE_KIND), size)
        else:
            parts = (bundle.part(name, "shares") for name in ("labels", "periods"))
            sample = DocumentSample.of_shares(*(Shares.from_bundle(part, size) for part in parts))
        if unit not in UNITS:
            raise bundle.damaged(f"its unit of time is {unit!r}")
        if len(excerpts) != size or not all(
            isinstance(own, list) and all(map(_is_excerpt, own)) for own in excerpts
        ):
            raise bundle.damaged("its excerpts are malformed")
        return cls(
            **{name: bundle.value(name, int) for name in _TOTALS},
            pairs=pairs,
            excerpts=[[Excerpt(*values) for values in own] for own in excerpts],
            sample=sample,
            unit=unit,
            label_name=bundle.optional("label_name", str, ""),
            copies=bundle.optional("copies", int, 0),
        )


def summarize(
    training: "TrainingCorpus",
    hct: HCTModel,
    *,
    metadata: DocumentMetadata | None = None,
    examples: bool = True,
    earlier: Summary | None = None,
    workers: int | None = 1,
    subthemes_of: ByDocument | None = None,
    senses: tuple[np.ndarray, np.ndarray] | None = None,
) -> Summary:
    """Summarise the texts that `hct` has just learned from, pooled with `earlier` after an update.

    `senses` holds each word's number of senses, (V,), and the sense of each token of the corpus.
    Without `examples`, no document's text, id or words are kept, not even from `earlier`.
    """
    corpus, num_topics = training.corpus, hct.num_topics
    lengths = np.diff(corpus.offsets)
    top = top_word_ids(hct, TRACKED_WORDS)
    pairs, scored = _count_pairs(corpus, lengths, top)

    labels, dates = _groups(metadata, len(corpus))
    limit = min(_SAMPLE_DOCUMENTS, _SAMPLE_VALUES // num_topics)
    size = min(int(_SAMPLE_TOKENS / np.minimum(lengths, _ENOUGH_LENGTH).mean()), limit)
    columns = [labels.rows, dates.by_period(choose_unit(dates.sizes)).rows]
    documents, weights = draw_weighted(np.ones(len(corpus), bool), size, columns)
    drawn = DocumentSample(
        weights=weights,
        pooled=np.zeros(len(documents), bool),
        labels=labels.take(documents),
        dates=dates.take(documents),
        topics=_theta(hct, gather(corpus, documents, _SAMPLE_TOKENS), workers),
        subthemes=np.full(len(documents), NO_THEMES, np.int32)
        if subthemes_of is None
        else subthemes_of(documents).astype(np.int32),
        uses=NO_USES if senses is None or metadata is None else _uses(corpus, documents, *senses),
    )

    excerpts: list[list[Excerpt]] = [[] for _ in range(num_topics)]
    if examples:
        skipped = earlier.documents if earlier else 0
        excerpts = _excerpts(training, hct, documents, drawn, metadata, skipped, workers)
        for own, older in zip(excerpts, earlier.excerpts if earlier else [], strict=False):
            own[:0] = older
    else:
        # K numbers cannot single out many more than K words.
        drawn = drawn.blurred(lengths[documents] < max(num_topics, _SENTENCE))

    grouped = (drawn.labels.rows.codes >= 0) | (drawn.dates.rows.codes >= 0)
    sample = drawn.take(np.flatnonzero(grouped))
    counts = (len(corpus), training.store.num_tokens, len(corpus.tokens), len(documents), scored)
    totals = dict(zip(_TOTALS, counts, strict=True))
    totals["copies"] = 0
    label_name = metadata.label_name if metadata else ""
    if earlier:
        totals = {name: count + getattr(earlier, name) for name, count in totals.items()}
        pairs, label_name = pairs.plus(earlier.pairs), label_name or earlier.label_name
        kept = earlier.sample
        if any(earlier.excerpts) and not examples:
            kept = kept.blurred(~kept.pooled)
        sample = kept.plus(sample).thinned(limit, totals["documents"])
    return Summary(
        **totals,
        pairs=pairs,
        excerpts=[best_distinct(own, num_topics) for own in excerpts],
        sample=sample,
        unit=choose_unit(sample.dates.sizes),
        label_name=label_name,
    )


def _excerpts(
    training: "TrainingCorpus",
    hct: HCTModel,
    documents: np.ndarray,
    drawn: DocumentSample,
    metadata: DocumentMetadata | None,
    skipped: int,
    workers: int | None,
) -> list[list[Excerpt]]:
    """Each topic's candidates among the `drawn` documents, which are numbered from `skipped`."""
    corpus, top = training.corpus, top_word_ids(hct, TOP_WORDS)
    lengths, labels = np.diff(corpus.offsets)[documents], drawn.labels.rows.codes
    by_topic = [candidates(scores, labels, len(top)) for scores in rate(drawn.topics, lengths).T]
    # The sample cuts long documents short, so these are read again more fully.
    rows, theta = np.unique(np.concatenate(by_topic)), drawn.topics.copy()
    if lengths.sum() > _SAMPLE_TOKENS:
        theta[rows] = _theta(hct, gather(corpus, documents[rows], _CANDIDATE_TOKENS), workers)
    scores = rate(theta, lengths)

    def excerpt(row: int, topic: int) -> Excerpt:
        document = int(documents[row])
        text, expanded = passages(training, document, top[topic])
        name, label, date = metadata.describe(document) if metadata else [None] * 3
        number = skipped + (metadata.position(document) if metadata else document)
        values = float(theta[row, topic]), float(scores[row, topic]), number
        return Excerpt(text, *values, name, label, date, expanded, int(drawn.subthemes[row]))

    return [[excerpt(row, topic) for row in own.tolist()] for topic, own in enumerate(by_topic)]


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


def _uses(
    corpus: EncodedCorpus, documents: np.ndarray, num_senses: np.ndarray, assigned: np.ndarray
) -> np.ndarray:
    """`DocumentSample.uses`, counted on the tokens that gave θ."""
    places, offsets = gathered_places(corpus, documents, _SAMPLE_TOKENS)
    rows, words = np.repeat(np.arange(len(documents)), np.diff(offsets)), corpus.tokens[places]
    table = np.column_stack([rows, words, num_senses[words], assigned[places]])
    distinct, counts = np.unique(table[table[:, 2] > 1], axis=0, return_counts=True)
    return np.column_stack([distinct, counts]).astype(np.int32)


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


def _groups(metadata: DocumentMetadata | None, size: int) -> tuple[Grouping, Grouping]:
    """Every document's label and date."""
    none = Column([], np.broadcast_to(np.int32(-1), size))
    labels, dates = (metadata.labels, metadata.dates) if metadata else (none, none)
    return Grouping(labels, labels.tally()).commonest(MAX_LABELS), Grouping(dates, dates.tally())


def _is_excerpt(values: Any) -> bool:
    return (
        isinstance(values, list)
        and len(_EXCERPT_TYPES) - len(Excerpt._field_defaults) <= len(values) <= len(_EXCERPT_TYPES)
        and all(map(isinstance, values, _EXCERPT_TYPES))
    )
