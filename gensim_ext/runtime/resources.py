"""Where a model's training runs."""

from dataclasses import dataclass
from typing import Annotated, Any

from .checks import MAX_WORKERS, resolve_workers
from .cluster import ClusterRequest
from .devices import check_device
from .settings import CheckedSettings, whole


@dataclass(frozen=True, kw_only=True)
class Resources(CheckedSettings):
    """None of this is saved, and only the device changes the model."""

    workers: Annotated[int | None, whole(1, MAX_WORKERS)] = None
    device: Annotated[str, check_device] = "auto"
    distributed: bool = False
    actors: Annotated[int | None, whole(1)] = None
    checkpoint: Any = None  # A folder's path.

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.actors is not None and not self.distributed:
            raise ValueError("actors counts Ray processes. Also set distributed=True.")

    @property
    def threads(self) -> int:
        return resolve_workers(self.workers)

    @property
    def cluster(self) -> ClusterRequest:
        """What a distributed run asks of Ray."""
        return ClusterRequest(actors=self.actors, workers=self.workers, device=self.device)
