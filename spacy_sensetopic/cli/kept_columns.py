"""The input's other columns, as `annotate --keep-columns` repeats them in its results."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from ..readers import Record
from ..readers.cells import as_string

_RESULT_FIELD = re.compile(
    r"id|label|date|source|line|text|senses|sense_names|sense_confidences|theme(_name)?"
    r"|topics|topic(_share|_words|_name|_\d+)?|(sense|context)_vector(_\d+)?"
    r"|code_names|code_confidences|(code|clause):.*",
    re.IGNORECASE,
)
# What comes back the same from a spreadsheet: not 007, 1e5 or a card's sixteen digits.
_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,8})(\.[0-9]{0,5}[1-9])?|-0\.[0-9]{0,5}[1-9]")


class KeptColumns:
    """Gives all records the same columns, each of one type. First `add` every record.

    With `numbers`, a column of text that holds only plain numbers becomes one of numbers.
    """

    def __init__(self, numbers: bool) -> None:
        self._numbers = numbers
        self._types: dict[str, set[type]] = {}

    def add(self, record: Record) -> None:
        for name, value in record.columns.items():
            types = self._types.setdefault(name, set())
            if self._numbers and isinstance(value, str) and _NUMBER.fullmatch(value):
                types.add(float if "." in value else int)
            elif value is not None:
                types.add(type(value))

    def aligned(self, records: Iterable[Record]) -> Iterator[Record]:
        columns: dict[str, tuple[str, Any]] = {}
        for name, types in self._types.items():
            shown = name
            while _RESULT_FIELD.fullmatch(shown) or (shown != name and shown in self._types):
                shown = f"input_{shown}"
            kind = float if types == {int, float} else next(iter(types), str)
            columns[shown] = name, as_string if str in types or types > {bool} else kind
        for record in records:
            cells = {
                shown: None if (value := record.columns.get(name)) is None else convert(value)
                for shown, (name, convert) in columns.items()
            }
            yield replace(record, columns=cells)
