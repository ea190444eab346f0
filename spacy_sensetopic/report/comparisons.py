"""The shares of topics, themes and senses by label or period, from the summary's sample."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from ..analysis.contrast import Design, DocumentProfiles, contrast_profiles
from ..analysis.contrast_groups import Groups
from ..analysis.contrast_records import Contrast
from ..analysis.sample import NO_THEMES, DocumentSample, Grouping
from ..analysis.shares import OTHER
from ..corpus.metadata import first_day, unit_of
from ..edits.senses import EditedSenses
from ..senses import Sense
from .topics import Topics, theme_numbers

if TYPE_CHECKING:
    from ..pipeline.component import SenseTopics

LABEL = "label"
_IN_TURN = 0.8  # Labels that explain this much of the dates' variance follow one another in time.
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


@dataclass(frozen=True, eq=False)
class ItemShares:
    """M shown topics or themes, in G groups. What cannot be known is NaN.

    Attributes:
        ids: (M,), their numbers.
        means, low, high: (G, M), the mean share of a document and its 95% interval.
        overall: (M,), the same mean over all the groups' documents.
        effects, q_values: (M,), as `pipe.contrast` gives them.
    """

    ids: list[int]
    means: np.ndarray
    low: np.ndarray
    high: np.ndarray
    overall: np.ndarray
    effects: np.ndarray
    q_values: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupComparison:
    """The groups of one column, in the order in which they are shown.

    Attributes:
        name: what the label is called, or the unit of time.
        keys: the labels or periods. `names` are their headings, and `titles` suit a sentence.
        ordered: whether their order means something, as that of ratings does.
        documents: (G,), exact.
        contrast: None if the sample holds no single documents of two groups.
    """

    name: str
    keys: list[str]
    names: list[str]
    titles: list[str]
    ordered: bool
    documents: np.ndarray
    topics: ItemShares
    themes: ItemShares | None
    contrast: Contrast | None


def compare(
    pipe: "SenseTopics", topics: Topics, by: str, *, senses: bool = False
) -> GroupComparison:
    """Compare by LABEL or by a unit of time. The contrast has the words' `senses` if asked."""
    sample = pipe.summary.sample
    grouping = sample.labels if by == LABEL else sample.dates.by_period(by)
    rows = _evenly_weighted(sample, grouping)
    keys, ordered = _arranged_labels(sample) if by == LABEL else (grouping.names, True)
    values = grouping.rows.take(rows).values
    places = {key: place for place, key in enumerate(keys)}
    codes = np.array([places[str(value)] for value in values], np.int64)

    themed = pipe.theme_view.ids and not (sample.subthemes[rows] == NO_THEMES).any()
    uses, counted = _uses(pipe, senses)
    theta = pipe.topic_view.pool(sample.topics[rows])
    profiles = DocumentProfiles(
        topics=theta,
        main_topics=np.array(topics.ids)[theta.argmax(axis=1)],
        topic_names={topic.id: topic.name for topic in topics.shown},
        themes=theme_numbers(pipe, sample.subthemes[rows]),
        theme_names={theme.id: theme.name for theme in pipe.themes} if themed else {},
        uses=uses[rows],
        senses=counted,
    )
    contrast, pooled = None, sample.pooled[rows].any()
    if len(set(values)) > 1 and not pooled:
        everything, strata = sparse.csr_array(sparse.eye(len(rows))), np.zeros_like(codes)
        design = Design(by, len(rows), everything, Groups.of(values, keys), strata, [])
        contrast = contrast_profiles(profiles, design)

    documents = np.array([grouping.sizes[key] for key in keys], np.int64)
    # Single documents count alike, since they are evenly weighted within each group.
    weights = sample.weights[rows] if pooled else np.ones(len(rows))
    members = sparse.csr_array((weights, (codes, np.arange(len(rows)))), (len(keys), len(rows)))

    wordless = _wordless(documents, members.sum(axis=1)) * pooled
    prior = pipe.topic_view.pool(pipe.hct.document_topics([[]])[0])

    def shares(kind: str, ids: list[int], by_row: np.ndarray, blank: np.ndarray) -> ItemShares:
        sums = members @ by_row.astype(np.float64) + np.outer(wordless, blank)
        with np.errstate(invalid="ignore"):
            means = sums / (members.sum(axis=1) + wordless)[:, None]
        sizes = documents * np.isfinite(means[:, 0])
        low, high = np.full((2, *means.shape), np.nan)
        effects, q_values = np.full((2, len(ids)), np.nan)
        for found in getattr(contrast, kind, []):
            column = ids.index(found.id)
            effects[column], q_values[column] = found.effect, found.q_value
            for key, interval in found.intervals.items():
                low[places[key], column], high[places[key], column] = interval
        overall = sizes @ np.nan_to_num(means) / max(sizes.sum(), 1)
        return ItemShares(ids, means, low, high, overall, effects, q_values)

    name, themes = pipe.summary.label_name or LABEL, list(profiles.theme_names)
    in_theme = profiles.themes[:, None] == np.array(themes, np.int64)
    names = [(key or "(all others)") if by == LABEL else _period_name(key) for key in keys]
    if by == LABEL:
        titles = [f"{name} {one}" if _NUMBER.fullmatch(one) else one for one in names]
    else:
        titles = [{"week": "the week of ", "decade": "the "}.get(by, "") + one for one in names]
    return GroupComparison(
        name=name if by == LABEL else by,
        keys=keys,
        names=names,
        titles=titles,
        ordered=ordered,
        documents=documents,
        topics=shares("topics", topics.ids, theta, prior),
        themes=shares("themes", themes, in_theme, np.zeros(len(themes))) if themes else None,
        contrast=contrast,
    )


