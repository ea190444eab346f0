"""A weighted sample of the documents that have a label or a date.

Shares, intervals and contrasts are worked out from it when they are shown, so they follow any
length of period, any merge and any cut of the themes.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from gensim_ext import Bundle

from ..corpus.metadata import Column, choose_unit, is_period, period
from ..corpus.sampling import draw_weighted
from .shares import Shares, pool_rare

KIND = "document-sample"
NO_THEMES = -2  # The subtheme of a row that was read before the model had themes.
NO_USES = np.empty((0, 5), np.int32)
_COARSE_STEP = 0.05  # Of θ without examples: a row then shows its few main topics, roughly.
_BY_ROW = {"weights": np.float64, "pooled": np.bool_, "subthemes": np.int32}


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups that one column makes. `rows` gives each sampled row's, and `sizes` is exact."""

    rows: Column
    sizes: Counter[str]

    @classmethod
    def of(cls, values: list[str | None], sizes: Counter[str]) -> "Grouping":
        column = Column.of([*values, *sizes])
        return cls(column.take(np.arange(len(values))), sizes)

    @property
    def names(self) -> list[str]:
        return self.rows.names

    @property
    def documents(self) -> np.ndarray:
        """int64 (G,), in the order of `names`."""
        return np.array([self.sizes[name] for name in self.names], np.int64)

    def renamed(self, rename: Callable[[str], str | None]) -> "Grouping":
        """Pool the groups that get the same new name, and drop those that get none."""
        names = list(map(rename, self.names))
        sizes: Counter[str] = Counter()
        for old, new in zip(self.names, names, strict=True):
            if new is not None:
                sizes[new] += self.sizes[old]
        return Grouping(self.rows.renamed(names), sizes)

    def by_period(self, unit: str) -> "Grouping":
        return self.renamed(lambda date: period(date, unit))

    def commonest(self, limit: int) -> "Grouping":
        return self.renamed(pool_rare(self.sizes, limit).get)

    def plus(self, other: "Grouping") -> "Grouping":
        return Grouping.of(self.rows.values + other.rows.values, self.sizes + other.sizes)

    def take(self, rows: np.ndarray) -> "Grouping":
        return Grouping(self.rows.take(rows), self.sizes)


