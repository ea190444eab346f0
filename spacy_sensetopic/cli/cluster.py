"""The `--ray` and `--actors` flags."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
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


def train_on_cluster(pipe: SenseTopics, actors: int | None) -> None:
    """Send this component's fits to Ray. Its config is untouched, so what is saved needs no Ray."""
    settings = pipe.settings
    # Left to itself, the component would go by whether this machine has a GPU.
    ray = {"distributed": True, "actors": actors, "device": settings.device}
    pipe.settings = replace(settings, hct=ray | settings.hct, jtw=ray | settings.jtw)
