"""From a user's column of values to numbered groups."""

import operator
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from datetime import date
from itertools import pairwise
from typing import Any

import numpy as np

from ..corpus.metadata import UNITS, Groups, as_number, first_day, is_period
from ..readers import cell_value
from ..readers.dates import find_order, parse_date

PERIODS = ("auto", *UNITS)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_CONDITION = re.compile(r"(.+?)(!=|<=|>=|==?|<|>)(.*)", re.DOTALL)
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def are_columns(given: Any) -> bool:
    return isinstance(given, Mapping) or hasattr(given, "columns")


def read_columns(given: Any, name: str) -> dict[Any, Groups]:
    """The columns of a mapping or a data frame, or else `given` as one column of this name."""
    if are_columns(given):
        return {key: read_groups(given[key], f"{name}[{key!r}]") for key in given}
    own = getattr(given, "name", None)  # A pandas Series has one.
    return {own if isinstance(own, str) and own else name: read_groups(given, name)}


def read_groups(values: Any, name: str) -> Groups:
    """Equal values, such as 5 and "5.0", under their shortest spelling. Dates become ISO 8601."""
    if isinstance(values, str | bytes | Set) or not isinstance(values, Iterable):
        raise TypeError(f"{name} is {values!r:.60}. Pass a list with one value for each text.")
    plain = [_plain(value, name) for value in values]
    keys = {value: cell_value(value) for value in set(plain)}
    names = {keys[one]: one for one in sorted(keys, key=lambda one: (-len(str(one)), repr(one)))}
    order = getattr(getattr(values, "dtype", None), "categories", None)  # A pandas categorical's.
    if order is not None:
        order = dict.fromkeys(names.get(cell_value(_plain(one, name))) for one in order)
    return Groups.of([None if keys[one] is None else names[keys[one]] for one in plain], order)


def make_groups(
    values: Any, name: str = "groups", *, period: str | None = None, cuts: Any = None
) -> Groups:
    """Group equal values; or dates by `period`, or numbers or dates between `cuts`."""
    (found,) = divide({name: read_groups(values, name)}, {}, period, cuts)[0].values()
    return found


def divide(
    columns: dict[Any, Groups], others: dict[Any, Groups], period: str | None, cuts: Any
) -> list[dict[Any, Groups]]:
    """Put both sets of columns in periods and bins. Days go into periods even without a `period`.

    Cuts that name no column are for each of the compared `columns` that they divide.
    """
    every = columns | others
    dated = any(_are_dates(_with_iso_dates(one).names) for one in every.values() if period)
    if period is not None and not (period in PERIODS and dated):
        raise ValueError(
            f"period is {period!r}. It must be one of {', '.join(PERIODS)}, and needs a column of "
            "dates whose day and month cannot be confused, such as datetime.date values or "
            "'2019-03-07'. On the command line, --date-column and --date-format read other forms."
        )
    if cuts is not None and not isinstance(cuts, Mapping):
        cuts, divided = _listed(cuts), []
        for name, groups in columns.items():
            with suppress(ValueError):
                divided += [name] * (len(_cut(groups, name, cuts).names) > 1)
        cuts = dict.fromkeys(divided or columns, cuts)  # With none, cutting says what is wrong.
    if unknown := [name for name in cuts or () if name not in every]:
        raise ValueError(
            f"There are cuts for {unknown[0]!r}, which is neither compared nor adjusted for. "
            f"Name one of {', '.join(map(repr, every))}."
        )

    def binned(groups: Groups, name: str) -> Groups:
        if cuts and name in cuts:
            return _cut(groups, name, _listed(cuts[name]))
        groups = _with_iso_dates(groups) if period else groups
        if _are_dates(groups.names) and (period or any(map(_DAY.match, map(str, groups.names)))):
            return groups.renamed(lambda day: str(day)[:10]).by_period(period or "auto")
        return groups

    return [{name: binned(one[name], name) for name in one} for one in (columns, others)]


