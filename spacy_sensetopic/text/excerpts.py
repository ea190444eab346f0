"""The documents that represent each topic and theme, and the passage of each that shows it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..corpus.metadata import UNITS, DocumentMetadata, period
from ..corpus.sentences import ends_sentence

if TYPE_CHECKING:
    from ..corpus import TrainingCorpus

_TOTAL = 2_000  # Excerpts for all topics, and again for all subthemes, which take about 2 MB.
_FEWEST, _MOST = 3, 24  # For one of them, whatever that total allows.
_WEAKEST = 1 / 3  # Of the best score. Below this, a document is not about the subject.
_CANDIDATES = 300  # The best documents, among which a rare label or period can still be found.
_PERIODS = 16  # Examples are spread over the shortest unit of time that gives at most so many.
_AMPLE_LENGTH = 15  # Known tokens. A shorter document is easily pure, and shows little.
_PASSAGE = 20  # Known tokens in which the subject's words are counted.
_SEARCHED = 20_000  # Known tokens of a long document in which a passage is looked for.
_CHARACTERS = 400  # A short paragraph.
_LEAD = 24  # Tokens that a passage may go back, to start with its sentence.


@dataclass(frozen=True)
class Source:
    """A training document. `number` counts the input's rows from 0, through all updates."""

    number: int
    id: str | None = None
    label: str | None = None
    date: str | None = None


@dataclass(frozen=True)
class Quotation:
    """A passage of a document that has `share` of its θ in `topic`, and lies in `subtheme`.

    `topic` is -1 if it was chosen for its subtheme. `score` says how well it represents either.
    """

    text: str
    source: Source
    topic: int = -1
    share: float = 0.0
    score: float = 0.0
    subtheme: int = -1


def source_of(metadata: DocumentMetadata | None, document: int, skipped: int = 0) -> Source:
    """The source of an input document, after `skipped` rows that earlier fits have read."""
    if metadata is None:
        return Source(skipped + document)
    return Source(skipped + metadata.position(document), *metadata.describe(document))


def rate(theta: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """(D, K): how well each document represents each topic."""
    return theta * (lengths / (lengths + _AMPLE_LENGTH))[:, None]


def spread(
    sources: Sequence[Source | None], limit: int = _MOST, kinds: Sequence[Hashable] = ()
) -> list[int]:
    """Up to `limit` positions in `sources`, which come best first, such that any start is varied.

    Every period, label and one of `kinds` has a turn early on. After that, common ones have more.
    """
    known = [source or Source(-1) for source in sources]
    dates = {source.date for source in known if source.date}
    periods: dict[str, str | None] = {}
    for unit in reversed(UNITS):
        finer = {date: period(date, unit) for date in dates}
        if periods and (len(set(finer.values())) > _PERIODS or None in finer.values()):
            break
        periods = finer
    rows = [(periods.get(one.date or ""), one.label, one.number) for one in known]
    columns = [*zip(*rows, strict=True), *([kinds] if len(kinds) else [])]
    codes = np.array([np.unique(list(map(str, one)), return_inverse=True)[1] for one in columns])
    steps = np.array([np.bincount(column)[column] ** -0.5 for column in codes])
    costs, chosen = np.zeros(len(known)), []
    for _ in range(min(limit, len(known))):
        chosen.append(best := int(costs.argmin()))
        costs += steps[:, best] @ (codes == codes[:, best, None])
        costs[best] = np.inf
    return chosen


def choose_excerpts(
    training: "TrainingCorpus",
    documents: np.ndarray,
    theta: np.ndarray,
    subthemes: np.ndarray,
    top_words: np.ndarray,
    metadata: DocumentMetadata | None = None,
    skipped: int = 0,
) -> list[Quotation]:
    """Excerpts for each of K topics and each subtheme, from N of the corpus's `documents`.

    `theta` is (N, K) and `subthemes` (N,), with -1 for none. `top_words` holds ids, (K, any).
    """
    rated = rate(theta, np.diff(training.corpus.offsets)[documents])
    inputs = np.unique(training.rows, return_index=True)[1][documents].tolist()
    sources = [source_of(metadata, document, skipped) for document in inputs]

    def choose(scores: np.ndarray, topic: int, words: np.ndarray, size: int) -> Iterable[Quotation]:
        rows = np.argsort(-scores, kind="stable")[:_CANDIDATES]
        rows = rows[scores[rows] > _WEAKEST * scores.max(initial=0)]
        for row in rows[spread([sources[row] for row in rows], size)].tolist():
            text, share = passage(training, documents[row], words), theta[row, topic] * (topic >= 0)
            values = float(share), float(scores[row]), int(subthemes[row])
            yield Quotation(text, sources[row], topic, *values)

    found: list[Quotation] = []
    present = np.unique(subthemes[subthemes >= 0])
    for topic, words in enumerate(top_words):
        found += choose(rated[:, topic], topic, words, _places(len(top_words)))
    for subtheme in present:
        inside = subthemes == subtheme
        mean = theta[inside].mean(axis=0)
        scores = inside * (np.sqrt(rated) @ np.sqrt(mean)) ** 2
        found += choose(scores, -1, top_words[mean.argmax()], _places(len(present)))
    return found


def best_excerpts(excerpts: Iterable[Quotation]) -> list[Quotation]:
    """After an update, as many distinct ones as each topic and subtheme has places for."""
    groups: dict[tuple[int, int], dict[str, Quotation]] = defaultdict(dict)
    for one in sorted(excerpts, key=lambda one: -one.score):
        groups[one.topic, one.subtheme if one.topic < 0 else -1].setdefault(one.text, one)
    kept = []
    for (topic, _), distinct in groups.items():
        own, alike = list(distinct.values()), sum((k < 0) == (topic < 0) for k, _ in groups)
        kept += [own[at] for at in spread([one.source for one in own], _places(alike))]
    return kept


def passage(training: "TrainingCorpus", document: int, words: np.ndarray) -> str:
    """The document's opening; or, if that has few of these word ids, the part that has most."""
    hits = np.isin(training.corpus[document][:_SEARCHED], words)
    density = np.convolve(hits, np.ones(min(_PASSAGE, len(hits))), "valid") if hits.any() else [0]
    first = 0
    if 2 * density[0] < max(density):
        best = int(np.argmax(density))
        first = int(training.token_indices(document)[best + hits[best:].argmax()])
    shard, local = training.store.locate(document)
    start, end = shard.offsets[local : local + 2].tolist()
    before, _ = shard.words(start + max(first - _LEAD, 0), start + first)
    breaks = [at for at, word in enumerate(reversed(before)) if ends_sentence(word)]
    first -= breaks[0] if breaks else len(before) if first <= _LEAD else _LEAD // 4
    stop = min(end, start + first + _CHARACTERS // 2)
    tokens, spaces = shard.words(start + first, stop)
    text = "".join(token + " " * space for token, space in zip(tokens, spaces, strict=True))
    text = " ".join(text.split())
    if len(text) > _CHARACTERS or stop < end:
        cut = text.rfind(" ", _CHARACTERS - 40, _CHARACTERS)
        text = text[: cut if cut > 0 else _CHARACTERS] + "\xa0…"
    return "… " * (first > 0) + text


def _places(groups: int) -> int:
    return min(max(_TOTAL // groups, _FEWEST), _MOST)
