"""The flags and the printed form of topic coherence."""

from typing import Annotated

import typer

MEASURES = ("c_npmi", "c_v", "c_uci", "u_mass")


def _check_measure(value: str) -> str:
    if value not in MEASURES:
        raise typer.BadParameter(f"found {value!r}; expected one of {', '.join(MEASURES)}.")
    return value


Measure = Annotated[
    str,
    typer.Option(metavar="|".join(MEASURES), callback=_check_measure, help="Higher is better."),
]
MaxTokens = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Score on a sample of this many words.")
]


def shown(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
