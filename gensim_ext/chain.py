"""The state of a training run, and its checkpoint."""

import hashlib
import json
import logging
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from .corpus import EncodedCorpus
from .rule import PRIOR_RANGE, Rule
from .settings import Plan
from .storage import MANIFEST, Bundle, StrPath, check_target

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


def fingerprint(
    corpus: EncodedCorpus, earlier: np.ndarray, alpha: np.ndarray, rule: Rule, plan: Plan
) -> str:
    """Return a digest of all that decides a run, so that a checkpoint resumes no other."""
    settings = [asdict(rule), asdict(plan), corpus.ordered, earlier.shape]
    digest = hashlib.sha256(json.dumps(settings).encode())
    for array in (corpus.tokens, corpus.offsets, earlier, alpha):
        digest.update(np.asarray(array).data)
    return digest.hexdigest()


def save_chain(chain: Chain, folder: StrPath, run: str) -> None:
    """Write a checkpoint of the run with the fingerprint `run`."""
    meta = {name: getattr(chain, name) for name in ("sweep", "last_sweep", "samples", "trace")}
    arrays = {"assignments": chain.assignments, "weights": chain.weights, "alpha": chain.alpha}
    if chain.samples:
        arrays["summed"] = chain.summed
    Bundle(_KIND, {"run": run, **meta}, arrays).save(folder)


def resume_chain(fresh: Chain, folder: StrPath, run: str) -> Chain | None:
    """Return the checkpoint of the run `run`, shaped like `fresh`, or None if there is none."""
    check_target(folder, _KIND)
    if not (Path(folder) / MANIFEST).exists():
        return None
    bundle = Bundle.load(folder, _KIND)
    sweep, last_sweep, samples = (bundle.value(n, int) for n in ("sweep", "last_sweep", "samples"))
    if bundle.value("run", str) != run:
        if sweep == last_sweep:
            return None  # That run ended and returned its model, so nothing is lost.
        raise ValueError(
            f"{folder} holds an unfinished run on another corpus or with other settings. Repeat "
            "that call to resume it, delete the folder, or give this run another checkpoint folder."
        )
    logger.info("Resuming from %s after sweep %d of %d", folder, sweep, last_sweep)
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
