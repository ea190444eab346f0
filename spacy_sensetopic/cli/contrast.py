"""`sensetopic contrast`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..readers import ReadOptions
from ..writers import check_output_table, write_table
from .options import Cut, Inputs, Period, Unit, Where, option, output_option
from .output import count, one_line, print_json, say
from .pipelines import SavedModel
from .reading import Corpus

if TYPE_CHECKING:
    from ..analysis.contrast_records import Contrast, GroupShares

_COUNTED = {"topic": "the main topic of", "theme": "the theme of", "code": "in", "sense": "used in"}
_TRENDS = {1: ", rising", -1: ", falling", 0: ""}
_LISTED_GROUPS = 8  # With more, a finding shows its highest and lowest.


def contrast(
    saved: SavedModel,
    inputs: Inputs,
    *,
    by: Annotated[list[str], option("COLUMN", "The groups or dates. Can be repeated.")],
    adjust: Annotated[list[str] | None, option("COLUMN", "Make the groups alike in this.")] = None,
    where: Where = None,
    period: Period = None,
    cut: Cut = None,
    unit: Unit = None,
    q: Annotated[float, option("Q", "List findings below this.", "--q", min=0, max=1)] = 0.05,
    top: Annotated[int, option("N", "How many of each kind.", min=1)] = 10,
    output: Annotated[Path | None, output_option("FILE", "Every result, as a table.")] = None,
    reading: ReadOptions,
) -> None:
    """Show which topics, themes, codes and word senses differ between groups or periods.

    The effect runs from 0 to 1, and q is the share of false findings to expect among those that
    are as sure. --json and --output give everything, whatever its q.

    Examples:
      sensetopic contrast model reviews.xlsx --by stars --adjust variation
      sensetopic contrast model reviews.xlsx --by date --period month --where 'stars<=2'
      sensetopic contrast model speeches.csv --by year --cut 1980 --unit speech -o changes.xlsx
    """
    from ..analysis.contrast_groups import Conditions

    conditions, cuts = Conditions(where or []), cut and _cuts(cut)
    names = [*by, *(adjust or []), *conditions.columns, unit]
    corpus = Corpus(inputs, reading, keep=[name for name in names if name is not None])
    if output is not None:
        check_output_table(output, corpus.reader.paths, own="q_value")
    columns = corpus.cells
    kept, model = conditions.select(columns), saved.open()
    found = model.contrast(
        corpus,
        {name: columns[name] for name in by},
        adjust=adjust and {name: columns[name] for name in adjust},
        where=kept,
        period=period,
        cuts=cuts,
        unit=None if unit is None else columns[unit],
    ).values()
    if output:
        write_table((row for one in found for row in one.rows()), output)
    print_json({"contrasts": list(found)})
    for one in found:
        _show(one, q, top)
    if output:
        say(f"Wrote every result to {output}")


def _cuts(flags: list[str]) -> list[str] | dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    for name, _, value in (flag.rpartition("=") for flag in flags):
        named.setdefault(name.strip(), []).append(value)
    if "" in named and len(named) > 1:
        raise typer.BadParameter("Name the column in every --cut, as in price=100, or in none.")
    return named.get("", named)


def _show(found: Contrast, q: float, top: int) -> None:
    adjusted = f", adjusted for {' and '.join(found.adjusted_for)}" * bool(found.adjusted_for)
    apart = {"blank": sum(found.blank.values()), "left out": found.left_out}
    total = count(sum(found.documents.values()), "document")
    total += "".join(f"; {number:,} {why}" for why, number in apart.items() if number)
    say(f"By {found.column}{adjusted}: {total}")
    say("  " + one_line(", ".join(f"{g} ({n:,})" for g, n in found.documents.items()), 400))
    if found.reach:
        say("  Neighbouring rows resemble each other, so they count as less evidence.")
    for kind, differences in found.kinds.items():
        sure = [one for one in differences if one.q_value < q]
        more = f"; the {top} strongest follow" * (len(sure) > top)
        if differences or kind != "code":
            tested = count(len(differences), kind.replace("sense", "word"))
            say(f"\nAt q < {q:g}, {len(sure):,} of {tested} differ{more}.")
        for one in sure[:top]:
            title = one.label if kind == "sense" else f"{kind} {one.id}"
            figures = f"effect {one.effect:.2f}, q {one.q_value:.2g}{_TRENDS[one.trend]}"
            say(f"  {title}  {one.name}  ({figures})")
            own = next((s for s in getattr(one, "senses", ()) if s.label == title), one)
            _show_shares(own, one.group, _COUNTED[kind])
    say()


def _show_shares(found: GroupShares, standing_out: Any, counted: str) -> None:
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
            f"({low:.1%} to {high:.1%})  {counted} {found.counts[group]:,} of "
            f"{found.documents[group]:,}"
        )
