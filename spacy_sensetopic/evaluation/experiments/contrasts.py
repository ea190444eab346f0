"""Whether `contrast` finds change where people see it, and nothing where there is none."""

from typing import Any

import numpy as np
from scipy.stats import spearmanr

from ..results import Table
from ..sense_sets import load_dwug, load_dwug_changes
from ..short_texts import load_addresses, load_reviews
from ..workspace import Workspace

RUNS = 100


def change(work: Workspace) -> list[Table]:
    """Spearman of contrast's effect with DWUG's graded change, with models fitted on wide."""
    table = Table("Graded change in DWUG", "A word that contrast does not list has the effect 0.")
    uses, changes = load_dwug(work.data_dir), load_dwug_changes(work.data_dir)
    for seed in work.seeds("jtw"):
        pipe, effects = work.component(work.wide, seed), []
        for lemma in changes:  # Each is compared in its own sentences, as its lemma is spelt.
            own = [use for use in uses if use.lemma == lemma]
            found = pipe.contrast([use.text for use in own], [use.period for use in own]).senses
            effects.append({one.word: one.effect for one in found}.get(lemma.split(".")[0], 0.0))
        rho, listed = spearmanr(effects, [*changes.values()]).statistic, np.sign(effects).mean()
        table.add("pipe.contrast", {"Spearman": rho, "Share of words with an effect": listed})
    return [table]


def random_halves(work: Workspace) -> list[Table]:
    """Contrast's false findings between random halves of the Alexa reviews and of the addresses."""
    note = "Every finding is false. An address goes whole to one side, but is not named as a unit."
    table = Table(f"Findings at q < 0.05 in {RUNS} random divisions", note)
    reviews = [(text, text) for text in load_reviews(work.data_dir)]
    corpora = {"Alexa reviews": reviews, "Addresses": load_addresses(work.data_dir)}
    for name, rows in corpora.items():
        wholes, texts = map(list, zip(*rows, strict=True))
        for seed in work.seeds("jtw"):
            table.add(name, _false_findings(work.component(texts, seed), texts, wholes))
    return [table]


def _false_findings(pipe: Any, texts: list[str], wholes: list[str]) -> dict[str, Any]:
    """The texts of one whole, such as a speech or the copies of a review, stay together."""
    rng, codes = np.random.default_rng(0), np.unique(wholes, return_inverse=True)[1]
    sides = {run: rng.permutation(codes.max() + 1) < codes.max() / 2 for run in range(RUNS)}
    contrasts = pipe.contrast(texts, {run: side[codes] for run, side in sides.items()}).values()
    found = np.array([len(one.findings()) for one in contrasts])
    tested = np.mean([len(one.findings(np.inf)) for one in contrasts])
    return {"Runs with any": np.mean(found > 0), "Mean": found.mean(), "Compared": tested}


def state_of_the_union(work: Workspace) -> list[Table]:
    """How many topics and ambiguous words differ by decade in the addresses."""
    addresses, texts = map(list, zip(*load_addresses(work.data_dir), strict=True))
    table, years = Table("What differs by decade"), [int(one[:4]) for one in addresses]
    for seed in work.seeds("jtw"):
        pipe = work.component(texts, seed)
        for name, unit in (("Addresses as units", addresses), ("No unit named", None)):
            found = pipe.contrast(texts, years, period="decade", unit=unit)
            for kind, own in (("topics", found.topics), ("words", found.senses)):
                differing = sum(one.q_value < 0.05 for one in own)
                table.add(f"{name}, {kind}", {"Differ": differing, "Of": len(own)})
    return [table]
