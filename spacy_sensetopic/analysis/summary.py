"""What the report shows of the training corpus. It is taken during a fit, since a saved model has
no corpus, and its cost and size are bounded whatever the corpus's.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from gensim_ext import Bundle
from gensim_ext.storage.records import Record

from ..corpus.metadata import DocumentMetadata, Groups
from ..corpus.sampling import draw_documents, draw_weighted, gather, gathered_places, longest_kept
from ..text.excerpts import Quotation, best_excerpts, choose_excerpts
from .coherence import TOP_WORDS, TRACKED_WORDS, PairCounts
from .sample import BLANK, UNKNOWN, DocumentSample, SampleText, coarse, number_alike, size_of

if TYPE_CHECKING:
    from gensim_ext import EncodedCorpus, HCTModel

    from ..corpus import TrainingCorpus

_COHERENCE_TOKENS = 3_000_000  # Known tokens. Each topic's NPMI has settled well before this.
_SAMPLE_DOCUMENTS = 30_000  # Up to here, counts are exact. Beyond, a share is within half a point.
_SAMPLE_TOKENS = 1_000_000  # Known tokens, which take about two seconds to analyse.
_SAMPLE_VALUES = 4_000_000  # Documents × topics, which keeps the exact θ to about 16 MB.
_TEXT_TOKENS = 2_000_000  # Of the sample's texts, which is about 10 MB.
_ENOUGH_LENGTH = 200  # Known tokens. θ from much shorter passages leans towards the prior.
_BATCH_TOKENS = 1 << 16

Subthemes = Callable[[np.ndarray], np.ndarray]  # From positions in the corpus to their subthemes.
Coder = Callable[[list[str]], np.ndarray]  # From n texts to bool (n, codes).


@dataclass(frozen=True, eq=False)
class SummaryText(Record):
    excerpts: list[Quotation]


@dataclass(frozen=True, eq=False)
class Summary(Record):
    """The documents of a fit and of all its updates.

    Attributes:
        documents: how many were read.
        words: in the distinct texts, without punctuation.
        label_name: what the user calls the label column, or empty.
    """

    documents: int
    words: int
    label_name: str
    pairs: PairCounts
    sample: DocumentSample
    private: SummaryText | None = None

    @property
    def num_topics(self) -> int:
        return len(self.pairs.words)

    @property
    def coherence(self) -> np.ndarray:
        """(K,), Gensim's `c_npmi` of each topic's top ten words; NaN where it cannot be scored."""
        return self.pairs.npmi()

    @property
    def excerpts(self) -> list[Quotation]:
        """Passages that represent the topics and subthemes; none without the text."""
        return self.private.excerpts if self.private else []

    @property
    def texts(self) -> list[str]:
        """The sample's distinct texts; none without the text."""
        return list(dict.fromkeys(filter(None, self.sample.text.texts)))

    def with_codes(self, codes_of: Coder | None) -> Self:
        """Code the sample afresh. The codes of a row that lacks its text become unknown."""
        known = self.sample.text.texts
        texts = [text for text in dict.fromkeys(known) if text is not None]
        found = codes_of(texts) if codes_of and texts else np.empty((len(texts), 0))
        found = np.vstack([found, np.full(found.shape[1], UNKNOWN)]).astype(np.int8)
        rows = {text: row for row, text in enumerate([*texts, None])}
        return replace(self, sample=replace(self.sample, codes=found[[rows[t] for t in known]]))

    def with_themes(
        self, training: TrainingCorpus, metadata: DocumentMetadata | None, subthemes_of: Subthemes
    ) -> Self:
        """For themes found afresh in `training`, whose documents count for the themes alone."""
        kept = self.sample.take(np.flatnonzero(self.sample.main_topics != UNKNOWN))
        sample = replace(kept, subthemes=np.full_like(kept.subthemes, UNKNOWN))
        if metadata and (metadata.labels.names or metadata.dates.names):
            added = _draw(training, metadata, self.num_topics, subthemes_of)[0]
            codes = np.full((len(added.weights), kept.codes.shape[1]), UNKNOWN)
            sample = sample.plus(replace(added, codes=codes, private=None))
        excerpts = [replace(one, subtheme=-1) for one in self.excerpts if one.topic >= 0]
        name = self.label_name or (metadata.label_name if metadata else "")
        private = self.private and SummaryText(excerpts)
        return replace(self, sample=sample, label_name=name, private=private)

    @classmethod
    def from_bundle(cls, bundle: Bundle, **sizes: int) -> Self:
        return super().from_bundle(bundle, K=len(bundle.array("pairs.words", np.int64, [None] * 2)))


