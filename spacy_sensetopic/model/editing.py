"""A fit under more edits, or fewer. An edit that fails raises ValueError."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Any, TypeAlias

from gensim_ext import check_int
from gensim_ext.runtime.lazy import cached
from gensim_ext.storage.bundle import StrPath

from ..edits.files import read_edits
from ..edits.log import MAX_NAME, Edit, EditLog
from ..edits.overlay import Overlay, Overlays
from .fit import Fit

if TYPE_CHECKING:
    from spacy.tokens import Doc

Tokenize: TypeAlias = Callable[[Iterable[str]], Iterable["Doc"]]
Subject: TypeAlias = tuple[str, str]  # A noun, and for senses their word.


class Draft:
    """Edits on their way into a fit. Each costs the same, however many came before."""

    def __init__(self, fit: Fit, docs: Tokenize) -> None:
        self._fit, self._docs, self._edits = fit, docs, list(fit.log.edits)
        self._overlays: dict[Subject, Overlay] = {}  # Copies of those that have been touched.

    @cached
    def _made(self) -> set[Edit]:
        return {replace(edit, sentences=()) for edit in self._fit.log.edits}

    def add(self, entry: Any, source: str = "", repeat_ok: bool = False) -> Edit:
        """Make an edit, unless it changes nothing, and return it with its word and number."""
        edit = replace(_parsed(self._fit, entry), source=source)
        subject = edit.noun, edit.word
        if subject not in self._overlays:
            self._overlays[subject] = _overlay(self._fit, subject).copy()
        overlay = self._overlays[subject]
        if not edit.numbers:  # A lesson goes to the sense that has its name, or else to a new one.
            same = [number for number, name in overlay.names.items() if name == edit.name]
            number = same[0] if same else next(n for n in count() if n not in overlay.numbers)
            edit = replace(edit, numbers=(number,), creates=not same)
        before = overlay.state()
        try:
            overlay.apply(edit := _with_lesson(self._fit, edit, self._docs))
        except ValueError:
            # Such as a merge, which cannot happen twice.
            if repeat_ok and (replace(edit, sentences=()) in self._made or edit in self._edits):
                return edit
            raise
        if overlay.state() != before:
            self._edits.append(edit)
        elif edit.lesson is not None:
            overlay.taught.pop()
        return edit

    def number_repeats(self) -> None:
        """Put a number after each name that is another's too."""
        for (noun, word), overlay in self._overlays.items():
            taken = {name.lower() for name in overlay.names.values()}
            for number in _new_repeats(self._fit, overlay):
                names = (f"{overlay.names[number][: MAX_NAME - 8]} ({n})" for n in count(2))
                name = next(name for name in names if name.lower() not in taken)
                warnings.warn(f"Two {noun}s had one name, so one is now {name!r}.", stacklevel=4)
                self.add({f"rename_{noun}": f"{word}#{number}" if word else number, "name": name})
                taken.add(name.lower())

    def finished(self) -> Fit:
        fit, touched = self._fit, self._overlays
        if all(one.state() == _overlay(fit, subject).state() for subject, one in touched.items()):
            return fit
        for overlay in touched.values():
            _check_names(fit, overlay)
        overlays = Overlays(
            touched.get(("topic", ""), fit.overlays.topics),
            touched.get(("theme", ""), fit.overlays.themes),
            fit.overlays.senses | {word: one for (_, word), one in touched.items() if word},
        )
        return fit.replace(log=replace(fit.log, edits=tuple(self._edits)), overlays=overlays)


