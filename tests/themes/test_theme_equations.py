"""The parts of themes, each against an independent reference."""

import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score, silhouette_score

from gensim_ext import EncodedCorpus
from gensim_ext.runtime.vectors import unit
from spacy_sensetopic.model.short_text import with_hct_defaults
from spacy_sensetopic.themes import grouping, learning, tree
from spacy_sensetopic.themes.map import layout
from spacy_sensetopic.themes.space import DocumentSpace, nearest

RNG = np.random.default_rng(0)
POINTS = unit(RNG.normal(size=(40, 6))).astype(np.float32)


def group(vectors, count):
    vectors = vectors.astype(np.float32)
    return grouping.group_documents(vectors, [vectors] * 5, count, 3, 0)


def test_ward_equals_scipy_s_and_a_size_counts_as_that_many_points():
    found = tree.ward(POINTS, np.ones(40), np.zeros(40, int))
    np.testing.assert_allclose(found, hierarchy.ward(POINTS), atol=1e-4)
    sizes = np.arange(40) % 3 + 1
    weighted = tree.ward(POINTS * sizes[:, None], sizes, np.zeros(40, int))
    repeated = hierarchy.ward(np.repeat(POINTS, sizes, axis=0))
    for count in (2, 5, 17):
        expected = hierarchy.fcluster(repeated, count, "maxclust")
        assert adjusted_rand_score(expected, np.repeat(tree.cut(weighted, count), sizes)) == 1


def test_the_tree_passes_through_the_given_groups():
    groups = np.arange(40) % 4
    linkage = tree.ward(POINTS, np.ones(40), groups)
    assert hierarchy.is_valid_linkage(linkage) and hierarchy.is_monotonic(linkage)
    assert adjusted_rand_score(groups, tree.cut(linkage, 4)) == 1


def test_silhouette_equals_scikit_learn_s():
    groups = np.append(np.arange(39) % 3, 3)
    expected = silhouette_score(POINTS, groups, metric="cosine")
    assert grouping.silhouette(POINTS, groups) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("count", [2, 5, 12])
def test_auto_finds_the_planted_number(count):
    labels = np.arange(300) % count
    points = unit(np.eye(16)[labels] + np.random.default_rng(0).normal(0, 0.1, (300, 16)))
    centres, themes, stability = group(points, None)
    assert (stability == 1).all()
    assert adjusted_rand_score(labels, themes[(points @ centres.T).argmax(axis=1)]) == 1


def test_groups_of_noise_are_unstable_and_none_is_too_small():
    noise = unit(np.random.default_rng(0).normal(size=(300, 16))).astype(np.float32)
    assert group(noise, 6)[2].max() < 0.6
    clusters = grouping._small_clusters(noise, 100, np.random.default_rng(0))
    merged = grouping._absorb_small(noise, clusters.copy(), 3)
    assert np.bincount(clusters).min() < 3 <= np.bincount(merged).min() and merged.max() > 20


@pytest.mark.parametrize("seed", range(10))
def test_a_few_documents_fall_into_their_planted_subjects(seed):
    labels = np.arange(48) % 4
    noise = np.random.default_rng(seed).normal(0, 0.2, (48, 16))
    points = unit(np.eye(16)[labels] + noise).astype(np.float32)
    centres, themes, _ = grouping.group_documents(points, [points] * 5, 4, 3, seed)
    assert adjusted_rand_score(labels, themes[(points @ centres.T).argmax(axis=1)]) > 0.9


def test_the_overlap_of_groups_is_their_best_jaccard_index():
    found = grouping.best_overlaps(np.array([0, 0, 0, 1, 1]), np.array([1, 1, 0, 0, 0]))
    assert found == pytest.approx([2 / 3, 2 / 3])


def test_the_contrastive_gradient_equals_autograd_s():
    links = np.random.default_rng(0).random((40, 40), np.float32)
    sums = torch.tensor(2 * POINTS, requires_grad=True)
    cosines = torch.nn.functional.normalize(sums) @ torch.tensor(POINTS).T
    crowd = cosines.mean(1) + cosines.var(1, correction=0) / 2
    (torch.tensor(links) * (crowd[:, None] - cosines)).sum().backward()
    found = learning.contrastive_gradient(2 * POINTS, sparse.csr_array(links))
    np.testing.assert_allclose(found, sums.grad, atol=1e-5)


def test_the_layout_keeps_groups_together():
    labels = np.arange(120) % 8
    places = layout(np.eye(16)[labels] + np.random.default_rng(0).normal(0, 0.15, (120, 16)))
    nearest = np.linalg.norm(places[:, None] - places, axis=2).argsort()[:, 1:6]
    assert (labels[nearest] == labels[:, None]).mean() > 0.95


def test_a_document_is_its_words_weighted_by_the_root_of_their_uses():
    tokens = np.array([3, -1, 3, 5, 3, 3, -1, -1], np.int32)
    corpus = EncodedCorpus(tokens, np.array([0, 6, 6, 8]))
    space = DocumentSpace(POINTS, np.arange(40, dtype=np.int32).repeat(2).reshape(-1, 2))
    vectors, explained = space.embed(corpus, list, np.zeros(8, int))
    np.testing.assert_allclose(vectors[0], unit(2 * POINTS[3] + POINTS[5]), atol=1e-6)
    energy = np.square(2 * POINTS[3] + POINTS[5]).sum()
    expected = np.sqrt(energy / (energy + 0.75))
    assert (
        not vectors[1:].any()
        and explained[0] == pytest.approx(expected)
        and not explained[1:].any()
    )
    found, cosines = nearest(vectors[:1], POINTS)
    assert found[0] == (POINTS @ vectors[0]).argmax()
    assert cosines[0] == pytest.approx((POINTS @ vectors[0]).max())


@pytest.mark.parametrize(
    ("documents", "length", "expected"),
    [
        (200, 10, {"iterations": 100}),
        (3_000, 10, {"iterations": 1_000, "alpha": "auto"}),
        (10_000, 5, {"iterations": 600, "alpha": 0.03}),
        (5_000, 200, {"iterations": 100}),
    ],
)
def test_sweeps_and_prior_follow_the_corpus(documents, length, expected):
    tokens = np.zeros(documents * length, np.int32)
    assert (
        with_hct_defaults(EncodedCorpus(tokens, np.arange(documents + 1) * length), 50, {})
        == expected
    )


@pytest.mark.parametrize(("gap", "expected"), [(0.9, 12), (6, 2)])
def test_auto_stops_at_two_halves_only_if_they_are_clearly_apart(gap, expected):
    rng = np.random.default_rng(0)
    subjects = 0.6 * np.eye(32)[2:14] + gap * np.eye(32)[np.arange(12) % 2]
    vectors = unit(np.repeat(subjects, 100, axis=0) + 0.18 * rng.standard_normal((1200, 32)))
    assert group(vectors, None)[1].max() + 1 == expected
