"""Which topics, themes, codes and word senses differ between groups of documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from ..corpus.metadata import Groups, as_number
from ..senses import Sense
from .contrast_groups import divide, read_columns, read_groups
from .contrast_records import Contrast, NumberedDifference, SenseShares, WordDifference
from .contrast_statistics import (
    CLEAR,
    Rows,
    Shares,
    combined,
    compare_shares,
    q_values,
    with_likeness,
)
from .sample import BLANK, BRIEF, UNKNOWN

MAX_GROUPS = 500  # More is almost surely a column of ids or of measurements.
_FEWEST_USES = 10  # Documents. A word in fewer is not tested, as it would only dilute the rest.
_STRATUM_ROWS = 20  # A column of numbers with this many rows for each is adjusted for exactly.


@dataclass(frozen=True, eq=False, kw_only=True)
class DocumentProfiles:
    """What n documents are about, as a user's edits show it.

    Attributes:
        names: of the "topics", "themes" and "codes", by number. `hidden` ones are not tested.
        topics: (n, any), with a column for each of their names. `theta` is without the edits.
        main_topics, themes: (n,), each document's number, -1 for none, or UNKNOWN.
        codes: (n, any), 1 where a code applies, 0 where it does not, or UNKNOWN.
        uses: (n, senses), how often a document uses each of `senses`. A word's are adjacent.
        sizes, copies, weights: (n,), as in `DocumentSample`.
    """

    names: Mapping[str, Mapping[int, str]]
    hidden: Mapping[str, Sequence[int]] = field(default_factory=dict)
    topics: np.ndarray
    theta: np.ndarray
    main_topics: np.ndarray
    themes: np.ndarray
    codes: np.ndarray
    uses: sparse.csr_array
    senses: Sequence[Sense]
    sizes: np.ndarray
    copies: np.ndarray
    weights: np.ndarray

    @property
    def blank(self) -> np.ndarray:
        return (self.sizes == BLANK) & (self.themes < 0) & (self.codes <= 0).all(axis=1)

    def of_kind(self, kind: str) -> tuple[Any, ...]:
        """(n, m) shares and whether each counts as a document with the item; and the known rows."""
        if kind == "codes":
            return self.codes > 0, self.codes > 0, (self.codes >= 0).all(axis=1)
        numbers = self.main_topics if kind == "topics" else self.themes
        counted = numbers[:, None] == list(self.names[kind])
        if kind == "topics":  # With no known word, a document's topics are only the prior.
            return self.topics, counted, (numbers != UNKNOWN) & (self.sizes != BLANK)
        return counted, counted, numbers != UNKNOWN


@dataclass(frozen=True, eq=False)
class Design:
    """One comparison of n texts. Those left out have no group, and those with no unit have -1."""

    column: str
    groups: Groups
    units: np.ndarray
    held: Mapping[str, Groups] = field(default_factory=dict)

    def adjustment(self) -> tuple[np.ndarray, np.ndarray]:
        """(n,) strata, and (n, any) columns for regression: a line that bends between bins."""
        size = int(np.count_nonzero(self.groups.codes >= 0))
        strata, numbers = [0 * self.units], [np.empty((len(self.units), 0))]
        for column in self.held.values():
            values = [as_number(name) for name in column.names]
            if None in values or len(values) <= max(size / _STRATUM_ROWS, 2):
                strata.append(column.codes)
                continue
            own, bins = np.array(values)[column.codes], max(round(size ** (1 / 3) / 2), 1)
            edges = np.unique(np.quantile(own[column.codes >= 0], np.arange(bins) / bins))
            strata.append(edges.searchsorted(own, "right"))
            hinges = (own[:, None] - edges).clip(0, np.append(np.diff(edges), np.inf))
            numbers.append(hinges / hinges.max(axis=0).clip(1e-12))
        return combined(*strata), np.hstack(numbers)


def plan_designs(
    groups: Any,
    *,
    adjust: Any = None,
    where: Any = None,
    period: str | None = None,
    cuts: Any = None,
    unit: Any = None,
) -> list[Design]:
    """Check the arguments of `SenseTopicModel.contrast`, and give a design for each column."""
    columns = read_columns(groups, "groups")
    others = {} if adjust is None else read_columns(adjust, "adjust")
    optional = {"where": where, "unit": unit}
    given = {name: read_groups(one, name) for name, one in optional.items() if one is not None}
    if not columns:
        raise ValueError("groups has no column. Pass a list with one value for each text.")
    sizes = [(name, len(one[name].codes)) for one in (columns, others, given) for name in one]
    if len({size for _, size in sizes}) > 1:
        found = " and ".join(f"{name} has {size:,}" for name, size in sizes)
        raise ValueError(f"Every column needs one value for each text, but {found}.")
    wanted = given["where"].values if "where" in given else [True] * sizes[0][1]
    if not set(wanted) <= {True, False, None}:
        raise ValueError("where must hold True or False for each text, such as `stars >= 4`.")
    units = given["unit"].codes if "unit" in given else np.full(len(wanted), -1)
    kept = np.array(wanted, bool)
    columns, others = ({n: one[n].only(kept) for n in one} for one in (columns, others))
    columns, others = divide(columns, others, period, cuts)
    designs = []
    for name, own in columns.items():
        # Of several columns, each may be adjusted for the others, and none for itself.
        held = {other: one for other, one in others.items() if other != name or len(columns) == 1}
        complete = np.all([kept, *(one.codes >= 0 for one in held.values())], axis=0)
        designs.append(_checked(Design(name, own.only(complete), units, held)))
    return designs


def _checked(design: Design) -> Design:
    column, groups, kept = design.column, design.groups, design.groups.codes >= 0
    if not 2 <= len(groups.names) <= MAX_GROUPS:
        remedy = "Check the column and any filter; for dates, choose a shorter period."
        if len(groups.names) > MAX_GROUPS:
            remedy = "Put dates in a longer period, or numbers in bins with cuts."
        raise ValueError(
            f"{column} has {len(groups.names):,} distinct values in the {kept.sum():,} documents "
            f"that can be compared, and a contrast takes from 2 to {MAX_GROUPS}. {remedy}"
        )
    strata = design.adjustment()[0][kept]
    if combined(strata, groups.codes[kept]).max() == combined(strata).max():
        raise ValueError(
            f"No two documents with like {' and '.join(map(str, design.held))} differ in {column}, "
            "so the one cannot be told from the other. Adjust for a coarser column, or for none."
        )
    return design


class Comparison:
    """The arrays of one contrast, for the report and for `contrast_profiles` alike.

    Attributes:
        documents, blank: each group's size.
        items: the "topics", "themes" and "codes" that any document is known to have or lack.
        words: every word that is used, with its senses.
    """

    def __init__(self, profiles: DocumentProfiles, design: Design) -> None:
        groups, weights = design.groups, profiles.weights * (profiles.main_topics != UNKNOWN)
        self.documents = groups.tally(weights * ~profiles.blank)
        self.blank = groups.tally(weights * profiles.blank)
        self.items: dict[str, Shares] = {}
        self.words: dict[str, Shares] = {}
        self.reach = 0
        if (~profiles.blank & (groups.codes >= 0)).any():
            with threadpool_limits(1, "blas"):
                self._compare(profiles, *_distinct_rows(profiles, design))
            self._correct()

    def _compare(self, profiles: DocumentProfiles, rows: Rows, pooling: sparse.csr_array) -> None:
        rows = with_likeness(rows, pooling @ profiles.theta)
        self.reach = rows.reach
        for kind, names in profiles.names.items():
            values, counted, known = (pooling @ one for one in profiles.of_kind(kind))
            if not names or not (own := np.flatnonzero(known > 0.999)).size:
                continue
            found = compare_shares(values[own], counted[own], rows.take(own), list(names))
            for array in (found.low, found.high, found.distances, found.p_values):
                array[..., np.isin(found.ids, profiles.hidden.get(kind, ()))] = np.nan
            self.items[kind] = found
        uses, start = (pooling @ profiles.uses).tocsc(), 0
        for word, senses in groupby(profiles.senses, lambda sense: sense.word):
            numbers = [sense.number for sense in senses]
            part, start = uses[:, start : start + len(numbers)], start + len(numbers)
            if (own := np.unique(part.indices)).size:
                counts = part.toarray()[own]
                # Each document has one vote, however often it repeats the word.
                values = counts / counts.sum(axis=1, keepdims=True)
                found = compare_shares(values, counts > 0, rows.take(own), numbers, parts=True)
                found.p_values[:] = np.nan if len(own) < _FEWEST_USES else found.p_values
                self.words[word] = found

    def _correct(self) -> None:
        """One correction over all the items and words."""
        items, words = list(self.items.values()), list(self.words.values())
        by_word = np.array([one.p_values[0] for one in words])
        *rates, by_word = q_values([*(one.p_values for one in items), by_word])
        for one, own in zip(items + words, [*rates, *by_word], strict=True):
            one.q_values[:] = own
            one.trends[~(one.q_values < CLEAR)] = 0


def _distinct_rows(profiles: DocumentProfiles, design: Design) -> tuple[Rows, sparse.csr_array]:
    """One row for the copies of a text in a group, and the matrix that averages them.

    People give the same brief answer by themselves, so it is taken to be copied only as often as
    the longer texts are.
    """
    strata, numbers = design.adjustment()
    kept = np.flatnonzero((design.groups.codes >= 0) & ~profiles.blank)
    texts = np.where(profiles.copies[kept] < 0, -1 - kept, profiles.copies[kept])
    cells = combined(design.units[kept], design.groups.codes[kept], strata[kept], texts)
    long, order = profiles.sizes[kept] > BRIEF, np.argsort(cells, kind="stable")
    earlier = np.argsort(order) - cells[order].searchsorted(cells)
    usual = max(long.sum(), 1) / max(len(np.unique(cells[long])), 1)
    cells = combined(cells, (earlier // usual).astype(int) * ~long)
    firsts = kept[np.unique(cells, return_index=True)[1]]
    groups, units = design.groups.codes[firsts], design.units[firsts]
    order = np.lexsort((firsts, groups * (units >= 0), units))
    cells, firsts, weights = np.argsort(order)[cells], firsts[order], profiles.weights[kept]
    totals = np.bincount(cells, weights)
    rows = Rows(
        groups=groups[order],
        strata=combined(strata[firsts]),
        units=units[order].astype(np.int64),
        numbers=numbers[firsts],
        places=np.argsort(np.argsort(firsts)),
        weights=totals / np.bincount(cells),
        copies=np.bincount(cells),
        count=len(design.groups.names),
        ordered=design.groups.ordered,
    )
    shape = len(firsts), len(strata)
    return rows, sparse.csr_array((weights / totals[cells], (cells, kept)), shape)


def check_text_count(texts: int, design: Design) -> None:
    if texts != len(design.units):
        raise ValueError(
            f"There are {texts:,} texts, and {len(design.units):,} values of {design.column}. Give "
            "one value for each text, in order."
        )


def contrast_profiles(profiles: DocumentProfiles, design: Design) -> Contrast:
    check_text_count(len(profiles.topics), design)
    found, groups = Comparison(profiles, design), design.groups.names
    kinds: dict[str, list[Any]] = {"topics": [], "themes": [], "codes": [], "senses": []}
    for kind, shares in found.items.items():
        for at, (number, name) in enumerate(profiles.names[kind].items()):
            fields = _by_group(shares, at, groups) | _verdict(shares, at, groups)
            kinds[kind].append(NumberedDifference(id=number, name=name, **fields))
    for word, senses in groupby(profiles.senses, lambda sense: sense.word):
        if word in found.words and np.count_nonzero((shares := found.words[word]).documents) > 1:
            parts = [
                SenseShares(label=sense.label, name=sense.name, **_by_group(shares, at, groups))
                for at, sense in enumerate(senses)
            ]
            moved = np.abs(shares.means[shares.distances[:, 0].argmax()] - shares.overall)
            at = int(np.nan_to_num(moved).round(9).argmax())  # Two senses tie: this is the first.
            fields = vars(parts[at]) | _verdict(shares, at, groups) | {"counts": parts[0].documents}
            kinds["senses"].append(WordDifference(word=word, senses=parts, **fields))
    return Contrast(
        column=design.column,
        documents=found.documents,
        blank=found.blank,
        left_out=int(np.count_nonzero(design.groups.codes < 0)),
        adjusted_for=list(design.held),
        reach=found.reach,
        **{kind: sorted(own, key=lambda d: (-d.effect, d.q_value)) for kind, own in kinds.items()},
    )


def _by_group(shares: Any, at: int, groups: list[Any]) -> dict[str, Any]:
    """The fields of `GroupShares`."""
    means, low, high = (one[:, at].tolist() for one in (shares.means, shares.low, shares.high))
    columns = {
        "documents": shares.documents.tolist(),
        "counts": shares.counts[:, at].tolist(),
        "shares": [None if np.isnan(mean) else mean for mean in means],
        "intervals": [None if np.isnan(one[0]) else one for one in zip(low, high, strict=True)],
    }
    fields = {name: dict(zip(groups, own, strict=True)) for name, own in columns.items()}
    return fields | {"trend": int(shares.trends[at])}


def _verdict(shares: Shares, at: int, groups: list[Any]) -> dict[str, Any]:
    """The fields of `Difference`. Two groups are equally far apart, so the larger share wins."""
    distances, means = shares.distances[:, at], np.nan_to_num(shares.means[:, at], nan=-1)
    furthest = np.isclose(distances, distances.max()) | (np.count_nonzero(means >= 0) == 2)
    return {
        "effect": float(distances.max()),
        "p_value": float(np.fmin(shares.p_values[at], 1)),
        "q_value": float(np.fmin(shares.q_values[at], 1)),
        "group": groups[np.where(furthest, means, -1).argmax()],
    }
