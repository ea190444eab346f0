import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cluster import AgglomerativeClustering
from sklearn.linear_model import Ridge
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from gensim_ext import EncodedCorpus
from spacy_sensetopic.senses import clustering, sampling
from spacy_sensetopic.senses.clustering import (
    BY_JTW,
    commonness_of,
    evidence_of,
    first_clusters,
    merge_clusters,
    spread_of,
)
from spacy_sensetopic.senses.describing import best_substitutes
from spacy_sensetopic.senses.points import Window
from spacy_sensetopic.senses.sampling import PASSAGE, draw_sample
from spacy_sensetopic.senses.settings import SenseSettings
from spacy_sensetopic.senses.silhouette import best_k_means
from spacy_sensetopic.senses.student import Student, train
from spacy_sensetopic.senses.view import ModelView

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
    view = ModelView(corpus_of(docs), 6, None, None)
    found, *sides = Window(codes, scales, weights, 1.5, 2).parts(view, np.arange(len(expected)))
    leading = np.vstack([0.7 * normalize(codes[:, :2]), [0, 0]])
    before = [word for doc in docs for word in [-1, *doc][:-1]]
    after = [word for doc in docs for word in [*doc, -1][1:]]
    np.testing.assert_allclose(sides, [leading[before], leading[after]], atol=1e-6)
    np.testing.assert_allclose(found, np.reshape(expected, (-1, 5)), atol=1e-5)


@quick
@given(documents)
def test_a_sample_has_every_word_and_no_passage_twice(docs):
    corpus = corpus_of(docs)
    sample = draw_sample(corpus, corpus.word_counts(6), 3, 0)
    assert list(dict(sample.spans())) == sorted(set(corpus.tokens.tolist()))
    for word, span in sample.spans():
        positions = sample.positions[span]
        assert (corpus.tokens[positions] == word).all() and 1 <= len(positions) <= 3
        assert len(set(np.searchsorted(corpus.offsets, positions, "right"))) == len(positions)


