"""Seeded corpora whose true shares are known. Run this file for the table in docs/contrast.md.

A document has one of 20 themes, whose shares fall from 28% to 1.4%, skewed shares of 20 topics
around that theme, and perhaps a use of a word with two senses.
"""

import sys
from dataclasses import replace
from functools import cache

import numpy as np
from scipy import sparse

from spacy_sensetopic.analysis.contrast import DocumentProfiles, contrast_profiles, plan_designs
from spacy_sensetopic.analysis.sample import LONG
from spacy_sensetopic.senses import Sense

USUAL = 1 / np.arange(1, 21) / (1 / np.arange(1, 21)).sum()
RARE = 1 / np.arange(1, 21) ** 2.5 / (1 / np.arange(1, 21) ** 2.5).sum()
PLANTED = 4  # The theme that differs, if any does. It has 5.6% of USUAL and 1.3% of RARE.


def profiles(themes=None, topics=None, uses=None, **fields):
    size = len(next(one for one in (themes, topics, uses) if one is not None))
    themes = np.full(size, -1) if themes is None else np.asarray(themes)
    topics = np.ones((size, 1)) if topics is None else topics
    uses = np.zeros((size, 0)) if uses is None else np.asarray(uses)
    codes = fields.get("codes", np.zeros((size, 0), np.int8))
    counts = {"topics": topics.shape[1], "themes": themes.max() + 1, "codes": codes.shape[1]}
    plain = DocumentProfiles(
        names={kind: dict.fromkeys(range(count), "") for kind, count in counts.items()},
        topics=topics,
        theta=topics,
        main_topics=topics.argmax(axis=1),
        themes=themes,
        codes=codes,
        uses=sparse.csr_array(uses),
        senses=[word_sense(number) for number in range(uses.shape[1])],
        sizes=np.full(size, LONG),
        copies=np.full(size, -1),
        weights=np.ones(size),
    )
    return replace(plain, **fields)


def word_sense(number):
    sense = object.__new__(Sense)  # A contrast reads only these fields.
    vars(sense).update(word="w", number=number, label=f"w#{number}", name="")
    return sense


def contrast(found, groups, **options):
    return contrast_profiles(found, *plan_designs(groups, **options))