def with_all(fit: Fit, edits: StrPath | Iterable[Mapping[str, Any]], docs: Tokenize) -> Fit:
    """Under an edits file or a list of edits, less those that it has already."""
    where, source = "", ""
    if isinstance(edits, str | os.PathLike):
        where, (edits, source) = f" of {edits}", read_edits(edits, [*fit.log.earlier_ids, fit.id])
    elif isinstance(edits, Mapping):
        raise TypeError("edits is one mapping. Pass a list of edits, or an edits file's path.")
    entries = list(edits)
    # A report's download replaces its earlier ones, from the first edit in which they differ.
    earlier = [at for at, edit in enumerate(fit.log.edits) if source and edit.source == source]
    agree = [
        fit.log.edits[at].to_json() == entry for at, entry in zip(earlier, entries, strict=False)
    ]
    kept = [*agree, False].index(False)
    draft = Draft(_without(fit, set(earlier[kept:])) if earlier[kept:] else fit, docs)
    for position, entry in enumerate(entries[kept:], kept + 1):
        try:
            draft.add(entry, source, repeat_ok=True)
        except ValueError as error:
            raise ValueError(f"Edit {position}{where}: {error} Nothing was changed.") from None
    if where:  # Files are often put together from several people's, and must still apply.
        draft.number_repeats()
    return draft.finished()


def without_edit(fit: Fit, position: int) -> Fit:
    edits = fit.log.edits
    if not edits:
        raise ValueError("The model has no edits, so there is nothing to undo.")
    position = check_int("position", position, -len(edits), len(edits) - 1) % len(edits)
    undone = _without(fit, {position})
    if position < len(edits) - 1:
        _check_names(fit, _overlay(undone, (edits[position].noun, edits[position].word)))
    return undone


def with_edits_of(earlier: Fit, updated: Fit, docs: Tokenize) -> Fit:
    """The result of `partial_fit`, under the edits of the fit that it grew from."""
    edits = [
        _with_lesson(updated, one, docs) if one.sentences else one for one in earlier.log.edits
    ]
    ids = (*earlier.log.earlier_ids, earlier.id)
    return updated.replace(log=EditLog(tuple(edits), earlier.log.taught_numbers(), ids))


def _without(fit: Fit, positions: set[int]) -> Fit:
    try:
        return fit.with_edits(edit for at, edit in enumerate(fit.log.edits) if at not in positions)
    except ValueError as error:
        raise ValueError(
            f"A later edit depends on one that would be undone, so undo that first. "
            f"Without it: {error}"
        ) from None


def _with_lesson(fit: Fit, edit: Edit, docs: Tokenize) -> Edit:
    if edit.verb != "teach":
        return edit
    if not edit.sentences:
        raise ValueError(
            f"There are no sentences to teach {edit.word!r} from. Give a list of two or three. An "
            "export has them only if the model's text was loaded."
        )
    from .lessons import read_lesson

    return replace(edit, lesson=read_lesson(fit, edit.word, list(docs(edit.sentences))))


def _parsed(fit: Fit, entry: Any) -> Edit:
    """The edit, with its word in the model's spelling."""
    edit = Edit.from_json(entry)
    if edit.word and fit.vocabulary.spelling(edit.word) not in fit.inventory:
        raise ValueError(
            f"{edit.word!r} is not in the model's vocabulary, so it has no senses: it is a stop "
            "word, or too rare in the training text. Check its spelling, or add text with "
            "partial_fit."
        )
    return replace(edit, word=edit.word and fit.vocabulary.spelling(edit.word))


def _overlay(fit: Fit, subject: Subject) -> Overlay:
    noun, word = subject
    if not word:
        return fit.overlays.topics if noun == "topic" else fit.overlays.themes
    return fit.overlays.senses.get(word) or Overlay(
        noun, range(len(fit.inventory.senses(word))), word
    )


def _new_repeats(fit: Fit, overlay: Overlay) -> list[int]:
    """Those whose name is another's in `overlay`, and was not in the fit."""
    if overlay.word:
        automatic = [sense.name for sense in fit.inventory.senses(overlay.word)]
    else:
        automatic = fit.topic_names if overlay.noun == "topic" else fit.theme_model.names
    before = _overlay(fit, (overlay.noun, overlay.word))
    known = {(number, before.names[number]) for number in before.repeats(automatic)}
    return [one for one in overlay.repeats(automatic) if (one, overlay.names[one]) not in known]


def _check_names(fit: Fit, overlay: Overlay) -> None:
    if repeats := _new_repeats(fit, overlay):
        raise ValueError(
            f"Two {overlay.noun}s would be named {overlay.names[repeats[0]]!r}, and results could "
            "not tell them apart. Merge them, or choose another name. Nothing was changed."
        )
