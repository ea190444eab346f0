"""What a log of edits makes of the numbered topics, themes and senses."""

from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from .log import Edit, EditLog


class Overlay:
    """The edits of the topics, of the themes, or of one word's senses. Only `replay` changes it.

    Attributes:
        numbers: the number of each unedited item, in order. Only senses' can have gaps.
        names: the names that a user gave, by number.
        hidden: the hidden numbers, without those that were merged into them.
        taught: the edits that gave sentences.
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

    def pool(self, values: np.ndarray) -> np.ndarray:
        """(..., unedited) to (..., shown): the sums over each one's members, in `ids`' order."""
        groups = [self._members[number] for number in self.ids]
        if not groups:
            return values[..., :0]
        starts = np.cumsum([0, *map(len, groups[:-1])])
        return np.add.reduceat(np.take(values, np.concatenate(groups), axis=-1), starts, axis=-1)

    def named(self, automatic: Iterable[str]) -> list[str]:
        """A name for each unedited item: its survivor's, which is a user's or else automatic."""
        names = dict(zip(self.numbers, automatic, strict=True)) | self.names
        shown = {one: names[first] for first, members in self._members.items() for one in members}
        return [shown[number] for number in self.numbers]

    def state(self) -> tuple[object, ...]:
        """Equal for two overlays that show the same."""
        sentences = {(edit.numbers, text) for edit in self.taught for text in edit.sentences}
        return self._members, self.names, sorted(self.hidden), sentences

    def apply(self, edit: Edit) -> None:
        first = edit.numbers[0]
        if edit.creates:
            if first in self.numbers:
                raise ValueError(f"{self._label(first)} exists already. Leave out the number.")
            self.numbers.append(first)
            self._members[first] = [first]
        for number in edit.numbers:
            self._check(number)
        if edit.sentences:
            self.taught.append(edit)
        if edit.name:
            self.names[first] = edit.name
        elif edit.verb == "merge":
            self._merge(edit.numbers)
        elif self.ids == [first]:
            raise ValueError(f"{self._label(first)} is the only one still shown, so it must stay.")
        elif first not in self.hidden:
            self.hidden.append(first)

    def _merge(self, numbers: tuple[int, ...]) -> None:
        if hidden := [number for number in numbers if number in self.hidden]:
            raise ValueError(f"{self._label(hidden[0])} is hidden. Undo that before merging it.")
        for other in numbers[1:]:
            self._members[numbers[0]] += self._members.pop(other)
            if other in self.names:
                self.names.setdefault(numbers[0], self.names.pop(other))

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

    def state(self) -> tuple[object, ...]:
        senses = {word: overlay.state() for word, overlay in self.senses.items()}
        return self.topics.state(), self.themes.state(), senses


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
