"""The sense scores, against slow references and cases worked by hand."""

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score

from spacy_sensetopic.evaluation.fuzzy import answer_key, fuzzy_b_cubed, fuzzy_nmi, fuzzy_scores
from spacy_sensetopic.evaluation.sense_scores import (
    ari_by_spelling,
    balanced_probe,
    matched_words,
    unseen_gain,
)
from spacy_sensetopic.evaluation.sense_sets import SenseUse


def uses_of(spelling, labels, lemma="bank.n"):
    return [
        SenseUse(spelling, 0, len(spelling), lemma, label, f"{spelling}.{number}")
        for number, label in enumerate(labels)
    ]


def test_the_probe_leaves_each_use_out_and_weighs_senses_equally():
    labels = np.array(["a"] * 20 + ["b"] * 6 + ["c"] * 2)
    vectors = np.random.default_rng(0).normal(size=(28, 4)) + (labels == "a")[:, None]
    points, hits = vectors / np.linalg.norm(vectors, axis=1, keepdims=True), []
    for row in range(28):
        centres = [points[(labels == s) & (np.arange(28) != row)].mean(axis=0) for s in "abc"]
        cosines = [centre @ points[row] / np.linalg.norm(centre) for centre in centres]
        hits.append("abc"[np.argmax(cosines)] == labels[row])
    expected = (np.mean(hits[:20]) + np.mean(hits[20:26])) / 2
    assert 0 < expected < 1
    assert balanced_probe(uses_of("bank", labels.tolist()), vectors) == pytest.approx(expected)


def test_only_spellings_with_a_second_sense_are_scored():
    uses = uses_of("Bank", ["a"] * 18 + ["b"] * 2 + [None]) + uses_of(
        "banks", ["a"] * 9 + ["b"] * 9
    )
    assert ari_by_spelling(uses, [0] * 18 + [1] * 2 + [0] * 19) == 1
    assert ari_by_spelling(uses, [0] * 39) == 0


def test_words_are_paired_once_and_by_frequency():
    counts = {"oak": 100, "zinc": 110, "rare": 99, "tin": 500, "bank": 115, "bar": 700}
    pairs = matched_words(counts, {"oak", "zinc", "rare", "tin"}, {"bank", "bar"})
    assert pairs == [("oak", "bank")]


def test_the_unseen_gain_by_hand():
    labels, clusters = "a" * 12 + "b" * 4 + "abbb", np.array([0] * 12 + [1] * 4 + [1, 1, 1, 2])
    uses = [use._replace(text=f"bank {n}") for n, use in enumerate(uses_of("bank", labels))]
    # One sense gets the first of the four right, and the clusters get the second and the third.
    assert unseen_gain(uses, clusters, {f"bank {n}" for n in range(16, 20)}) == 0.25


def test_fuzzy_b_cubed_by_hand():
    gold, found = np.eye(2)[[0, 0, 1, 1]], np.array([[1.0], [0.5], [1.0], [1.0]])
    # Each use has one true partner among three found. The first two agree by a half.
    assert fuzzy_b_cubed(gold, found) == pytest.approx((1 / 3, 0.75))


def test_fuzzy_nmi_of_two_hard_senses_is_plain_nmi():
    gold, found = [0] * 10 + [1] * 10, [0] * 8 + [1] * 11 + [0]
    expected = normalized_mutual_info_score(gold, found, average_method="max")
    assert fuzzy_nmi(np.eye(2)[gold], np.eye(2)[found]) == pytest.approx(expected)


def test_one_cluster_has_no_information_and_the_gold_key_has_all():
    uses = uses_of("bank", "aabb")
    gold = answer_key(uses, "aabb")
    assert list(fuzzy_scores(gold, gold).values()) == pytest.approx([100] * 3)
    assert list(fuzzy_scores(gold, answer_key(uses, "xxxx")).values()) == pytest.approx([50, 0, 0])
