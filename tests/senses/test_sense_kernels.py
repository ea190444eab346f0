import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import cosine_similarity

from gensim_ext import EncodedCorpus
from spacy_sensetopic.senses.candidates import top_places
from spacy_sensetopic.senses.clustering import coherence, find_clusters, similarity
from spacy_sensetopic.senses.sampling import PASSAGE, draw_sample
from spacy_sensetopic.senses.silhouette import best_k_means
from spacy_sensetopic.senses.source import ModelView
from spacy_sensetopic.senses.window import WindowSpace

documents = st.lists(st.lists(st.integers(0, 5), max_size=12), min_size=1, max_size=8)
quick = settings(max_examples=40, deadline=None, derandomize=True)


def corpus_of(docs):
    tokens = np.array([token for doc in docs for token in doc], np.int32)
    return EncodedCorpus(tokens, np.cumsum([0, *map(len, docs)]))


def clouds(sizes, spread, seed=0, width=100):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(range(len(sizes)), sizes))
    points = rng.normal(size=(len(sizes), width))[labels]
    points += spread * rng.normal(size=points.shape)
    return (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32), labels


@quick
@given(documents)
def test_window_sums_match_a_plain_loop(docs):
    codes = np.random.default_rng(0).integers(-127, 128, size=(6, 5), dtype=np.int8)
    cosines = cosine_similarity(codes)
    scales = np.linspace(0.1, 2, 6, dtype=np.float32)
    weights, expected = np.array([1, 0.5, 0.2], np.float32), []
    for doc in docs:
        for here, word in enumerate(doc):
            total = np.zeros(5)
            for there, other in enumerate(doc):
                if other != word and abs(here - there) <= 3:
                    weight = weights[abs(here - there) - 1] * np.exp(1.5 * cosines[word, other])
                    total += weight * scales[other] * codes[other]
            expected.append(total / max(np.linalg.norm(total), 1e-9))
    found = WindowSpace(codes, scales, weights, 1.5).points(
        ModelView(corpus_of(docs), 6, None, None), np.arange(len(expected))
    )
    np.testing.assert_allclose(found, np.reshape(expected, (-1, 5)), atol=1e-5)


@quick
@given(documents)
def test_a_sample_has_every_word_and_no_passage_twice(docs):
    corpus = corpus_of(docs)
    sample = draw_sample(corpus, corpus.word_counts(6), 3, 10**6, 0)
    assert sample.words.tolist() == sorted(set(corpus.tokens.tolist()))
    for index, word in enumerate(sample.words):
        positions = sample.positions[sample.starts[index] : sample.starts[index + 1]]
        assert (corpus.tokens[positions] == word).all() and 1 <= len(positions) <= 3
        assert len(set(np.searchsorted(corpus.offsets, positions, "right"))) == len(positions)


def test_a_sample_is_even_and_within_its_budget():
    tokens = np.random.default_rng(0).integers(100, size=PASSAGE * 2000, dtype=np.int32)
    corpus = EncodedCorpus(tokens, np.array([0, len(tokens)]))
    sample = draw_sample(corpus, corpus.word_counts(100), 600, 20_000, 0)
    assert 15_000 < len(sample.positions) <= 20_000
    tenths = np.bincount(sample.positions * 10 // len(tokens)) / len(sample.positions)
    np.testing.assert_allclose(tenths, 0.1, atol=0.01)


def test_statistics_from_sums_match_all_pairs():
    points, labels = clouds([30, 20], 1.0)
    left, right = points[labels == 0], points[labels == 1]
    within = [(part @ part.T)[np.triu_indices(len(part), 1)].mean() for part in (left, right)]
    assert coherence(left.sum(0), 30) == pytest.approx(within[0], abs=1e-5)
    found = similarity(left.sum(0), 30, right.sum(0), 20)
    assert found == pytest.approx((left @ right.T).mean() / np.sqrt(np.prod(within)), abs=1e-4)


@pytest.mark.parametrize("sizes", [[25], [600], [20, 20], [540, 60], [200, 150, 100, 80, 70]])
def test_noisy_clouds_get_the_right_number_of_senses(sizes):
    for seed in range(5):
        points, labels = clouds(sizes, 1.5, seed)
        found = find_clusters(points, np.arange(len(points)), 10, 0.4, 0.05, seed)
        assert found.max() + 1 == len(sizes) and adjusted_rand_score(labels, found) > 0.95


def test_the_papers_method_finds_planted_clusters_and_none_in_equal_points():
    points, labels = clouds([40, 30, 20, 10], 0.5)
    assert adjusted_rand_score(labels, best_k_means(points, 10, 0)) == 1
    assert not best_k_means(points[[0, 0, 0]], 10, 0).any()


@pytest.mark.parametrize("size", [0, 5, 7, 14, 15, 1000])
@pytest.mark.parametrize("levels", [1, 4, 10**6])
def test_top_places_agrees_with_sorting(size, levels):
    values = np.random.default_rng(size).integers(levels, size=size) / levels
    values = (2 * values - 1).astype(np.float32)
    for row in (values, np.sort(values), np.exp(10 * values - 10)):
        places = top_places(row, 7)
        assert len(set(places.tolist())) == min(size, 7)
        np.testing.assert_array_equal(np.sort(row[places]), np.sort(row)[-7:])
