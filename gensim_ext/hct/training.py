"""The training loop: sweeps, learned α, averaging, early stopping and checkpoints."""

import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from ..corpus.encoded import EncodedCorpus
from ..runtime.bars import progress
from ..runtime.checks import resolve_workers
from .agreement import weigh_by_agreement
from .backends import select_backend
from .backends.base import Sampler
from .chain import Chain, open_checkpoint, save_chain
from .common_words import discount_common_words
from .global_vectors import hybrid_vectors, weigh_words
from .likelihood import TopicUsage, word_log_likelihood
from .row_blocks import map_rows
from .rule import Rule
from .schedule import Shard, count_rounds, sweep_key
from .settings import Plan, Resources
from .start import first_counts

if TYPE_CHECKING:
    from .distributed.sampler import RaySampler

logger = logging.getLogger(__name__)

REVIEW_SWEEPS = 10
"""The likelihood is traced, α is learned and callbacks run once in so many sweeps."""
CHECKPOINT_SECONDS = 10.0
"""About the work that an interruption loses."""
_CHECKPOINT_PAUSE = 10
"""On a slow disk, checkpoints are this many times further apart than one takes."""
_AVERAGED_SHARE = 0.25
"""The last sweeps, over which the counts are averaged. Earlier ones have not settled."""
_AVERAGED_SAMPLES = 12
"""About how many of them are added up. Neighbouring sweeps are too alike for more to help."""

AnySampler: TypeAlias = "Sampler | RaySampler"


class Trained(NamedTuple):
    """What a run gives. The tables are float32 (words, topics).

    Attributes:
        counts: the earlier counts, plus the corpus's mean counts over the last sweeps.
        chain: its final state.
        global_vectors, topic_words: under "hybrid", the vectors that the corpus's passages give,
            and its own counts, weighted by their windows' agreement and against common words.
    """

    counts: np.ndarray
    chain: Chain
    global_vectors: np.ndarray | None = None
    topic_words: np.ndarray | None = None


Observer: TypeAlias = Callable[[Trained], None]


def train(
    corpus: EncodedCorpus,
    earlier: np.ndarray,
    alpha: np.ndarray,
    rule: Rule,
    plan: Plan,
    resources: Resources,
    observer: Observer | None = None,
) -> Trained:
    """Sample `corpus` on top of the fixed float32 (words, topics) counts `earlier`.

    At each review but the last, `observer` sees what the run would give from that sweep alone.
    """
    workers, fixed = resolve_workers(resources.workers), np.zeros(earlier.shape, np.int32)
    if has_earlier := earlier.any():
        np.rint(earlier, out=fixed, casting="unsafe")
    chain = Chain(
        np.zeros(len(corpus.tokens), np.uint16),
        np.full(len(corpus.tokens) if rule.context == "paper" else 0, 0.5, np.float32),
        alpha,
        plan.iterations,
    )
    checkpoint = None
    if resources.checkpoint is not None:
        checkpoint = open_checkpoint(resources.checkpoint, corpus, fixed, alpha, rule, plan)
        if saved := checkpoint.load():
            sizes = {"N": len(chain.assignments), "W": len(chain.weights), "V": len(fixed)}
            chain = Chain.from_bundle(saved, K=len(alpha), **sizes)
            place = resources.checkpoint, chain.sweep, chain.last_sweep
            logger.info("Resuming from %s after sweep %d of %d", *place)
    shard = Shard(corpus, chain.assignments, chain.weights)
    lengths = np.unique(np.diff(corpus.offsets), return_counts=True)

    def summarize(summed: np.ndarray, samples: int) -> Trained:
        """Turn the sampler's integer sums into a model's tables."""
        counts, own = np.empty(earlier.shape, np.float32), np.empty(earlier.shape, np.float32)

        def average(rows: slice) -> None:
            own[rows] = summed[rows] - (np.int64(samples) * fixed[rows] if has_earlier else 0)
            own[rows] /= samples
            np.add(own[rows], earlier[rows], out=counts[rows])

        map_rows(average, counts, workers)
        if rule.context != "hybrid":
            return Trained(counts, chain)
        vectors = hybrid_vectors(counts, rule.eta, shard, workers)
        if corpus.ordered:
            weigh_by_agreement(own, shard, rule.window, workers)
        discount_common_words(own, weigh_words(vectors, counts, rule.eta, workers), corpus, workers)
        return Trained(counts, chain, vectors, own)

    key = None if chain.sweep else sweep_key(plan.random_state, 0)
    with (
        _open_sampler(shard, first_counts(shard, fixed, key, workers), rule, resources) as sampler,
        progress(
            total=chain.last_sweep, initial=chain.sweep, description="HCT", unit="sweep"
        ) as bar,
    ):
        due = 0.0
        while chain.sweep < chain.last_sweep:
            sampler.sweep(sweep_key(plan.random_state, chain.sweep + 1), chain.alpha)
            chain.sweep += 1
            if _is_averaged(chain.sweep, chain.last_sweep, plan.iterations):
                _add_sample(chain, sampler.counts(), workers)
            if chain.sweep % REVIEW_SWEEPS == 0 or chain.sweep == chain.last_sweep:
                _review(chain, sampler, lengths, rule, plan, workers)
                if observer is not None and chain.sweep < chain.last_sweep:
                    sampler.sync()
                    observer(summarize(sampler.counts(), 1))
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
    assert chain.summed is not None  # The last sweep is always a sample.
    return summarize(chain.summed, chain.samples)