def _evenly_weighted(sample: DocumentSample, grouping: Grouping) -> np.ndarray:
    """The rows to compare: of those in a group, each stands for as many documents as any other.

    The sample has extra rows from rare labels, which would tilt a period's mean, and the reverse.
    """
    rows = np.flatnonzero((grouping.rows.codes >= 0) & (sample.weights > 0))
    if sample.pooled[rows].any():
        return rows
    codes, weights = grouping.rows.codes[rows], sample.weights[rows]
    heaviest = np.zeros(len(grouping.names))
    np.maximum.at(heaviest, codes, weights)
    return rows[np.random.default_rng(0).random(len(rows)) * heaviest[codes] < weights]


def _wordless(documents: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Each group's documents with no known word, which the means of format 1 left out.

    They are known only if that model read all the rest, and so counted a whole number of them.
    """
    missing = documents - counted
    return missing.round() * np.allclose(missing, missing.round().clip(0), atol=0.01)


def _uses(pipe: "SenseTopics", wanted: bool) -> tuple[sparse.csr_array, list[Sense]]:
    """How often each row of the sample uses each shown sense, and those senses."""
    sample, inventory = pipe.summary.sample, pipe.inventory
    unedited = getattr(inventory, "unedited", inventory)
    uses = sample.uses[: len(sample.uses) * wanted]
    # Counts from before a word gained a sense would make that sense seem new in later documents.
    uses = uses[uses[:, 2] == unedited.num_senses[uses[:, 1]]]
    uses = uses[inventory.num_senses[uses[:, 1]] > 1]
    columns = np.zeros(len(uses), np.int64)
    senses: list[Sense] = []
    for word_id in np.unique(uses[:, 1]).tolist():
        word, own = inventory.words[word_id], uses[:, 1] == word_id
        shown, numbers = inventory.senses(word), uses[own, 3]
        if isinstance(inventory, EditedSenses):
            numbers = inventory.shown_numbers(word)[numbers]
        columns[own] = len(senses) + np.searchsorted([sense.number for sense in shown], numbers)
        senses += shown
    return sparse.csr_array((uses[:, 4], (uses[:, 0], columns)), (len(sample), len(senses))), senses


def _arranged_labels(sample: DocumentSample) -> tuple[list[str], bool]:
    """The labels, and whether their order means something. Presidents, say, go by their dates."""
    labels, dates = sample.labels, sample.dates
    keys = sorted(labels.names, key=_label_order)
    if all(_NUMBER.fullmatch(key) for key in keys if key != OTHER):
        return keys, True
    both = (labels.rows.codes >= 0) & (dates.rows.codes >= 0)
    codes = labels.rows.codes[both]
    days = np.array([first_day(key).toordinal() for key in dates.names])[dates.rows.codes[both]]
    sizes = np.bincount(codes, minlength=len(keys))
    if not sizes.all():
        return keys, False
    means = np.bincount(codes, days) / sizes
    if means[codes].var() <= _IN_TURN * days.var() or not days.var():
        return keys, False
    return sorted(keys, key=lambda key: (key == OTHER, means[labels.names.index(key)])), True


def _label_order(name: str) -> tuple[bool, float, str]:
    """Ratings and versions go by value, so that 10 follows 9."""
    value = float(name.replace(",", ".")) if _NUMBER.fullmatch(name) else np.inf
    return name == OTHER, value, re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())


def _period_name(key: str) -> str:
    start = first_day(key)
    month = f"{start.ctime()[4:7]} {start.year}"  # In English, whatever the locale.
    day = f"{start.day} {month}"
    names = {"day": day, "week": day, "month": month, "quarter": f"{key[5:]} {start.year}"}
    return names.get(unit_of(key), key)