def draw(rng, chances, raised):
    """Documents with these (n, 20) chances of each theme, once `raised` of them go to PLANTED."""
    themes = (rng.random((len(chances), 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
    themes[rng.random(len(themes)) < raised] = PLANTED
    topics = rng.gamma(0.05 + 1.5 * np.eye(20)[themes])
    uses = np.eye(2)[themes % 2] * (rng.random((len(themes), 1)) < 0.2)
    return themes, topics / topics.sum(axis=1, keepdims=True), uses


def independent(sizes, raised, shares=USUAL, shuffle=True):
    def scenario(rng, real):
        groups = np.repeat(np.arange(len(sizes)), sizes)
        groups = rng.permutation(groups) if shuffle else groups
        rows = draw(rng, np.tile(shares, (len(groups), 1)), real * raised * (groups == 0))
        return profiles(*rows), groups.astype(str).astype(object) + "g", {}, shares

    return scenario


def clustered(sizes, count, raised, likeness, named, shuffle=True):
    """Speeches, each in one group. Two rows of a speech have the correlation `likeness`."""

    def scenario(rng, real):
        units, groups = np.repeat(np.arange(len(sizes)), sizes), np.arange(len(sizes)) % count
        groups = (rng.permutation(groups) if shuffle else np.sort(groups))[units]
        chances = rng.dirichlet(USUAL * (1 / likeness - 1), len(sizes))[units]
        rows = draw(rng, chances, real * raised * (groups == 0))
        return profiles(*rows), groups, {"unit": units} if named else {}, USUAL

    return scenario


def authors(rng, real):
    """Each of 60 authors writes on ten products, and four times in five in the same group."""
    units, products = np.repeat(np.arange(60), 10), np.tile(list("abcdefghij"), 60)
    groups = (units + (rng.random(600) < 0.2)) % 2
    rows = draw(rng, rng.dirichlet(USUAL * 3, 60)[units], real * 0.25 * (groups == 0))
    return profiles(*rows), groups, {"unit": units, "adjust": products}, USUAL


def copied(rng, real):
    groups, rows = np.arange(400) % 2, rng.permutation(np.repeat(np.arange(400), [1, 8] * 200))
    groups = rng.permutation(groups)
    drawn = draw(rng, np.tile(USUAL, (400, 1)), real * 0.15 * (groups == 0))
    return profiles(*(one[rows] for one in drawn), copies=rows), groups[rows], {}, USUAL


def confounded(numeric):
    """A price, or a product, sets both the themes and the chance of the group, from 5% to 95%."""

    def scenario(rng, real):
        level = rng.random(1000) if numeric else rng.integers(3, size=1000) / 2
        groups = (rng.random(1000) < 0.05 + 0.9 * level).astype(int)
        chances = USUAL + level[:, None] ** 2 * (USUAL[::-1] - USUAL)
        rows = draw(rng, chances, real * 0.15 * (groups == 0))
        adjust = np.exp(3 * level) if numeric else level
        return profiles(*rows), groups, {"adjust": adjust}, chances.mean(axis=0)

    return scenario


def weekly(rng, real):
    weeks = np.repeat(np.arange(52), 20)
    rows = draw(rng, np.tile(USUAL, (len(weeks), 1)), real * 0.15 * (1 - weeks / 51))
    return profiles(*rows), np.datetime64("2024-01-01") + 7 * weeks, {"period": "week"}, USUAL


UNEVEN = [400, 100, 50, *[10] * 17, *[2] * 40]
SCENARIOS = {
    "Two groups of 300, sorted by group": independent([300, 300], 0.12, shuffle=False),
    "8 documents against 400": independent([8, 400], 0.7),
    "100 groups of 10": independent([10] * 100, 0.8),
    "Rare themes, 12 groups of 100": independent([100] * 12, 0.1, RARE),
    "52 weeks of 20": weekly,
    "30 speeches of 40 rows, no unit named": clustered([40] * 30, 2, 0.3, 0.2, False),
    "The same, with faint likeness": clustered([40] * 30, 2, 0.15, 0.025, False),
    "The same, sorted by group": clustered([40] * 30, 2, 0.3, 0.2, False, shuffle=False),
    "10 speeches of 40 rows, no unit named": clustered([40] * 10, 2, 0.6, 0.2, False),
    "60 units of 10 rows in 6 groups": clustered([10] * 60, 6, 0.4, 0.2, True),
    "60 units of 2 to 400 rows": clustered(UNEVEN, 2, 0.35, 0.2, True),
    "Authors in both groups, adjusted for product": authors,
    "Half of 400 texts copied 8 times": copied,
    "Confounded by a product": confounded(False),
    "Confounded by a price": confounded(True),
}


@cache
def simulate(name, runs, real):
    """The share of runs with any finding, or with the planted one; and the intervals' coverage."""
    rng, hits, covered = np.random.default_rng(0), [], []
    for _ in range(runs):
        rows, groups, options, truth = SCENARIOS[name](rng, real)
        found = contrast(rows, groups, **options)
        planted = [one.q_value < 0.05 for one in found.themes if one.id == PLANTED]
        hits.append(any(planted if real else found.findings()))
        covered += [
            low <= truth[one.id] <= high
            for one in found.themes
            for low, high in one.intervals.values()
        ]
    return np.mean(hits), np.mean(covered)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    for name in SCENARIOS:
        (false, coverage), (power, _) = simulate(name, runs, False), simulate(name, runs // 5, True)
        print(f"| {name} | {false:.1%} | {power:.0%} | {coverage:.0%} |", flush=True)
