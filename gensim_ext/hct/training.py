"""The training loop: sweeps, learned α, averaging, early stopping and checkpoints."""

import logging
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Annotated, NamedTuple

import numpy as np

from ..corpus.encoded import EncodedCorpus
from ..runtime.bars import progress
from ..runtime.resources import Resources
from ..storage.checkpoints import CheckpointFolder, fingerprint
from ..storage.records import Array, Record
from .agreement import weigh_by_agreement
from .backends import select_backend
from .backends.base import Sampler
from .common_words import discount_common_words
from .equations import global_vector
from .global_vectors import hybrid_vectors, weigh_words
from .likelihood import TopicUsage, word_log_likelihood
from .row_blocks import map_rows
from .rule import PRIOR_RANGE, Rule
from .schedule import Shard, count_rounds, sweep_key
from .settings import Plan
from .start import first_counts

if TYPE_CHECKING:
    from .distributed.sampler import RaySampler

logger = logging.getLogger(__name__)

REVIEW_SWEEPS = 10
"""The likelihood is traced, α is learned and callbacks run once in so many sweeps."""
CHECKPOINT_SECONDS = 10.0
"""About the work that an interruption loses."""
_AVERAGED_SHARE = 0.25
"""The last sweeps, over which the counts are averaged. Earlier ones have not settled."""
_AVERAGED_SAMPLES = 12
"""About how many of them are added up. Neighbouring sweeps are too alike for more to help."""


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


class Trained(NamedTuple):
    """What a run gives, as float32 (words, topics) tables.

    Attributes:
        counts: the earlier counts, plus the corpus's mean counts over the last sweeps.
        global_vectors, topic_words: under "hybrid", the vectors that the corpus's passages give,
            and its own counts, weighted by their windows' agreement and against common words.
    """

    counts: np.ndarray
    global_vectors: np.ndarray
    topic_words: np.ndarray

    @classmethod
    def plain(cls, counts: np.ndarray, eta: float) -> "Trained":
        """Under the other rules, the counts decide everything."""
        return cls(counts, global_vector(counts, eta), counts)


