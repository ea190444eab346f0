"""`sensetopic edit`."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from ..writers import check_output_file
from .destination import Destination
from .options import option, output_option
from .output import count, print_json, say
from .pipelines import SavedModel


def edit(
    saved: SavedModel,
    *,
    file: Annotated[Path | None, option("FILE", "An edits file, as from the report.")] = None,
    rename_topic: Annotated[list[str] | None, option("N=NAME", "Name a topic.")] = None,
    merge_topics: Annotated[list[str] | None, option("N,N", "The first number stays.")] = None,
    hide_topic: Annotated[list[int] | None, option("N", "Leave a topic out of results.")] = None,
    show_topic: Annotated[list[int] | None, option("N", "Bring a hidden topic back.")] = None,
    rename_theme: Annotated[list[str] | None, option("N=NAME", "Name a theme.")] = None,
    merge_themes: Annotated[list[str] | None, option("N,N", "The first number stays.")] = None,
    hide_theme: Annotated[list[int] | None, option("N", "Its documents get no theme.")] = None,
    show_theme: Annotated[list[int] | None, option("N", "Bring a hidden theme back.")] = None,
    rename_sense: Annotated[list[str] | None, option("LABEL=NAME", "Name a sense.")] = None,
    merge_senses: Annotated[list[str] | None, option("LABEL,LABEL", "The first stays.")] = None,
    teach_sense: Annotated[list[str] | None, option("WORD=NAME", "Teach one sense.")] = None,
    sentence: Annotated[list[str] | None, option("TEXT", "An example to teach it from.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last edit.")] = False,
    remove: Annotated[int | None, option("N", "Take back edit number N of the list.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Take back every edit.")] = False,
    export: Annotated[Path | None, option("FILE", "Write all the model's edits to a file.")] = None,
    output: Annotated[Path | None, output_option("DIR", "Save an edited copy instead.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the output even if it has edits.")
    ] = False,
) -> None:
    """Rename, merge or hide topics and themes, and rename, merge or teach senses.

    The model is changed in place, by all of the edits or by none, and its edits are listed. Undoing
    comes first, then the file, then teaching, showing, renaming, merging and hiding. Flags can be
    repeated.

    Examples:
      sensetopic edit model --rename-topic 3=Wi-Fi --merge-topics 3,7 --hide-topic 5
      sensetopic edit model --file edits.json
      sensetopic edit model --teach-sense bank=river --sentence "Reeds line the bank."
      sensetopic edit model --undo
    """
    if undo + clear + (remove is not None) > 1:
        raise typer.BadParameter("Give only one of --undo, --remove and --clear.")
    if len(teach_sense or []) != bool(sentence):
        raise typer.BadParameter("Give --teach-sense once, with a --sentence for each example.")
    entries = [{**entry, "sentences": sentence} for entry in _named("teach_sense", teach_sense)]
    entries += [{"show_topic": number} for number in show_topic or []]
    entries += [{"show_theme": number} for number in show_theme or []]
    entries += _named("rename_topic", rename_topic) + _named("rename_theme", rename_theme)
    entries += _named("rename_sense", rename_sense) + _merges("merge_topics", merge_topics)
    entries += _merges("merge_themes", merge_themes) + _merges("merge_senses", merge_senses)
    entries += [{"hide_topic": number} for number in hide_topic or []]
    entries += [{"hide_theme": number} for number in hide_theme or []]
    if export is not None:
        check_output_file(export, [file] if file else [], own=r'\A\s*\{\s*"model"[^{]*"edits"')
    with ExitStack() as stack:
        pipe: Any
        if output is not None:
            destination = Destination(output, overwrite)
            nlp, pipe = saved.load()
        elif entries or file or undo or clear or remove is not None:
            pipe = stack.enter_context(saved.changing())
        else:
            pipe = saved.open()
        before = pipe.edits
        if clear:
            pipe.clear_edits()
        elif remove is not None and not 1 <= remove <= len(before):
            raise ValueError(
                f"--remove is {remove}, and the model has {count(len(before), 'edit')}."
            )
        elif undo or remove:
            pipe.undo_edit(remove - 1 if remove else -1)
        if file is not None:
            pipe.apply_edits(file)
        pipe.apply_edits(entries)
    if output is not None:
        destination.save(nlp)
    if export is not None:
        pipe.export_edits(export)

    print_json({"model": pipe.model_id, "edits": pipe.edits})
    done = f"Saved {output or saved.folder}. " if pipe.edits != before or output else ""
    say(f"{done}Model {pipe.model_id} has {count(len(pipe.edits), 'edit')}.")
    for number, entry in enumerate(pipe.edits, 1):
        say(f"{number:>4}  {json.dumps(entry, ensure_ascii=False)}")


def _named(action: str, values: list[str] | None) -> list[dict[str, Any]]:
    pairs = [value.partition("=") for value in values or []]
    if wrong := [target for target, equals, _ in pairs if not equals]:
        flag = action.replace("_", "-")
        raise typer.BadParameter(f"--{flag} is {wrong[0]!r}; expected '{wrong[0]}=NAME'.")
    return [{action: _target(action, target), "name": name} for target, _, name in pairs]


def _merges(action: str, values: list[str] | None) -> list[dict[str, Any]]:
    return [{action: [_target(action, one) for one in value.split(",")]} for value in values or []]


def _target(action: str, text: str) -> int | str:
    return int(text) if "sense" not in action and text.strip().isdecimal() else text.strip()
