"""What a contrast finds. Every mapping has one entry for each group."""

from dataclasses import dataclass, field
from typing import Any

Interval = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class GroupShares:
    """One topic, theme or sense in each group.

    Attributes:
        counts: the documents that have the theme, that use the sense, or whose main topic this is.
        shares: its mean share of a document; for a sense, of the word's uses in a document. It is
            None, as the interval is, where no document of the group uses the word.
        intervals: the share's 95% interval.
    """

    name: str
    counts: dict[Any, int]
    shares: dict[Any, float | None]
    intervals: dict[Any, Interval | None]


@dataclass(frozen=True, kw_only=True)
class Difference(GroupShares):
    """Attributes:
    effect: from 0 to 1, the Jensen-Shannon distance between `group` and all the others.
    q_value: the share of false findings to expect among those of this kind that are as sure.
    group: the one that stands out most. Of two, it is the one with the larger share.
    """

    effect: float
    p_value: float
    q_value: float
    group: Any


@dataclass(frozen=True, kw_only=True)
class NumberedDifference(Difference):
    """How a topic or a theme differs between the groups."""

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
    """Every topic, theme and ambiguous word, with the largest effect first.

    Attributes:
        column: the name of what was compared.
        documents: how many each group has. `left_out` texts lack a value or were filtered out.
        adjusted_for: the columns within whose values the groups were compared.
    """

    column: str
    documents: dict[Any, int]
    left_out: int
    adjusted_for: list[str]
    topics: list[NumberedDifference] = field(repr=False)
    themes: list[NumberedDifference] = field(repr=False)
    senses: list[WordDifference] = field(repr=False)

    @property
    def groups(self) -> list[Any]:
        return list(self.documents)

    def findings(self, q: float = 0.05) -> list[Difference]:
        """The topics, then themes, then words whose q-value is below `q`."""
        everything = (*self.topics, *self.themes, *self.senses)
        return [found for found in everything if found.q_value < q]

    def rows(self, q: float | None = None) -> list[dict[str, Any]]:
        """A row for each group of each topic, theme and sense; or only of those below `q`."""
        rows = []
        kinds: dict[str, list[Any]] = {"topic": self.topics, "theme": self.themes}
        for kind, differences in (kinds | {"sense": self.senses}).items():
            for found in differences:
                if q is None or found.q_value < q:
                    rows += self._rows(kind, found)
        return rows

    def _rows(self, kind: str, found: Any) -> list[dict[str, Any]]:
        is_word = isinstance(found, WordDifference)
        return [
            {
                "column": self.column,
                "kind": kind,
                "item": part.label if is_word else str(found.id),
                "name": part.name,
                "effect": found.effect,
                "p_value": found.p_value,
                "q_value": found.q_value,
                "group": str(group),
                "documents": found.counts[group] if is_word else documents,
                "count": part.counts[group],
                "share": part.shares[group],
                **dict(zip(("low", "high"), part.intervals[group] or (None, None), strict=True)),
            }
            for part in (found.senses if is_word else [found])
            for group, documents in self.documents.items()
        ]
