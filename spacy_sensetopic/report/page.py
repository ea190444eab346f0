"""Pages that need no network: each is one HTML file, with its data, style and script inside."""

import base64
import gzip
import hashlib
import json
import re
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

# Neighbours in this order stay apart under the common kinds of colour blindness.
COLOURS = (
    *("#2b6cb0", "#dd6b20", "#1b8a6b", "#b83280", "#6b46c1"),
    *("#a8860b", "#0e9bb5", "#c53030", "#5f8f1f", "#7b5440"),
)
_IMPORT = re.compile(r'^import (\{[^}]+\}) from "\./(\w+)\.js";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:const|function) (\w+))", re.MULTILINE)


def page(module: str, title: str, body: str, content: Any) -> bytes:
    """The page in which a JavaScript module draws `content`. `body` is markup, with a $title."""
    script = "".join(_bundled(module, {}).values())
    # The browser runs this script and no other, whatever the text holds.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    parts = {"title": escape(title), "style": static("page.css"), "content": to_json(content)}
    frame = Template(static("page.html").replace("$body", body))
    text = frame.substitute(parts, script=script, hash=digest)
    return text.encode(errors="backslashreplace")


def static(name: str) -> str:
    return (files(__package__) / "static" / name).read_text("utf-8")


def _bundled(name: str, modules: dict[str, str]) -> dict[str, str]:
    """Add a module after those that it imports, as a function that keeps its scope to itself."""
    source = static(f"{name}.js")
    for _, imported in _IMPORT.findall(source):
        if imported not in modules:
            _bundled(imported, modules)
    exported = ", ".join(one for _, one in _EXPORT.findall(source))
    body = _EXPORT.sub(r"\1", _IMPORT.sub(r"const \1 = \2Module;", source))
    modules[name] = (
        f'const {name}Module = (() => {{\n"use strict";\n{body}return {{{exported}}};\n}})();\n'
    )
    return modules


def to_json(value: Any) -> str:
    """JSON that is safe inside a script element, where only "<" can start markup."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")


def pack(value: Any) -> str:
    """Gzipped JSON, which the page opens when it needs it."""
    encoded = to_json(value).encode(errors="backslashreplace")
    return base64.b64encode(gzip.compress(encoded, 4, mtime=0)).decode()


def numbers(values: Any, digits: int = 7) -> Any:
    """JSON numbers, with null for NaN. With seven places, only the page rounds a share."""
    rounded = np.asarray(values, np.float64).round(digits)
    return np.where(np.isfinite(rounded), rounded.astype(object), np.array(None)).tolist()


def unit_square(points: np.ndarray) -> np.ndarray:
    """(N, 2), stretched so that each coordinate runs from 0 to 1."""
    if not len(points):
        return points
    spans = np.ptp(points, axis=0)
    return np.where(spans > 0, (points - points.min(axis=0)) / spans.clip(1e-9), 0.5)


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]