class Conditions:
    """Conditions such as "stars<=2". A row must meet all, or any of several `=` on one column.

    Numbers are compared as numbers, and text in any letter case. A year or a month is equal to
    every date within it.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self._parts = []
        for text in texts:
            if not (match := _CONDITION.fullmatch(text)):
                raise ValueError(
                    f"--where is {text!r}; expected a column, one of = != < <= > >=, and a value. "
                    "Put it in quotes, as in --where 'stars<=2'."
                )
            self._parts.append((match[1].strip(), match[2].replace("==", "="), match[3]))
        self.columns = list(dict.fromkeys(name for name, _, _ in self._parts))

    def select(self, columns: Mapping[str, Sequence[Any]]) -> np.ndarray | None:
        """A bool for each row of these columns, or None if there is no condition."""
        required: dict[Any, np.ndarray] = {}
        for position, (name, sign, wanted) in enumerate(self._parts):
            cells, value = Counter(columns[name]), cell_value(wanted) or ""
            passes = {cell: _compare(cell_value(cell), sign, value, name) for cell in cells}
            found = np.array([passes[cell] for cell in columns[name]])
            if sign == "=" and not found.any():
                common = ", ".join(str(cell) for cell, _ in cells.most_common(8) if cell)
                raise ValueError(f"No row has {name}={wanted.strip()}. Common values: {common}.")
            key = name if sign == "=" else position
            required[key] = found | required.get(key, False)
        return np.all(list(required.values()), axis=0) if required else None


def _compare(cell: str | None, sign: str, wanted: str, name: str) -> bool:
    compare = _OPERATORS[sign]
    if as_number(cell) is not None and as_number(wanted) is not None:
        return compare(as_number(cell), as_number(wanted))
    if cell and _are_dates([cell, wanted]):
        return compare(cell[: len(wanted)], wanted[: len(cell)])
    if sign in ("=", "!="):
        return compare((cell or "").casefold(), wanted.casefold())
    if cell is None:
        return False
    raise ValueError(
        f"Cannot tell whether {name} {sign} {wanted!r} for the value {cell!r:.60}. Both must be "
        "numbers, or both dates such as 2019-03-07."
    )


def _are_dates(values: Iterable[Any]) -> bool:
    return all(is_period(str(value)) for value in values)


def _with_iso_dates(groups: Groups) -> Groups:
    """A column of written dates, such as 31-Jul-18, in ISO 8601. Any other is left as it is."""
    if all(isinstance(name, str) and as_number(name) is None for name in groups.names):
        order = find_order(groups.names)
        with suppress(ValueError):
            return groups.renamed(lambda name: parse_date(name, order))
    return groups


def _listed(cuts: Any) -> list[Any]:
    alone = isinstance(cuts, str) or not isinstance(cuts, Iterable)
    return read_groups([cuts] if alone else cuts, "cuts").values


def _cut(groups: Groups, name: str, cuts: list[Any]) -> Groups:
    """A cut is the first value of the bin above it."""
    if not cuts or None in cuts:
        raise ValueError(f"cuts is {cuts!r}. List the numbers or dates at which bins start.")
    groups = _with_iso_dates(groups)
    everything = [*groups.names, *cuts]
    if all(as_number(value) is not None for value in everything):
        key, lowest = as_number, "under"
    elif _are_dates(everything):
        key, lowest = lambda value: first_day(str(value)[:10]), "before"
    else:
        odd = [one for one in everything if as_number(one) is None and not _are_dates([one])]
        raise ValueError(
            f"Cannot cut {name} at {', '.join(map(str, cuts))}, because of the value "
            f"{min(map(str, odd or everything))!r:.60}. The column and the cuts must all be "
            "numbers, or all be dates such as 2019-03-07."
        )
    cuts = sorted({key(cut): cut for cut in cuts}.values(), key=key)
    between = [f"{low} to {lowest} {high}" for low, high in pairwise(cuts)]
    names, edges = [f"{lowest} {cuts[0]}", *between, f"from {cuts[-1]}"], list(map(key, cuts))
    bins = {value: names[bisect_right(edges, key(value))] for value in groups.names}
    return Groups.of([bins.get(value) for value in groups.values], names)


def _plain(value: Any, name: str) -> Any:
    if not isinstance(value, Hashable):
        raise TypeError(
            f"{name} holds a value of type {type(value).__name__}. Give one string, number or "
            "date for each text; for several columns, pass a dict of lists."
        )
    if isinstance(value, date | np.datetime64):
        return str(value)[:10]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value.strip() if isinstance(value, str) else value
