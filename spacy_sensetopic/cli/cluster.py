"""The `--ray` and `--actors` flags."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gensim_ext.runtime.devices import device_kind

from .options import ModelOptions
from .pipelines import build

if TYPE_CHECKING:
    from spacy.language import Language

    from ..pipeline.component import SenseTopics

RayAddress = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on this Ray cluster: HOST:PORT, auto or local."),
]
Actors = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=1, help="Processes on the cluster.  [default: enough to fill it]"
    ),
]


def join_cluster(address: str | None, actors: int | None) -> bool:
    """Join the cluster, if one is named. An empty address, as project.yml gives, names none."""
    if not address:
        if actors is not None:
            raise typer.BadParameter("--actors counts Ray processes. Also pass --ray ADDRESS.")
        return False
    from gensim_ext import connect_ray

    connect_ray(address)
    return True


def build_for_cluster(
    options: ModelOptions, *, actors: int | None, **config: Any
) -> tuple[Language, SenseTopics]:
    """`build`, for a fit on Ray. The config says nothing of it, so what is saved needs no Ray."""
    # The cluster's GPUs count, not this machine's.
    here = replace(options, device=None) if device_kind(options.device or "") == "cuda" else options
    nlp, pipe = build(here, **config)
    settings = pipe.settings
    ray = {"distributed": True, "actors": actors, "device": options.device or settings.device}
    # A step of JTW is shorter than sending it would take, so it stays here unless it is told to go.
    jtw = ray | settings.jtw if settings.jtw.get("distributed") else settings.jtw
    pipe.model.settings = replace(settings, hct=ray | settings.hct, jtw=jtw)
    return nlp, pipe
