"""Adam for the dense layers, and for word tables a lazy Adagrad that visits only touched rows.

torch.optim has no row-wise optimiser, and its first use spends seconds importing the compiler.
"""

import numpy as np
import torch
from torch import Tensor

# Starting the sums above zero keeps a rare word's first gradient from taking a full-size step.
_INITIAL_SUM = 2.5e-5
_MOMENTUM, _DECAY, _EPSILON = 0.9, 0.999, 1e-8


class Optimizer:
    """The running statistics of both methods, by parameter name."""

    def __init__(self, saved: dict[str, np.ndarray], device: str) -> None:
        self._state = {name: torch.tensor(array, device=device) for name, array in saved.items()}

    def arrays(self) -> dict[str, np.ndarray]:
        """Return a copy of the statistics, to pass as `saved` later."""
        return {name: tensor.cpu().numpy().copy() for name, tensor in self._state.items()}

    @torch.no_grad()
    def step_rows(self, name: str, table: Tensor, rate: float, first_row: int = 0) -> None:
        """Adagrad with one sum of squares a row. Rows from `first_row` move at most `rate`."""
        assert table.grad is not None
        if name not in self._state:
            self._state[name] = table.new_full((len(table),), _INITIAL_SUM)
        # Distinct rows make the additions below deterministic on a GPU too.
        gradient = table.grad.coalesce()
        rows, values = gradient.indices()[0], gradient.values()
        squares = self._state[name].index_add_(0, rows, values.square().sum(1))[rows]
        rates = -rate * squares.rsqrt() * (rows >= first_row)
        table.index_add_(0, rows, values * rates[:, None])

    @torch.no_grad()
    def step_layer(self, name: str, layer: Tensor, rate: float, step: int) -> None:
        """Adam (Kingma and Ba), at the `step` counted from 1."""
        assert layer.grad is not None
        if name not in self._state:
            self._state[name] = layer.new_zeros((2, *layer.shape))
        mean, square = self._state[name]
        mean.lerp_(layer.grad, 1 - _MOMENTUM)
        square.lerp_(layer.grad.square(), 1 - _DECAY)
        spread = (square / (1 - _DECAY**step)).sqrt_().add_(_EPSILON)
        layer.addcdiv_(mean, spread, value=-rate / (1 - _MOMENTUM**step))