def _open_sampler(shard: Shard, counts: np.ndarray, rule: Rule, resources: Resources) -> AnySampler:
    rounds = count_rounds(len(shard.assignments))
    if resources.distributed:
        resources.cluster.plan()  # It says what to do if Ray is missing.
        from .distributed.sampler import RaySampler

        return RaySampler(shard, counts, rule, rounds, resources.cluster)
    backend = select_backend(resources.device, counts.shape[1])
    return backend.sampler(shard, counts, rule, rounds, resolve_workers(resources.workers))


def _add_sample(chain: Chain, counts: np.ndarray, workers: int) -> None:
    summed = np.zeros(counts.shape, np.int64) if chain.summed is None else chain.summed
    map_rows(lambda rows: np.add(summed[rows], counts[rows], out=summed[rows]), summed, workers)
    chain.summed, chain.samples = summed, chain.samples + 1


def _averaged_sweeps(iterations: int) -> int:
    return max(1, int(iterations * _AVERAGED_SHARE))


def _is_averaged(sweep: int, last_sweep: int, iterations: int) -> bool:
    """Tell whether a sweep is one of the evenly spaced samples at the end of the run."""
    span, left = _averaged_sweeps(iterations), last_sweep - sweep
    return left < span and left % max(1, span // _AVERAGED_SAMPLES) == 0


def _review(
    chain: Chain,
    sampler: AnySampler,
    lengths: tuple[np.ndarray, np.ndarray],
    rule: Rule,
    plan: Plan,
    workers: int,
) -> None:
    """Learn α, trace the likelihood, and if it has levelled off go on to the averaged sweeps."""
    usage = TopicUsage(sampler.topic_usage(), lengths)
    if plan.learn_alpha:
        chain.alpha = usage.fit_alpha(chain.alpha)
    words = word_log_likelihood(sampler.counts(), rule.eta, workers)
    value = (usage.log_likelihood(chain.alpha) + words) / len(chain.assignments)
    logger.info("Sweep %d: log-likelihood %.4f a token", chain.sweep, value)
    if plan.tolerance and chain.trace and value - chain.trace[-1][1] < plan.tolerance * abs(value):
        chain.last_sweep = min(chain.last_sweep, chain.sweep + _averaged_sweeps(plan.iterations))
    chain.trace.append((chain.sweep, value))
