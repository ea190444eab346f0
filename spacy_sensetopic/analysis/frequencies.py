"""How often a word and each of its senses occur in each group of documents."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .contrast_groups import Groups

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
    uses: Iterable[tuple[str, int]], labels: list[str], groups: Groups, sizes: np.ndarray
) -> list[Frequency]:
    """A row for each label in each group that has words.

    `uses` are (label, document) pairs, and document d has `sizes[d]` words.
    """
    names, codes = [*groups.names, None], (groups.codes % (len(groups.names) + 1)).tolist()
    words = np.bincount(codes, sizes).astype(np.int64).tolist()
    times = Counter(uses)
    counts = Counter((label, codes[document]) for label, document in times.elements())
    spread = Counter((label, codes[document]) for label, document in times)
    return [
        Frequency(
            names[n], label, counts[label, n], 1e6 * counts[label, n] / size, spread[label, n], size
        )
        for label in labels
        for n, size in enumerate(words)
        if size
    ]
