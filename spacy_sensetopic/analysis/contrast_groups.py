"""From a user's column of values to numbered groups."""

import operator
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..corpus.metadata import UNITS, choose_unit, is_period, period
from ..readers.dates import find_order, parse_date

PERIODS = ("auto", *UNITS)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Groups(NamedTuple):
    """Document d is in the group `names[codes[d]]`, or in none if its code is -1."""

    names: list[Any]
    codes: np.ndarray

    @classmethod
    def of(cls, values: Sequence[Hashable | None], order: Iterable[Any] | None = None) -> "Groups":
        present = set(values) - {None}
        names = sorted(present, key=_order) if order is None else [v for v in order if v in present]
        numbers = {name: number for number, name in enumerate(names)} | {None: -1}
        return cls(names, np.fromiter(map(numbers.__getitem__, values), np.int64, len(values)))

    def take(self, documents: np.ndarray) -> "Groups":
        """Those documents, all of which have a group, without the groups that are then empty."""
        present, codes = np.unique(self.codes[documents], return_inverse=True)
        return Groups([self.names[code] for code in present], codes)


def named_columns(given: Any, name: str) -> dict[Any, list[Any]]:
    """The columns of a mapping or a data frame, or else `given` as one column of this name."""
    if are_columns(given):
        return {key: read_column(given[key], f"{name}[{key!r}]") for key in given}
    own = getattr(given, "name", None)  # A pandas Series has one.
    return {own if isinstance(own, str) and own else name: read_column(given, name)}


def are_columns(given: Any) -> bool:
    return isinstance(given, Mapping) or hasattr(given, "columns")


def stated_order(given: Any, name: Any) -> list[Any] | None:
    """The values of a pandas categorical, in its own order."""
    column = given[name] if are_columns(given) else given
    categories = getattr(getattr(column, "dtype", None), "categories", None)
    return None if categories is None else list(dict.fromkeys(read_column(categories, name)))


def with_iso_dates(values: list[Any]) -> list[Any]:
    """A column of written dates, such as 31-Jul-18, in ISO 8601. Any other is left as it is."""
    written = set(values) - {None}
    if not all(isinstance(value, str) and _number(value) is None for value in written):
        return values
    order = find_order(written)
    try:
        days = {value: parse_date(value, order) for value in written}
    except ValueError:
        return values
    return list(map(days.get, values))


def read_column(values: Any, name: str) -> list[Any]:
    """Plain Python values, with None for a missing one and ISO 8601 text for a date."""
    if isinstance(values, str | bytes | Set) or not isinstance(values, Iterable):
        raise TypeError(f"{name} is {values!r:.60}. Pass a list with one value for each text.")
    return [_plain(value, name) for value in values]


def make_groups(
    values: list[Any],
    name: str,
    unit: str | None = None,
    cuts: Iterable[Any] | None = None,
    order: Iterable[Any] | None = None,
) -> Groups:
    """Group equal values; or those in one period or between two cuts.

    Days go into periods even without a `unit`, which is then chosen by the typical count.
    """
    present = [value for value in values if value is not None]
    if cuts is not None:
        return _cut(with_iso_dates(values), name, cuts)
    if are_dates(present) and (unit or any(_DAY.match(str(value)) for value in present)):
        days = [None if value is None else str(value)[:10] for value in values]
        if unit in (None, "auto"):
            unit = choose_unit(Counter(filter(None, days)))
        periods = {day: day and period(day, str(unit)) for day in set(days)}
        return Groups.of([periods[day] for day in days])
    return Groups.of(values, order)


def cuts_by_column(
    cuts: Any, columns: Mapping[Any, list[Any]], others: Mapping[Any, list[Any]]
) -> dict[Any, Any]:
    """Cuts that name no column are for each of the compared `columns` that they divide."""
    if cuts is None:
        return {}
    if isinstance(cuts, Mapping):
        if unknown := [name for name in cuts if name not in columns and name not in others]:
            raise ValueError(
                f"There are cuts for {unknown[0]!r}, which is neither compared nor adjusted for. "
                f"Name one of {', '.join(map(repr, [*columns, *others]))}."
            )
        return dict(cuts)
    cuts, divided = _listed(cuts), []
    for name, values in columns.items():
        with suppress(ValueError):
            divided += [name] * (len(make_groups(values, name, cuts=cuts).names) > 1)
    return dict.fromkeys(divided or columns, cuts)  # With none, cutting will say what is wrong.


