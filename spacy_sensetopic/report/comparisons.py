"""The shares of topics, themes, codes and senses by label or period, from the summary's sample."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..analysis.contrast import Comparison, Design
from ..analysis.sample import DocumentSample
from ..corpus import metadata
from ..corpus.metadata import OTHER, UNITS, Groups, as_number, first_day
from ..model.contrasting import sample_profiles

if TYPE_CHECKING:
    from ..model import SenseTopicModel

LABEL = "label"
_ARTICLES = {"week": "the week of ", "decade": "the "}
_IN_TURN = 0.8  # Labels that explain this much of the dates' variance follow one another in time.
_MOST_PERIODS = 400  # A year of days; in a chart, each is then two pixels wide.
_PERIOD_VALUES = 100_000  # Periods × topics for one unit, which take about 0.7 MB.
_SENSE_PERIODS = 16  # The most over which senses are compared, as few documents use any one word.


class GroupComparison(Comparison):
    """The summary's sample compared by LABEL or by a unit of time. Hidden items come last.

    Attributes:
        name: what the label is called, or the unit of time.
        keys: the labels or periods. `names` are their headings, and `titles` suit a sentence.
        ordered: whether their order means something, as that of ratings does.
        numbers: for periods, consecutive ones have consecutive numbers.
        note: what the figures rest on.
    """

    def __init__(self, model: SenseTopicModel, by: str, *, senses: bool = False) -> None:
        sample = model.summary.sample
        if by == LABEL:
            groups, self.ordered = _arranged(sample)
            self.name, self.numbers = model.summary.label_name or LABEL, None
            self.names = [key or "(all others)" for key in groups.names]
            self.titles = [n if as_number(n) is None else f"{self.name} {n}" for n in self.names]
        else:
            groups, self.ordered = sample.dates.by_period(by), True
            self.name, self.numbers = by, list(map(metadata.period_number, groups.names))
            self.names = list(map(_period_name, groups.names))
            self.titles = [_ARTICLES.get(by, "") + name for name in self.names]
        super().__init__(sample_profiles(model.current, senses), Design(by, groups, sample.units))
        self.keys, self.note = groups.names, _note(sample, self)
        if sample.averaged and (own := self.items.get("topics")):
            own.low[:] = own.high[:] = own.distances[:] = own.q_values[:] = np.nan
            self.items["topics"] = replace(own, counts=None, trends=0 * own.trends)

    def axis(self) -> dict[str, Any]:
        """The groups, as the page reads them."""
        fields = ("name", "keys", "names", "titles", "ordered", "note", "numbers")
        return {field: getattr(self, field) for field in fields} | {"blank": [*self.blank.values()]}


def comparisons(model: SenseTopicModel) -> tuple[dict[str, GroupComparison], str, str]:
    """By LABEL and each usable unit of time; then the usual unit, and the one that has senses."""
    sample = model.summary.sample
    dates, fitting = sample.dates.tally(sample.weights), _PERIOD_VALUES // model.summary.num_topics
    limit = np.clip(fitting, metadata.MAX_PERIODS, _MOST_PERIODS)
    usual = metadata.choose_unit(dates)
    usable = {*metadata.usable_units(dates, limit), usual}
    sizes = {LABEL: len(sample.labels.names)}
    sizes |= {unit: len(sample.dates.by_period(unit).names) for unit in UNITS if unit in usable}
    longer = [unit for unit in UNITS[UNITS.index(usual) :] if sizes.get(unit, 0) > 1] or [usual]
    long = next((unit for unit in longer if sizes[unit] <= _SENSE_PERIODS), longer[-1])
    columns = [by for by, size in sizes.items() if size > 1]
    found = {by: GroupComparison(model, by, senses=by in (LABEL, long)) for by in columns}
    return found, usual, long


def _note(sample: DocumentSample, found: Comparison) -> str:
    if sample.averaged:
        return "This model keeps each group's mean alone. Fit it again for counts and findings."
    blank = sum(found.blank.values())
    sentences = {
        "Every document counts once in a share, whatever its length.": True,
        f"Those that are blank or have no known word, {blank:,} in all, are left out.": blank,
        "Copies of a text count as less evidence.": sample.copies.max(initial=-1) >= 0,
        "The documents of one unit count as less evidence.": sample.units.max(initial=-1) >= 0,
        "Neighbouring documents resemble each other, so they count as less evidence.": found.reach,
        f"The figures are estimated from {len(sample.weights):,} documents.": any(
            sample.weights > 1
        ),
        "Without the text, topics' shares are rounded and senses not compared.": not sample.private,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _arranged(sample: DocumentSample) -> tuple[Groups, bool]:
    """The labels, and whether their order means something. Presidents, say, go by their dates."""
    labels, dates = sample.labels, sample.dates
    both = (labels.codes >= 0) & (dates.codes >= 0)
    codes, sizes = labels.codes[both], np.bincount(labels.codes[both], minlength=len(labels.names))
    if labels.ordered or not sizes.size or not sizes.all():
        return labels, labels.ordered
    days = np.array([first_day(key).toordinal() for key in dates.names])[dates.codes[both]]
    means = np.bincount(codes, days) / sizes
    if not days.var() or means[codes].var() <= _IN_TURN * days.var():
        return labels, False
    order = [labels.names[at] for at in np.lexsort((means, [n == OTHER for n in labels.names]))]
    return replace(Groups.of(labels.values, order), ordered=False), True  # Tested as in `contrast`.


def _period_name(key: str) -> str:
    start = first_day(key)
    month = f"{start.ctime()[4:7]} {start.year}"  # In English, whatever the locale.
    day = f"{start.day} {month}"
    names = {"day": day, "week": day, "month": month, "quarter": f"{key[5:]} {start.year}"}
    return names.get(metadata.unit_of(key), key)
