"""The test and the intervals, against exact answers, SciPy and simulation."""

import re

import numpy as np
import pytest
from contrast_simulation import SCENARIOS, USUAL, contrast, draw, profiles, simulate
from scipy import stats
from scipy.spatial.distance import jensenshannon

from spacy_sensetopic.analysis.contrast_statistics import q_values
from spacy_sensetopic.analysis.sample import BLANK, BRIEF, LONG


def theme(found, number=0):
    return next(one for one in found.themes if one.id == number)


def table(*cells):
    """Rows for (group, stratum, with the theme, in all) cells, in random order."""
    rows = [(n >= hits, group, part) for group, part, hits, size in cells for n in range(size)]
    rows = [rows[at] for at in np.random.default_rng(0).permutation(len(rows))]
    themes, groups, strata = zip(*rows, strict=True)
    return profiles(-np.array(themes, int)), groups, strata


def test_shares_and_intervals_of_counts_are_wilsons():
    cells = [("a", 0, 0, 12), ("b", 0, 7, 40), ("c", 0, 25, 25)]
    found = theme(contrast(*table(*cells)[:2]))
    for group, _, hits, size in cells:
        expected = [hits / size, *stats.binomtest(hits, size).proportion_ci(method="wilson")]
        assert [found.shares[group], *found.intervals[group]] == pytest.approx(expected, abs=1e-9)
        assert (found.counts[group], found.documents[group]) == (hits, size)


@pytest.mark.parametrize("cells", [(30, 100, 15, 100), (3, 10, 20, 500), (1, 1, 9, 999)])
def test_p_is_near_fishers_exact_one(cells):
    a, first, b, second = cells
    found = theme(contrast(*table(("a", 0, a, first), ("b", 0, b, second))[:2]))
    exact = 2 * stats.fisher_exact([[a, first - a], [b, second - b]], "greater").pvalue
    assert exact / 3 < found.p_value < exact * 3


def test_a_theme_in_one_group_alone_is_found():
    cells = [(f"month {month}", 0, 10 * (month == 3), 200) for month in range(12)]
    found = theme(contrast(*table(*cells)[:2]))
    assert found.group == "month 3" and found.q_value < 1e-4


def test_adjusted_shares_are_standardised_directly():
    cells = [("a", "x", 0, 20), ("a", "y", 38, 380), ("b", "x", 8, 400), ("b", "y", 10, 20)]
    rows, groups, strata = table(*cells, ("a", "alone", 50, 50))
    found = theme(contrast(rows, groups, adjust=strata))
    x, y = 420 / 820, 400 / 820
    assert found.shares == pytest.approx({"a": y * 0.1, "b": x * 0.02 + y * 0.5})
    assert found.counts == {"a": 88, "b": 18}


def test_a_group_that_shares_no_stratum_has_no_adjusted_share():
    rows, groups, strata = table(("a", "x", 5, 30), ("b", "x", 9, 30), ("c", "y", 30, 30))
    found = theme(contrast(rows, groups, adjust=strata))
    assert found.shares == {"a": pytest.approx(5 / 30), "b": pytest.approx(0.3), "c": None}
    assert found.q_value > 0.2


def test_a_number_is_adjusted_for_as_a_number():
    rng = np.random.default_rng(0)
    price = rng.random(900)
    groups = rng.random(900) < 0.1 + 0.8 * price
    shares = np.column_stack([0.1 + 0.5 * price, 0.2 + 0.1 * groups]) + rng.normal(
        0, 0.02, (900, 2)
    )
    rows = profiles(topics=shares)
    assert len(contrast(rows, groups).findings(1e-6)) == 2
    (found,) = contrast(rows, groups, adjust=price).findings()
    assert found.id == 1 and found.shares == pytest.approx({False: 0.2, True: 0.3}, abs=0.005)


