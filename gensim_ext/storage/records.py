"""The one way to save a dataclass: its annotations say what each field holds, and check it.

    @dataclass(frozen=True, eq=False)
    class Groups(Record):
        names: Annotated[list[str], Length("G")]
        centres: Annotated[np.ndarray, Array(np.float32, "G", None)]
        members: Annotated[np.ndarray, Array(np.int32, "N", low=-1, below="G")]
        private: Quotations | None = None

A field is an array, a sparse matrix, another record, a list of records, or JSON of its type. A size
with a name is the same in all of a record's fields, and in the records nested in it after its first
use. By custom V counts the vocabulary and K the topics. A record in a field named `private` is
never saved with the rest: see `Bundle.split`. A field with `compare=False` is not saved at all.
"""

from collections.abc import Sequence
from dataclasses import fields
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Self, Union, get_args, get_origin, get_type_hints

import numpy as np

from .bundle import Bundle

Size = int | str | None
"""A number, a name such as "G" or "G+1", or None for any."""


class Array:
    """Finite numbers of this type and shape, from `low` up to but not including `below`."""

    def __init__(
        self, dtype: Any, *shape: Size, low: float | None = None, below: Size = None
    ) -> None:
        self.dtype, self.shape, self.low, self.below = dtype, shape, low, below

    def write(self, bundle: Bundle, name: str, value: Any) -> None:
        bundle.arrays[name] = np.asarray(value, self.dtype)

    def read(self, bundle: Bundle, name: str, sizes: dict[str, int]) -> Any:
        array = bundle.array(name, self.dtype, [None] * len(self.shape))
        _match(bundle, name, self.shape, array.shape, sizes)
        below = sizes[self.below] if isinstance(self.below, str) else self.below
        if self.low is None and below is None:
            return array
        high = None if below is None else below - 1
        return bundle.array(name, self.dtype, array.shape, self.low, high)


class Sparse(Array):
    """A `csr_array` of this type and shape."""

    def write(self, bundle: Bundle, name: str, value: Any) -> None:
        entries = value.tocoo()
        bundle.meta[name] = list(map(int, value.shape))
        bundle.arrays[name] = np.asarray(entries.data, self.dtype)
        bundle.arrays[f"{name}_rows"] = entries.row.astype(np.int32)
        bundle.arrays[f"{name}_columns"] = entries.col.astype(np.int32)

    def read(self, bundle: Bundle, name: str, sizes: dict[str, int]) -> Any:
        from scipy import sparse

        shape = _json(bundle, name, tuple[int, int])
        _match(bundle, name, self.shape, shape, sizes)
        values = bundle.array(name, self.dtype, (None,), self.low)
        places = tuple(
            bundle.array(f"{name}_{axis}", np.int32, values.shape, 0, size - 1)
            for axis, size in zip(("rows", "columns"), shape, strict=True)
        )
        return sparse.csr_array((values, places), shape)


class Length:
    """The size of a list."""

    def __init__(self, size: Size) -> None:
        self.size = size


class Record:
    """Gives a dataclass its saved form. `__post_init__` may raise ValueError to refuse one."""

    def to_bundle(self) -> Bundle:
        bundle = Bundle(type(self).__name__)
        for name, (hint, rule, _) in _layout(type(self)).items():  # type: ignore[arg-type]
            if (value := getattr(self, name)) is None:
                continue
            if isinstance(rule, Array):
                rule.write(bundle, name, value)
            elif _is_record(hint):
                bundle.add(name, value.to_bundle())
            elif get_origin(hint) is list and _is_record(get_args(hint)[0]):
                bundle.meta[name] = len(value)
                for number, item in enumerate(value):
                    bundle.add(f"{name}-{number}", item.to_bundle())
            else:
                plain = hint in (bool, int, float, str)
                bundle.meta[name] = hint(value) if plain else _adapter(hint).dump_python(value)
        return bundle

    @classmethod
    def from_bundle(cls, bundle: Bundle, **sizes: int) -> Self:
        """Read and check every field. `sizes` are those that are known already, such as V=100."""
        values: dict[str, Any] = {}
        for name, (hint, rule, optional) in _layout(cls).items():  # type: ignore[arg-type]
            if name not in bundle.meta and name not in bundle.arrays and optional:
                values[name] = None
            elif isinstance(rule, Array):
                values[name] = rule.read(bundle, name, sizes)
            elif _is_record(hint):
                values[name] = hint.from_bundle(bundle.part(name), **sizes)
            elif get_origin(hint) is list and _is_record(item := get_args(hint)[0]):
                parts = (bundle.part(f"{name}-{n}") for n in range(bundle.value(name, int)))
                values[name] = [item.from_bundle(part, **sizes) for part in parts]
            else:
                values[name] = _json(bundle, name, hint)
            if isinstance(rule, Length) and values[name] is not None:
                _match(bundle, name, [rule.size], [len(values[name])], sizes)
        try:
            return cls(**values)
        except ValueError as error:
            raise bundle.damaged(str(error).rstrip(".")) from error


@cache
def _layout(cls: Any) -> dict[str, tuple[Any, Any, bool]]:
    """Each saved field's type, its `Array` or `Length` if it has one, and if it may be None."""
    hints, layout = get_type_hints(cls, include_extras=True), {}
    for field in fields(cls):
        if not field.compare:
            continue
        hint, rule = hints[field.name], None
        if get_origin(hint) is Annotated:
            hint, rule = get_args(hint)
        options = get_args(hint) if get_origin(hint) in (Union, UnionType) else ()
        if NoneType in options and len(options) == 2:
            (hint,) = set(options) - {NoneType}
        layout[field.name] = hint, rule, NoneType in options
    return layout


def _is_record(hint: Any) -> bool:
    return get_origin(hint) is None and isinstance(hint, type) and issubclass(hint, Record)


@cache
def _adapter(hint: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(hint)


def _json(bundle: Bundle, name: str, hint: Any) -> Any:
    if hint in (bool, int, float, str):
        return bundle.value(name, hint)
    value = bundle.value(name, object)
    try:
        return _adapter(hint).validate_python(value)
    except ValueError as error:
        raise bundle.damaged(f"its {name} are malformed") from error


def _match(
    bundle: Bundle, name: str, wanted: Sequence[Size], found: Sequence[int], sizes: dict[str, int]
) -> None:
    """Check these sizes, and add to `sizes` the names that are new."""
    for size, actual in zip(wanted, found, strict=True):
        if isinstance(size, str):
            key, _, more = size.partition("+")
            size = sizes.setdefault(key, actual - int(more or 0)) + int(more or 0)
        if size not in (None, actual):
            raise bundle.damaged(f"{name!r} has a size of {actual}, not {size}")