class Training:
    """Samples `corpus` on top of the fixed float32 (words, topics) counts `earlier`."""

    def __init__(
        self,
        corpus: EncodedCorpus,
        earlier: np.ndarray,
        alpha: np.ndarray,
        rule: Rule,
        plan: Plan,
        resources: Resources,
    ) -> None:
        self._earlier, self._rule, self._plan, self._resources = earlier, rule, plan, resources
        self._workers, size = resources.threads, len(corpus.tokens)
        self._averaged = max(1, int(plan.iterations * _AVERAGED_SHARE))
        self._fixed = fixed = np.zeros(earlier.shape, np.int32)
        self._has_earlier = earlier.any()
        if self._has_earlier:
            np.rint(earlier, out=fixed, casting="unsafe")
        weights = np.full(size if rule.context == "paper" else 0, 0.5, np.float32)
        chain = Chain(np.zeros(size, np.uint16), weights, alpha, plan.iterations)
        self._checkpoint = None
        if (folder := resources.checkpoint) is not None:
            settings = [asdict(rule), asdict(plan), corpus.ordered, fixed.shape]
            run = fingerprint(settings, corpus.tokens, corpus.offsets, fixed, alpha)
            self._checkpoint = CheckpointFolder(folder, "hct-checkpoint", run, CHECKPOINT_SECONDS)
            if saved := self._checkpoint.load():
                chain = Chain.from_bundle(saved, N=size, W=len(weights), V=len(fixed), K=len(alpha))
                place = folder, chain.sweep, chain.last_sweep
                logger.info("Resuming from %s after sweep %d of %d", *place)
        self.chain, self._shard = chain, Shard(corpus, chain.assignments, chain.weights)
        self._lengths = np.unique(np.diff(corpus.offsets), return_counts=True)

    def run(self, interim: bool) -> Generator[Trained, None, None]:
        """Yield the result, and with `interim` first what each earlier review would give."""
        chain = self.chain
        bar = progress(total=chain.last_sweep, initial=chain.sweep, description="HCT", unit="sweep")
        with bar, closing(self._open_sampler()) as sampler:
            while chain.sweep < chain.last_sweep:
                sampler.sweep(sweep_key(self._plan.random_state, chain.sweep + 1), chain.alpha)
                chain.sweep += 1
                left = chain.last_sweep - chain.sweep
                spacing = max(1, self._averaged // _AVERAGED_SAMPLES)
                if left < self._averaged and left % spacing == 0:
                    self._add_sample(sampler.counts())
                if chain.sweep % REVIEW_SWEEPS == 0 or not left:
                    self._review(sampler)
                    if interim and left:
                        sampler.sync()
                        yield self._summarize(sampler.counts(), 1)
                if self._checkpoint and (self._checkpoint.due or not left):
                    began = time.monotonic()
                    sampler.sync()
                    self._checkpoint.save(chain.to_bundle(), finished=not left, began=began)
                bar.total = chain.last_sweep
                bar.update()
            sampler.sync()
        assert chain.summed is not None  # The last sweep is always a sample.
        yield self._summarize(chain.summed, chain.samples)

    def _open_sampler(self) -> "Sampler | RaySampler":
        shard, resources = self._shard, self._resources
        key = None if self.chain.sweep else sweep_key(self._plan.random_state, 0)
        counts = first_counts(shard, self._fixed, key, self._workers)
        rounds = count_rounds(len(shard.assignments))
        if resources.distributed:
            resources.cluster.plan()  # It says what to do if Ray is missing.
            from .distributed.sampler import RaySampler

            return RaySampler(shard, counts, self._rule, rounds, resources.cluster)
        backend = select_backend(resources.device, counts.shape[1])
        return backend.sampler(shard, counts, self._rule, rounds, self._workers)

    def _add_sample(self, counts: np.ndarray) -> None:
        chain, workers = self.chain, self._workers
        summed = np.zeros(counts.shape, np.int64) if chain.summed is None else chain.summed
        map_rows(lambda rows: np.add(summed[rows], counts[rows], out=summed[rows]), summed, workers)
        chain.summed, chain.samples = summed, chain.samples + 1

    def _review(self, sampler: "Sampler | RaySampler") -> None:
        """Learn α, trace the likelihood, and if that has levelled off go on to the last sweeps."""
        chain, tolerance = self.chain, self._plan.tolerance
        usage = TopicUsage(sampler.topic_usage(), self._lengths)
        if self._plan.learn_alpha:
            chain.alpha = usage.fit_alpha(chain.alpha)
        words = word_log_likelihood(sampler.counts(), self._rule.eta, self._workers)
        value = (usage.log_likelihood(chain.alpha) + words) / len(chain.assignments)
        logger.info("Sweep %d: log-likelihood %.4f a token", chain.sweep, value)
        if tolerance and chain.trace and value - chain.trace[-1][1] < tolerance * abs(value):
            chain.last_sweep = min(chain.last_sweep, chain.sweep + self._averaged)
        chain.trace.append((chain.sweep, value))

    def _summarize(self, summed: np.ndarray, samples: int) -> Trained:
        """Turn the sampler's integer sums into a model's tables."""
        earlier, rule, shard, workers = self._earlier, self._rule, self._shard, self._workers
        counts, own = np.empty(earlier.shape, np.float32), np.empty(earlier.shape, np.float32)

        def average(rows: slice) -> None:
            fixed = np.int64(samples) * self._fixed[rows] if self._has_earlier else 0
            own[rows] = summed[rows] - fixed
            own[rows] /= samples
            np.add(own[rows], earlier[rows], out=counts[rows])

        map_rows(average, counts, workers)
        if rule.context != "hybrid":
            return Trained.plain(counts, rule.eta)
        vectors = hybrid_vectors(counts, rule.eta, shard, workers)
        if shard.corpus.ordered:
            weigh_by_agreement(own, shard, rule.window, workers)
        word_weights = weigh_words(vectors, counts, rule.eta, workers)
        discount_common_words(own, word_weights, shard.corpus, workers)
        return Trained(counts, vectors, own)
