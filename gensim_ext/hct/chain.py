"""The state of a training run, and its checkpoint."""

import logging
from dataclasses import asdict, dataclass, field

import numpy as np

from ..corpus.encoded import EncodedCorpus
from ..storage.bundle import StrPath
from ..storage.checkpoints import CheckpointFolder, fingerprint
from .rule import PRIOR_RANGE, Rule
from .settings import Plan

logger = logging.getLogger(__name__)

_KIND = "hct-checkpoint"


@dataclass(eq=False)
class Chain:
    """Everything that the next sweep depends on, besides the corpus and the settings.

    Attributes:
        assignments, weights: as in `Shard`.
        alpha: float64 (topics,).
        summed: int64 (words, topics), the sum of `samples` sweeps' counts.
        sweep, last_sweep: the sweeps done, and the total, which early stopping can lower.
        trace: (sweep, log-likelihood a token) pairs.
    """

    assignments: np.ndarray
    weights: np.ndarray
    alpha: np.ndarray
    summed: np.ndarray
    last_sweep: int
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
    meta = {name: getattr(chain, name) for name in ("sweep", "last_sweep", "samples", "trace")}
    arrays = {"assignments": chain.assignments, "weights": chain.weights, "alpha": chain.alpha}
    if chain.samples:
        arrays["summed"] = chain.summed
    checkpoint.save(meta, arrays)


def resume_chain(fresh: Chain, checkpoint: CheckpointFolder) -> Chain | None:
    """Return the saved chain, shaped like `fresh`, or None if there is none."""
    bundle = checkpoint.load()
    if bundle is None:
        return None
    sweep, last_sweep, samples = (bundle.value(n, int) for n in ("sweep", "last_sweep", "samples"))
    logger.info("Resuming from %s after sweep %d of %d", checkpoint.folder, sweep, last_sweep)
    top = len(fresh.alpha) - 1
    return Chain(
        bundle.array("assignments", np.uint16, fresh.assignments.shape, 0, top),
        bundle.array("weights", np.float32, fresh.weights.shape, 0, 1),
        bundle.array("alpha", np.float64, fresh.alpha.shape, *PRIOR_RANGE),
        bundle.array("summed", np.int64, fresh.summed.shape, 0) if samples else fresh.summed,
        last_sweep,
        sweep,
        samples,
        [(int(number), float(value)) for number, value in bundle.value("trace", list)],
    )
