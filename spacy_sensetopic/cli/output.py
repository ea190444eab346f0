"""Printing. Results go to standard output, and everything else to standard error.

A command gives its result both to `say` and to `print_json`, and `FORM` says which one prints.
"""

import json
import re
import sys
from contextvars import ContextVar
from dataclasses import asdict
from typing import Any, Literal

FORM: ContextVar[Literal["text", "json", "none"]] = ContextVar("form", default="text")
# Text from a user's file must not move the cursor or recolour the terminal.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str = "") -> None:
    if FORM.get() == "text":
        print(_visible(text))


def note(text: str) -> None:
    if bars := sys.modules.get("tqdm"):
        bars.tqdm.write(_visible(text), file=sys.stderr)  # above any progress bar
    else:
        print(_visible(text), file=sys.stderr)
    sys.stderr.flush()


def print_json(value: Any) -> None:
    if FORM.get() == "json":
        utf8 = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
        text = json.dumps(value, indent=2, ensure_ascii=not utf8, allow_nan=False, default=asdict)
        print(_CONTROL.sub(lambda match: f"\\u{ord(match.group()):04x}", text))


def one_line(text: str, limit: int = 160) -> str:
    text = " ".join(text[: limit * 4].split())
    return text if len(text) <= limit else text[: limit - 3] + "..."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _visible(text: str) -> str:
    return _CONTROL.sub(lambda match: f"\\x{ord(match.group()):02x}", text)
