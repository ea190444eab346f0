"""Topic shares in groups of documents, as sums that later documents can add to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gensim_ext import Bundle

from .metadata import Column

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

    @classmethod
    def blank(cls, column: Column, num_topics: int) -> "Shares":
        return cls(column.names, column.counts, np.zeros((len(column.names), num_topics)))

    @property
    def means(self) -> np.ndarray:
        """(G, K), the mean θ of a group's documents; NaN if none of them has a known word."""
        with np.errstate(invalid="ignore"):
            return self.sums / self.sums.sum(axis=1, keepdims=True)

    def renamed(self, names: Sequence[str | None]) -> "Shares":
        """Pool the groups that get the same new name, and drop those that get none."""
        column = Column.of(names)
        kept = column.codes >= 0
        documents = np.zeros(len(column.names), np.int64)
        sums = np.zeros((len(column.names), self.sums.shape[1]))
        np.add.at(documents, column.codes[kept], self.documents[kept])
        np.add.at(sums, column.codes[kept], self.sums[kept])
        return Shares(column.names, documents, sums)

    def plus(self, other: "Shares") -> "Shares":
        names = self.names + other.names
        documents = np.concatenate([self.documents, other.documents])
        return Shares(names, documents, np.vstack([self.sums, other.sums])).renamed(names)

    def to_bundle(self) -> Bundle:
        arrays = {"documents": self.documents, "sums": self.sums}
        return Bundle("shares", {"names": self.names}, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle, num_topics: int) -> "Shares":
        names = bundle.value("names", list)
        if not all(isinstance(name, str) for name in names):
            raise bundle.damaged("its groups' names are not text")
        documents = bundle.array("documents", np.int64, (len(names),), 0)
        return cls(names, documents, bundle.array("sums", np.float64, (len(names), num_topics), 0))


def pool_rare(names: list[str], counts: np.ndarray, limit: int = MAX_LABELS) -> list[str]:
    """The names, with OTHER in place of all but the `limit` most frequent."""
    order = [names[index] for index in np.argsort(-counts, kind="stable")]
    kept = set([name for name in order if name != OTHER][:limit])
    return [name if name in kept else OTHER for name in names]
