"""What a cell holds, however it was saved."""

import codecs
import re
import unicodedata
from datetime import datetime
from typing import Any

# Bytes that cannot be decoded become this noncharacter, so that they cost only their own cell.
UNREADABLE, MARK_UNREADABLE = "\ufdd0", "sensetopic-mark"
codecs.register_error(MARK_UNREADABLE, lambda error: (UNREADABLE, error.end))

_SURROGATE = re.compile("[\ud800-\udfff]")
# As R, pandas, Excel and databases write a missing value. "None" and "unknown" are answers.
_NO_VALUE = re.compile(
    r"|NA|NaN|nan|NaT|<NA>|N/A|n/a|NULL|null|\\N|#N/A|#(DIV/0|VALUE|REF|NUM|NULL)!|#NAME\?"
)
_FLOAT = re.compile(r"-?(0|[1-9]\d{0,14})\.0+|-?[1-9](\.\d+)?[eE]\+(0\d|1[0-4])")  # R has 1e+05.


def as_string(value: Any) -> str:
    """A cell as a person sees it: composed accents, \\n, no outer spaces, and 5 for 5.0."""
    if isinstance(value, bytes):  # Older Parquet writers do not mark their strings as text.
        value = value.decode("utf-8", MARK_UNREADABLE)
    elif value is None or (isinstance(value, float) and value != value):
        return ""
    elif isinstance(value, list):
        return ", ".join(map(as_string, value))
    elif isinstance(value, float) and value.is_integer():
        return str(int(value))
    elif isinstance(value, bool | datetime):  # Spreadsheets give every plain date the time 00:00.
        return str(value).lower().removesuffix(" 00:00:00")
    # NULs pad fixed-width exports, and old DOS programs end a file with Ctrl-Z.
    text = str(value).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").rstrip("\x1a")
    if not text.isascii():
        # Half an emoji, as a service leaves when it cuts a JSON string, cannot be encoded.
        text = unicodedata.normalize("NFC", _SURROGATE.sub("\ufffd", text.replace("\ufeff", "")))
    return text.strip()


def cell_value(value: Any) -> str | None:
    """The group that a cell or a Python value stands for, or None if it is missing.

    5, 5.0 and "5.0" are all "5", and True and "TRUE" are "true".
    """
    text = as_string(value)
    if _NO_VALUE.fullmatch(text) or (isinstance(value, datetime) and value != value):
        return None
    if _FLOAT.fullmatch(text):
        return as_string(float(text))
    return text.lower() if text in ("TRUE", "True", "FALSE", "False") else text


def shorten(value: Any, limit: int = 60) -> str:
    """A value quoted for a message."""
    text = str(value)
    return repr(text if len(text) <= limit else text[:limit] + "...")
