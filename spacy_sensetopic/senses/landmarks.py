"""Format 1 over an encoder: from JTW's means to features that survive further training."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gensim_ext import Bundle, EncodedCorpus

from .vectors import normalize, project

_RIDGE = 1e-3  # Of the mean variance: enough to keep the refit well posed.


@dataclass(frozen=True, eq=False)
class LandmarkMap:
    """An affine map of JTW's means, with landmarks to refit it by when JTW has changed.

    Attributes:
        matrix, shift: float32 (width, D) and (width,), the map.
        weight: the length of the mapped vectors.
        tokens, inputs: int32 (L,) and float16 (L, encoder width), unrelated tokens of the corpus.
        targets: float32 (L, width), what the first map made of them.
    """

    matrix: np.ndarray
    shift: np.ndarray
    weight: float
    tokens: np.ndarray
    inputs: np.ndarray
    targets: np.ndarray

    @property
    def width(self) -> int:
        return len(self.matrix)

    def features(self, means: np.ndarray) -> np.ndarray:
        """Map (n, D) means to (n, width) vectors."""
        if means.shape[1] != self.matrix.shape[1]:
            raise ValueError(
                f"JTW's vectors have {means.shape[1]} dimensions, but these senses were induced "
                f"with {self.matrix.shape[1]}. Use the JTW model that they were induced with."
            )
        mapped = project(np.ascontiguousarray(means, np.float32), self.matrix, self.shift)
        return normalize(mapped) * np.float32(self.weight)

    def realigned(self, jtw: Any) -> "LandmarkMap":
        """Correct the map, by ridge regression, so that the landmarks land where they first did."""
        means = _encode(jtw, self.tokens, self.inputs)
        errors = self.targets - project(means, self.matrix, self.shift)
        centre = means.mean(axis=0, dtype=np.float64)
        centred = means - centre
        moments = centred.T @ centred
        ridge = _RIDGE * np.trace(moments) / len(moments) + 1e-9
        step = np.linalg.solve(moments + ridge * np.eye(len(moments)), centred.T @ errors).T
        return replace(
            self,
            matrix=np.ascontiguousarray(self.matrix + step, np.float32),
            shift=(self.shift + errors.mean(axis=0) - step @ centre).astype(np.float32),
        )

    def to_bundle(self) -> Bundle:
        names = ("matrix", "shift", "tokens", "inputs", "targets")
        arrays = {name: getattr(self, name) for name in names}
        return Bundle("sense-bridge", {"weight": self.weight}, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle, num_words: int) -> "LandmarkMap":
        matrix = bundle.array("matrix", np.float32, (None, None))
        tokens = bundle.array("tokens", np.int32, (None,), 0, num_words - 1)
        return cls(
            matrix,
            bundle.array("shift", np.float32, (len(matrix),)),
            float(bundle.value("weight", float)),
            tokens,
            bundle.array("inputs", np.float16, (len(tokens), None)),
            bundle.array("targets", np.float32, (len(tokens), len(matrix))),
        )


def _encode(jtw: Any, tokens: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Return the means of the landmarks, read as one document."""
    batch = EncodedCorpus(tokens, np.array([0, len(tokens)], np.int64))
    return np.ascontiguousarray(jtw.encode(batch, inputs.astype(np.float32)).mean, np.float32)


Bridge = LandmarkMap  # The name in format 1's pickles.
