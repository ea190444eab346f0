"""The CPU kernels against the plain equations."""

from itertools import product

import hct_reference as reference
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from gensim_ext import EncodedCorpus
from gensim_ext.hct.analysis import analyze
from gensim_ext.hct.backends import CPU
from gensim_ext.hct.backends.cpu import sampler as cpu_sampler
from gensim_ext.hct.equations import conditional
from gensim_ext.hct.likelihood import TopicUsage, word_log_likelihood
from gensim_ext.hct.rule import CONTEXTS, Rule, Tables
from gensim_ext.hct.schedule import Shard, sweep_key
from gensim_ext.hct.start import first_counts

documents = st.lists(st.lists(st.integers(-1, 7), max_size=25), min_size=1, max_size=12)


@pytest.fixture(params=["dense", "sparse", "lda", "sparse lda", "paper"])
def context(request, monkeypatch):
    """Each context on each kernel that serves it."""
    if "sparse" in request.param:
        monkeypatch.setattr(cpu_sampler, "MAX_DENSE_TOPICS", 0)
    return {"lda": "none", "paper": "paper"}.get(request.param.split()[-1], "hybrid")


def make_rule(context, window=1):
    strength = 2.5 if context == "hybrid" else 0.0
    return Rule(
        context=context, window=window, eta=0.3, gamma=0.7, strength=strength, inference_steps=6
    )


def encode(lists, ordered=True):
    tokens = np.array([word for words in lists for word in words], np.int32)
    return EncodedCorpus(tokens, np.cumsum([0, *map(len, lists)]), ordered)


def count(tokens, topics, shape):
    counts = np.zeros(shape, np.int32)
    np.add.at(counts, (tokens, topics), 1)
    return counts


def resample(rule, words, topics, num_topics, ordered, copies=40_000):
    """Resample many copies of a document in one round, so that all see the same counts."""
    random = np.random.default_rng(1)
    counts = count(words, topics, (4, num_topics)) + random.integers(4, size=(4, num_topics))
    alpha = random.uniform(0.1, 3, num_topics) / np.sqrt(num_topics)
    assignments = np.tile(topics, copies).astype(np.uint16)
    weights = np.full(len(assignments), 0.4, np.float32)
    shard = Shard(encode([words] * copies, ordered), assignments, weights)
    with CPU.sampler(shard, counts.astype(np.int32), rule, 1, 1) as sampler:
        sampler.sweep(sweep_key(0, 1), alpha)
    return counts, alpha, assignments.reshape(copies, -1), weights.reshape(copies, -1)


def assert_drawn_from(outcomes, probabilities):
    observed = np.bincount(outcomes, minlength=len(probabilities))
    expected = np.array(probabilities) * len(outcomes)
    rare = expected < 5
    if rare.any():
        observed, expected = (np.append(x[~rare], x[rare].sum()) for x in (observed, expected))
    assert chisquare(observed, expected).pvalue > 1e-3


@pytest.mark.parametrize("ordered", [True, False])
def test_a_document_is_drawn_from_the_product_of_its_conditionals(context, ordered):
    rule, words, start = make_rule(context), [0, 0, 1, 2, 2], [0, 1, 1, 2, 1]
    counts, alpha, drawn, weights = resample(rule, words, start, 3, ordered)
    probabilities, mus = [], []
    for outcome in product(range(3), repeat=5):
        steps = [
            conditional(rule, alpha, counts, (words, [*outcome[:i], *start[i:]]), i, 0.4, ordered)
            for i in range(5)
        ]
        probabilities.append(np.prod([p[k] for (p, _), k in zip(steps, outcome, strict=True)]))
        mus.append([mu[k] for (_, mu), k in zip(steps, outcome, strict=True)])
    outcomes = np.ravel_multi_index(drawn.T, [3] * 5)
    assert_drawn_from(outcomes, probabilities)
    if context == "paper":
        np.testing.assert_allclose(weights, np.array(mus)[outcomes], rtol=1e-5)


@pytest.mark.parametrize(
    ("words", "start", "topics"),
    [([1], [40], 70), ([1, 0, 3, 1], [33, 2, 69, 33], 70), ([1, 0, 3, 1], [3, 1090, 64, 65], 1100)],
)
def test_the_first_draw_among_many_topics(context, words, start, topics):
    rule = make_rule(context, window=2)
    counts, alpha, drawn, _ = resample(
        rule, words, start, topics, True, 40_000 if topics < 100 else 8000
    )
    expected, _ = conditional(rule, alpha, counts, (words, start), 0, 0.4)
    assert_drawn_from(drawn[:, 0], expected)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(documents, st.sampled_from(CONTEXTS), st.sampled_from([1, 2, 16, 40, 400]), st.booleans())
