"""The list of experiments, and running one of them into its result files."""

import json
from collections.abc import Callable
from dataclasses import asdict
from importlib import import_module
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from ..writers import atomic_file
from .results import Table, plot, to_markdown
from .workspace import Workspace

_NEWS = ("20_newsgroups",)
_MIXED = (*_NEWS, "CoarseWSD-20")
_WIDE = ("enwiki-AA", "twsi", "semeval2013-task13", "semcor-wsi", "dwug_en")
# Each experiment's module, whose function has its name, and then the data sets that it reads.
EXPERIMENTS = {
    "news": ("documents", *_NEWS),
    "tweets": ("documents", "sanders-tweets"),
    "labelled": ("documents",),
    "windows": ("documents", *_NEWS, "sanders-tweets"),
    "separation": ("separation", *_NEWS),
    "topic-counts": ("documents", *_NEWS),
    "themes": ("themes", "banking77", "short-texts"),
    "theme-stability": ("themes", "state_union", "alexa-reviews"),
    "new-subjects": ("themes", "clinc150"),
    "codes": ("codes", "anes", "absa"),
    "word-similarity": ("words", *_WIDE, "word-sim", "scws"),
    "substitution": ("words", *_WIDE, "lexsub"),
    "probe": ("probe", *_WIDE),
    "small-senses": ("small", *_WIDE[1:3], "wordnet-3.0-index", "state_union", "nor_dia_change"),
    "ordinary-senses": ("induction", *_WIDE, "wordnet-3.0-index"),
    "senses": ("senses", *_MIXED),
    "encoder-senses": ("senses", "CoarseWSD-20"),
    "teaching": ("teaching", *_MIXED, *_WIDE),
    "change": ("contrasts", *_WIDE),
    "random-halves": ("contrasts", "alexa-reviews", "state_union"),
    "state-of-the-union": ("contrasts", "state_union"),
    "sentiment": ("sentiment", "sst"),
}


def experiment(name: str) -> Callable[[Workspace], list[Table]]:
    module = import_module(f".experiments.{EXPERIMENTS[name][0]}", __package__)
    return getattr(module, name.replace("-", "_"))


def run_experiment(name: str, work: Workspace, output: Path) -> tuple[dict[str, Any], str]:
    """Write NAME.json, NAME.md and, if there are curves, NAME.png. Return the first two.

    Results on the tuning split are named NAME.tune.*, so that they never replace scored ones.
    """
    work.notes = []
    tables = [table for table in experiment(name)(work) if table.rows]
    if not tables and not work.notes:
        work.note("None of the chosen models takes part in this experiment.")
    result: dict[str, Any] = {
        "experiment": name,
        "tables": list(map(asdict, tables)),
        "notes": work.notes,
    }
    result["protocol"] = asdict(work.protocol)
    result["versions"] = {package.name: package.version for package in distributions()}
    stem = f"{name}.tune" if work.protocol.split == "tune" else name
    markdown = to_markdown(stem, tables, work.notes)
    for suffix, text in (("json", json.dumps(result, indent=1) + "\n"), ("md", markdown)):
        with atomic_file(output / f"{stem}.{suffix}") as file:
            file.write(text.encode())
    if curves := [table for table in tables if table.axis]:
        plot(curves, output / f"{stem}.png")
    return result, markdown
