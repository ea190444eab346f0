"""What a contrast finds. Every mapping has one entry for each group."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class GroupShares:
    """One topic, theme, code or sense in each group.

    Attributes:
        documents: those that the shares are of: not blank, and for a sense, with the word.
        counts: the documents that have the theme, code or sense, or whose main topic this is.
        shares: its mean share of a document; for a sense, of the word's uses in a document. It is
            None, as the interval is, where a group has no document to compare.
        intervals: the share's 95% interval.
        trend: 1 or -1 if it clearly rises or falls through ordered groups, and otherwise 0.
    """

    name: str
    documents: dict[Any, int]
    counts: dict[Any, int]
    shares: dict[Any, float | None]
    intervals: dict[Any, tuple[float, float] | None]
    trend: int


@dataclass(frozen=True, kw_only=True)
class Difference(GroupShares):
    """Attributes:
    effect: from 0 to 1, the Jensen-Shannon distance between `group` and all the others.
    q_value: the share of false findings to expect among all that are as sure.
    group: the one that stands out most. Of two, it is the one with the larger share.
    """

    effect: float
    p_value: float
    q_value: float
    group: Any


@dataclass(frozen=True, kw_only=True)
class NumberedDifference(Difference):
    """How a topic, theme or code differs between the groups. A code's id is its position."""

    id: int


@dataclass(frozen=True, kw_only=True)
class SenseShares(GroupShares):
    label: str


@dataclass(frozen=True, kw_only=True)
class WordDifference(Difference):
    """How a word's senses differ. The name and shares are those of `label`, which differs most.

    Attributes:
        counts: the documents that use the word in any sense.
        senses: every sense's counts and shares.
    """

    word: str
    label: str
    senses: list[SenseShares] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """Every topic, theme, code and ambiguous word, with the largest effect first.

    Attributes:
        column: the name of what was compared.
        documents: how many each group has, apart from those that are `blank`.
        left_out: the texts that lack a value or were filtered out.
        adjusted_for: the columns that the shares are standardised for.
        reach: over how many rows neighbours resembled each other, and counted as less evidence.
    """

    column: str
    documents: dict[Any, int]
    blank: dict[Any, int]
    left_out: int
    adjusted_for: list[str]
    reach: int
    topics: list[NumberedDifference] = field(repr=False)
    themes: list[NumberedDifference] = field(repr=False)
    codes: list[NumberedDifference] = field(repr=False)
    senses: list[WordDifference] = field(repr=False)

    @property
    def groups(self) -> list[Any]:
        return list(self.documents)

    @property
    def kinds(self) -> dict[str, list[Any]]:
        return {
            "topic": self.topics,
            "theme": self.themes,
            "code": self.codes,
            "sense": self.senses,
        }

    def findings(self, q: float = 0.05) -> list[Difference]:
        """The topics, themes, codes and then words whose q-value is below `q`."""
        return [found for own in self.kinds.values() for found in own if found.q_value < q]

    def rows(self, q: float | None = None) -> list[dict[str, Any]]:
        """A row for each group of each topic, theme, code and sense; or of those below `q`."""
        return [
            {
                "column": self.column,
                "kind": kind,
                "item": part.label if kind == "sense" else str(found.id),
                "name": part.name,
                **{name: getattr(found, name) for name in ("effect", "p_value", "q_value")},
                "group": str(group),
                "documents": part.documents[group],
                "count": part.counts[group],
                "share": part.shares[group],
                **dict(zip(("low", "high"), part.intervals[group] or (None, None), strict=True)),
                "trend": part.trend,
                "blank": self.blank[group],
            }
            for kind, differences in self.kinds.items()
            for found in differences
            if q is None or found.q_value < q
            for part in (found.senses if kind == "sense" else [found])
            for group in self.documents
        ]