def test_a_sample_is_even_and_within_its_budget(monkeypatch):
    monkeypatch.setattr(sampling, "_BUDGET", 20_000)
    tokens = np.random.default_rng(0).integers(100, size=PASSAGE * 2000, dtype=np.int32)
    corpus = EncodedCorpus(tokens, np.array([0, len(tokens)]))
    sample = draw_sample(corpus, corpus.word_counts(100), 600, 0)
    assert 15_000 < len(sample.positions) <= 20_000
    tenths = np.bincount(sample.positions * 10 // len(tokens)) / len(sample.positions)
    np.testing.assert_allclose(tenths, 0.1, atol=0.01)


def test_the_spread_and_ward_s_clusters_match_their_definitions():
    points, _ = clouds([30, 20], 1.0)
    cosines = (points @ points.T)[np.triu_indices(50, 1)]
    assert spread_of(points) == pytest.approx(1 - cosines.mean(), abs=1e-5)
    expected = AgglomerativeClustering(7).fit_predict(points)
    assert adjusted_rand_score(expected, first_clusters(points, clustering.Rule(0, 0, 7), 10)) == 1


@pytest.mark.parametrize("sizes", [[25], [600], [20, 20], [540, 60], [200, 150, 100, 80, 70]])
def test_noisy_clouds_get_the_right_number_of_senses(sizes):
    for seed in range(5):
        points, labels = clouds(sizes, 1.5, seed)
        assert (evidence_of(points[None], 50)[0] > BY_JTW.evidence) == (len(sizes) > 1)
        first = first_clusters(points, BY_JTW, 10)
        found = merge_clusters(points, first, np.arange(len(points)), BY_JTW, SenseSettings())
        assert found.max() + 1 == len(sizes) and adjusted_rand_score(labels, found) > 0.95


def test_the_evidence_follows_its_definition_and_ignores_the_other_words():
    points, labels = clouds([150, 150], 0.3)
    first, second = (points[labels == one].mean(axis=0) for one in (0, 1))
    gap, likeness = np.square(first - second).sum() / 2, 1 - spread_of(points)
    together = evidence_of(np.array([points, clouds([300], 0.3)[0]]), 100)
    assert together[0] == pytest.approx(gap * 300**0.25 / likeness**0.75, rel=0.03)
    assert together[0] == evidence_of(points[None], 100)[0] and together[1] < 0.1
    assert evidence_of(points[None, :1], 100) == 0


def test_a_gap_between_subjects_counts_only_in_a_word_that_keeps_to_them():
    rng = np.random.default_rng(0)
    slot, axis, own = rng.normal(size=(3, 100))
    sides = 0.7 * np.resize([1, -1], 600)[:, None] * axis
    for centres, noise, has_senses in [(sides, 1.5, False), (sides + own, 1.1, True)]:
        subjects = normalize(centres + noise * rng.normal(size=(600, 100)))
        slots = normalize(slot + 1.6 * rng.normal(size=(600, 100)))
        points = normalize(np.hstack([subjects, slots])).astype(np.float32)
        assert (evidence_of(points[None], 100)[0] > BY_JTW.evidence) == has_senses


def test_a_word_is_common_by_its_share_of_a_large_corpus():
    counts = np.array([20, 100, 200, 400_000])
    np.testing.assert_allclose(commonness_of(counts) ** 4, [1, 1, 2, 10])
    np.testing.assert_allclose(commonness_of(np.append(counts, 10**8))[:4] ** 4, [1, 1, 1, 10])


def test_the_papers_method_finds_planted_clusters_and_none_in_equal_points():
    points, labels = clouds([40, 30, 20, 10], 0.5)
    assert adjusted_rand_score(labels, best_k_means(points, 10, 0)) == 1
    assert not best_k_means(points[[0, 0, 0]], 10, 0).any()


def test_clusters_that_the_same_words_replace_are_one_sense():
    """Two clouds are a verb's tenses, and the third is another meaning."""
    points, clouds_of = clouds([30, 30, 30], 0.5)
    logits = -np.array([range(100), range(100), range(100, 0, -1)], np.float32)
    logits[1, 3] = 20  # One tense is sure of another first choice, from the same list.
    rule = clustering.BY_SUBSTITUTES
    labels = first_clusters(points, rule, 10)
    logits = np.array([logits[clouds_of[labels == one]].mean(axis=0) for one in range(10)])
    given = points, labels, np.arange(90), rule, SenseSettings()
    assert adjusted_rand_score(clouds_of, merge_clusters(*given)) == 1
    assert adjusted_rand_score(clouds_of == 2, merge_clusters(*given, logits)) == 1


def test_substitutes_tell_a_sense_from_its_sibling_and_repeat_no_stem():
    words = np.array(["lead", "leads", "metal", "zinc", "guide", "guides", "thing", "barred"])
    scores = np.array([[9, 9, 5, 4, 0.5, 0, 5.5, 9], [9, 9, 0, 0, 5, 4.9, 5.5, 9]])
    best = best_substitutes(
        0, np.where(words == "barred", -1e4, scores), np.array([0, 0, 1, 2, 3, 3, 4, 5])
    )
    assert [words[row[row >= 0]].tolist() for row in best] == [
        ["metal", "thing", "zinc", "guide"],
        ["guide", "thing", "zinc", "metal"],
    ]


@pytest.mark.parametrize("sizes", [[20, 5, 9], [150, 30]])
def test_the_student_is_a_ridge_regression_in_which_every_sense_counts_the_same(sizes):
    points, labels = clouds(sizes, 1.0)
    weights = len(labels) / len(sizes) / np.array(sizes)[labels]
    expected = Ridge(0.5).fit(points, np.eye(len(sizes))[labels], weights).predict(points)
    rows = train(points, labels)
    found = points @ rows[:, :-1].T + rows[:, -1]
    np.testing.assert_allclose(found, 0.45 * (expected - 1 / len(sizes)), atol=1e-4)


def test_centres_as_rows_give_the_nearest_and_a_later_round_takes_only_what_it_scores():
    points, _ = clouds([40, 40, 40], 1.0)
    centres, words = normalize(np.random.default_rng(1).normal(size=(3, 100))), np.full(120, 7)
    student = Student.of_word(7, np.arange(3), np.pad(centres, ((0, 0), (0, 1))))
    nearest = cosine_similarity(points, centres).argmax(axis=1)
    odds = np.sort(np.exp(12 * points @ centres.T), axis=1)
    numbers, confidences = student.classify(points, words)
    np.testing.assert_array_equal(numbers, nearest)
    np.testing.assert_allclose(confidences, (odds[:, 2] - odds[:, 1]) / odds.sum(1), atol=1e-5)
    grown = student.grown(7, np.array([3]), np.eye(1, 101))
    expected = np.where(points[:, 0] > 0, 3, nearest)
    np.testing.assert_array_equal(grown.classify(points, words)[0], expected)
