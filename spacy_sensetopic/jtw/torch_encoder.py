"""Encoding tokens with torch, on any device, through the functions that training uses."""

import numpy as np
import torch

from .encoder import Encoding, Windows
from .network import affine, pool, posterior
from .parameters import Weights

# Floats of gathered context in memory at once.
_CHUNK = 1 << 25


class TorchEncoder:
    """Keeps the encoder's arrays on a device between calls."""

    def __init__(self, weights: Weights, device: str) -> None:
        names = ("pivot", "context", "gains", "distance", "hidden", "posterior", "topic")
        self.device = device
        self.tensors = {name: self._tensor(weights[name]) for name in names if name in weights}

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, device=self.device)

    @torch.no_grad()
    def __call__(self, windows: Windows) -> Encoding:
        """Return what `CPUEncoder` does, up to rounding."""
        tensors, count = self.tensors, len(windows.pivots)
        if windows.tables is None:
            pivot, context = tensors["pivot"], tensors["context"]
        else:
            pivot, context = (self._tensor(windows.tables[name]) for name in ("pivot", "context"))
        # The extra entry gives a batch with no known token something to index.
        known = self._tensor(np.append(windows.known, 0).astype(np.int64))
        steps = torch.arange(len(tensors["distance"]) - 1, device=self.device)
        by_distance = tensors["distance"][1:].repeat(2)
        size, num_topics = pivot.shape[1], tensors["topic"].shape[1]
        outputs = [np.empty((count, width), np.float32) for width in (size, size, num_topics)]

        chunk = max(1, _CHUNK // (len(by_distance) * context.shape[1]))
        for start in range(0, count, chunk):
            rows = slice(start, start + chunk)
            words = self._tensor(windows.pivots[rows]).long()[:, None]
            first, before, after, last = self._tensor(windows.gaps[rows]).split(1, dim=1)
            places = torch.cat([before - 1 - steps, after + steps], dim=1)
            others = known[places.clamp(0, len(known) - 1)]
            nearness = by_distance * ((places >= first) & (places < last) & (others != words))
            own = pivot[words.clamp(min=0)] * (words >= 0)[..., None]
            pooled = pool(own, context[others], nearness[:, None], tensors["gains"])[:, 0]
            mean, log_sigma = posterior(pooled, tensors["hidden"], tensors["posterior"])
            results = mean, log_sigma.exp(), affine(tensors["topic"], mean).softmax(-1)
            for output, result in zip(outputs, results, strict=True):
                output[rows] = result.cpu().numpy()
        return Encoding(*outputs)
