"""Topic shares in groups of documents."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gensim_ext import Bundle

MAX_LABELS = 200
OTHER = ""  # No label is empty, so this can name the pool of the rarer ones.


@dataclass(frozen=True, eq=False)
class Shares:
    """G groups of documents.

    Attributes:
        names: the groups, sorted.
        documents: int64 (G,), exact.
        sums: float64 (G, K), the documents' summed θ, estimated from a sample.
    """

    names: list[str]
    documents: np.ndarray
    sums: np.ndarray

    @property
    def means(self) -> np.ndarray:
        """(G, K), the mean θ of a group's documents; NaN if none of them was sampled."""
        with np.errstate(invalid="ignore"):
            return self.sums / self.sums.sum(axis=1, keepdims=True)

    @classmethod
    def from_bundle(cls, bundle: Bundle, num_topics: int) -> "Shares":
        """Format 1 saved these, where later formats save a `DocumentSample`."""
        names = bundle.value("names", list)
        if not all(isinstance(name, str) for name in names):
            raise bundle.damaged("its groups' names are not text")
        documents = bundle.array("documents", np.int64, (len(names),), 0)
        return cls(names, documents, bundle.array("sums", np.float64, (len(names), num_topics), 0))


def pool_rare(counts: Mapping[str, int], limit: int = MAX_LABELS) -> dict[str, str]:
    """Each name's new name: itself if it is among the `limit` most frequent, or else OTHER."""
    order = sorted(counts.keys() - {OTHER}, key=lambda name: (-counts[name], name))
    kept = set(order[:limit])
    return {name: name if name in kept else OTHER for name in counts}
