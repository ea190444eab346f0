"""The tests and intervals, against statsmodels, SciPy and simulation."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import jensenshannon
from scipy.stats import binomtest, false_discovery_control
from statsmodels.stats.contingency_tables import StratifiedTable

from spacy_sensetopic.analysis.contrast import DocumentProfiles, contrast_profiles, plan_designs
from spacy_sensetopic.analysis.contrast_statistics import compare_shares
from spacy_sensetopic.senses import Sense


def test_shares_and_intervals_of_counts_are_wilsons():
    hits = [(0, 12), (7, 40), (25, 25)]
    values = np.concatenate([np.arange(n) < k for k, n in hits])[:, None]
    found = compare_shares(values, np.repeat([0, 1, 2], [n for _, n in hits]))
    for group, (k, n) in enumerate(hits):
        expected = [k / n, *binomtest(k, n).proportion_ci(method="wilson")]
        own = [array[group, 0] for array in (found.shares, found.low, found.high)]
        assert own == pytest.approx(expected, abs=1e-9)


def test_balanced_strata_give_the_mantel_haenszel_test():
    tables = [np.array([[30, 20], [18, 32]]), np.array([[9, 31], [5, 35]])]
    cells = [(s, g, y) for s in (0, 1) for g in (0, 1) for y in (0, 1)]
    strata, codes, values = np.repeat(cells, np.ravel(tables), axis=0).T
    found = compare_shares(values[:, None], codes, strata)
    assert found.p_values[0] == pytest.approx(StratifiedTable(tables).test_null_odds().pvalue)
    difference = found.shares[1, 0] - found.shares[0, 0]
    assert difference == pytest.approx((50 * 12 / 50 + 40 * 4 / 40) / 90)


def test_adjusting_removes_a_difference_that_another_column_explains():
    rng = np.random.default_rng(0)
    strata = rng.integers(2, size=2000)
    codes = (rng.random(2000) < 0.2 + 0.6 * strata).astype(int)
    values = rng.random((2000, 2)) < np.stack([0.1 + 0.4 * strata, 0.2 + 0.2 * codes], axis=1)
    plain, adjusted = compare_shares(values, codes), compare_shares(values, codes, strata)
    assert (plain.q_values < 1e-6).all()
    assert adjusted.q_values[0] > 0.05 and adjusted.q_values[1] < 1e-6
    assert adjusted.effects[0] < plain.effects[0] / 4
    assert adjusted.q_values == pytest.approx(false_discovery_control(adjusted.p_values))


@pytest.mark.parametrize("sizes", [(200, 200), (8, 400), (3, 10, 30, 300)])
def test_skewed_shares_give_few_false_findings(sizes):
    values = np.random.default_rng(1).beta(0.1, 3, (sum(sizes), 4000))
    p_values = compare_shares(values, np.repeat(np.arange(len(sizes)), sizes)).p_values
    assert (p_values < 0.05).mean() < 0.06 and (p_values < 0.001).mean() < 0.0025


def test_intervals_cover_the_mean():
    values = np.random.default_rng(2).beta(0.3, 3, (440, 2000))
    found = compare_shares(values, np.repeat([0, 1], [40, 400]))
    covered = ((found.low < 0.3 / 3.3) & (found.high > 0.3 / 3.3)).mean(axis=1)
    assert covered == pytest.approx([0.95, 0.95], abs=0.015)


def test_one_document_a_group_gives_wide_intervals():
    found = compare_shares(np.array([[0.4], [0.1]]), np.arange(2))
    assert (found.high - found.low > 0.8).all()


def word(counts, groups, **options):
    """The finding for one word, given each document's uses of its senses."""
    size, senses = np.shape(counts)
    profiles = DocumentProfiles(
        topics=np.ones((size, 1)),
        main_topics=np.zeros(size),
        topic_names={0: ""},
        themes=np.full(size, -1),
        theme_names={},
        uses=sparse.csr_array(counts),
        senses=[Sense(f"w#{number}", 0, [], [], [], "w", number) for number in range(senses)],
    )
    (found,) = contrast_profiles(profiles, *plan_designs(groups, **options)).senses
    return found


def test_repeats_within_a_document_are_no_evidence():
    counts = np.array([[1, 0], [0, 1]] * 10 + [[1, 0], [0, 1]])
    groups = ["a"] * 10 + ["b"] * 12
    once = word(counts, groups)
    counts[0] *= 500
    assert word(counts, groups) == once and once.q_value > 0.99


def test_the_parts_of_a_unit_count_once():
    whole, groups = np.array([[3, 0], [2, 1], [0, 3], [1, 2]] * 3), ["a", "a", "b", "b"] * 3
    parts = np.eye(2)[[sense for row in whole for sense in np.repeat([0, 1], row)]]
    pooled = word(parts, np.repeat(groups, 3), unit=np.repeat(np.arange(12), 3))
    assert pooled == word(whole, groups)
    assert word(parts, np.repeat(groups, 3)).p_value < pooled.p_value / 10


def test_a_words_effect_tends_to_the_jensen_shannon_distance():
    shares = np.array([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]])
    senses = np.concatenate([np.repeat([0, 1, 2], (5000 * row).astype(int)) for row in shares])
    counts = np.vstack([np.eye(3)[senses], np.zeros(3)])
    found = word(counts, [1990] * 5000 + [2020] * 5000 + [2050])
    assert found.effect == pytest.approx(jensenshannon(*shares, base=2), abs=0.005)
    assert (found.label, found.group) == ("w#0", 1990)
    assert found.counts == {1990: 5000, 2020: 5000, 2050: 0}
    assert found.senses[2].counts == {1990: 500, 2020: 3000, 2050: 0}
    assert found.shares == {1990: pytest.approx(0.7), 2020: pytest.approx(0.1), 2050: None}
