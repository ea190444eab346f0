"""The sampler that spreads a corpus over Ray actors, and outlives them.

A sweep is a pure function of the assignments, its key and α. So a snapshot of the assignments and
a list of the sweeps since then are enough to bring new actors to exactly where the old ones were.
"""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ...runtime.cluster import MAX_RESTARTS, ClusterError, ClusterRequest
from ..rule import Rule
from ..schedule import Shard
from .actor import Sweep
from .team import ActorLostError, ActorTeam

logger = logging.getLogger(__name__)

SNAPSHOT_SECONDS = 30.0
"""About the work that is done again when an actor dies."""
_SNAPSHOT_PAUSE = 20
"""On a slow network, snapshots are this many times further apart than one takes."""

_Result = TypeVar("_Result")


class RaySampler:
    """A `Sampler` over a cluster, for training. `shard` and `counts` are the snapshot."""

    def __init__(
        self, shard: Shard, counts: np.ndarray, rule: Rule, rounds: int, request: ClusterRequest
    ) -> None:
        self.rounds = rounds
        self._shard, self._counts, self._rule, self._request = shard, counts, rule, request
        self._since_snapshot: list[Sweep] = []
        self._due = time.monotonic() + SNAPSHOT_SECONDS
        self._team: ActorTeam | None = None
        self._has_lost = False

    def sweep(self, key: np.uint64, alpha: np.ndarray) -> None:
        """Resample every token once."""
        if self._since_snapshot and time.monotonic() >= self._due:
            self.sync()
        sweep = (key, alpha.copy())
        self._surely(lambda team: team.sweep(sweep))
        self._since_snapshot.append(sweep)

    def counts(self) -> np.ndarray:
        """Return the word-topic counts, read-only."""
        return self._surely(lambda team: team.ask_one("counts"))

    def topic_usage(self) -> np.ndarray:
        """See `Sampler.topic_usage`."""
        return np.concatenate(self._surely(lambda team: team.ask_all("topic_usage")))

    def sync(self) -> None:
        """Bring the shard up to date, which makes it the snapshot that new actors start from."""

        def fetch(team: ActorTeam) -> None:
            began = time.monotonic()
            counts = np.array(team.ask_one("counts"))
            team.sync()  # Nothing that can fail comes after it, so the snapshot stays whole.
            self._counts = counts
            self._since_snapshot = []
            self._due = began + max(SNAPSHOT_SECONDS, _SNAPSHOT_PAUSE * (time.monotonic() - began))

        self._surely(fetch)

    def close(self) -> None:
        """End the actors."""
        team, self._team = self._team, None
        if team is not None:
            team.close()

    def _surely(self, work: Callable[[ActorTeam], _Result]) -> _Result:
        """Do `work`, on new actors if the present ones die."""
        restarts = 0
        while True:
            try:
                return work(self._team or self._start())
            except ActorLostError as error:
                self.close()
                self._has_lost = True
                if restarts == MAX_RESTARTS:
                    raise ClusterError(
                        f"HCT's Ray actors died {restarts + 1} times at the same point. If they "
                        "ran out of memory, use more nodes; and check that every node has this "
                        f"package. With a checkpoint, the same call resumes. Ray said: {error}"
                    ) from error
                restarts += 1
                logger.warning(
                    "A Ray actor died. New ones go on from the last checkpoint, %d sweeps back.",
                    len(self._since_snapshot),
                )

    def _start(self) -> ActorTeam:
        # The model does not depend on the number of actors, so a smaller cluster can finish it.
        team = self._team = ActorTeam(
            self._shard, self._counts, self._rule, self.rounds, self._request, self._has_lost
        )
        self._request = replace(self._request, device=team.device)
        for sweep in self._since_snapshot:
            team.sweep(sweep)
        return team
