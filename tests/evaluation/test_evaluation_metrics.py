"""The scores, against answers worked out by hand and against Gensim and scikit-learn."""

import math

import numpy as np
import pytest
from gensim.models import CoherenceModel
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import LinearSVC

from gensim_ext import encode_corpus
from spacy_sensetopic.analysis.coherence import diversity, topic_coherence
from spacy_sensetopic.evaluation import metrics
from spacy_sensetopic.evaluation.cache import Cache
from spacy_sensetopic.evaluation.corpora import split_documents
from spacy_sensetopic.evaluation.results import Table


@pytest.mark.parametrize("measure", ["c_npmi", "c_v", "c_uci", "u_mass"])
def test_coherence_equals_gensims(measure):
    random = np.random.default_rng(0)
    lengths = [0, 1, 9, 10, 11, 40, 109, 110, 111, 260, 5, 30]
    texts = [[f"w{i}" for i in random.zipf(1.2, length) % 70] for length in lengths]
    corpus, dictionary = encode_corpus(texts)
    top = np.array([random.permutation(len(dictionary))[:10] for _ in range(4)])
    topics = [[dictionary[index] for index in topic] for topic in top.tolist()]
    model = CoherenceModel(
        topics=topics, texts=texts, dictionary=dictionary, coherence=measure, topn=10, processes=1
    )
    found = topic_coherence(top, corpus, measure)
    assert found.mean == pytest.approx(model.get_coherence(), abs=1e-6)
    assert not found.missing.any()


def test_coherence_sets_missing_words_aside():
    corpus, _ = encode_corpus([[0, 1], [0, 1], [2], [2]])
    top = np.array([[0, 1, 3], [2, 3, 4]])
    found = topic_coherence(top, corpus)
    assert found.mean == pytest.approx(1)
    assert top[found.missing].tolist() == [3, 3, 4]
    assert math.isnan(topic_coherence(np.array([[2, 3]]), corpus, "c_v").mean)
    assert diversity(top) == 5 / 6


def test_macro_scores():
    scores = metrics.label_scores(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 1]))
    assert scores == pytest.approx({"Precision": 3 / 4, "Recall": 5 / 6, "F1": (4 / 5 + 2 / 3) / 2})


def test_cross_validation_equals_scikit_learns():
    random = np.random.default_rng(0)
    labels = random.integers(3, size=90)
    features = np.eye(3)[labels] + random.normal(size=(90, 3))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    expected = cross_val_score(LinearSVC(), features, labels, cv=folds, scoring="f1_macro").mean()
    assert 0.4 < expected < 0.9
    assert metrics.cross_validate(features, labels, 5)["F1"] == pytest.approx(expected)


def directions(*degrees):
    return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], axis=1)


def test_similarity_correlation():
    left, right = directions(0, 0, 0, 0), directions(10, 20, 30, 40) * [[1], [9], [1], [0.1]]
    assert metrics.similarity_correlation(left, right, [4, 3, 1, 2]) == pytest.approx(0.8)
    assert math.isnan(metrics.similarity_correlation(right, right, [4, 3, 1, 2]))


def test_the_probe_averages_over_words_and_learns_nothing_from_the_test_rows():
    vectors = directions(0, 90, 10, 80, 70, 60, 0, 90, 5)
    words = np.array(list("aaaaaabbb"))
    labels = np.array([0, 1, 0, 1, 0, 0, 1, 0, 1])
    scored = np.array([0, 0, 1, 1, 1, 1, 0, 0, 1], bool)
    assert metrics.probe_accuracy(vectors, words, labels, scored) == (2 / 4 + 1) / 2


def test_ari_averages_over_words():
    words, labels = np.array(list("aaaabbbb")), np.array([0, 0, 1, 1] * 2)
    assert metrics.mean_ari(np.array(list("yyxxzzzz")), words, labels) == 0.5


def test_cluster_and_neighbour_similarity():
    points = directions(-10, 10, 60, 120)
    assert metrics.cluster_similarity(points, np.array([0, 0, 1, 2])) == pytest.approx(1 / 6)
    assert metrics.cluster_similarity(points, np.zeros(4)) == 1
    curve = metrics.neighbour_similarity(directions(0, 60, 90, 180), np.array([0]))
    assert curve == pytest.approx([1 / 2, 1 / 4, -1 / 6])


def test_balanced_addition_is_equation_10():
    target, context = directions(0)[0], 3 * directions(90, 60)
    expected = [(2 * 1 + 0 + 0.5) / 4, (2 * 0 + 1 + math.sqrt(3) / 2) / 4]
    assert metrics.balanced_addition(target, context, directions(0, 90)) == pytest.approx(expected)


def test_the_splits_are_fixed():
    scored, rest = split_documents(18_946)
    assert len(scored) == 12_000
    assert sorted([*scored, *rest]) == list(range(18_946))


def test_a_table_shows_the_mean_and_spread_and_keeps_text_as_text():
    table = Table("T")
    for value in (0.1, 0.2, 0.3):
        table.add("a|<b>", {"x": value})
    table.add("c", {"x": 1, "y": math.nan})
    assert table.markdown().splitlines()[-2:] == [
        r"| a\|\<b\> | 0.200 ± 0.100 |  |",
        "| c | 1.000 | undefined |",
    ]


def test_the_cache_keeps_only_finished_work(tmp_path):
    cache = Cache(tmp_path)
    with pytest.raises(ZeroDivisionError):
        cache.value("score", 1, lambda: {"x": 1 / 0})
    assert cache.value("score", 1, lambda: {"x": 2}) == {"x": 2}
    assert cache.value("score", 1, lambda: {"x": 3}) == {"x": 2}
    assert cache.value("score", 2, lambda: {"x": 3}) == {"x": 3}
