"""Algorithm 1: minibatch descent on the negative ELBO."""

import logging
import math
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from gensim_ext import progress

from .batches import BatchSource, Minibatch
from .checkpoint import Checkpoint, TrainingState, deferred_interrupt
from .history import TERMS
from .network import JTWNetwork
from .optimizer import Optimizer
from .settings import JTWSettings

logger = logging.getLogger(__name__)

# Each table's step relative to `word_rate`, in proportion to the length of its rows.
_TABLE_RATES = {"pivot": 0.5, "context": 1.0, "output": 2.0, "beta": 4.0, "neighbours": 3.0}
_RECORDS = 50
# A step over fewer logits than this is too short for threads to pay.
_THREADED_LOGITS = 1 << 18
# Adam's first steps are as large as any, and would undo the warm start.
_RISING_STEPS = 30


class Trainer:
    """A network and its optimisers, at some step of a run of `steps`.

    For data-parallel training pass `wrap=DistributedDataParallel`, and give each rank's `step`
    its own `BatchSource.batch(trainer.done, rank, ranks)`.

    With `known_words`, as in an update, only β and the rows of later words are trained.
    """

    def __init__(
        self,
        state: TrainingState,
        settings: JTWSettings,
        steps: int,
        *,
        device: str = "cpu",
        wrap: Callable[[nn.Module], nn.Module] | None = None,
        known_words: int = 0,
    ) -> None:
        frozen: Collection[str] = set(state.weights) - set(_TABLE_RATES) if known_words else ()
        self.network = JTWNetwork(state.weights, settings, frozen).to(device)
        self.module = self.network if wrap is None else wrap(self.network)
        self.steps, self.done = steps, state.step
        self.history, self._pending = list(state.history), list(state.pending)
        self._optimizer = Optimizer(state.optimizer, device)
        self._new_words = len(state.weights["beta"]) - known_words if known_words else None

    def step(self, batch: Minibatch) -> None:
        """Take one step, at a rate that rises briefly and then falls linearly to zero."""
        self.network.zero_grad()
        loss = self.module(batch)
        loss.total.backward()
        values = torch.stack(loss).tolist()
        if not math.isfinite(values[0]):
            raise FloatingPointError(
                f"JTW's loss is {values[0]} at step {self.done}. Lower learning_rate or word_rate."
            )
        settings, left = self.network.settings, 1 - self.done / self.steps
        if settings.recipe == "slot":
            left *= min(1, (self.done + 1) / _RISING_STEPS)
        for name, table in self.network.tables.items():
            rate = left * settings.word_rate * _TABLE_RATES[name]
            rows = table.get_parameter("weight")
            if rows.requires_grad:
                # New words are the last rows of every table.
                new = len(rows) if name == "beta" or self._new_words is None else self._new_words
                self._optimizer.step_rows(name, rows, rate, len(rows) - new)
        for name, layer in self.network.layers.items():
            if layer.requires_grad:
                self._optimizer.step_layer(
                    name, layer, left * settings.learning_rate, self.done + 1
                )
        self.done += 1
        self._pending.append(values)
        if self.done % math.ceil(self.steps / _RECORDS) == 0 or self.done == self.steps:
            means = dict(zip(TERMS, np.mean(self._pending, axis=0).tolist(), strict=True))
            self.history.append({"step": self.done, **means})
            self._pending = []
            logger.info(
                "JTW step %d of %d: loss %.2f, KL %.2f nats a token",
                *(self.done, self.steps, means["loss"], means["kl"]),
            )

    def state(self) -> TrainingState:
        """Return a copy of the state, free of torch and of the device."""
        weights, arrays = self.network.weights(), self._optimizer.arrays()
        return TrainingState(weights, self.done, arrays, list(self.history), list(self._pending))


@contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        # A caller's no_grad or inference_mode block must not stop training.
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(before)


def train(
    state: TrainingState,
    source: BatchSource,
    steps: int,
    *,
    device: str,
    workers: int,
    checkpoint: Checkpoint | None = None,
    known_words: int = 0,
) -> TrainingState:
    """Train in this process from `state` up to step `steps`, and return the final state."""
    settings = source.settings
    rivals = len(source.counts) if settings.softmax == "full" else settings.negatives
    threads = workers if settings.batch_size * rivals >= _THREADED_LOGITS else 1
    with _torch_threads(threads):
        trainer = Trainer(state, settings, steps, device=device, known_words=known_words)
        bar = progress(total=steps, initial=state.step, description="JTW", unit="step")
        with bar, deferred_interrupt() as interrupted:
            while trainer.done < steps and not interrupted():
                trainer.step(source.batch(trainer.done))
                if trainer.history:
                    bar.set_postfix(KL=f"{trainer.history[-1]['kl']:.1f}", refresh=False)
                bar.update()
                if checkpoint is not None and checkpoint.due():
                    checkpoint.save(trainer.state())
            state = trainer.state()
            if checkpoint is not None:
                checkpoint.save(state)
    return state
