"""HCT and the samplers that it is timed against. Each goes from token lists to φ and every θ.

All have HCT's default priors, held fixed. Those that can average their samples do so over the last
quarter of the sweeps, as HCT does. The peers' traces of the likelihood are switched off.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import tomotopy
import topica
from common import WORKERS
from gensim.corpora import Dictionary
from pyrmallet import LatentDirichletAllocation

from gensim_ext import HCTModel, encode_corpus
from gensim_ext.hct.settings import DEFAULT_ETA, initial_alpha

PEER_SAMPLES = 5
"""The default of topica and pyrmallet."""


class Task(NamedTuple):
    """`texts` has no empty document, which some of the peers would drop."""

    texts: list[list[str]]
    dictionary: Dictionary
    num_topics: int
    seed: int

    @property
    def alpha(self) -> float:
        return float(initial_alpha(None, self.num_topics)[0])


class Fit(NamedTuple):
    """Topics (K, words) over `words`, θ (documents, K), and HCT's topics by plain counts."""

    words: list[str]
    topics: np.ndarray
    theta: np.ndarray
    plain_topics: np.ndarray | None = None


def hct(task: Task, sweeps: int, workers: int = WORKERS) -> Fit:
    options: dict[str, Any] = {"workers": workers, "device": "cpu", "random_state": task.seed}
    corpus, dictionary = encode_corpus(task.texts, task.dictionary)
    model = HCTModel(corpus, task.num_topics, dictionary, iterations=sweeps, **options)
    words, theta = list(model.id2word.token2id), model.document_topics(corpus)
    return Fit(words, model.get_topics(), theta, model.word_topic_counts.T)


def tomotopy_lda(task: Task, sweeps: int) -> Fit:
    """It has no averaging."""
    model = tomotopy.LDAModel(k=task.num_topics, alpha=task.alpha, eta=DEFAULT_ETA, seed=task.seed)
    model.optim_interval = 0
    for text in task.texts:
        model.add_doc(text)
    model.train(sweeps, workers=WORKERS)
    topics = np.array([model.get_topic_word_dist(topic) for topic in range(task.num_topics)])
    theta = np.array([document.get_topic_dist() for document in model.docs])
    return Fit(list(model.used_vocabs), topics, theta)


def _averaging(sweeps: int) -> tuple[int, dict[str, int]]:
    """Return the sweeps before the first sample's, and the arguments for the samples."""
    samples = min(PEER_SAMPLES, max(1, sweeps // 4))
    interval = max(1, sweeps // 4 // samples)
    return sweeps - samples * interval, {"num_samples": samples, "sample_interval": interval}


def topica_lda(sampler: str, task: Task, sweeps: int) -> Fit:
    model = topica.LDA(
        task.num_topics,
        alpha_sum=task.alpha * task.num_topics,
        beta=DEFAULT_ETA,
        optimize_interval=0,
        seed=task.seed,
        num_threads=WORKERS,
        sampler=sampler,
    )
    first, samples = _averaging(sweeps)
    quiet: dict[str, Any] = {"progress": False, "keep_theta_draws": False, "check_every": 0}
    model.fit(task.texts, iters=first, **samples, **quiet)
    return Fit(model.vocabulary, model.topic_word, model.doc_topic)


def pyrmallet_lda(task: Task, sweeps: int) -> Fit:
    first, samples = _averaging(sweeps)
    model = LatentDirichletAllocation(
        task.num_topics,
        doc_topic_prior=task.alpha * task.num_topics,
        topic_word_prior=DEFAULT_ETA,
        max_iter=first,
        random_state=task.seed,
        optimize_interval=0,
        **samples,
    ).fit([" ".join(text) for text in task.texts])
    return Fit(model.feature_names_in_.tolist(), model.components_, model.doc_topic_distributions_)


class Contender(NamedTuple):
    name: str
    threads: int
    fit: Callable[[Task, int], Fit]


HCT = Contender("HCT", WORKERS, hct)
PEERS = (
    Contender("tomotopy", WORKERS, tomotopy_lda),
    Contender("topica, SparseLDA", WORKERS, partial(topica_lda, "sparse")),
    Contender("topica, WarpLDA", 1, partial(topica_lda, "warp")),
    Contender("pyrmallet", 1, pyrmallet_lda),
)
FASTEST = {100: PEERS[0], 1000: PEERS[2]}
"""For each number of topics, by `speed.py --only peers100 peers1000`."""
