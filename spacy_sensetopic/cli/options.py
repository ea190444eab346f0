"""Options that several commands share.

A command's parameter whose type is a dataclass, such as `ReadOptions`, is a group of flags.
"""

import functools
import inspect
import json
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Annotated, Any

import typer

from ..readers import ReadOptions
from .output import FORM


def option(metavar: str, text: str, *names: str, **more: Any) -> Any:
    """A flag that takes a value. Without `names`, it is named after its parameter."""
    return typer.Option(*names, metavar=metavar, help=text, **more)


def output_option(metavar: str, text: str) -> Any:
    return option(metavar, text, "--output", "-o")


Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT",
        help="Files, folders, quoted patterns such as 'data/*.csv', or - for standard input.",
    ),
]
SentenceEncoderName = Annotated[
    str | None, option("NAME", "Join a Hugging Face model's vectors, for themes and search.")
]
TopWords = Annotated[int, option("N", "Words a topic.", min=2)]
Where = Annotated[
    list[str] | None, option("CONDITION", "Keep rows such as 'stars<=2' or 'colour=black'.")
]
Period = Annotated[str | None, option("UNIT", "day, week, month, quarter, year, decade or auto.")]
Cut = Annotated[
    list[str] | None, option("VALUE", "Start a bin at this number or date, or COLUMN=VALUE.")
]
Unit = Annotated[str | None, option("COLUMN", "What rows belong to, such as a speech or author.")]
_AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

# The readers know nothing of Typer, so their flags are described here.
_READING_FLAGS = {
    "text_column": option("COLUMN", "The column with the text, by name or position."),
    "id_column": option("COLUMN", "The column of ids, or none."),
    "label_column": option("COLUMN", "The column of labels, or none."),
    "date_column": option("COLUMN", "The column of dates, or none."),
    "date_format": option("FORM", "dmy, mdy, ymd, or a pattern such as '%d/%m/%Y'."),
    "format": option("FORMAT", "text, csv, tsv, xlsx, json, jsonl, parquet or docbin."),
    "split": option("line|paragraph|file", "What one document is, in plain text."),
    "encoding": option("NAME", "Such as utf-8 or cp1251."),
    "delimiter": option("CHAR", "What separates cells, such as ';' or tab; or none."),
    "quote": option("CHAR", 'The mark around a cell, or none.  [default: "]'),
    "escape": option("backslash|none", "Whether a backslash protects the next character."),
    "header_row": option("N", "The header's row, from 1; 0 if there is none.", min=0),
    "header_rows": option("N", "How many rows the header has.", min=1),
    "sheet": option("NAME", "The worksheet, or the key of a list in JSON."),
    "keep_html": typer.Option("--keep-html", help="Leave HTML tags and entities in the text."),
    "skip_bad_rows": typer.Option("--skip-bad-rows", help="Leave out broken rows and go on."),
}


def parse_setting(setting: str) -> tuple[str, Any]:
    """Of `--set KEY=VALUE`. The value is JSON, a list without its brackets, or else plain text."""
    key, equals, text = setting.partition("=")
    if not equals or not key.strip():
        raise ValueError(f"--set is {setting!r}; expected KEY=VALUE.")
    literal = text.lower() if text in ("True", "False") else text
    for attempt in (literal, f"[{literal}]") if "," in text else (literal,):
        try:
            return key.strip(), json.loads(attempt)
        except ValueError:
            continue
    return key.strip(), text


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """`command` as Typer needs it, with one parameter a flag, and with `--json`."""
    parameters, groups = [], {}
    for parameter in inspect.signature(command, eval_str=True).parameters.values():
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            parameters += _flags_of(parameter.annotation)
        else:
            parameters.append(parameter)
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [parameter.replace(kind=keyword) for parameter in parameters]
    parameters.append(inspect.Parameter("as_json", keyword, default=False, annotation=_AsJson))

    @functools.wraps(command)
    def expanded(as_json: bool, **arguments: Any) -> None:
        # With `--output -`, the file's content is all that may be printed.
        FORM.set("none" if str(arguments.get("output")) == "-" else "json" if as_json else "text")
        for name, group in groups.items():
            values = {field.name: arguments.pop(field.name) for field in fields(group)}
            try:
                arguments[name] = group(**values)
            except ValueError as error:
                raise typer.BadParameter(str(error)) from None
        command(**arguments)

    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded


def _flags_of(group: type) -> list[inspect.Parameter]:
    own = inspect.signature(group, eval_str=True).parameters
    if group is not ReadOptions:
        return list(own.values())
    return [
        own[name].replace(annotation=Annotated[own[name].annotation, flag])
        for name, flag in _READING_FLAGS.items()
    ]
