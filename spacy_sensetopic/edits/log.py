"""A user's corrections, kept as an ordered log beside the model, which they never alter.

An edit is one JSON object, such as `{"rename_topic": 3, "name": "Wi-Fi"}`, whose first key is the
name of the model's method.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

from gensim_ext import Bundle

from ..senses.teaching import Lesson

# Each action is a verb and what it acts on.
ACTIONS = (
    *("rename_topic", "merge_topics", "hide_topic", "show_topic"),
    *("rename_theme", "merge_themes", "hide_theme", "show_theme"),
    *("rename_sense", "merge_senses", "teach_sense"),
)
_OTHER_KEYS = {"rename": ("name",), "teach": ("name", "sentences", "number")}
MAX_NAME = 200  # Characters. A name heads a chart and fills a cell in every row of results.
MAX_SENSE_NUMBER = 32_767  # A Doc stores sense numbers as int16.
_LABEL = re.compile(r"(.+)#([0-9]{1,9})", re.DOTALL)


@dataclass(frozen=True)
class Edit:
    """One well-formed edit. Whether its numbers exist is for `replay` to say.

    Attributes:
        numbers: of topics, of themes, or of `word`'s senses. Teaching may leave it open.
        creates: whether teaching makes the sense, and does not just add examples to one.
        lesson: what the model made of `sentences`, which are private and so may be absent.
        source: the mark of the report's download that brought it, if one did.
    """

    action: str
    numbers: tuple[int, ...]
    word: str = ""
    name: str = ""
    sentences: tuple[str, ...] = ()
    creates: bool = False
    lesson: Lesson | None = field(default=None, compare=False, repr=False)
    source: str = field(default="", compare=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"sentences": ()}

    @property
    def verb(self) -> str:
        return self.action.partition("_")[0]

    @property
    def noun(self) -> str:
        return self.action.partition("_")[2].removesuffix("s")

    @classmethod
    def from_json(cls, entry: Any) -> "Edit":
        actions = [key for key in entry if key in ACTIONS] if isinstance(entry, Mapping) else []
        if len(actions) != 1:
            raise ValueError(
                f"{entry!r:.80} is not an edit. Write an object with exactly one of the keys "
                f"{', '.join(ACTIONS)}."
            )
        blank = cls(actions[0], ())
        action, verb, noun = blank.action, blank.verb, blank.noun
        keys = _OTHER_KEYS.get(verb, ())
        if extra := [key for key in entry if key != action and key not in keys]:
            raise ValueError(f"{action} takes no {extra[0]!r}. Remove it, or correct its spelling.")
        target, name = entry[action], _name(entry.get("name")) if keys else ""
        if verb == "teach":
            return _teaching(target, name, entry.get("sentences"), entry.get("number"))
        several = isinstance(target, Iterable) and not isinstance(target, str | Mapping)
        targets = list(target) if verb == "merge" and several else [target]
        if verb == "merge" and len(targets) < 2:
            raise ValueError(f"{action} was given {target!r:.80}. Give a list of at least two.")
        if noun != "sense":
            return cls(action, tuple(_number(noun, one) for one in targets), name=name)
        words, numbers = zip(*map(_split_label, targets), strict=True)
        if len({word.lower() for word in words}) > 1:
            raise ValueError(
                f"{' and '.join(targets)} belong to different words. Merge the senses of one word; "
                "to show that two words mean the same, give their senses one name."
            )
        return cls(action, numbers, words[0], name)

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
            "edits": [replace(edit, sentences=()).to_json() for edit in self.edits],
            "sources": [edit.source for edit in self.edits],
            "reserved": dict(self.reserved),
            "earlier_ids": list(self.earlier_ids),
        }
        bundle, private = Bundle("edits", meta), Bundle("sentences")
        for position, edit in enumerate(self.edits):
            if edit.lesson is not None:
                public, text = edit.lesson.to_bundle().split()
                bundle.add(f"lesson-{position}", public)
                if edit.sentences:
                    text.meta["sentences"] = list(edit.sentences)
                    private.add(_mark(public), text)
        if private.meta:
            bundle.add("private", private)
        return bundle

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "EditLog":
        edits = []
        private = bundle.part("private") if "private" in bundle.meta else Bundle("sentences")
        saved = zip(bundle.value("edits", list), bundle.value("sources", list), strict=True)
        for position, (entry, source) in enumerate(saved):
            edit = replace(Edit.from_json(entry), source=source)
            if edit.verb == "teach":
                lesson = bundle.part(f"lesson-{position}")
                if _mark(lesson) in private.meta:
                    text = private.part(_mark(lesson))
                    edit = replace(edit, sentences=tuple(text.value("sentences", list)))
                    lesson = lesson.joined(text)
                edit = replace(edit, lesson=Lesson.from_bundle(lesson))
            edits.append(edit)
        earlier_ids = tuple(bundle.value("earlier_ids", list))
        return cls(tuple(edits), bundle.value("reserved", dict), earlier_ids)


def _mark(lesson: Bundle) -> str:
    """A lesson's text is filed by its content, since edits may be undone after that is saved."""
    arrays = [lesson.arrays[name].tobytes() for name in sorted(lesson.arrays)]
    return f"{zlib.crc32(b''.join(arrays)):x}"


def _split_label(label: Any) -> tuple[str, int]:
    match = _LABEL.fullmatch(label.strip()) if isinstance(label, str) else None
    if match is None:
        raise ValueError(
            f"{label!r:.80} is not a sense's label. Give a word, # and a number, such as 'court#1'."
        )
    return match[1], int(match[2])


def _teaching(target: Any, name: str, sentences: Any, number: Any) -> Edit:
    if not isinstance(target, str) or not target.strip():
        raise ValueError(f"The word to teach is {target!r:.80}. Give one such as 'bank'.")
    listed = isinstance(sentences, list) and all(isinstance(one, str) for one in sentences)
    if sentences is not None and not (listed and sentences):
        raise ValueError(
            f"The sentences are {sentences!r:.80}. Give a list of two or three strings that use "
            f"{target!r} in this sense."
        )
    distinct = tuple(dict.fromkeys(sentences or ()))
    if _LABEL.fullmatch(target.strip()):
        word, number = _split_label(target)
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
