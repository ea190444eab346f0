"""HCT and the Gibbs samplers that it is timed against. Each goes from token lists to φ and θ."""

import time
from typing import NamedTuple

import numpy as np
import tomotopy
from common import WORKERS
from gensim.corpora import Dictionary
from pyrmallet import LatentDirichletAllocation

from gensim_ext import HCTModel

SWEEPS = 200
Texts = list[list[str]]


class Fit(NamedTuple):
    """Topics (K, words) in the Dictionary's order, and θ (documents, K)."""

    topics: np.ndarray
    theta: np.ndarray


class Overtaken(Exception):
    """A peer has passed its deadline, or is sure to, after the sweeps that the argument gives."""


def hct(texts: Texts, dictionary: Dictionary, num_topics: int, seed: int) -> Fit:
    model = HCTModel(
        texts, num_topics, dictionary, workers=WORKERS, device="cpu", random_state=seed
    )
    return Fit(model.get_topics(), model.document_topics(texts))


def tomotopy_lda(
    texts: Texts, dictionary: Dictionary, num_topics: int, seed: int, deadline: float
) -> Fit:
    model = tomotopy.LDAModel(k=num_topics, seed=seed)
    filled = [number for number, text in enumerate(texts) if text]
    for number in filled:
        model.add_doc(texts[number])
    began = time.perf_counter()
    for done in range(0, SWEEPS, 10):
        _check(done, deadline)
        # Its sweeps are dense and take about equally long, so half their pace is a safe bound.
        if done >= 20 and (time.perf_counter() - began) * SWEEPS / done / 2 > deadline - began:
            raise Overtaken(done)
        model.train(10, workers=WORKERS)
    topics = np.zeros((num_topics, len(dictionary)), np.float32)
    columns = dictionary.doc2idx(list(model.used_vocabs))
    topics[:, columns] = [model.get_topic_word_dist(topic) for topic in range(num_topics)]
    theta = np.full((len(texts), num_topics), 1 / num_topics, np.float32)
    theta[filled] = [document.get_topic_dist() for document in model.docs]
    return Fit(topics, theta)


def pyrmallet_lda(
    texts: Texts, dictionary: Dictionary, num_topics: int, seed: int, deadline: float
) -> Fit:
    """It has one thread. MALLET's usual α sum, 5, is sparser, so faster, than its default of K."""
    filled = [number for number, text in enumerate(texts) if text]
    model = LatentDirichletAllocation(
        num_topics,
        doc_topic_prior=5.0,
        max_iter=SWEEPS - 1,
        num_samples=1,  # The sample costs the last sweep.
        sample_interval=1,
        random_state=seed,
        callback=lambda done, *_: _check(done, deadline),
        callback_interval=20,
    ).fit([" ".join(texts[number]) for number in filled])
    topics = np.zeros((num_topics, len(dictionary)), np.float32)
    topics[:, dictionary.doc2idx(model.feature_names_in_.tolist())] = model.components_
    theta = np.full((len(texts), num_topics), 1 / num_topics, np.float32)
    theta[filled] = model.doc_topic_distributions_
    return Fit(topics, theta)


def _check(done: int, deadline: float) -> None:
    if time.perf_counter() > deadline:
        raise Overtaken(done)
