"""An optimiser for word tables whose cost follows the rows touched, not the vocabulary."""

from typing import Any

import torch

# Starting the sums above zero keeps a rare word's first gradient from taking a full-size step.
_INITIAL_SUM = 2.5e-5


class RowAdagrad(torch.optim.Optimizer):
    """Adagrad with one sum of squares for each row, for sparse gradients.

    A group's `lr` is the furthest that a row moves in a step; rows below `first_row` never move.
    """

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, {"first_row": 0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for table in group["params"]:
                state = self.state[table]
                if not state:
                    state["squares"] = table.new_full((len(table),), _INITIAL_SUM)
                # Distinct rows make the additions below deterministic on a GPU too.
                gradient = table.grad.coalesce()
                rows, values = gradient.indices()[0], gradient.values()
                squares = state["squares"][rows] + values.square().sum(1)
                state["squares"][rows] = squares
                rates = squares.rsqrt() * (rows >= group["first_row"])
                table.index_add_(0, rows, values * rates[:, None], alpha=-group["lr"])
