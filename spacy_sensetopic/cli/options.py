"""Options that several commands share.

A command's parameter whose type is a dataclass, such as `ReadOptions`, is a group of flags.
"""

import functools
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ..readers import ReadOptions

Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT",
        help="Files, folders, quoted patterns such as 'data/*.csv', or - for standard input.",
    ),
]
ModelDir = Annotated[Path, typer.Argument(metavar="DIR", help="A trained pipeline.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Component = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Which sense_topics component, if there are several."),
]
SentenceEncoderName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="Join a Hugging Face model's vectors, for themes and search."
    ),
]
TopWords = Annotated[int, typer.Option("--words", metavar="N", min=2, help="Words a topic.")]
Measure = Annotated[
    Literal["c_npmi", "c_v", "c_uci", "u_mass"], typer.Option(help="Higher is better.")
]
MaxTokens = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Score on a sample of this many words.")
]


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """What decides the tokens, the vocabulary and the sampler. None keeps the default."""

    lang: str | None = None
    base: str | None = None
    lemmas: bool = False
    phrases: bool = False
    stop_words: Path | None = None
    min_count: int | None = None
    max_vocab: int | None = None
    seed: int | None = None
    workers: int | None = None
    device: str | None = None
    store: Path | None = None
    settings: list[str] | None = None
    distinct: bool = False
    encoder: str | None = None
    teacher: str | None = None


def _option(metavar: str, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, **more)


_GROUPS: dict[type, dict[str, Any]] = {
    ModelOptions: {
        "lang": _option("CODE", "The text's language, such as de, ru or zh.  [default: en]"),
        "base": _option("PIPELINE", "Add to this spaCy pipeline (a package or a folder)."),
        "lemmas": typer.Option("--lemmas", help="Count lemmas: those of --base, or a table's."),
        "phrases": typer.Option("--phrases", help="Join frequent phrases, such as new_york."),
        "distinct": typer.Option("--distinct", help="Count a repeated text only once."),
        "encoder": _option("NAME", "Take every token's vector from this pretrained model."),
        "teacher": _option("NAME|auto", "A masked language model that helps to find the senses."),
        "stop_words": _option("FILE", "More stop words, one a line."),
        "min_count": _option("N", "Leave out words seen fewer times.", min=1),
        "max_vocab": _option("N", "Keep at most this many words.", min=2),
        "seed": _option("N", "The random seed.", min=0),
        "workers": _option("N", "Threads and processes.  [default: all cores]", min=1),
        "device": _option("auto|cpu|cuda", "Where to train.  [default: auto]"),
        "store": _option("DIR", "Keep the tokenised text here, and reuse it on later runs."),
        "settings": _option("KEY=VALUE", "Any setting, such as hct.iterations=400.", "--set"),
    },
    ReadOptions: {
        "text_column": _option("COLUMN", "The column with the text, by name or position."),
        "id_column": _option("COLUMN", "The column of ids, or none."),
        "label_column": _option("COLUMN", "The column of labels, or none."),
        "date_column": _option("COLUMN", "The column of dates, or none."),
        "date_format": _option("FORM", "dmy, mdy, ymd, or a pattern such as '%d/%m/%Y'."),
        "format": _option("FORMAT", "text, csv, tsv, xlsx, json, jsonl, parquet or docbin."),
        "split": _option("line|paragraph|file", "What one document is, in plain text."),
        "encoding": _option("NAME", "Such as utf-8 or cp1251."),
        "delimiter": _option("CHAR", "What separates cells, such as ';' or tab; or none."),
        "quote": _option("CHAR", 'The mark around a cell, or none.  [default: "]'),
        "escape": _option("backslash|none", "Whether a backslash protects the next character."),
        "header_row": _option("N", "The header's row, from 1; 0 if there is none.", min=0),
        "header_rows": _option("N", "How many rows the header has.", min=1),
        "sheet": _option("NAME", "The worksheet, or the key of a list in JSON."),
        "keep_html": typer.Option("--keep-html", help="Leave HTML tags and entities in the text."),
        "skip_bad_rows": typer.Option("--skip-bad-rows", help="Leave out broken rows and go on."),
    },
}


def setting_value(text: str) -> Any:
    """The VALUE of `--set KEY=VALUE`: JSON, a list without its brackets, or else plain text."""
    literal = text.lower() if text in ("True", "False") else text
    for attempt in (literal, f"[{literal}]") if "," in text else (literal,):
        try:
            return json.loads(attempt)
        except ValueError:
            continue
    return text


def parse_setting(setting: str) -> tuple[str, Any]:
    """The key and value of `--set KEY=VALUE`."""
    key, equals, text = setting.partition("=")
    if not equals or not key.strip():
        raise ValueError(f"--set is {setting!r}; expected KEY=VALUE.")
    return key.strip(), setting_value(text)


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """`command` as Typer needs it, with one parameter a flag."""
    parameters, groups = [], {}
    for parameter in inspect.signature(command, eval_str=True).parameters.values():
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
    for group in groups.values():
        own = inspect.signature(group, eval_str=True).parameters
        if group not in _GROUPS:  # Its fields' annotations describe the flags.
            parameters += own.values()
            continue
        parameters += [
            own[name].replace(annotation=Annotated[own[name].annotation, option])
            for name, option in _GROUPS[group].items()
        ]

    @functools.wraps(command)
    def expanded(**arguments: Any) -> None:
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
