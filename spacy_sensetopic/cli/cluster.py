"""The `--ray` and `--actors` flags."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from gensim_ext.runtime.devices import device_kind

from .building import ModelOptions, build
from .options import option


@dataclass(frozen=True, kw_only=True)
class Cluster:
    """Where to run. An empty address, as project.yml gives, means this machine alone."""

    ray: Annotated[
        str | None, option("ADDRESS", "Run on this Ray cluster: HOST:PORT, auto or local.")
    ] = None
    actors: Annotated[
        int | None, option("N", "Processes on the cluster.  [default: enough to fill it]", min=1)
    ] = None

    def __post_init__(self) -> None:
        if self.actors is not None and not self.ray:
            raise ValueError("--actors counts Ray processes. Also pass --ray ADDRESS.")

    def connect(self) -> None:
        if self.ray:
            from gensim_ext import connect_ray

            connect_ray(self.ray)

    def build(self, options: ModelOptions, **config: Any) -> tuple[Any, Any]:
        """`build`, for a fit here. The config says nothing of Ray, so a saved model needs none."""
        if not self.ray:
            return build(options, **config)
        # The cluster's GPUs count, not this machine's.
        on_gpu = device_kind(options.device or "") == "cuda"
        nlp, pipe = build(replace(options, device=None) if on_gpu else options, **config)
        settings = pipe.settings
        device = options.device or settings.device
        ray = {"distributed": True, "actors": self.actors, "device": device}
        # A step of JTW is shorter than sending it would take, so it stays here unless told to go.
        jtw = ray | settings.jtw if settings.jtw.get("distributed") else settings.jtw
        pipe.model.settings = replace(settings, hct=ray | settings.hct, jtw=jtw)
        return nlp, pipe
