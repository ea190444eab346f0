"""How often a word and each of its senses occur in each group of documents."""

from dataclasses import dataclass
from typing import Any

import numpy as np

TOTAL = "all"


@dataclass(frozen=True)
class Frequency:
    """`count` uses of `sense`, spread over so many `documents`, among a group's `words`."""

    group: Any
    sense: str
    count: int
    per_million: float
    documents: int
    words: int


def count_uses(
    documents: np.ndarray,
    senses: np.ndarray,
    labels: list[str],
    groups: list[Any],
    codes: np.ndarray,
    sizes: np.ndarray,
) -> list[Frequency]:
    """A row for each group and each of `labels`, among which "all" stands for every use.

    `documents` and `senses` describe the uses. Document d has `sizes[d]` words, and is in
    `groups[codes[d]]`.
    """
    words = np.bincount(codes, sizes, len(groups)).astype(np.int64).tolist()
    spreads = {label: [] for label in labels} | {TOTAL: documents.tolist()}
    for document, label in zip(documents.tolist(), senses, strict=True):
        spreads[label].append(document)
    rows = {}
    for label in labels:
        own = np.array(spreads[label], np.int64)
        rows[label] = [
            np.bincount(codes[d], None, len(groups)).tolist() for d in (own, np.unique(own))
        ]
    return [
        Frequency(group, label, counts[n], 1e6 * counts[n] / max(words[n], 1), spread[n], words[n])
        for label, (counts, spread) in rows.items()
        for n, group in enumerate(groups)
    ]
