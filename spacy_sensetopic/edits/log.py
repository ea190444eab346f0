"""A user's corrections, kept as an ordered log beside the model, which they never alter.

An edit is one JSON object, such as `{"rename_topic": 3, "name": "Wi-Fi"}`, whose first key is the
name of the component's method.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

from gensim_ext import Bundle

from .teaching import Lesson

# Each action's verb, what it acts on, and the other keys that it takes.
ACTIONS = {
    "rename_topic": ("rename", "topic", ("name",)),
    "merge_topics": ("merge", "topic", ()),
    "hide_topic": ("hide", "topic", ()),
    "rename_theme": ("rename", "theme", ("name",)),
    "merge_themes": ("merge", "theme", ()),
    "hide_theme": ("hide", "theme", ()),
    "rename_sense": ("rename", "sense", ("name",)),
    "merge_senses": ("merge", "sense", ()),
    "teach_sense": ("teach", "sense", ("name", "sentences", "number")),
}
MAX_NAME = 200  # Characters. A name heads a chart and fills a cell in every row of results.
MAX_SENSE_NUMBER = 32_767  # A Doc stores sense numbers as int16.
_LABEL = re.compile(r"(.+)#([0-9]{1,9})", re.DOTALL)


@dataclass(frozen=True)
class Edit:
    """One well-formed edit. Whether its numbers exist is for `replay` to say.

    Attributes:
        numbers: of topics, of themes, or of `word`'s senses. Teaching may leave it open.
        creates: whether teaching makes the sense, and does not just add examples to one.
        lesson: what the model made of `sentences`.
    """

    action: str
    numbers: tuple[int, ...]
    word: str = ""
    name: str = ""
    sentences: tuple[str, ...] = ()
    creates: bool = False
    lesson: Lesson | None = field(default=None, compare=False, repr=False)

    @property
    def verb(self) -> str:
        return ACTIONS[self.action][0]

    @property
    def noun(self) -> str:
        return ACTIONS[self.action][1]

    @classmethod
    def from_json(cls, entry: Any) -> "Edit":
        actions = [key for key in entry if key in ACTIONS] if isinstance(entry, Mapping) else []
        if len(actions) != 1:
            raise ValueError(
                f"{entry!r:.80} is not an edit. Write an object with exactly one of the keys "
                f"{', '.join(ACTIONS)}."
            )
        (action,) = actions
        verb, noun, keys = ACTIONS[action]
        if extra := [key for key in entry if key != action and key not in keys]:
            raise ValueError(f"{action} takes no {extra[0]!r}. Remove it, or correct its spelling.")
        target, name = entry[action], _name(entry.get("name")) if keys else ""
        if verb == "teach":
            return _teaching(target, name, entry.get("sentences"), entry.get("number"))
        targets = _several(action, target) if verb == "merge" else [target]
        if noun != "sense":
            return cls(action, _distinct([_number(noun, one) for one in targets]), name=name)
        words, numbers = zip(*map(split_label, targets), strict=True)
        if len({word.lower() for word in words}) > 1:
            raise ValueError(
                f"{' and '.join(targets)} belong to different words. Merge the senses of one word; "
                "to show that two words mean the same, give their senses one name."
            )
        return cls(action, _distinct(numbers), words[0], name)

    def to_json(self) -> dict[str, Any]:
        targets = [f"{self.word}#{number}" if self.word else number for number in self.numbers]
        entry: dict[str, Any] = {self.action: targets if self.verb == "merge" else targets[0]}
        if self.name:
            entry["name"] = self.name
        if self.creates:
            entry |= {self.action: self.word, "number": self.numbers[0]}
        if self.sentences:
            entry["sentences"] = list(self.sentences)
        return entry


@dataclass(frozen=True)
class EditLog:
    """The edits in order, and what `partial_fit` must remember for them.

    Attributes:
        reserved: by word, the numbers that taught senses held during an update. Senses that the
            model finds step over them for good, so that undoing a lesson renumbers nothing.
        earlier_ids: the ids that the model had before its updates.
    """

    edits: tuple[Edit, ...] = ()
    reserved: Mapping[str, list[int]] = field(default_factory=dict)
    earlier_ids: tuple[str, ...] = ()

    def taught_numbers(self) -> dict[str, list[int]]:
        """By word, the numbers that no induced sense may have."""
        taken = {word: set(numbers) for word, numbers in self.reserved.items()}
        for edit in self.edits:
            if edit.creates:
                taken.setdefault(edit.word, set()).update(edit.numbers)
        return {word: sorted(numbers) for word, numbers in taken.items()}

    def to_bundle(self) -> Bundle:
        meta = {
            "edits": [edit.to_json() for edit in self.edits],
            "reserved": dict(self.reserved),
            "earlier_ids": list(self.earlier_ids),
        }
        bundle = Bundle("edits", meta)
        for position, edit in enumerate(self.edits):
            if edit.lesson is not None:
                bundle.add(f"lesson-{position}", edit.lesson.to_bundle())
        return bundle

    @classmethod
    def read_from(cls, model: Bundle) -> "EditLog":
        """The log within a saved model. Format 1 has none."""
        if "log" not in model.meta:
            return cls()
        bundle, edits = model.part("log", "edits"), []
        for position, entry in enumerate(bundle.value("edits", list)):
            edit = Edit.from_json(entry)
            if edit.sentences:
                saved = bundle.part(f"lesson-{position}", "lesson")
                edit = replace(edit, lesson=Lesson.from_bundle(saved, len(edit.sentences)))
            edits.append(edit)
        earlier_ids = tuple(bundle.value("earlier_ids", list))
        return cls(tuple(edits), bundle.value("reserved", dict), earlier_ids)


def split_label(label: Any) -> tuple[str, int]:
    match = _LABEL.fullmatch(label.strip()) if isinstance(label, str) else None
    if match is None:
        raise ValueError(
            f"{label!r:.80} is not a sense's label. Give a word, # and a number, such as 'court#1'."
        )
    return match[1], int(match[2])


def _teaching(target: Any, name: str, sentences: Any, number: Any) -> Edit:
    if not isinstance(target, str) or not target.strip():
        raise ValueError(f"The word to teach is {target!r:.80}. Give one such as 'bank'.")
    if not (
        isinstance(sentences, list) and sentences and all(isinstance(s, str) for s in sentences)
    ):
        raise ValueError(
            f"The sentences are {sentences!r:.80}. Give a list of two or three strings that use "
            f"{target!r} in this sense."
        )
    distinct = tuple(dict.fromkeys(sentences))
    if _LABEL.fullmatch(target.strip()):
        word, number = split_label(target)
        return Edit("teach_sense", (number,), word, name, distinct)
    numbers = () if number is None else (_number("sense", number),)
    return Edit("teach_sense", numbers, target, name, distinct, creates=True)


def _name(name: Any) -> str:
    text = " ".join(name.split()) if isinstance(name, str) else ""
    if not 0 < len(text) <= MAX_NAME or {"Cc", "Cs"} & set(map(unicodedata.category, text)):
        raise ValueError(
            f"The name is {name!r:.80}. Give text of 1 to {MAX_NAME} characters, without control "
            "characters. To have the automatic name back, undo the renaming."
        )
    return text


def _number(noun: str, value: Any) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise ValueError(f"{value!r:.80} is not a {noun}'s number. Give a whole number, such as 3.")
    return int(value)


def _several(action: str, targets: Any) -> list[Any]:
    listed = isinstance(targets, Iterable) and not isinstance(targets, str | Mapping)
    found = list(targets) if listed else []
    if len(found) < 2:
        raise ValueError(
            f"{action} was given {found or targets!r:.80}. Give a list of at least two; the first "
            "survives."
        )
    return found


def _distinct(numbers: Iterable[int]) -> tuple[int, ...]:
    numbers = tuple(numbers)
    if len(set(numbers)) < len(numbers):
        raise ValueError(f"The merge lists a number twice: {list(numbers)}. List each once.")
    return numbers
