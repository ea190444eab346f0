"""The documents that represent each topic, and the passage of each that shows it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from ..corpus import TrainingCorpus

PER_TOPIC = 3
CANDIDATES = 8  # Some turn out to be copies of each other.
_AMPLE_LENGTH = 15  # Known tokens. A shorter document is easily pure, and shows little.
_PASSAGE, _SEARCHED = 20, 20_000  # Known tokens.
_TOKENS, _CHARACTERS = 160, 340
_LEAD = 24  # Tokens that a passage may go back, to start with its sentence.
_SENTENCE_ENDS = set(".!?。！？")


class Excerpt(NamedTuple):
    """A passage of a document that has `share` of its θ in the topic. `number` counts from 0."""

    text: str
    share: float
    score: float
    number: int
    id: str | None
    label: str | None
    date: str | None


def rate(theta: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """(D, K): how well each document represents each topic."""
    return theta * (lengths / (lengths + _AMPLE_LENGTH))[:, None]


def passage(training: "TrainingCorpus", document: int, top_words: np.ndarray) -> str:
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
    stop = min(end, start + first + _TOKENS)
    words, spaces = shard.words(start + first, stop)
    text = "".join(word + " " * space for word, space in zip(words, spaces, strict=True))
    text = " ".join(text.split())
    if len(text) > _CHARACTERS or stop < end:
        cut = text.rfind(" ", _CHARACTERS - 40, _CHARACTERS)
        text = text[: cut if cut > 0 else _CHARACTERS] + "\xa0…"
    return "… " * (first > 0) + text


def best_distinct(excerpts: Iterable[Excerpt]) -> list[Excerpt]:
    """The best few, less any that mostly repeats a better one."""
    chosen: list[Excerpt] = []
    seen: list[set[str]] = []
    for excerpt in sorted(excerpts, key=lambda excerpt: -excerpt.score):
        pieces = {excerpt.text[at : at + 20] for at in range(max(len(excerpt.text) - 19, 1))}
        if all(2 * len(pieces & other) < len(pieces) for other in seen):
            chosen.append(excerpt)
            seen.append(pieces)
        if len(chosen) == PER_TOPIC:
            break
    return chosen
