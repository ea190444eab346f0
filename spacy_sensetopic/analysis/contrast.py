"""Which topics, themes and word senses differ between groups of documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from ..senses import Sense
from .contrast_groups import (
    PERIODS,
    Groups,
    are_dates,
    cuts_by_column,
    make_groups,
    named_columns,
    read_column,
    stated_order,
    with_iso_dates,
)
from .contrast_records import Contrast, NumberedDifference, SenseShares, WordDifference
from .contrast_statistics import ShareComparison, compare_shares, q_values, simes

MAX_GROUPS = 500  # More is almost surely a column of ids or of measurements.


@dataclass(frozen=True, eq=False, kw_only=True)
class DocumentProfiles:
    """What n documents are about, as a user's edits show it.

    Attributes:
        topics: (n, shown topics), with a column for each entry of `topic_names`.
        main_topics, themes: (n,), each document's number, or -1.
        topic_names, theme_names: by number.
        uses: (n, senses), how often a document uses each of `senses`. A word's are adjacent.
    """

    topics: np.ndarray
    main_topics: np.ndarray
    topic_names: Mapping[int, str]
    themes: np.ndarray
    theme_names: Mapping[int, str]
    uses: sparse.csr_array
    senses: Sequence[Sense]


@dataclass(frozen=True, eq=False)
class Design:
    """One comparison, of n documents that are made from some of `total` texts.

    Attributes:
        members: (n, total), 1 where a text is part of a document. Usually it is all of it.
        groups, strata: each document's.
    """

    column: str
    total: int
    members: sparse.csr_array
    groups: Groups
    strata: np.ndarray
    adjusted_for: list[str]


def plan_designs(
    groups: Any,
    *,
    adjust: Any = None,
    where: Any = None,
    period: str | None = None,
    cuts: Any = None,
    unit: Any = None,
) -> list[Design]:
    """Check the arguments of `SenseTopics.contrast`, and give a design for each column."""
    columns = named_columns(groups, "groups")
    others = {} if adjust is None else named_columns(adjust, "adjust")
    optional = {"where": where, "unit": unit}
    given = {name: read_column(one, name) for name, one in optional.items() if one is not None}
    if not columns:
        raise ValueError("groups has no column. Pass a list with one value for each text.")
    sizes = [(name, len(one[name])) for one in (columns, others, given) for name in one]
    total = sizes[0][1]
    if any(size != total for _, size in sizes):
        found = " and ".join(f"{name} has {size:,}" for name, size in sizes)
        raise ValueError(f"Every column needs one value for each text, but {found}.")
    if not set(given.get("where", ())) <= {True, False, None}:
        raise ValueError("where must hold True or False for each text, such as `stars >= 4`.")
    kept = np.flatnonzero(given.get("where", np.ones(total)))
    units = Groups.of(given["unit"]).codes if "unit" in given else np.arange(total)
    if period is not None:
        columns, others = ({n: with_iso_dates(one[n]) for n in one} for one in (columns, others))
    if period is not None and not (
        period in PERIODS and any(map(are_dates, (columns | others).values()))
    ):
        raise ValueError(
            f"period is {period!r}. It must be one of {', '.join(PERIODS)}, and needs a column of "
            "dates whose day and month cannot be confused, such as datetime.date values or "
            "'2019-03-07'. On the command line, --date-column and --date-format read other forms."
        )

    at = cuts_by_column(cuts, columns, others)

    def grouped(values: list[Any], name: str, order: list[Any] | None = None) -> Groups:
        return make_groups(
            [values[row] for row in kept.tolist()], name, period, at.get(name), order
        )

    held, designs = {name: grouped(values, name) for name, values in others.items()}, []
    for name, values in columns.items():
        # Of several columns, each may be adjusted for the others, and none for itself.
        rest = {other: one for other, one in held.items() if other != name or len(columns) == 1}
        own = grouped(values, name, stated_order(groups, name))
        designs.append(_design(name, units, kept, own, rest))
    return designs


def _design(
    column: str, units: np.ndarray, kept: np.ndarray, groups: Groups, held: dict[str, Groups]
) -> Design:
    table = np.stack([units[kept], groups.codes, *(one.codes for one in held.values())], axis=1)
    complete = np.flatnonzero((table >= 0).all(axis=1))
    table, first, documents = np.unique(
        table[complete], axis=0, return_index=True, return_inverse=True
    )
    groups, size = groups.take(complete[first]), len(first)
    if not 2 <= len(groups.names) <= MAX_GROUPS:
        remedy = "Check the column and any filter; for dates, choose a shorter period."
        if len(groups.names) > MAX_GROUPS:
            remedy = "Put dates in a longer period, or numbers in bins with cuts."
        raise ValueError(
            f"{column} has {len(groups.names):,} distinct values in the {size:,} documents that "
            f"can be compared, and a contrast takes from 2 to {MAX_GROUPS}. {remedy}"
        )
    table[:, :2] = 0
    strata = np.unique(table, axis=0, return_inverse=True)[1].reshape(-1)
    if len(np.unique(strata * len(groups.names) + groups.codes)) == strata.max() + 1:
        raise ValueError(
            f"No two documents with the same {' and '.join(map(str, held))} differ in {column}, so "
            "the one cannot be told from the other. Adjust for a coarser column, put its numbers "
            "in bins with cuts, or adjust for none."
        )
    entries = np.ones(len(complete)), (documents.reshape(-1), kept[complete])
    members = sparse.csr_array(entries, shape=(size, len(units)))
    return Design(column, len(units), members, groups, strata, list(held))


def check_text_count(texts: int, design: Design) -> None:
    if texts != design.total:
        raise ValueError(
            f"There are {texts:,} texts, and {design.total:,} values of {design.column}. Give one "
            "value for each text, in order."
        )


def contrast_profiles(profiles: DocumentProfiles, design: Design) -> Contrast:
    check_text_count(len(profiles.topics), design)
    members, (names, codes) = design.members, design.groups
    is_main = profiles.main_topics[:, None] == list(profiles.topic_names)
    in_theme = profiles.themes[:, None] == np.array(list(profiles.theme_names), np.int64)
    return Contrast(
        column=design.column,
        documents=dict(zip(names, np.bincount(codes).tolist(), strict=True)),
        left_out=design.total - members.nnz,
        adjusted_for=design.adjusted_for,
        topics=_numbered(profiles.topics, is_main, profiles.topic_names, design),
        themes=_numbered(in_theme, in_theme, profiles.theme_names, design),
        senses=_words((members @ profiles.uses).tocsc(), profiles.senses, design),
    )


def _numbered(
    values: np.ndarray, counted: np.ndarray, names: Mapping[int, str], design: Design
) -> list[NumberedDifference]:
    if not names:
        return []
    groups, codes = design.groups
    members = design.members
    found = compare_shares(members @ values / members.sum(axis=1)[:, None], codes, design.strata)
    counted = members @ counted > 0
    distances, p_values = found.distances, found.p_values
    return _ranked(
        [
            NumberedDifference(
                id=number,
                name=name,
                effect=float(distances[:, column].max()),
                p_value=float(p_values[column]),
                q_value=1.0,
                group=groups[_standing_out(distances[:, column], found.shares[:, column])],
                **_by_group(groups, found, column, codes[counted[:, column]]),
            )
            for column, (number, name) in enumerate(names.items())
        ]
    )


def _words(uses: sparse.csc_array, senses: Sequence[Sense], design: Design) -> list[WordDifference]:
    starts = [n for n, sense in enumerate(senses) if not n or sense.word != senses[n - 1].word]
    differences = []
    for start, end in zip(starts, [*starts[1:], len(senses)], strict=False):
        entries = slice(uses.indptr[start], uses.indptr[end])
        documents, rows = np.unique(uses.indices[entries], return_inverse=True)
        if len(np.unique(design.groups.codes[documents])) < 2:
            continue
        counts = np.zeros((len(documents), end - start))
        columns = np.repeat(np.arange(end - start), np.diff(uses.indptr[start : end + 1]))
        counts[rows, columns] = uses.data[entries]
        differences.append(_word(counts, senses[start:end], documents, design))
    return _ranked(differences)


def _word(
    counts: np.ndarray, senses: Sequence[Sense], documents: np.ndarray, design: Design
) -> WordDifference:
    groups, codes = design.groups.names, design.groups.codes[documents]
    strata = np.unique(design.strata[documents], return_inverse=True)[1]
    # Each document has one vote, however often it repeats the word.
    found = compare_shares(counts / counts.sum(axis=1, keepdims=True), codes, strata)
    distances = np.sqrt(found.divergences.sum(axis=1))
    group = int(distances.argmax())
    best = int(found.distances[group].round(9).argmax())  # Two senses tie, so this is the first.
    if np.count_nonzero(found.sizes) == 2:
        group = _standing_out(distances, np.where(found.sizes > 0, found.shares[:, best], -1))
    parts = [
        SenseShares(
            label=sense.label,
            name=getattr(sense, "name", ""),
            **_by_group(groups, found, column, codes[counts[:, column] > 0]),
        )
        for column, sense in enumerate(senses)
    ]
    return WordDifference(
        word=senses[best].word,
        label=parts[best].label,
        name=parts[best].name,
        senses=parts,
        effect=float(distances.max()),
        p_value=float(simes(found.cell_p_values.reshape(-1))),
        q_value=1.0,
        group=groups[group],
        **_by_group(groups, found, best, codes),
    )


def _standing_out(distances: np.ndarray, shares: np.ndarray) -> int:
    """The furthest group. Two groups are equally far from each other, and the larger share wins."""
    return int(np.where(np.isclose(distances, distances.max()), shares, -1).argmax())


def _by_group(
    groups: list[Any], found: ShareComparison, column: int, counted: np.ndarray
) -> dict[str, Any]:
    """The fields of `GroupShares`. `counted` has the group of each document to count."""
    shares: dict[Any, Any] = dict.fromkeys(groups)
    intervals = shares.copy()
    for code in np.flatnonzero(found.sizes).tolist():
        shares[groups[code]] = found.shares.item(code, column)
        intervals[groups[code]] = found.low.item(code, column), found.high.item(code, column)
    counts = dict(zip(groups, np.bincount(counted, minlength=len(groups)).tolist(), strict=True))
    return {"counts": counts, "shares": shares, "intervals": intervals}


def _ranked(differences: list[Any]) -> list[Any]:
    """With their q-values, and the largest effect first."""
    p_values = np.array([found.p_value for found in differences])
    tested = zip(
        differences, np.fmin(p_values, 1).tolist(), q_values(p_values).tolist(), strict=True
    )
    done = [replace(found, p_value=p, q_value=q) for found, p, q in tested]
    return sorted(done, key=lambda found: (-found.effect, found.q_value))
