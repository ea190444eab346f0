"""What each subtheme holds, as sums that any cut can pool and later documents can add to."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy import sparse

from gensim_ext.runtime.lazy import cached
from gensim_ext.storage.records import Array, Record, Sparse

from .terms import MAX_TERMS, Terms


@dataclass(frozen=True, eq=False)
class SubthemeContents(Record):
    """One row for each of S subthemes. Numbers of documents are estimated from a sample.

    Attributes:
        total: the documents, with those that fit no subtheme.
        topics: the sum of the documents' θ.
        counts: the distinct sampled texts that hold each term.
    """

    total: int
    documents: Annotated[np.ndarray, Array(np.float64, "S", low=0)]
    topics: Annotated[np.ndarray, Array(np.float32, "S", "K", low=0)]
    counts: Annotated[sparse.csr_array, Sparse(np.float32, "S", "terms", low=0)]
    terms: Terms

    @cached
    def term_totals(self) -> np.ndarray:
        return self.counts.sum(axis=0)

    def plus(self, later: "SubthemeContents") -> "SubthemeContents":
        """Add a later fit's contents, whose subthemes are these and perhaps more."""
        added = len(later.documents) - len(self.documents)
        terms, places = self.terms.plus(later.terms)
        shape = (len(later.documents), len(terms))
        old, new = self.counts.tocoo(), later.counts.tocoo()
        counts = sparse.csr_array((old.data, (old.row, old.col)), shape)
        counts += sparse.csr_array((new.data, (new.row, places[new.col])), shape)
        kept = np.sort(np.argsort(-counts.sum(axis=0), kind="stable")[: 2 * MAX_TERMS])
        return SubthemeContents(
            self.total + later.total,
            np.pad(self.documents, (0, added)) + later.documents,
            np.pad(self.topics, ((0, added), (0, 0))) + later.topics,
            counts[:, kept],
            terms.take(kept),
        )
