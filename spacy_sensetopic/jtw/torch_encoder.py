"""Encoding tokens with torch, on any device, through the functions that training uses."""

from collections.abc import Iterator

import numpy as np
import torch

from .encoder import Encoding
from .network import pool, posterior, topic_mixture
from .parameters import Weights
from .settings import JTWSettings
from .windows import COMMON_PIVOT, Windows

# Floats of gathered context in memory at once: 33,000 tokens by default, enough to fill a GPU.
_CHUNK = 1 << 27
_DECODERS = ("output", "beta", "pivot_decoder", "context_decoder")


class TorchEncoder:
    """Keeps the encoder's arrays on a device between calls."""

    def __init__(self, weights: Weights, settings: JTWSettings, device: str) -> None:
        self._weights, self._settings, self.device = weights, settings, device
        self.tensors = {
            name: self._tensor(array) for name, array in weights.items() if name not in _DECODERS
        }

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, device=self.device)

    def __call__(self, windows: Windows) -> Encoding:
        """Return what `CPUEncoder` does, up to rounding."""
        found = Encoding.empty(len(windows.pivots), self._weights)
        for rows, results in self.on_device(windows):
            for output, result in zip(found.arrays(), results, strict=True):
                torch.from_numpy(output[rows]).copy_(result)
        return found

    def on_device(self, windows: Windows) -> Iterator[tuple[slice, list[torch.Tensor]]]:
        """Yield some rows, and their part of each array of an `Encoding`."""
        tables = {name: self._tensor(table) for name, table in (windows.tables or {}).items()}
        # The extra entry gives a batch with no known token something to index.
        known = self._tensor(np.append(windows.known, 0).astype(np.int64))
        chunk = max(1, _CHUNK // (2 * self._settings.reach * (self._settings.vector_size + 1)))
        for start in range(0, len(windows.pivots), chunk):
            rows = slice(start, start + chunk)
            results = self._encode(windows.take(rows), known, self.tensors | tables)
            yield rows, [result[:, 0] for result in results]

    def _encode(
        self, windows: Windows, known: torch.Tensor, tensors: dict[str, torch.Tensor]
    ) -> list[torch.Tensor]:
        """Each token is a run of its own, so the results are (N, 1, any)."""
        settings, steps = self._settings, torch.arange(self._settings.reach, device=self.device)
        words = self._tensor(windows.pivots).long()[:, None]
        first, before, after, last = self._tensor(windows.gaps).split(1, dim=1)
        places = torch.cat([before - 1 - steps, after + steps], dim=1)
        others, inside = known[places.clamp(0, len(known) - 1)], (places >= first) & (places < last)
        if settings.recipe != "paper":
            inside &= others != words
        nearness = (tensors["distance"][1:].repeat(2) * inside)[:, None]
        own = tensors["pivot"][words.clamp(min=0)] * (words >= 0)[..., None]
        near, query = None, own
        if windows.near is not None:
            near = tensors["neighbours"][self._tensor(windows.near.astype(np.int64))]
            near = near.flatten(1)[:, None]
            query = tensors["context"][words.clamp(min=0), :-1] * (words >= 0)[..., None]
        pooled, hidden = pool(
            own, query, tensors["context"][others], nearness, near, tensors, settings
        )
        slots = []
        if hidden is not None:  # A common filler has its bag alone.
            in_bag = torch.arange(settings.vector_size, device=self.device) < settings.bag_size
            kept = in_bag | (words != COMMON_PIVOT)[..., None]
            pooled, slots = pooled * kept, [hidden * kept]
        mean, log_sigma = posterior(pooled, tensors, settings.recipe)
        return [mean, log_sigma.exp(), topic_mixture(mean, tensors), *slots]
