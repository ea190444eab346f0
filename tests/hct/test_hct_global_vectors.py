"""Definition 3 under each context."""

from itertools import pairwise

import numpy as np
import pytest
from hct_reference import planted, unit

from gensim_ext import EncodedCorpus, HCTModel
from gensim_ext.hct.global_vectors import hybrid_vectors
from gensim_ext.hct.schedule import Shard


@pytest.mark.parametrize("context", ["paper", "none"])
def test_without_the_hybrid_rule_a_global_vector_is_the_words_own_counts(context):
    model = HCTModel(planted(20), 4, context=context, iterations=5)
    expected = unit(model.word_topic_counts + model.eta)
    np.testing.assert_allclose(model.global_vectors, expected, rtol=1e-5)


@pytest.mark.parametrize(("ordered", "bounds"), [(True, [0, 7, 207, 407]), (False, [0, 7, 407])])
def test_hybrid_vectors_follow_their_formula(ordered, bounds):
    random = np.random.default_rng(0)
    tokens = np.sort(random.integers(0, 6, 407, dtype=np.int32))
    topics = ((tokens + random.integers(0, 2, 407)) % 3).astype(np.uint16)
    counts = np.zeros((7, 3), np.float32)
    np.add.at(counts, (tokens, topics), 1)
    corpus = EncodedCorpus(tokens, np.array([0, 7, 7, 407]), ordered)
    passages = [slice(*pair) for pair in pairwise(bounds)]
    shard = Shard(corpus, topics, topics[:0])
    for word, found in enumerate(hybrid_vectors(counts, 0.1, shard, workers=3)):
        shares = [unit(np.bincount(topics[p], minlength=3)) for p in passages if word in tokens[p]]
        excess = np.mean(shares or [0], axis=0) - 0.6 * unit((counts + 0.1).sum(axis=0))
        expected = unit(np.maximum(excess, 0) + 0.1 * unit(counts[word] + 0.1))
        np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_an_update_leaves_the_vectors_of_words_that_it_lacks():
    model = HCTModel(planted(40), 4, iterations=20)
    before = model.global_vector("t3w0")
    model.update([["bank", "t0w1", "fresh"]])
    np.testing.assert_allclose(model.global_vector("t3w0"), before, rtol=1e-6)
    np.testing.assert_allclose(model.global_vectors.sum(axis=1), 1, rtol=1e-5)
