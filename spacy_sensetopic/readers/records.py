"""What the readers take and give."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from gensim_ext.runtime.settings import Check, CheckedSettings

if TYPE_CHECKING:
    from spacy.tokens import Doc


class InputError(ValueError):
    """The input cannot be read as it is. The message gives the place and the remedy."""


@dataclass(frozen=True, slots=True)
class Record:
    """One document.

    `date` is ISO 8601, as precise as its source: "2019", "2019-03", "2019-03-07" or
    "2019-03-07T12:30:00+01:00". `line` counts from 1, and is the row number in JSON, xlsx and the
    like. `doc` holds the tokens and annotations of a document that came from a DocBin.
    `columns` holds the cells that the reader was asked to keep: text, numbers, booleans or None.
    """

    text: str
    id: str | None = None
    label: str | None = None
    date: str | None = None
    source: str = ""
    line: int = 0
    doc: Doc | None = None
    columns: dict[str, Any] = field(default_factory=dict, hash=False)


def _form(pattern: str, expected: str) -> Check:
    def check(name: str, value: Any) -> Any:
        if value != "" and not re.fullmatch(pattern, str(value), re.DOTALL):
            raise InputError(f"--{name.replace('_', '-')} is {value!r}; expected {expected}.")
        # A script's unset variable gives "".
        return None if value == "" else int(value) if name.startswith("header") else str(value)

    return check


_FORMATS = "text, csv, tsv, xlsx, json, jsonl, parquet, docbin"
_Name = Annotated[str | None, _form(".*", "a name")]


@dataclass(frozen=True, kw_only=True)
class ReadOptions(CheckedSettings):
    """The command line's reading flags. None means "find it in the file".

    A column is given by name or by its position from 1; "none" turns off an id, label or date
    column. `header_row` counts from 1, and 0 says that there is no header.
    """

    format: Annotated[str | None, _form(_FORMATS.replace(", ", "|"), f"one of {_FORMATS}")] = None
    split: Annotated[str | None, _form("line|paragraph|file", "line, paragraph or file")] = None
    encoding: _Name = None
    delimiter: Annotated[
        str | None, _form(r'[^"\r\n]|tab|\\t|none', "one character, such as ';', or tab, or none")
    ] = None
    header_row: Annotated[int | None, _form(r"\d+", "a row number, or 0 for no header")] = None
    sheet: _Name = None
    text_column: _Name = None
    id_column: _Name = None
    label_column: _Name = None
    date_column: _Name = None
    date_format: Annotated[
        str | None, _form("dmy|mdy|ymd|.*%.*", "dmy, mdy, ymd or a pattern such as '%d/%m/%Y'")
    ] = None
    skip_bad_rows: bool = False
    quote: Annotated[str | None, _form(r"[^\w\s,;|\\]|none", 'a mark such as "\'", or none')] = None
    header_rows: Annotated[int | None, _form(r"[1-9]\d*", "a number of rows")] = None
    keep_html: bool = False
    escape: Annotated[str | None, _form("backslash|none", "backslash or none")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"--encoding is {self.encoding!r}; expected a name such as utf-8 or cp1252."
            ) from None


class Row(NamedTuple):
    """`cells` is a list in a grid, and by column name in a table. `problem` says what is broken."""

    line: int
    cells: Any
    problem: str | None = None
    doc: Doc | None = None


# A file's rows, from the first, each time that it is called.
Table = Callable[[], Iterator[Row]]