def summarize(
    training: TrainingCorpus,
    hct: HCTModel,
    *,
    metadata: DocumentMetadata | None = None,
    examples: bool = True,
    earlier: Summary | None = None,
    workers: int | None = 1,
    subthemes_of: Subthemes | None = None,
    senses: tuple[np.ndarray, np.ndarray] | None = None,
    codes_of: Coder | None = None,
) -> Summary:
    """Summarise the texts that `hct` has just learned from, pooled with `earlier` after an update.

    `senses` holds each word's number of senses, (V,), and the sense of each token of the corpus.
    Without `examples`, nothing private is kept, not even from `earlier`.
    """
    corpus, top = training.corpus, top_word_ids(hct, TRACKED_WORDS)
    sample, inputs = _draw(training, metadata, hct.num_topics, subthemes_of)
    documents, firsts, rows = np.unique(training.rows[inputs], True, True)
    batches = gather(corpus, documents, _SAMPLE_TOKENS).batches(_BATCH_TOKENS)
    theta = np.vstack(
        [hct.analyze(one, workers=workers, per_token=False).document_topics for one in batches]
    )
    skipped, excerpts = earlier.documents if earlier else 0, []
    if examples:
        subthemes, words = sample.subthemes[firsts].clip(-1), top[:, :TOP_WORDS]
        excerpts = choose_excerpts(training, documents, theta, subthemes, words, metadata, skipped)

    labels, dates = sample.labels.codes, sample.dates.codes
    order = np.lexsort((dates, labels))
    grouped = (labels >= 0) | (dates >= 0)  # The topics and themes of other rows are never shown.
    shown = grouped & (sample.sizes != BLANK)
    longest = longest_kept(_lengths(training)[documents], _TEXT_TOKENS)
    texts = [training.store.text(document, longest) for document in documents.tolist()]
    uses = sample.text.uses if senses is None else _uses(corpus, documents, rows, *senses)
    sample = replace(
        sample,
        topics=coarse(theta[rows], np.diff(corpus.offsets)[documents[rows]], order[shown[order]]),
        main_topics=np.where(shown, theta.argmax(axis=1)[rows], -1),
        subthemes=np.where(grouped, sample.subthemes, UNKNOWN),
        codes=codes_of(texts)[rows].astype(np.int8) if codes_of else sample.codes,
        private=SampleText(theta[rows], uses, [texts[row] for row in rows], sample.text.units),
    )
    total, count, pairs = skipped + len(training.rows), _count_words(training), _pairs(corpus, top)
    name = metadata.label_name if metadata else ""
    if earlier:
        count, name = count + earlier.words, name or earlier.label_name
        pairs = pairs.plus(earlier.pairs)
        sample = earlier.sample.plus(sample).thinned(_limit(hct.num_topics), total)
        excerpts = best_excerpts(earlier.excerpts + excerpts)
    if not examples:
        return Summary(total, count, name, pairs, replace(sample, private=None))
    return Summary(total, count, name, pairs, sample, SummaryText(excerpts))


def top_word_ids(hct: HCTModel, size: int) -> np.ndarray:
    """int64 (K, at most `size`): each topic's likeliest words, in order. Lower ids win ties."""
    return np.array([np.argsort(-row, kind="stable")[:size].copy() for row in hct.get_topics()])


