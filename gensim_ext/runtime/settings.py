"""The one way that settings are checked: a frozen dataclass whose annotations are the rules.

    @dataclass(frozen=True, kw_only=True)
    class Plan(CheckedSettings):
        iterations: Annotated[int, whole(1)]
        context: Annotated[str, one_of("hybrid", "none")] = "hybrid"
        stop_words: list[str] | None = None

Numbers, flags and choices go through `checks`, as functions' arguments do. Any other type goes to
pydantic, which loads only then, so that the models also run where spaCy is not installed.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache, partial
from typing import Annotated, Any, ClassVar, Self, get_args, get_origin, get_type_hints

from .checks import check_choice, check_flag, check_float, check_int

Check = Callable[[str, Any], Any]
"""Takes a setting's name and value, and returns the value as plain Python or raises ValueError."""


def whole(low: int, high: int | None = None) -> Check:
    """A whole number in [low, high]."""
    return partial(check_int, low=low, high=high)


def number(low: float, high: float = math.inf, *, exclusive: bool = False) -> Check:
    """A finite number in [low, high], or in (low, high] if `exclusive`."""
    return partial(check_float, low=low, high=high, exclusive=exclusive)


def one_of(*choices: str) -> Check:
    """One of these strings."""
    return partial(check_choice, choices=choices)


def several(each: Check) -> Check:
    """One value or a list of them, as a tuple without repeats."""

    def check(name: str, value: Any) -> tuple[Any, ...]:
        values = value if isinstance(value, list | tuple) and value else [value]
        return tuple(dict.fromkeys(each(f"A value of {name}", one) for one in values))

    return check


@dataclass(frozen=True, kw_only=True)
class CheckedSettings:
    """Checks every field when it is made. A subclass's `__post_init__` adds rules across fields."""

    owner: ClassVar[str] = "This model"
    """Whose settings these are, for errors."""

    def __post_init__(self) -> None:
        for name, (check, optional) in _checks(type(self)).items():  # type: ignore[arg-type]
            value = getattr(self, name)
            if value is not None or not optional:
                object.__setattr__(self, name, check(name, value))

    @classmethod
    def of(cls, **settings: Any) -> Self:
        """Build from keywords, with an error that lists the valid names for a wrong one."""
        names = [field.name for field in fields(cls)]
        for name in settings:
            if name not in names:
                raise ValueError(
                    f"{cls.owner} has no setting {name!r}. Choose from {', '.join(names)}."
                )
        return cls(**settings)


@cache
def _checks(cls: type[CheckedSettings]) -> dict[str, tuple[Check, bool]]:
    """Each field's check, and whether it may be None."""
    hints, found = get_type_hints(cls, include_extras=True), {}
    for field in fields(cls):
        hint = hints[field.name]
        if get_origin(hint) is Annotated:
            hint, check = get_args(hint)
        elif hint is Any:
            continue
        else:
            check = check_flag if hint is bool else _type_check(hint)
        found[field.name] = check, type(None) in get_args(hint)
    return found


def _type_check(hint: Any) -> Check:
    from pydantic import TypeAdapter, ValidationError

    adapter = TypeAdapter(hint)

    def check(name: str, value: Any) -> Any:
        try:
            return adapter.validate_python(value)
        except ValidationError:
            kind = hint.__name__ if isinstance(hint, type) else str(hint).replace("typing.", "")
            raise ValueError(f"{name} is {value!r}. Set it to a value of type {kind}.") from None

    return check
