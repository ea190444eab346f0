"""The actor beside the driver that holds the latest checkpoint, so that no disk is shared."""

from dataclasses import dataclass, replace

from ..checkpoint import TrainingState


@dataclass(frozen=True)
class Status:
    """How far a run has come.

    Attributes:
        step, saved_step: the steps done, and those that the kept state has.
        starts: the step that each group of workers began at. There is one more after each death.
        error: what ended the run, if starting again would not help.
    """

    step: int
    saved_step: int
    starts: tuple[int, ...] = ()
    error: Exception | None = None


class CheckpointHolder:
    """Rank 0 writes to it, and the driver and new workers read from it."""

    def __init__(self, state: TrainingState) -> None:
        self._state, self._status, self._stopping = state, Status(state.step, state.step), False

    def state(self) -> TrainingState:
        return self._state

    def status(self) -> Status:
        return self._status

    def start(self) -> None:
        self._status = replace(self._status, starts=(*self._status.starts, self._state.step))

    def report(self, step: int, state: TrainingState | None) -> bool:
        """Note the progress, and keep `state` if given. Returns whether the workers should stop."""
        self._state = state or self._state
        self._status = replace(self._status, step=step, saved_step=self._state.step)
        return self._stopping

    def fail(self, error: Exception) -> None:
        self._status = replace(self._status, error=error)

    def stop(self) -> None:
        self._stopping = True
