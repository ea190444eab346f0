"""Waits for Ray tasks without being held up by a node that has fallen silent."""

from collections.abc import Callable, Iterator
from typing import Any

import ray

WATCH_SECONDS = 5.0
"""How often a waiting driver checks that the nodes are still there."""
_WAITING = 4
"""For each process, the batches that may be kept here while an earlier one is not done."""


def in_order(start: Callable[[Any], Any], batches: Iterator[Any], most: int) -> Iterator[Any]:
    """Yield the result of the task `start(batch)` for each batch, with `most` running at a time."""
    pending: dict[Any, Any] = {}
    dead = _dead_nodes()
    while True:
        running = ray.wait(list(pending), num_returns=len(pending) or 1, timeout=0)[1]
        has_room = len(running) < most and len(pending) < _WAITING * most
        if pending and (first := next(iter(pending))) not in running:
            del pending[first]
            yield ray.get(first)
        elif has_room and (batch := next(batches, None)):
            pending[start(batch)] = batch
        elif not pending:
            return
        elif not ray.wait(running, timeout=WATCH_SECONDS)[0] and dead != (dead := _dead_nodes()):
            # Ray would wait for many minutes for the tasks of a node that has fallen silent.
            pending = {start(b) if call in running else call: b for call, b in pending.items()}


def _dead_nodes() -> set[str]:
    return {node["NodeID"] for node in ray.nodes() if not node["Alive"]}