def are_dates(values: Iterable[Any]) -> bool:
    """Whether every value that is present is an ISO 8601 date, month or year."""
    return all(is_period(str(value)) for value in set(values) - {None})


def select_rows(
    columns: Mapping[str, Sequence[str | None]], conditions: Iterable[tuple[str, str, str]]
) -> np.ndarray:
    """Which rows meet every (column, operator, value), or any of one column's `=` conditions.

    Numbers are compared as numbers, and text in any letter case. A year or a month is equal to
    every date within it.
    """
    required: dict[Any, np.ndarray] = {}
    for position, (name, sign, wanted) in enumerate(conditions):
        passes = {cell: _compare(cell, sign, wanted, name) for cell in set(columns[name])}
        found = np.array([passes[cell] for cell in columns[name]])
        if sign == "=" and not found.any():
            common = [str(cell) for cell, _ in Counter(filter(None, columns[name])).most_common(8)]
            raise ValueError(f"No row has {name}={wanted}. Common values: {', '.join(common)}.")
        key = name if sign == "=" else position
        required[key] = found | required.get(key, False)
    return np.all(list(required.values()), axis=0)


def _compare(cell: str | None, sign: str, wanted: str, name: str) -> bool:
    compare = _OPERATORS[sign]
    if _number(cell) is not None and _number(wanted) is not None:
        return compare(_number(cell), _number(wanted))
    if cell and are_dates([cell, wanted]):
        return compare(cell[: len(wanted)], wanted[: len(cell)])
    if sign in ("=", "!="):
        return compare((cell or "").casefold(), wanted.casefold())
    if cell is None:
        return False
    raise ValueError(
        f"Cannot tell whether {name} {sign} {wanted!r} for the value {cell!r:.60}. Both must be "
        "numbers, or both dates such as 2019-03-07."
    )


def _listed(cuts: Any) -> list[Any]:
    alone = isinstance(cuts, str) or not isinstance(cuts, Iterable)
    return read_column([cuts] if alone else cuts, "cuts")


def _cut(values: list[Any], name: str, given: Any) -> Groups:
    """A cut is the first value of the bin above it."""
    cuts = _listed(given)
    if not cuts or None in cuts:
        raise ValueError(f"cuts is {cuts!r}. List the numbers or dates at which bins start.")
    everything = {*values, *cuts} - {None}
    if all(_number(value) is not None for value in everything):
        key, lowest = _number, "under"
    elif are_dates(everything):
        key, lowest = _first_moment, "before"
    else:
        odd = [value for value in everything if _number(value) is None and not are_dates([value])]
        raise ValueError(
            f"Cannot cut {name} at {', '.join(map(str, cuts))}, because of the value "
            f"{min(map(str, odd or everything))!r:.60}. The column and the cuts must all be "
            "numbers, or all be dates such as 2019-03-07."
        )
    cuts = sorted({key(cut): cut for cut in cuts}.values(), key=key)
    between = [f"{low} to {lowest} {high}" for low, high in pairwise(cuts)]
    names, edges = [f"{lowest} {cuts[0]}", *between, f"from {cuts[-1]}"], list(map(key, cuts))
    bins = {value: names[bisect_right(edges, key(value))] for value in everything}
    return Groups.of([bins.get(value) for value in values], names)


def _plain(value: Any, name: str) -> Any:
    if not isinstance(value, str) and str(value) in ("None", "nan", "NaT", "<NA>"):
        return None
    if isinstance(value, date | np.datetime64):
        return str(value)[:10]
    if isinstance(value, str):
        return value.strip() or None
    if not isinstance(value, Hashable):
        raise TypeError(
            f"{name} holds a value of type {type(value).__name__}. Give one string, number or "
            "date for each text; for several columns, pass a dict of lists."
        )
    return value.item() if isinstance(value, np.generic) else value


def _number(value: Any) -> Any:
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    return number if np.isfinite(number) else None


def _first_moment(value: Any) -> Any:
    text = str(value)[:10]
    return text + "-01-01"[len(text) - 4 :]


def _order(value: Any) -> tuple[bool, float, str]:
    """Numbers first and by size, also where a file has made them text."""
    number = _number(value)
    return number is None, number or 0, str(value)
