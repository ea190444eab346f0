"""`sensetopic datasets`."""

from pathlib import Path
from typing import Annotated

import typer

from .options import AsJson
from .output import print_json, say


def datasets(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The data folder.")] = Path(
        "assets"
    ),
    *,
    download: Annotated[
        bool, typer.Option("--download", help="Get missing sets from their public sources.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the public data sets that `evaluate` reads.

    Each is compared with the checksum of the published files. A set that differs is reported and
    left as it is, and a complete folder is only read.

    Examples:
      sensetopic datasets assets --download
      sensetopic datasets ~/benchmarks --json
    """
    from ..evaluation import sources

    problems: dict[str, str | None] = dict.fromkeys(sources.SOURCES)
    for name in sources.SOURCES:
        try:
            if download:
                sources.fetch(name, folder)
            sources.require(name, folder)
        except (OSError, ValueError) as error:
            problems[name] = str(error)
        if not as_json:
            say(f"{name:<20}{problems[name] or 'verified'}")
    if as_json:
        print_json({name: {"verified": not why, "problem": why} for name, why in problems.items()})
    if failed := [name for name, why in problems.items() if why]:
        raise ValueError(f"Not verified: {', '.join(failed)}.")