@dataclass(frozen=True, eq=False, kw_only=True)
class DocumentSample:
    """N rows, each a document.

    Attributes:
        weights: (N,), how many documents a row stands for.
        pooled: bool (N,). Such a row is the mean of a whole group, which is all that format 1
            kept. It gives shares, but no interval and no contrast.
        labels, dates: each row's, and the exact number of documents with each.
        topics: float32 (N, K), θ. A document with no known word has the prior, as when annotated.
        subthemes: int32 (N,), as the theme model numbers them; -1 for none, or NO_THEMES.
        uses: int32 (M, 5): a row; an ambiguous word's id; how many senses it had then, since an
            update may add one; a sense's number; and that sense's count in the row.
    """

    weights: np.ndarray
    pooled: np.ndarray
    labels: Grouping
    dates: Grouping
    topics: np.ndarray
    subthemes: np.ndarray
    uses: np.ndarray

    def __len__(self) -> int:
        return len(self.weights)

    def shares(self, groups: Grouping) -> Shares:
        rows = np.flatnonzero(groups.rows.codes >= 0)
        members = (self.weights[rows], (groups.rows.codes[rows], rows))
        sums = sparse.csr_array(members, shape=(len(groups.names), len(self))) @ self.topics
        return Shares(groups.names, groups.documents, sums)

    def plus(self, other: "DocumentSample") -> "DocumentSample":
        labels = self.labels.plus(other.labels)
        return DocumentSample(
            **{
                name: np.concatenate([getattr(self, name), getattr(other, name)])
                for name in _BY_ROW
            },
            labels=labels.renamed(pool_rare(labels.sizes).get),
            dates=self.dates.plus(other.dates),
            topics=np.vstack([self.topics, other.topics]),
            uses=np.vstack([self.uses, other.uses + np.array([len(self), 0, 0, 0, 0], np.int32)]),
        )

    def take(self, rows: np.ndarray) -> "DocumentSample":
        places = np.full(len(self), -1, np.int32)
        places[rows] = np.arange(len(rows))
        uses = np.column_stack([places[self.uses[:, 0]], self.uses[:, 1:]])
        return DocumentSample(
            **{name: getattr(self, name)[rows] for name in _BY_ROW},
            labels=self.labels.take(rows),
            dates=self.dates.take(rows),
            topics=self.topics[rows],
            uses=uses[uses[:, 0] >= 0],
        )

    def thinned(self, size: int, seed: int) -> "DocumentSample":
        """About `size` of the rows, weighted to stand for the rest."""
        if len(self) <= size:
            return self
        columns = [self.labels.rows, self.dates.by_period(choose_unit(self.dates.sizes)).rows]
        rows, drawn = draw_weighted(self.weights * ~self.pooled, size, columns, seed)
        weights = self.weights * self.pooled
        weights[rows] = drawn
        return replace(self, weights=weights).take(np.flatnonzero(weights))

    def blurred(self, short: np.ndarray) -> "DocumentSample":
        """The same groups' shares, with nothing from which a document's words could be worked out.

        The exact θ of a `short` text points to its few words. So it is rounded coarsely, and what
        one row loses goes to the next of its group, which keeps the group's sum.
        """
        order = np.lexsort((self.dates.rows.codes, self.labels.rows.codes))
        sample, rows = self.take(order), short[order]
        steps = np.round(np.cumsum(sample.topics[rows], axis=0, dtype=np.float64) / _COARSE_STEP)
        sample.topics[rows] = np.diff(steps, axis=0, prepend=0) * _COARSE_STEP
        return replace(sample, uses=NO_USES)

    @classmethod
    def of_shares(cls, labels: Shares, periods: Shares) -> "DocumentSample":
        """One pooled row for each label and each period of a format 1 summary."""
        sums, blanks = np.vstack([labels.sums, periods.sums]), [None]
        weights = sums.sum(axis=1)
        values = (
            labels.names + blanks * len(periods.names),
            blanks * len(labels.names) + periods.names,
        )
        by_label, by_date = (
            Grouping.of(own, Counter(dict(zip(part.names, part.documents.tolist(), strict=True))))
            for own, part in zip(values, (labels, periods), strict=True)
        )
        return cls(
            weights=weights,
            pooled=np.ones(len(sums), bool),
            labels=by_label,
            dates=by_date,
            topics=(sums / weights[:, None].clip(1e-12)).astype(np.float32),
            subthemes=np.full(len(sums), NO_THEMES, np.int32),
            uses=NO_USES,
        )

    def to_bundle(self) -> Bundle:
        bundle = Bundle(
            KIND, {}, {name: getattr(self, name) for name in (*_BY_ROW, "topics", "uses")}
        )
        for name, groups in (("labels", self.labels), ("dates", self.dates)):
            bundle.meta[name] = groups.names
            bundle.arrays |= {name: groups.rows.codes, f"{name}_sizes": groups.documents}
        return bundle

    @classmethod
    def from_bundle(cls, bundle: Bundle, num_topics: int) -> "DocumentSample":
        topics = bundle.array("topics", np.float32, (None, num_topics), 0)
        uses, shape = bundle.array("uses", np.int32, (None, 5), 0), (len(topics),)
        if (uses[:, 0] >= len(topics)).any():
            raise bundle.damaged("it counts senses in a document that it lacks")

        def groups(name: str, is_name: Callable[[str], bool]) -> Grouping:
            names = bundle.value(name, list)
            if not all(isinstance(one, str) and is_name(one) for one in names):
                raise bundle.damaged(f"its {name} are malformed")
            sizes = bundle.array(f"{name}_sizes", np.int64, (len(names),), 0).tolist()
            codes = bundle.array(name, np.int32, shape, -1, len(names) - 1)
            return Grouping(Column(names, codes), Counter(dict(zip(names, sizes, strict=True))))

        return cls(
            **{name: bundle.array(name, dtype, shape) for name, dtype in _BY_ROW.items()},
            labels=groups("labels", lambda _: True),
            dates=groups("dates", is_period),
            topics=topics,
            uses=uses,
        )