def test_counts_always_match_the_assignments(lists, context, num_topics, ordered):
    corpus = encode([sorted(words) for words in lists] if not ordered else lists, ordered).known()
    topics = (np.arange(len(corpus.tokens)) % num_topics).astype(np.uint16)
    shard = Shard(corpus, topics, np.full(len(topics), 0.5, np.float32))
    counts = count(corpus.tokens, topics, (8, num_topics))
    with CPU.sampler(shard, counts, make_rule(context, 2), 3, 1) as sampler:
        for sweep in range(3):
            sampler.sweep(sweep_key(0, sweep), np.full(num_topics, 0.2))
            assert (sampler.counts() == count(corpus.tokens, topics, counts.shape)).all()
        usage, counts = sampler.topic_usage(), sampler.counts()
    assert (np.bincount(usage[:, 0], usage[:, 1] * usage[:, 2], num_topics) == counts.sum(0)).all()
    assert ((shard.weights >= 0) & (shard.weights <= 1)).all()


def test_threads_and_exchanged_moves_give_the_same_chain(context, monkeypatch):
    monkeypatch.setattr(cpu_sampler, "_THREAD_TOKENS", 1)
    random, alpha, rule = np.random.default_rng(0), np.full(70, 0.2), make_rule(context, 2)
    corpus = encode([random.integers(30, size=size) for size in random.integers(90, size=150)])

    def run(workers, by_rounds=False):
        size, total = len(corpus.tokens), np.zeros((30, 70), np.int64)
        shard = Shard(corpus, np.zeros(size, np.uint16), np.full(size, 0.5, np.float32))
        counts = first_counts(shard, np.zeros((30, 70), np.int32), sweep_key(0, 0), workers)
        with CPU.sampler(shard, counts, rule, 4, workers) as sampler:
            for sweep in range(1, 4):
                (sampler.begin_sweep if by_rounds else sampler.sweep)(sweep_key(0, sweep), alpha)
                for number in range(4 * by_rounds):
                    moves = sampler.sample_round(number).tolist()
                    changes = [(w, k, d) for w, a, b in moves for k, d in ((a, -1), (b, 1))]
                    sampler.apply(np.array(changes, np.int32))
                total += sampler.counts()
            assert total.sum() == 3 * size
            return shard.assignments, total

    for alone, *others in zip(run(1), run(3), run(2, by_rounds=True), strict=True):
        assert all((other == alone).all() for other in others)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(documents, st.sampled_from(CONTEXTS), st.integers(1, 4), st.booleans())
def test_inference_follows_the_definitions_in_any_batch(lists, context, window, ordered):
    random = np.random.default_rng(2)
    counts = random.gamma(0.3, 30, (8, 19)).astype(np.float32)
    weights = random.uniform(0.1, 2, 8).astype(np.float32)
    vectors = reference.unit(random.gamma(0.3, 1, (8, 19)) + 1e-4).astype(np.float32)
    alpha = random.uniform(0.05, 1, 19)
    tables = Tables(make_rule(context, window), counts, alpha, vectors, weights)
    batch = analyze(encode(lists, ordered), tables, 1, True)
    theta = analyze(encode(lists, ordered), tables, 1, False, senses=False).document_topics
    assert (theta == batch.document_topics).all()
    for number, ids in enumerate(lists):
        rows = slice(*batch.offsets[number : number + 2])
        found = [a[rows] for a in batch[1:4]] + [a[number] for a in batch[5:]]
        alone = analyze(encode([ids], ordered), tables, 1, True)[1:]
        wanted = reference.analyze(tables, ids, ordered)
        for ours, single, theirs in zip(found, alone[:3] + alone[4:], wanted, strict=True):
            assert (ours.ravel() == single.ravel()).all()
            np.testing.assert_allclose(ours.ravel(), theirs.ravel(), rtol=1e-3, atol=1e-6)


def test_the_likelihood_is_the_product_of_polya_urn_draws():
    words, topics, alpha, eta = [0, 1, 0, 0, 2], [1, 1, 0, 1, 1], np.array([0.3, 0.8]), 0.2
    counts, expected = np.zeros((3, 2), np.int32), 0.0
    for word, topic in zip(words, topics, strict=True):
        sizes = counts.sum(axis=0)
        expected += np.log(reference.unit(sizes + alpha)[topic])
        expected += np.log(reference.unit(counts[:, topic] + eta)[word])
        counts[word, topic] += 1
    usage = TopicUsage(np.array([[0, 1, 1], [1, 4, 1]]), (np.array([5]), np.array([1])))
    from_words = word_log_likelihood(counts, eta)
    assert usage.log_likelihood(alpha) + from_words == pytest.approx(expected)


def test_learned_alpha_recovers_the_true_prior():
    random, alpha = np.random.default_rng(0), np.array([0.05, 0.3, 1.5])
    uses = random.multinomial(60, random.dirichlet(alpha, 4000))
    rows = np.array([(k, n, 1) for row in uses for k, n in enumerate(row) if n])
    usage = TopicUsage(rows, (np.array([60]), np.array([4000])))
    np.testing.assert_allclose(usage.fit_alpha(np.ones(3), steps=200), alpha, rtol=0.1)
