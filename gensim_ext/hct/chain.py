"""The state of a training run, and its checkpoint."""

from dataclasses import asdict, dataclass, field
from typing import Annotated

import numpy as np

from ..corpus.encoded import EncodedCorpus
from ..storage.bundle import StrPath
from ..storage.checkpoints import CheckpointFolder, fingerprint
from ..storage.records import Array, Record
from .rule import PRIOR_RANGE, Rule
from .settings import Plan

_KIND = "hct-checkpoint"


@dataclass(eq=False)
class Chain(Record):
    """Everything that the next sweep depends on, besides the corpus and the settings.

    Attributes:
        assignments, weights: as in `Shard`.
        summed: the sum of `samples` sweeps' counts, once there is one.
        sweep, last_sweep: the sweeps done, and the total, which early stopping can lower.
        trace: (sweep, log-likelihood a token) pairs.
    """

    assignments: Annotated[np.ndarray, Array(np.uint16, "N", below="K")]
    weights: Annotated[np.ndarray, Array(np.float32, "W", low=0, below=2)]
    alpha: Annotated[np.ndarray, Array(np.float64, "K", low=PRIOR_RANGE[0])]
    last_sweep: int
    summed: Annotated[np.ndarray | None, Array(np.int64, "V", "K", low=0)] = None
    sweep: int = 0
    samples: int = 0
    trace: list[tuple[int, float]] = field(default_factory=list)


def open_checkpoint(
    folder: StrPath,
    corpus: EncodedCorpus,
    earlier: np.ndarray,
    alpha: np.ndarray,
    rule: Rule,
    plan: Plan,
) -> CheckpointFolder:
    """Return the checkpoints in `folder` of the one run that these arguments decide."""
    settings = [asdict(rule), asdict(plan), corpus.ordered, earlier.shape]
    run = fingerprint(settings, corpus.tokens, corpus.offsets, earlier, alpha)
    return CheckpointFolder(folder, _KIND, run, ("sweep", "last_sweep"))


def save_chain(chain: Chain, checkpoint: CheckpointFolder) -> None:
    """Replace the run's checkpoint."""
    bundle = chain.to_bundle()
    checkpoint.save(bundle.meta, bundle.arrays)
