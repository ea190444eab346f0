"""The documents that represent each topic, and the passage of each that shows it."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from ..corpus import TrainingCorpus

_TOTAL = 2_000  # Excerpts in a model, which keeps them to about 3 MB.
_FEWEST, _MOST = 3, 40  # For a topic, whatever that total allows.
_LEADING = 8  # A topic's best, whatever their labels. The rest are each label's best.
_PER_LABEL = 3
_SPARE = 2  # Candidates for each place, since some turn out to be copies of each other.
_WEAKEST = 1 / 3  # Of the best score. Below this, a document is not about the topic.
_AMPLE_LENGTH = 15  # Known tokens. A shorter document is easily pure, and shows little.
_PASSAGE = 20  # Known tokens in which the topic's words are counted.
_SEARCHED = 20_000  # Known tokens of a long document in which a passage is looked for.
_CHARACTERS = 340  # Three lines of the report.
_EXPANDED_CHARACTERS = 1_200  # A long paragraph, for a reader who asks for more.
_LEAD = 24  # Tokens that a passage may go back, to start with its sentence.
_SENTENCE_ENDS = set(".!?。！？")
_CUT = "\xa0…"


class Excerpt(NamedTuple):
    """A passage of a document that has `share` of its θ in the topic. `number` counts from 0.

    `expanded` is a longer passage from the same start, or empty if `text` reaches the end.
    """

    text: str
    share: float
    score: float
    number: int
    id: str | None
    label: str | None
    date: str | None
    expanded: str = ""
    subtheme: int = -1


def rate(theta: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """(D, K): how well each document represents each topic."""
    return theta * (lengths / (lengths + _AMPLE_LENGTH))[:, None]


def candidates(scores: np.ndarray, labels: np.ndarray, num_topics: int) -> np.ndarray:
    """The rows, best first, from which `best_distinct` can fill one topic's places."""
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
    strong = order[scores[order] >= _WEAKEST * scores.max(initial=0)]
    by_label = np.argsort(labels[strong], kind="stable")
    grouped, ranks = labels[strong][by_label], np.empty(len(strong), np.int64)
    ranks[by_label] = np.arange(len(strong)) - np.searchsorted(grouped, grouped)
    # Every label's best comes before any label's second best.
    extra = strong[np.argsort(ranks, kind="stable")[: np.sum(ranks < _SPARE * _PER_LABEL)]]
    wanted = dict.fromkeys([*order[: _SPARE * _LEADING].tolist(), *extra.tolist()])
    return np.array(list(wanted)[: _SPARE * _places(num_topics) + _SPARE], np.int64)


def passage(
    training: "TrainingCorpus", document: int, top_words: np.ndarray, size: int = _CHARACTERS
) -> str:
    """The document's opening; or, if that says little of the topic, the part that says most."""
    hits = np.isin(training.corpus[document][:_SEARCHED], top_words)
    density = np.convolve(hits, np.ones(min(_PASSAGE, len(hits))), "valid")
    first = 0
    if 2 * density[0] < density.max():
        best = int(density.argmax())
        first = int(training.token_indices(document)[best + hits[best:].argmax()])
    shard, local = training.store.locate(document)
    start, end = shard.offsets[local : local + 2].tolist()
    before, _ = shard.words(start + max(first - _LEAD, 0), start + first)
    breaks = [at for at, word in enumerate(reversed(before)) if word in _SENTENCE_ENDS]
    first -= breaks[0] if breaks else len(before) if first <= _LEAD else _LEAD // 4
    stop = min(end, start + first + size // 2)
    words, spaces = shard.words(start + first, stop)
    text = "".join(word + " " * space for word, space in zip(words, spaces, strict=True))
    text = " ".join(text.split())
    if len(text) > size or stop < end:
        cut = text.rfind(" ", size - 40, size)
        text = text[: cut if cut > 0 else size] + _CUT
    return "… " * (first > 0) + text


def passages(training: "TrainingCorpus", document: int, top_words: np.ndarray) -> tuple[str, str]:
    """An excerpt's `text` and `expanded`."""
    text = passage(training, document, top_words)
    if not text.endswith(_CUT):
        return text, ""
    return text, passage(training, document, top_words, _EXPANDED_CHARACTERS)


def best_distinct(excerpts: Iterable[Excerpt], num_topics: int) -> list[Excerpt]:
    """The best few and each label's best, in order of merit, less any that repeats a better one."""
    ranked: list[tuple[int, Excerpt]] = []
    seen: list[set[str]] = []
    labels: Counter[str | None] = Counter()
    for excerpt in sorted(excerpts, key=lambda excerpt: -excerpt.score):
        leading = len(ranked) < _LEADING
        if not leading and (excerpt.label is None or labels[excerpt.label] >= _PER_LABEL):
            continue
        pieces = {excerpt.text[at : at + 20] for at in range(max(len(excerpt.text) - 19, 1))}
        if all(2 * len(pieces & other) < len(pieces) for other in seen):
            labels[excerpt.label] += 1
            ranked.append((0 if leading else labels[excerpt.label], excerpt))
            seen.append(pieces)
    kept = sorted(ranked, key=lambda pair: pair[0])[: _places(num_topics)]
    return sorted((excerpt for _, excerpt in kept), key=lambda excerpt: -excerpt.score)


def _places(num_topics: int) -> int:
    return min(max(_TOTAL // num_topics, _FEWEST), _MOST)
