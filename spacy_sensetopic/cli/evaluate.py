"""`sensetopic evaluate`, and `datasets`, which gets the data for it."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..readers import InputError, ReadOptions
from ..writers import check_writable
from .options import option, output_option, parse_setting
from .output import note, print_json, say
from .reading import Corpus, Documents

_ASSETS = Path("assets")


def evaluate(
    experiments: Annotated[
        list[str] | None, typer.Argument(metavar="EXPERIMENT", help="Which to run; or all.")
    ] = None,
    *,
    data_dir: Annotated[Path, option("DIR", "The public data sets.")] = _ASSETS,
    output: Annotated[Path, output_option("DIR", "For the results.")] = Path("metrics"),
    cache: Annotated[Path, option("DIR", "For fitted models.")] = Path("training/evaluation"),
    tune: Annotated[bool, typer.Option("--tune", help="Score on the tuning splits.")] = False,
    seeds: Annotated[int, option("N", "Seeds of the headline rows.", min=1)] = 3,
    models: Annotated[str | None, option("NAME,...", "Only these, such as hct,tf-idf.")] = None,
    labelled: Annotated[list[str] | None, option("INPUT", "Your own labelled documents.")] = None,
    reference: Annotated[list[str] | None, option("INPUT", "Score coherence on this.")] = None,
    lang: Annotated[str, option("CODE", "The labelled documents' language.")] = "en",
    settings: Annotated[list[str] | None, option("KEY=VALUE", "Such as folds=5.", "--set")] = None,
    workers: Annotated[int | None, option("N", "Threads.  [default: all cores]", min=1)] = None,
    verify: Annotated[bool, typer.Option(help="Check the data sets' checksums.")] = True,
    listing: Annotated[bool, typer.Option("--list", help="Name the experiments.")] = False,
    reading: ReadOptions,
) -> None:
    """Run the papers' experiments, with baselines and ablations.

    --list names the experiments. All of them take hours; fitted models are kept, so a stopped run
    goes on where it was. The reading flags apply to --labelled.

    Examples:
      sensetopic datasets assets --download
      sensetopic evaluate --list
      sensetopic evaluate senses --tune --set jtw.epochs=2
      sensetopic evaluate --labelled reviews.csv --label-column stars --set topics=20,50
    """
    from ..evaluation import sources
    from ..evaluation.cache import Cache
    from ..evaluation.protocol import Protocol
    from ..evaluation.runner import EXPERIMENTS, experiment, run_experiment
    from ..evaluation.workspace import Workspace

    if listing:
        jobs = {name: (experiment(name).__doc__ or "").partition("\n")[0] for name in EXPERIMENTS}
        print_json(jobs)
        say("\n".join(f"{name:<20}{job}" for name, job in jobs.items()))
        return
    try:
        chosen: dict[str, Any] = {"split": "tune" if tune else "test", "seeds": seeds}
        chosen |= dict(map(parse_setting, settings or []))
        if models is not None:
            chosen["models"] = models.replace(",", " ").split()
        protocol = Protocol.of(chosen)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    names = _choose(experiments or [], list(EXPERIMENTS), bool(labelled))
    for data in dict.fromkeys(one for name in names for one in EXPERIMENTS[name][1:]):
        sources.require(data, data_dir, verify=verify)
    for folder in (output, cache):
        check_writable(folder / "result")

    work = Workspace(data_dir, Cache(cache), protocol, workers, lang)
    if labelled:
        work.labelled = _labelled(labelled, reading)
    if reference:
        work.reference = [record.text for record in Documents(reference, ReadOptions()).records()]
    results = {}
    for name in names:
        note(f"Running {name}...")
        results[name], markdown = run_experiment(name, work, output)
        say(markdown)
    print_json(results)
    note(f"The results are in {output}")


def _choose(given: list[str], known: list[str], has_labelled: bool) -> list[str]:
    if unknown := [name for name in given if name not in (*known, "all")]:
        raise typer.BadParameter(f"found {unknown[0]!r}; expected all, {', '.join(known)}.")
    if "labelled" in given and not has_labelled:
        raise typer.BadParameter("the experiment labelled needs --labelled INPUT.")
    if "all" in given or not (given or has_labelled):
        given = [name for name in known if name != "labelled"]
    return list(dict.fromkeys([*given, *["labelled"] * has_labelled]))


def _labelled(inputs: list[str], reading: ReadOptions) -> tuple[list[str], list[str]]:
    records = list(Corpus(inputs, reading).records())
    if not any(record.label for record in records):
        raise InputError(
            f"Found no labels in {', '.join(inputs)}. Name their column with --label-column; "
            "`sensetopic inspect` shows what is read."
        )
    return [record.text for record in records], [record.label or "" for record in records]


def datasets(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The data folder.")] = _ASSETS,
    *,
    download: Annotated[
        bool, typer.Option("--download", help="Get missing sets from their public sources.")
    ] = False,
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
        say(f"{name:<20}{problems[name] or 'verified'}")
    print_json({name: {"verified": not why, "problem": why} for name, why in problems.items()})
    if failed := [name for name, why in problems.items() if why]:
        raise ValueError(f"Not verified: {', '.join(failed)}.")
