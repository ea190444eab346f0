"""What a log of edits makes of the numbered topics, themes and senses."""

from collections.abc import Callable, Iterable, Sized
from copy import copy
from dataclasses import dataclass
from itertools import chain, count, islice

import numpy as np

from .log import MAX_SENSE_NUMBER, Edit, EditLog


class Overlay:
    """The edits of the topics, of the themes, or of one word's senses. A model's never changes.

    Attributes:
        numbers: the number of each unedited item, in order. Only senses' can have gaps.
        names: the names that a user gave, by number.
        hidden: the hidden numbers, without those that were merged into them.
        taught: the edits that have a lesson.
    """

    def __init__(self, noun: str, numbers: Iterable[int], word: str = "") -> None:
        self.noun, self.word = noun, word
        self.numbers = list(numbers)
        self.names: dict[int, str] = {}
        self.hidden: list[int] = []
        self.taught: list[Edit] = []
        self._members = {number: [number] for number in self.numbers}

    @property
    def ids(self) -> list[int]:
        """The numbers that are shown, ascending."""
        return sorted(self._members.keys() - set(self.hidden))

    def members(self, number: int) -> list[int]:
        """`number` itself, then those that were merged into it."""
        return list(self._members[self._check(number)])

    @property
    def survivors(self) -> np.ndarray:
        """Indexed by unedited number: the number that it is shown as, or -1 if it is hidden."""
        shown = np.full(max(self.numbers, default=-1) + 1, -1)
        for number in self.ids:
            shown[self._members[number]] = number
        return shown

    def pool(self, values: np.ndarray, ids: Iterable[int] | None = None) -> np.ndarray:
        """(..., unedited) to (..., ids): the sum over each one's members. By default, the shown."""
        groups = [self._members[number] for number in (self.ids if ids is None else ids)]
        if not groups:
            return values[..., :0]
        starts = np.cumsum([0, *map(len, groups[:-1])])
        return np.add.reduceat(np.take(values, list(chain(*groups)), axis=-1), starts, axis=-1)

    def largest(self, values: np.ndarray) -> np.ndarray:
        """(..., unedited) to (...): the number with the largest sum, or -1 if that is hidden."""
        ids = sorted(self._members)
        shown = np.array([-1 if number in self.hidden else number for number in ids])
        return shown[self.pool(values, ids).argmax(axis=-1)]

    def named(self, automatic: Iterable[str]) -> list[str]:
        """A name for each unedited item: its survivor's, which is a user's or else automatic."""
        names = dict(zip(self.numbers, automatic, strict=True)) | self.names
        shown = {one: names[first] for first, members in self._members.items() for one in members}
        return [shown[number] for number in self.numbers]

    def repeats(self, automatic: Iterable[str]) -> list[int]:
        """The numbers whose name, given by a user, is another's too, in any letter case."""
        names = dict(zip(self.numbers, automatic, strict=False))
        owners = {names[one].lower(): one for one in self._members.keys() - self.names.keys()}
        return [
            one for one, name in self.names.items() if owners.setdefault(name.lower(), one) != one
        ]

    def state(self) -> tuple[object, ...]:
        """Equal for two overlays that show the same."""
        sentences = {(edit.numbers, text) for edit in self.taught for text in edit.sentences}
        return dict(self._members), dict(self.names), set(self.hidden), sentences

    def copy(self) -> "Overlay":
        other = copy(self)
        vars(other).update({name: copy(value) for name, value in vars(self).items()})
        return other

    def apply(self, edit: Edit) -> None:
        """Make an edit, or else raise ValueError and change nothing."""
        first, *others = edit.numbers
        if edit.creates:
            if first in self.numbers or not 0 <= first <= MAX_SENSE_NUMBER:
                raise ValueError(f"{self.word}#{first} is not a free label. Leave out the number.")
            self.numbers.append(first)
            self._members[first] = [first]
        if len(set(map(self._check, edit.numbers))) < len(edit.numbers):
            raise ValueError(f"The merge {list(edit.numbers)} has a number twice. List each once.")
        if others and (hidden := set(edit.numbers).intersection(self.hidden)):
            raise ValueError(f"{self._label(min(hidden))} is hidden. Show it before merging it.")
        if edit.verb == "hide" and self.ids == [first]:
            raise ValueError(f"{self._label(first)} is the only one still shown, so it must stay.")
        if edit.lesson is not None:
            self.taught.append(edit)
        if edit.name:
            self.names[first] = edit.name
        if edit.verb in ("hide", "show"):
            self.hidden = [one for one in self.hidden if one != first]
            self.hidden += [first] * (edit.verb == "hide")
        for other in others:
            self._members[first] = self._members[first] + self._members.pop(other)
            if other in self.names:
                self.names.setdefault(first, self.names.pop(other))

    def _check(self, number: int) -> int:
        if number in self._members:
            return number
        for first, members in self._members.items():
            if number in members:
                raise ValueError(
                    f"{self._label(number)} was merged into {self._label(first).lower()}. Use "
                    "that one, or undo the merge."
                )
        if self.word:
            known = "The word has " + ", ".join(f"{self.word}#{one}" for one in self.ids)
        elif self.numbers:
            known = f"The {self.noun}s are numbered from 0 to {self.numbers[-1]}"
        else:
            known = f"This model has no {self.noun}s; fit it again to find them"
        raise ValueError(f"{self._label(number)} does not exist. {known}.")

    def _label(self, number: int) -> str:
        return f"{self.noun.title()} {self.word}{'#' * bool(self.word)}{number}"


@dataclass(frozen=True, eq=False)
class Overlays:
    """`senses` has only the words that an edit, present or undone, has touched."""

    topics: Overlay
    themes: Overlay
    senses: dict[str, Overlay]


def replay(log: EditLog, topics: int, themes: int, induced: Callable[[str], Sized]) -> Overlays:
    """Lay the edits over a model of these sizes. The first that does not fit is a ValueError."""
    taught, senses = log.taught_numbers(), {}
    for word in dict.fromkeys([*taught, *(edit.word for edit in log.edits if edit.word)]):
        free = (number for number in count() if number not in taught.get(word, ()))
        senses[word] = Overlay("sense", islice(free, len(induced(word))), word)
    numbered = {"topic": Overlay("topic", range(topics)), "theme": Overlay("theme", range(themes))}
    for edit in log.edits:
        (senses[edit.word] if edit.word else numbered[edit.noun]).apply(edit)
    return Overlays(numbered["topic"], numbered["theme"], senses)
