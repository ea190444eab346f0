"""What the readers take and give."""

from __future__ import annotations

import codecs
import re
import unicodedata
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from spacy.tokens import Doc

FORMATS = ("text", "csv", "tsv", "xlsx", "json", "jsonl", "parquet", "docbin")
SPLITS = ("line", "paragraph", "file")

_SURROGATE = re.compile("[\ud800-\udfff]")


class InputError(ValueError):
    """The input cannot be read as it is. The message gives the place and the remedy."""


@dataclass(frozen=True, slots=True)
class Record:
    """One document.

    `date` is ISO 8601, as precise as its source: "2019", "2019-03", "2019-03-07" or
    "2019-03-07T12:30:00+01:00". `line` counts from 1, and is the row number in formats without
    lines. `doc` holds the tokens and annotations of a document that came from a DocBin.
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


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The command line's reading flags. None means "find it in the file".

    A column is given by name or by its position from 1; "none" turns off an id, label or date
    column. `header_row` counts from 1, and 0 says that there is no header.
    """

    format: str | None = None
    split: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    label_column: str | None = None
    date_column: str | None = None
    date_format: str | None = None
    skip_bad_rows: bool = False

    def __post_init__(self) -> None:
        for name, given in list(vars(self).items()):
            if given == "":  # as from a script's unset variable
                object.__setattr__(self, name, None)
        for flag, value, allowed in [
            ("--format", self.format, FORMATS),
            ("--split", self.split, SPLITS),
        ]:
            if value is not None and value not in allowed:
                raise InputError(f"{flag} is {value!r}; expected one of {', '.join(allowed)}.")
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(
                f"--delimiter is {self.delimiter!r}; expected one character, such as ';', or 'tab'."
            )
        if self.header_row is not None and self.header_row < 0:
            raise InputError(
                f"--header-row is {self.header_row}; expected a row number, or 0 for no header."
            )
        if self.date_format not in (None, "dmy", "mdy", "ymd") and "%" not in str(self.date_format):
            raise InputError(
                f"--date-format is {self.date_format!r}; expected dmy, mdy, ymd or a strptime "
                "pattern such as '%d/%m/%Y'."
            )
        if self.encoding is not None:
            try:
                codecs.lookup(self.encoding)
                "".encode(self.encoding)
            except LookupError:
                raise InputError(
                    f"--encoding is {self.encoding!r}; expected a name such as utf-8, utf-16, "
                    "cp1252 or cp1251."
                ) from None


class Row(NamedTuple):
    """A table row before its columns are chosen. `problem` says why it is broken, if it is."""

    line: int
    cells: dict[str, Any]
    problem: str | None = None
    doc: Doc | None = None


def clean(text: str) -> str:
    """Spell a text one way, however it was saved: composed accents, \\n, no outer spaces."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\0", "")  # the padding of fixed-width exports
    if not text.isascii():
        # Half an emoji, as a service leaves when it cuts a JSON string, cannot be encoded.
        text = _SURROGATE.sub("\ufffd", text.replace("\ufeff", ""))
        text = unicodedata.normalize("NFC", text)
    return text.strip()


def as_string(value: Any) -> str:
    """A cell as a person sees it: 5.0 is "5", and a missing value is empty."""
    if isinstance(value, str):
        return clean(value)
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list):
        return ", ".join(map(as_string, value))
    return str(value)


def shorten(value: Any, limit: int = 60) -> str:
    """A value quoted for a message."""
    text = str(value)
    return repr(text if len(text) <= limit else text[:limit] + "...")
