"""Generated sampling states, and the bugs that the tests plant."""

from dataclasses import replace

import numpy as np

from gensim_ext import EncodedCorpus
from gensim_ext.hct.backends.cuda.device import GPU
from gensim_ext.hct.backends.cuda.opening import make_backend
from gensim_ext.hct.rule import Rule
from gensim_ext.hct.schedule import Shard, sweep_key

WORDS = 11
SELF_COUNTED = ("((row[j] - own) + eta) * (own", "(row[j] + eta) * (own")
"""The sampler forgets to leave the token out of its word's counts."""


def plant(old, new):
    def edit(source):
        assert source.count(old) == 1
        return source.replace(old, new)

    return edit


def backend_for(num_topics, memory=None):
    return make_backend(GPU(0, num_topics), memory)


def make_rule(context, window=3, eta=0.2):
    strength = 2.5 if context == "hybrid" else 0.0
    return Rule(
        context=context, window=window, eta=eta, gamma=0.7, strength=strength, inference_steps=4
    )


def make_shard(lengths, num_topics, ordered=True):
    random, offsets = np.random.default_rng(3), np.cumsum([0, *lengths])
    tokens = random.integers(WORDS, size=offsets[-1], dtype=np.int32)
    topics = random.integers(num_topics, size=len(tokens), dtype=np.uint16)
    weights = random.random(len(tokens), np.float32)
    return Shard(EncodedCorpus(tokens, offsets, ordered), topics, weights)


def copy_of(shard):
    return replace(shard, assignments=shard.assignments.copy(), weights=shard.weights.copy())


def count(shard, num_topics):
    counts = np.zeros((WORDS, num_topics), np.int32)
    np.add.at(counts, (shard.corpus.tokens, shard.assignments), 1)
    return counts


def run(backend, shard, rule, num_topics, rounds=5, sweeps=2):
    """Return the topics, weights, counts and sorted topic usage after some sweeps."""
    shard = copy_of(shard)
    with backend.sampler(shard, count(shard, num_topics), rule, rounds, 1) as sampler:
        for sweep in range(sweeps):
            sampler.sweep(sweep_key(0, sweep), np.full(num_topics, 0.3))
        sampler.sync()
        usage = np.array(sorted(sampler.topic_usage().tolist()))
        return shard.assignments, shard.weights, sampler.counts(), usage
