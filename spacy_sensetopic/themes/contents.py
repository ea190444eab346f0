"""What each subtheme holds, as sums that any cut can pool and later documents can add to."""

from dataclasses import dataclass
from itertools import combinations
from typing import Annotated

import numpy as np
from scipy import sparse

from gensim_ext.runtime.lazy import cached
from gensim_ext.storage.records import Array, Length, Record, Sparse

MAX_TERMS = 20_000
# A phrase of three words or more is kept only if this share of the texts with its rarest word have
# it. Pairs all stay, since an update finds new subjects by them.
_PHRASE_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Terms(Record):
    """Three spellings of each term. Inflections of one word or phrase are one term.

    Attributes:
        texts: as the corpus mostly writes it, such as "ATM fees".
        keys: its tokens as the vocabulary spells them, between tabs.
        stems: the same for their stems, which identify the term.
    """

    texts: Annotated[list[str], Length("terms")]
    keys: Annotated[list[str], Length("terms")]
    stems: Annotated[list[str], Length("terms")]

    def __len__(self) -> int:
        return len(self.texts)

    @cached
    def lengths(self) -> np.ndarray:
        """In tokens."""
        return np.array([key.count("\t") + 1 for key in self.keys], np.int64)

    @cached
    def numbers(self) -> dict[str, int]:
        """Of each term, by its `stems`."""
        return {stems: number for number, stems in enumerate(self.stems)}

    @cached
    def parts(self) -> list[list[int]]:
        """For each term, those of its words that are terms themselves."""
        return [
            [self.numbers[s] for s in own.split("\t") if s in self.numbers] for own in self.stems
        ]

    @cached
    def around(self) -> list[list[int]]:
        """For each term, the longer ones that it is a stretch of."""
        around: list[list[int]] = [[] for _ in self.stems]
        for number, stems in enumerate(own.split("\t") for own in self.stems):
            for start, end in combinations(range(len(stems) + 1), 2):
                if (inner := self.numbers.get("\t".join(stems[start:end]), number)) != number:
                    around[inner].append(number)
        return around

    def least_counts(self, counts: np.ndarray) -> np.ndarray:
        """The count that each term needs to be kept, given those of its words."""
        return _PHRASE_SHARE * np.array([counts[p].min() if len(p) > 2 else 0 for p in self.parts])

    def take(self, numbers: np.ndarray) -> "Terms":
        parts = (self.texts, self.keys, self.stems)
        return Terms(*([part[number] for number in numbers.tolist()] for part in parts))

    def plus(self, later: "Terms") -> tuple["Terms", np.ndarray]:
        """These terms and then the new ones, and where each of `later` is among them."""
        numbers = self.numbers.copy()
        places = np.array([numbers.setdefault(stems, len(numbers)) for stems in later.stems], int)
        new = later.take(np.flatnonzero(places >= len(self)))
        return Terms(self.texts + new.texts, self.keys + new.keys, self.stems + new.stems), places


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
