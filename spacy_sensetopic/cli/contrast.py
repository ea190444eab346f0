"""`sensetopic contrast`."""

from __future__ import annotations

import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..readers import ReadOptions, Record
from ..writers import check_output_file, output_format, write_rows
from .docs import as_doc
from .options import AsJson, Component, Inputs, ModelDir
from .output import count, one_line, print_json, say
from .pipelines import load_model
from .reading import Documents

if TYPE_CHECKING:
    from ..analysis.contrast_records import Contrast, GroupShares

_CONDITION = re.compile(r"(.+?)(!=|<=|>=|==?|<|>)(.*)", re.DOTALL)
_LISTED_GROUPS = 8  # With more, a finding shows its highest and lowest.


def contrast(
    folder: ModelDir,
    inputs: Inputs,
    *,
    by: Annotated[
        list[str], typer.Option(metavar="COLUMN", help="The groups or dates. Can be repeated.")
    ],
    adjust: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Compare only rows that agree on this column."),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="CONDITION", help="Keep rows such as 'stars<=2' or 'colour=black'."),
    ] = None,
    period: Annotated[
        str | None,
        typer.Option(metavar="UNIT", help="day, week, month, quarter, year, decade or auto."),
    ] = None,
    cut: Annotated[
        list[str] | None,
        typer.Option(metavar="VALUE", help="Start a bin at this number or date, or COLUMN=VALUE."),
    ] = None,
    unit: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Rows that share this, such as a speech, count once."),
    ] = None,
    q: Annotated[
        float, typer.Option("--q", metavar="Q", min=0, max=1, help="List findings below this.")
    ] = 0.05,
    top: Annotated[int, typer.Option(metavar="N", min=1, help="How many of each kind.")] = 10,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Every result, as .xlsx, .csv, etc."),
    ] = None,
    component: Component = None,
    as_json: AsJson = False,
    reading: ReadOptions,
) -> None:
    """Show which topics, themes and word senses differ between groups or periods.

    Each document counts once. The effect runs from 0 to 1, and q is the share of false findings to
    expect among those that are as sure. --json and --output give everything, whatever its q.

    Examples:
      sensetopic contrast model reviews.xlsx --by stars --adjust variation
      sensetopic contrast model reviews.xlsx --by date --period month --where 'stars<=2'
      sensetopic contrast model speeches.csv --by year --cut 1980 --unit speech -o changes.xlsx
    """
    conditions = [_condition(text) for text in where or []]
    cuts = cut and _cuts(cut)
    names = [*by, *(adjust or []), *(name for name, _, _ in conditions), unit]
    columns: dict[str, list[Any]] = {name: [] for name in names if name is not None}

    def collect(record: Record) -> None:
        for name, values in columns.items():
            values.append(record.columns[name])

    kind = output and output_format(output)
    if kind == "docbin":
        raise ValueError(f"The output is named {output}; a contrast is a table, such as .xlsx.")
    documents = Documents(inputs, reading, collect, keep=list(columns))
    if output is not None:
        check_output_file(output, documents.reader.paths)
    documents.require_text()
    from ..analysis.contrast_groups import select_rows

    kept = select_rows(columns, conditions) if conditions else None
    nlp, pipe = load_model(folder, component)
    found = pipe.contrast(
        (as_doc(record, nlp) for record in documents),
        {name: columns[name] for name in by},
        adjust=adjust and {name: columns[name] for name in adjust},
        where=kept,
        period=period,
        cuts=cuts,
        unit=None if unit is None else columns[unit],
    ).values()
    if output and kind:
        write_rows((one.rows() for one in found), output, kind)
    if str(output) == "-":
        return
    if as_json:
        print_json({"contrasts": [asdict(one) for one in found]})
        return
    for one in found:
        _show(one, q, top)
    if output:
        say(f"Wrote every result to {output}")


def _condition(text: str) -> tuple[str, str, str]:
    match = _CONDITION.fullmatch(text)
    if match is None:
        raise typer.BadParameter(
            f"--where is {text!r}; expected a column, one of = != < <= > >=, and a value. Put it "
            "in quotes, as in --where 'stars<=2'."
        )
    return match[1].strip(), match[2].replace("==", "="), match[3].strip()


def _cuts(flags: list[str]) -> list[str] | dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    for name, _, value in (flag.rpartition("=") for flag in flags):
        named.setdefault(name.strip(), []).append(value)
    if "" in named and len(named) > 1:
        raise typer.BadParameter("Name the column in every --cut, as in price=100, or in none.")
    return named.get("", named)


def _show(found: Contrast, q: float, top: int) -> None:
    adjusted = f", adjusted for {' and '.join(found.adjusted_for)}" * bool(found.adjusted_for)
    left_out = f"; {found.left_out:,} left out" * bool(found.left_out)
    say(
        f"By {found.column}{adjusted}: {count(sum(found.documents.values()), 'document')}{left_out}"
    )
    say("  " + one_line(", ".join(f"{g} ({n:,})" for g, n in found.documents.items()), 400))
    kinds: dict[str, list[Any]] = {"topic": found.topics, "theme": found.themes}
    for kind, differences in (kinds | {"word": found.senses}).items():
        sure: list[Any] = [one for one in differences if one.q_value < q]
        more = f"; the {top} strongest follow" * (len(sure) > top)
        say(f"\nAt q < {q:g}, {len(sure):,} of {count(len(differences), kind)} differ{more}.")
        for one in sure[:top]:
            title = one.label if kind == "word" else f"{kind} {one.id}"
            say(f"  {title}  {one.name}  (effect {one.effect:.2f}, q {one.q_value:.2g})")
            if kind == "word":
                (sense,) = (sense for sense in one.senses if sense.label == one.label)
                _show_shares(sense, one.counts, one.group, "used in")
            else:
                counted = "the main topic of" if kind == "topic" else "the theme of"
                _show_shares(one, found.documents, one.group, counted)
    say()


def _show_shares(
    found: GroupShares, documents: dict[Any, int], standing_out: Any, counted: str
) -> None:
    shown = {group: pair for group, pair in found.intervals.items() if pair}
    if len(shown) > _LISTED_GROUPS:
        # By the interval's near end, so that a tiny group's chance extreme is not the one listed.
        highest = sorted(shown, key=lambda group: shown[group][0])[-2:]
        lowest = sorted(shown, key=lambda group: shown[group][1])[:2]
        shown = {g: pair for g, pair in shown.items() if g in (*highest, *lowest, standing_out)}
    width = max(len(one_line(group, 40)) for group in shown)
    for group, (low, high) in shown.items():
        say(
            f"      {one_line(group, 40):<{width}}  {found.shares[group]:6.1%}  "
            f"({low:.1%} to {high:.1%})  {counted} {found.counts[group]:,} of {documents[group]:,}"
        )
