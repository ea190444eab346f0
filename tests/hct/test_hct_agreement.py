from itertools import pairwise

import numpy as np

from gensim_ext import EncodedCorpus, HCTModel
from gensim_ext.hct.agreement import weigh_by_agreement
from gensim_ext.hct.schedule import Shard


def tally(tokens, topics, shape):
    counts = np.zeros(shape, np.float32)
    np.add.at(counts, (tokens, topics), 1)
    return counts


def weigh(counts, corpus, topics, window):
    weights = counts.copy()
    weigh_by_agreement(weights, Shard(corpus, topics, topics[:0]), window, workers=3)
    return weights


def test_weights_match_a_plain_transcription():
    rng = np.random.default_rng(0)
    offsets = np.array([0, 0, 1, 30, 90], np.int64)
    tokens, topics = rng.integers(6, size=90, dtype=np.int32), rng.integers(3, size=90, dtype="u2")
    counts = tally(tokens, topics, (6, 3))
    sums = np.full(counts.shape, 0.25)
    for start, stop in pairwise(offsets):
        for i in range(start, stop):
            near = [j for j in range(start, stop) if 0 < abs(j - i) <= 2]
            agreeing = sum(topics[j] == topics[i] and tokens[j] != tokens[i] for j in near)
            sums[tokens[i], topics[i]] += (agreeing + 0.5) / (len(near) + 0.5)
    expected = (sums / (counts + 1)) ** 1.5 * counts
    expected *= counts.sum(axis=0) / expected.sum(axis=0)
    found = weigh(counts, EncodedCorpus(tokens, offsets), topics, 2)
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_a_word_in_runs_of_its_topic_outweighs_an_equally_frequent_stray():
    tokens = np.array([0, 1, 0, 1, 3, 4, 2, 3, 4, 2, 3, 4], np.int32)
    topics = np.array([0, 0, 0, 0, 1, 1, 0, 1, 1, 0, 1, 1], np.uint16)
    counts, offsets = tally(tokens, topics, (5, 2)), np.array([0, 12], np.int64)
    weights = weigh(counts, EncodedCorpus(tokens, offsets), topics, 1)
    assert counts[0, 0] == counts[2, 0]
    assert weights[0, 0] > 2 * weights[2, 0]


def test_bags_have_no_window_to_agree_with():
    """Each word is too rare here to be discounted as a common one."""
    bags = [[(word, 1), ((7 * word + 1) % 400, 1)] for word in range(400)]
    model = HCTModel(bags, 2, iterations=4)
    phi = model.word_topic_counts + model.eta
    np.testing.assert_allclose(model.get_topics().T, phi / phi.sum(axis=0), rtol=1e-5)
