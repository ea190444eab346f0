"""One HTML file that needs no network."""

import base64
import hashlib
import os
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from ..writers import atomic_file, check_output_file
from .content import build_content
from .packs import to_json

if TYPE_CHECKING:
    from ..pipeline.component import SenseTopics

_SCRIPTS = "parts edits charts shares maps groups senses compare overview main"


def write_report(
    pipe: "SenseTopics",
    path: str | os.PathLike[str],
    *,
    title: str = "Topics and senses",
    examples: bool = True,
) -> None:
    """Write the report on a fitted component. The file appears whole or not at all.

    Without `examples`, it holds no sentence and no document id from the training text.
    """
    check_output_file(Path(path))
    content = to_json(build_content(pipe, examples))
    script = "\n".join(_static(f"{name}.js") for name in _SCRIPTS.split())
    page = Template(_static("page.html")).substitute(
        script=script,
        title=escape(title),
        style=_static("page.css"),
        content=content,
        # The browser runs this script and no other, whatever the text holds.
        hash=_hash(script),
    )
    with atomic_file(Path(path)) as file:
        file.write(page.encode(errors="backslashreplace"))


def _static(name: str) -> str:
    return (files(__package__) / "static" / name).read_text("utf-8")


def _hash(script: str) -> str:
    # A browser hashes the script after it has normalised the line ends.
    digest = hashlib.sha256(script.replace("\r\n", "\n").encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
