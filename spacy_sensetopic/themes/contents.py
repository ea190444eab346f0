"""What each subtheme holds, as sums that any cut can pool and later documents can add to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from gensim_ext import Bundle

from .terms import MAX_TERMS, Terms, read_strings


@dataclass(frozen=True, eq=False)
class SubthemeContents:
    """One row for each of S subthemes. Numbers of documents are estimated from a sample.

    Attributes:
        documents: float64 (S,). `total` also counts those that fit no subtheme.
        topics: float32 (S, K), the sum of the documents' θ.
        counts: float32 (S, terms), the distinct sampled documents that hold each term.
        examples: a passage of each one's most typical document, or "".
    """

    total: int
    documents: np.ndarray
    topics: np.ndarray
    terms: Terms
    counts: sparse.csr_array
    examples: list[str]

    @cached_property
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
        examples = zip(self.examples + [""] * added, later.examples, strict=True)
        return SubthemeContents(
            self.total + later.total,
            np.pad(self.documents, (0, added)) + later.documents,
            np.pad(self.topics, ((0, added), (0, 0))) + later.topics,
            terms.take(kept),
            counts[:, kept],
            [first or second for first, second in examples],
        )

    def to_bundle(self) -> Bundle:
        counts = self.counts.tocoo()
        arrays = {
            "documents": self.documents,
            "topics": self.topics,
            "counts": counts.data,
            "rows": counts.row.astype(np.int32),
            "columns": counts.col.astype(np.int32),
        }
        bundle = Bundle("subthemes", {"total": self.total, "examples": self.examples}, arrays)
        bundle.add("terms", self.terms.to_bundle())
        return bundle

    @classmethod
    def from_bundle(cls, bundle: Bundle, size: int, topics: int) -> "SubthemeContents":
        terms = Terms.from_bundle(bundle.part("terms", "terms"))
        counts = bundle.array("counts", np.float32, (None,), 0)
        rows = bundle.array("rows", np.int32, counts.shape, 0, size - 1)
        columns = bundle.array("columns", np.int32, counts.shape, 0, len(terms) - 1)
        return cls(
            bundle.value("total", int),
            bundle.array("documents", np.float64, (size,), 0),
            bundle.array("topics", np.float32, (size, topics), 0),
            terms,
            sparse.csr_array((counts, (rows, columns)), (size, len(terms))),
            read_strings(bundle, "examples", size),
        )