def _limit(num_topics: int) -> int:
    return min(_SAMPLE_DOCUMENTS, _SAMPLE_VALUES // num_topics)


def _draw(
    training: TrainingCorpus,
    metadata: DocumentMetadata | None,
    num_topics: int,
    subthemes_of: Subthemes | None,
) -> tuple[DocumentSample, np.ndarray]:
    """A sample that lacks only its topics, codes and texts; and its rows' places in the input."""
    known, total = np.diff(training.corpus.offsets), len(training.rows)
    none = Groups([], np.full(total, -1))
    labels = metadata.labels.commonest() if metadata else none
    dates, units = (metadata.dates, metadata.units) if metadata else (none, none)
    affordable = total * _SAMPLE_TOKENS // max(known.clip(0, _ENOUGH_LENGTH).sum(), 1)
    size = min(affordable, _limit(num_topics))
    inputs, weights = draw_weighted(np.ones(total), size, [labels, dates.by_period()])
    texts, names = training.rows[inputs], units.take(inputs).values
    documents, rows = np.unique(texts, return_inverse=True)
    unknown, theta = np.full(len(rows), UNKNOWN), np.zeros((len(rows), num_topics), np.float32)
    sample = DocumentSample(
        weights=weights,
        labels=labels.take(inputs),
        dates=dates.take(inputs),
        units=number_alike(names, 1),
        copies=number_alike(texts.tolist(), 2),
        sizes=size_of(_lengths(training)[texts], known[texts]),
        topics=theta,
        main_topics=unknown,
        subthemes=unknown if subthemes_of is None else subthemes_of(documents)[rows],
        codes=np.empty((len(rows), 0), np.int8),
    )
    return replace(sample, private=replace(sample.text, units=names)), inputs


def _lengths(training: TrainingCorpus) -> np.ndarray:
    return np.concatenate([np.diff(shard.offsets) for shard in training.store.shards])


def _count_words(training: TrainingCorpus) -> int:
    total = 0
    for shard in training.store.shards:
        is_word = np.array([any(map(str.isalnum, form)) for form in shard.forms.tolist()], bool)
        total += int(np.count_nonzero(is_word[shard.tokens >> 1]))
    return total


def _uses(
    corpus: EncodedCorpus,
    documents: np.ndarray,
    rows: np.ndarray,
    num_senses: np.ndarray,
    assigned: np.ndarray,
) -> np.ndarray:
    """`SampleText.uses` for `documents[rows]`, counted on the tokens that gave θ."""
    places, offsets = gathered_places(corpus, documents, _SAMPLE_TOKENS)
    owners, words = np.repeat(np.arange(len(documents)), np.diff(offsets)), corpus.tokens[places]
    table = np.column_stack([owners, words, num_senses[words], assigned[places]])
    table = np.column_stack(np.unique(table[table[:, 2] > 1], axis=0, return_counts=True))
    starts = table[:, 0].searchsorted(np.arange(len(documents) + 1)).tolist()
    table = table[np.concatenate([np.arange(starts[row], starts[row + 1]) for row in rows])]
    table[:, 0] = np.repeat(np.arange(len(rows)), np.diff(starts)[rows])
    return table


def _pairs(corpus: EncodedCorpus, top: np.ndarray) -> PairCounts:
    sample, lengths = corpus, np.diff(corpus.offsets)
    if len(corpus.tokens) > _COHERENCE_TOKENS:
        share = _COHERENCE_TOKENS / len(corpus.tokens)
        size = max(int(share * np.count_nonzero(lengths)), _SAMPLE_DOCUMENTS)
        sample = gather(corpus, draw_documents(lengths, size, [])[0], _COHERENCE_TOKENS)
    return PairCounts.count(sample, top, len(corpus.tokens) / len(sample.tokens))
