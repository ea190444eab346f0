"""Features of chosen occurrences, under either method."""

from dataclasses import dataclass

import numpy as np

from gensim_ext import EncodedCorpus

from .sampling import OccurrenceSample, draw_sample
from .settings import SenseSettings
from .source import SenseCorpus
from .space import WindowSpace

_BUDGET = 4_000_000  # Sampled occurrences in all.
_VALUE_BUDGET = 200_000_000  # The same times the width, where the models' outputs must be held.


def points_of(
    space: WindowSpace | None, known: EncodedCorpus, positions: np.ndarray, rows: np.ndarray | None
) -> np.ndarray:
    """Return float32 (positions, width). The paper's method has no space: it takes `rows` as is."""
    if space is not None:
        return space.points(known, positions, rows)
    return np.ascontiguousarray(rows, np.float32)


def needs_rows(space: WindowSpace | None) -> bool:
    """Whether features take a model's output for the token: HCT's sense vector or JTW's mean."""
    return space is None or space.bridge is not None


def model_rows(
    space: WindowSpace | None, source: SenseCorpus, batch: EncodedCorpus, inputs: np.ndarray | None
) -> np.ndarray:
    if space is None:
        return source.hct.analyze(batch).sense_vectors
    return source.jtw.encode(batch, inputs).mean


@dataclass(frozen=True, eq=False)
class Contexts:
    """A sample of the corpus. Window features are made on demand, a block at a time."""

    source: SenseCorpus
    space: WindowSpace | None
    sample: OccurrenceSample
    rows: np.ndarray | None

    @classmethod
    def draw(
        cls,
        source: SenseCorpus,
        space: WindowSpace | None,
        settings: SenseSettings,
        counts: np.ndarray,
    ) -> "Contexts":
        """Sample the words whose `counts` are not 0."""
        width = source.hct.num_topics if space is None else source.jtw.vector_size
        budget = min(_BUDGET, _VALUE_BUDGET // width) if needs_rows(space) else _BUDGET
        limit, seed = settings.max_samples, settings.random_state
        sample = draw_sample(source.known, counts, limit, budget, seed)
        if not needs_rows(space):
            return cls(source, space, sample, None)
        order = np.argsort(sample.positions)
        rows = np.empty((len(order), width), np.float16)
        for span, batch, inputs, chosen in source.passages(sample.positions[order]):
            rows[order[span]] = model_rows(space, source, batch, inputs)[chosen]
        return cls(source, space, sample, rows)

    @property
    def width(self) -> int:
        return self.source.hct.num_topics if self.space is None else self.space.width

    def points(self, span: slice) -> np.ndarray:
        """Return the features of `sample.positions[span]`."""
        rows = None if self.rows is None else self.rows[span]
        return points_of(self.space, self.source.known, self.sample.positions[span], rows)
