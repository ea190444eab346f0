"""The training loop: sweeps, learned α, averaging, early stopping and checkpoints."""

import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from ..corpus.encoded import EncodedCorpus
from ..runtime.bars import progress
from ..runtime.checks import resolve_workers
from ..runtime.compiled import frozen
from .backends import select_backend
from .backends.base import Sampler
from .backends.cpu.counts import draw_start, tally
from .chain import Chain, open_checkpoint, resume_chain, save_chain
from .likelihood import TopicUsage, word_log_likelihood
from .rule import Rule
from .schedule import ROUND_TOKENS, Shard, count_rounds, sweep_key
from .settings import Plan, Resources

if TYPE_CHECKING:
    from .distributed.sampler import RaySampler

logger = logging.getLogger(__name__)

REVIEW_SWEEPS = 10
"""The likelihood is traced, α is learned and callbacks run once in so many sweeps."""
CHECKPOINT_SECONDS = 10.0
_CHECKPOINT_PAUSE = 10
"""On a slow disk, checkpoints are this many times further apart than one takes."""
_AVERAGED_SHARE = 0.25
_AVERAGED_SAMPLES = 12

Observer: TypeAlias = Callable[[Chain, np.ndarray], None]


def train(
    corpus: EncodedCorpus,
    earlier: np.ndarray,
    alpha: np.ndarray,
    rule: Rule,
    plan: Plan,
    resources: Resources,
    observer: Observer | None = None,
) -> tuple[np.ndarray, Chain]:
    """Sample `corpus` on top of the fixed float32 (words, topics) counts `earlier`.

    Returns `earlier` plus the corpus's mean counts over the last sweeps, and the final chain.
    `observer` sees the chain and the live counts at each review.
    """
    fixed = np.rint(earlier).astype(np.int32)
    chain = Chain(
        np.zeros(len(corpus.tokens), np.uint16),
        np.full(len(corpus.tokens) if rule.context == "paper" else 0, 0.5, np.float32),
        alpha,
        np.zeros(fixed.shape, np.int64),
        plan.iterations,
    )
    checkpoint = None
    if resources.checkpoint is not None:
        checkpoint = open_checkpoint(resources.checkpoint, corpus, fixed, alpha, rule, plan)
        chain = resume_chain(chain, checkpoint) or chain
    shard = Shard(corpus, chain.assignments, chain.weights)
    counts = _starting_counts(shard, fixed, plan.random_state, drawn=chain.sweep > 0)
    lengths = np.unique(np.diff(corpus.offsets), return_counts=True)

    with (
        _open_sampler(shard, counts, rule, resources) as sampler,
        progress(
            total=chain.last_sweep, initial=chain.sweep, description="HCT", unit="sweep"
        ) as bar,
    ):
        due = 0.0
        while chain.sweep < chain.last_sweep:
            sampler.sweep(sweep_key(plan.random_state, chain.sweep + 1), chain.alpha)
            chain.sweep += 1
            if _is_averaged(chain.sweep, chain.last_sweep, plan.iterations):
                chain.summed += sampler.counts()
                chain.samples += 1
            if chain.sweep % REVIEW_SWEEPS == 0 or chain.sweep == chain.last_sweep:
                live = sampler.counts()
                _review(chain, TopicUsage(sampler.topic_usage(), lengths), live, rule, plan)
                if observer is not None:
                    observer(chain, live)
            if checkpoint and (time.monotonic() >= due or chain.sweep == chain.last_sweep):
                began = time.monotonic()
                sampler.sync()
                save_chain(chain, checkpoint)
                due = began + max(
                    CHECKPOINT_SECONDS, _CHECKPOINT_PAUSE * (time.monotonic() - began)
                )
            bar.total = chain.last_sweep
            bar.update()
        sampler.sync()

    mean = np.divide(chain.summed, chain.samples, out=np.empty_like(earlier), casting="unsafe")
    mean -= fixed
    mean += earlier
    return np.maximum(mean, 0, out=mean), chain


def _open_sampler(
    shard: Shard, counts: np.ndarray, rule: Rule, resources: Resources
) -> "Sampler | RaySampler":
    rounds = count_rounds(len(shard.assignments))
    if resources.distributed:
        resources.cluster.plan()  # It says what to do if Ray is missing.
        from .distributed.sampler import RaySampler

        return RaySampler(shard, counts, rule, rounds, resources.cluster)
    backend = select_backend(resources.device, counts.shape[1])
    return backend.sampler(shard, counts, rule, rounds, resolve_workers(resources.workers))


def _starting_counts(shard: Shard, fixed: np.ndarray, seed: int, drawn: bool) -> np.ndarray:
    """Return `fixed` plus the shard's assignments, which are drawn first unless already `drawn`."""
    counts, totals, key = fixed.copy(), fixed.sum(axis=1, dtype=np.int64), sweep_key(seed, 0)
    for start in range(0, len(shard.assignments), ROUND_TOKENS):
        block = slice(start, start + ROUND_TOKENS)
        tokens, assignments = frozen(shard.corpus.tokens[block]), shard.assignments[block]
        if drawn:
            tally(tokens, assignments, counts)
        else:
            draw_start(tokens, start, key, fixed, totals, assignments, counts)
    return counts


def _averaged_sweeps(iterations: int) -> int:
    return max(1, int(iterations * _AVERAGED_SHARE))


def _is_averaged(sweep: int, last_sweep: int, iterations: int) -> bool:
    """Tell whether a sweep is one of the evenly spaced samples at the end of the run."""
    span, left = _averaged_sweeps(iterations), last_sweep - sweep
    return left < span and left % max(1, span // _AVERAGED_SAMPLES) == 0


def _review(chain: Chain, usage: TopicUsage, counts: np.ndarray, rule: Rule, plan: Plan) -> None:
    """Learn α, trace the likelihood, and if it has levelled off go on to the averaged sweeps."""
    if plan.learn_alpha:
        chain.alpha = usage.fit_alpha(chain.alpha)
    joint = usage.log_likelihood(chain.alpha) + word_log_likelihood(counts, rule.eta)
    value = joint / len(chain.assignments)
    logger.info("Sweep %d: log-likelihood %.4f a token", chain.sweep, value)
    if plan.tolerance and chain.trace and value - chain.trace[-1][1] < plan.tolerance * abs(value):
        chain.last_sweep = min(chain.last_sweep, chain.sweep + _averaged_sweeps(plan.iterations))
    chain.trace.append((chain.sweep, value))
