"""Whether `contrast` finds change where people see it, and nothing where there is none."""

import csv
import re
import tarfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from ..results import Table
from ..sense_sets import load_dwug, load_dwug_changes
from ..workspace import Workspace

RUNS = 100
_SMALL_SIDE = 0.05  # Of the documents, in a lopsided division. Approximate tests fail there first.
_TURNING_YEAR = 1976  # The middle of the addresses' span.
_PASSAGE_WORDS = 70
_PARAGRAPH_WORDS = 15
_LISTED_WORDS = 15


def change(work: Workspace) -> list[Table]:
    """Spearman of contrast's effect with DWUG's graded change, with models fitted on wide."""
    table = Table("Graded change in DWUG", "A word that contrast does not list has the effect 0.")
    for seed in work.seeds("jtw"):
        pipe = work.pipeline(work.wide, seed).get_pipe("sense_topics")
        table.add("pipe.contrast", change_scores(pipe, work.data_dir))
    return [table]


def change_scores(pipe: Any, data_dir: Path) -> dict[str, float]:
    """Each word is compared in its own sentences, in the spelling of its lemma."""
    uses, changes, effects = load_dwug(data_dir), load_dwug_changes(data_dir), []
    for lemma in changes:
        texts, periods = zip(*((u.text, u.period) for u in uses if u.lemma == lemma), strict=True)
        found = {one.word: one.effect for one in pipe.contrast(texts, periods).senses}
        effects.append(found.get(lemma.partition(".")[0], 0.0))
    correlation = spearmanr(effects, list(changes.values())).statistic
    return {
        "Spearman": correlation,
        "Share of words with an effect": np.mean(np.array(effects) > 0),
    }


def random_halves(work: Workspace) -> list[Table]:
    """Contrast's false findings between random parts of the Alexa reviews and of the addresses."""
    note = "Every finding is false. An address goes whole to one side, but is not named as a unit."
    table = Table(f"Findings at q < 0.05 in {RUNS} random divisions", note)
    reviews, addresses = load_reviews(work.data_dir), load_addresses(work.data_dir, joined=False)
    corpora = {"Alexa reviews": list(zip(reviews, reviews, strict=True)), "Addresses": addresses}
    for name, rows in corpora.items():
        wholes, texts = map(list, zip(*rows, strict=True))
        for seed in work.seeds("jtw"):
            pipe = work.pipeline(work.tokenized(name, texts), seed).get_pipe("sense_topics")
            for title, share in (("halves", 0.5), (f"{_SMALL_SIDE:.0%} and the rest", _SMALL_SIDE)):
                table.add(f"{name}, {title}", false_findings(pipe, texts, wholes, share))
    return [table]


def false_findings(pipe: Any, texts: list[str], wholes: list[str], share: float) -> dict[str, Any]:
    """The texts of one whole, such as a speech or the copies of a review, stay together."""
    rng, codes = np.random.default_rng(0), np.unique(wholes, return_inverse=True)[1]
    sides = {run: rng.permutation(codes.max() + 1) < share * codes.max() for run in range(RUNS)}
    contrasts = pipe.contrast(texts, {run: side[codes] for run, side in sides.items()}).values()
    found = np.array([len(one.findings()) for one in contrasts])
    tested = np.mean([len(one.findings(np.inf)) for one in contrasts])
    return {"Runs with any": np.mean(found > 0), "Mean": found.mean(), "Compared": tested}


def state_of_the_union(work: Workspace) -> list[Table]:
    """The words whose senses changed most in the addresses, and what differs by decade."""
    addresses, texts = zip(*load_addresses(work.data_dir, joined=False), strict=True)
    note = "The sense that moved most, and its share of the word's uses. An address is a unit."
    table = Table(f"Senses before and from {_TURNING_YEAR}", note)
    decades, years = Table("Topics that differ by decade"), [int(one[:4]) for one in addresses]
    for seed in work.seeds("jtw"):
        corpus = work.tokenized("Addresses", list(texts))
        pipe: Any = work.pipeline(corpus, seed).get_pipe("sense_topics")
        found = pipe.contrast(texts, years, cuts=[_TURNING_YEAR], unit=addresses)
        for word in [word for word in found.senses if word.q_value < 0.05][:_LISTED_WORDS]:
            scores = {**word.shares, "Effect": word.effect, "q": word.q_value}
            table.add(f"{word.label}: {word.name}", scores)
        for name, unit in (("Addresses as units", addresses), ("No unit named", None)):
            topics = pipe.contrast(texts, years, period="decade", unit=unit).topics
            decades.add(name, {"Differ": sum(t.q_value < 0.05 for t in topics), "Of": len(topics)})
    return [table, decades]


def load_reviews(data_dir: Path) -> list[str]:
    path = data_dir / "alexa-reviews" / "amazon_alexa.tsv"
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [row["verified_reviews"] for row in csv.DictReader(file, delimiter="\t")]


def load_addresses(data_dir: Path, joined: bool = True) -> list[tuple[str, str]]:
    """(address, passage): lines `joined` into passages, or each long one. A year starts a name."""
    passages = []
    with tarfile.open(data_dir / "state_union.tar.gz") as archive:
        for member in sorted(archive, key=lambda member: member.name):
            name = re.search(r"(\d{4}-[^/]+)\.txt$", member.name)
            if name and (file := archive.extractfile(member)):
                words: list[str] = []
                for line in file.read().decode("latin-1").splitlines():
                    words = words * joined + line.split()
                    if len(words) >= (_PASSAGE_WORDS if joined else _PARAGRAPH_WORDS):
                        passages.append((name[1], " ".join(words)))
                        words = []
                passages += [(name[1], " ".join(words))] * bool(words and joined)
    return passages