def test_a_slow_fall_is_found_by_week_as_a_trend():
    weeks = np.repeat(np.arange(52), 10)
    places = np.random.default_rng(0).permuted(np.tile(np.arange(10), (52, 1)), axis=1).ravel()
    rows = profiles(-(places >= 4 - weeks // 13).astype(int))  # From four in ten down to one
    by_week = theme(contrast(rows, np.datetime64("2024-01-01") + 7 * weeks, period="week"))
    assert by_week.q_value < 0.01 and by_week.trend == -1
    unordered = theme(contrast(rows, [f"shop {week}" for week in weeks]))
    assert unordered.q_value > 0.5 and unordered.trend == 0


def test_a_word_in_two_of_many_periods_is_not_tested_twice_as_a_trend():
    uses = np.repeat([[1, 0], [0, 1], [1, 0], [0, 1], [0, 0]], [30, 10, 15, 25, 3], axis=0)
    rows = profiles(uses=uses)
    (many,) = contrast(rows, [1] * 40 + [2] * 40 + [3, 4, 5]).senses
    (two,) = contrast(rows, [1] * 40 + [2] * 43).senses
    assert many.p_value == pytest.approx(two.p_value)


def test_blank_answers_are_counted_apart_and_codes_compared():
    themes, sizes = [0, 1] * 100 + [-1] * 101, np.repeat([LONG, BLANK], [200, 101])
    codes = np.array([[n < 80, n % 2 == 0 and n < 200] for n in range(300)] + [[1, 0]], np.int8)
    found = contrast(profiles(themes, sizes=sizes, codes=codes), ["web"] * 100 + ["phone"] * 201)
    assert (found.documents, found.blank) == ({"phone": 101, "web": 100}, {"phone": 100, "web": 0})
    assert found.topics[0].documents == {"phone": 100, "web": 100}
    assert found.findings() == found.codes[:1]
    assert found.codes[0].counts == {"phone": 1, "web": 80}
    assert {row["kind"] for row in found.rows(0.05)} == {"code"}


def test_a_group_of_blank_answers_has_no_share():
    rows = profiles([0, 1] * 10 + [-1] * 5, sizes=np.repeat([LONG, BLANK], [20, 5]))
    found = contrast(rows, ["a"] * 10 + ["b"] * 10 + ["c"] * 5)
    assert theme(found).shares == {"a": 0.5, "b": 0.5, "c": None}
    assert contrast(profiles([-1] * 4, sizes=np.zeros(4)), list("abab")).findings(1.1) == []


def test_copies_count_in_shares_but_are_no_further_evidence():
    rows, groups, _ = table(("a", 0, 20, 50), ("b", 0, 14, 50))
    copies = np.tile(np.arange(100), 10)
    sizes = np.where(copies < 30, BRIEF, LONG)
    once = theme(contrast(rows, groups))
    again = theme(contrast(profiles(rows.themes[copies], copies=copies, sizes=sizes), groups * 10))
    assert again.p_value == pytest.approx(once.p_value)
    assert again.counts == {"a": 200, "b": 140}


def test_a_brief_answer_that_many_give_is_evidence_each_time():
    rows, groups, _ = table(("a", 0, 80, 100), ("b", 0, 20, 100))
    same = {"themes": rows.themes, "copies": rows.themes + 1}
    assert contrast(profiles(**same, sizes=np.full(200, BRIEF)), groups).findings(1e-9)
    assert not contrast(profiles(**same), groups).findings()
    assert contrast(profiles(**same), groups, unit=range(200)).findings(1e-9)


def test_units_of_equal_rows_are_no_more_evidence_than_one_row_each():
    rows, groups, _ = table(("a", 0, 15, 30), ("b", 0, 6, 30))
    units = np.repeat(np.arange(60), 25)
    pooled = theme(contrast(profiles(rows.themes[units]), np.array(groups)[units], unit=units))
    assert pooled.p_value == pytest.approx(theme(contrast(rows, groups)).p_value, rel=0.2)
    assert pooled.counts == {"a": 375, "b": 150}


def test_shuffled_rows_are_not_taken_for_neighbours():
    rng = np.random.default_rng(0)
    speeches = draw(rng, np.repeat(rng.dirichlet(USUAL * 4, 30), 40, axis=0), 0)
    groups, order = np.arange(1200) % 2, rng.permutation(1200)
    assert 32 <= contrast(profiles(*speeches), groups).reach <= 64
    assert contrast(profiles(*(one[order] for one in speeches)), groups).reach == 0


def test_one_correction_covers_every_family():
    p_values = np.random.default_rng(0).random(60) ** 3
    found = q_values([p_values[:30], np.append(p_values[30:], np.nan), np.empty(0)])
    first = stats.false_discovery_control(p_values) * 1.05
    expected = np.clip(first * np.mean(first >= 0.05), p_values, 1)
    assert np.concatenate(found)[:60] == pytest.approx(expected)
    assert np.isnan(found[1][-1])
    few, _ = q_values([np.array([0.01]), np.linspace(0.2, 1, 500)])
    assert few < 0.05


def test_few_findings_are_false_when_half_of_the_items_differ():
    rng, false = np.random.default_rng(0), []
    for _ in range(300):
        p_values = 2 * stats.norm.sf(np.abs(rng.normal([3] * 20 + [0] * 120)))
        found = np.concatenate(q_values([p_values[:25], p_values[25:]])) < 0.05
        false.append(found[20:].sum() / max(found.sum(), 1))
    assert np.mean(false) < 0.055


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_true_difference_is_found_and_intervals_cover(name):
    """Eight runs bound one case only roughly. The next test pools the cases' false findings."""
    assert simulate(name, 4, real=True)[0] >= 0.5
    false, coverage = simulate(name, 8, real=False)
    assert false <= 0.25 and coverage > 0.91


def test_at_most_seven_percent_of_runs_have_a_false_finding():
    assert np.mean([simulate(name, 8, real=False)[0] for name in SCENARIOS]) <= 0.07


@pytest.mark.parametrize("sizes", [(200, 200), (8, 400), (3, 10, 30, 300)])
def test_skewed_shares_give_few_small_p_values(sizes):
    rng = np.random.default_rng(1)
    rows = profiles(topics=rng.beta(0.1, 3, (sum(sizes), 3000)), theta=np.ones((sum(sizes), 1)))
    found = contrast(rows, np.repeat(list("abcd")[: len(sizes)], sizes))
    p_values = np.array([one.p_value for one in found.topics])
    assert (p_values < 0.05).mean() < 0.06 and (p_values < 0.001).mean() < 0.0025


def test_one_document_a_group_gives_wide_intervals():
    (found,) = contrast(profiles(topics=np.array([[0.4], [0.1]])), ["a", "b"]).topics
    assert all(high - low > 0.8 for low, high in found.intervals.values())


def test_repeats_of_a_word_within_a_document_are_no_evidence():
    counts, groups = np.array([[1, 0], [0, 1]] * 11), ["a"] * 10 + ["b"] * 12
    (once,) = contrast(profiles(uses=counts), groups).senses
    counts[0] *= 500
    assert contrast(profiles(uses=counts), groups).senses == [once] and once.q_value > 0.99


def test_a_words_effect_tends_to_the_jensen_shannon_distance():
    shares = np.array([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]])
    senses = np.concatenate([np.repeat([0, 1, 2], (5000 * row).astype(int)) for row in shares])
    counts = np.vstack([np.eye(3)[senses], np.zeros(3)])
    (found,) = contrast(profiles(uses=counts), [1990] * 5000 + [2020] * 5000 + [2050]).senses
    assert found.effect == pytest.approx(jensenshannon(*shares, base=2), abs=0.005)
    assert (found.label, found.group) == ("w#0", 1990)
    assert found.counts == {1990: 5000, 2020: 5000, 2050: 0}
    assert found.senses[2].counts == {1990: 500, 2020: 3000, 2050: 0}
    assert found.shares == {1990: pytest.approx(0.7), 2020: pytest.approx(0.1), 2050: None}


@pytest.mark.filterwarnings("error")
def test_any_small_table_gives_figures_in_range():
    rng, compared = np.random.default_rng(0), 0
    for _ in range(150):
        size = int(rng.choice([2, 3, 5, 12, 40]))

        def column(values, size=size):
            return [None if one < 0 else int(one) for one in rng.integers(-1, values, size)]

        rows = profiles(
            *draw(rng, np.tile(USUAL, (size, 1)), 0),
            sizes=rng.choice([BLANK, BRIEF, LONG, LONG], size),
            copies=rng.integers(-1, 4, size),
        )
        groups = np.sort(rng.integers(4, size=size)) if rng.random() < 0.5 else column(4)
        options = {
            name: column(rng.choice([1, 3, 30]))
            for name in ("unit", "adjust")
            if rng.random() < 0.5
        }
        try:
            found = contrast(rows, groups, **options)
        except ValueError as error:
            assert re.search("distinct values|cannot be told", str(error))
            continue
        compared += 1
        for row in found.rows():
            assert 0 < row["p_value"] <= row["q_value"] <= 1 and 0 <= row["effect"] <= 1
            assert row["share"] is None or 0 <= row["low"] <= row["share"] <= row["high"] <= 1
    assert compared > 60
