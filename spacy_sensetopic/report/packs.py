"""Values as the page holds them: plain JSON, or gzipped packs that it opens when it needs them."""

import base64
import gzip
import json
from typing import Any


def to_json(value: Any) -> str:
    """JSON that is safe inside a script element, where only "<" can start markup."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")


def encoded(value: Any) -> bytes:
    return to_json(value).encode(errors="backslashreplace")


def pack(value: Any) -> str:
    return base64.b64encode(gzip.compress(encoded(value), 6, mtime=0)).decode()
