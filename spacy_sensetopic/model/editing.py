"""A fit under more edits, or fewer. An edit that fails raises ValueError."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Any, TypeAlias

from gensim_ext import check_int
from gensim_ext.storage.bundle import StrPath

from ..edits.files import read_edits
from ..edits.log import MAX_SENSE_NUMBER, Edit, EditLog
from .fit import Fit

if TYPE_CHECKING:
    from spacy.tokens import Doc

Tokenize: TypeAlias = Callable[[Iterable[str]], Iterable["Doc"]]


def ready(fit: Fit, entry: Any, docs: Tokenize) -> Edit:
    """The edit, in the model's spelling, and with its number and lesson if it teaches."""
    edit = Edit.from_json(entry)
    if edit.word:
        edit = replace(edit, word=_known_word(fit, edit.word))
    return _with_lesson(fit, _numbered(fit, edit) if edit.creates else edit, docs)


def with_edit(fit: Fit, edit: Edit, repeat_ok: bool = False) -> Fit:
    try:
        edited = fit.with_edits([*fit.log.edits, edit])
    except ValueError:
        if repeat_ok and edit in fit.log.edits:  # Such as a merge, which cannot happen twice.
            return fit
        raise
    return fit if edited.overlays.state() == fit.overlays.state() else edited


def with_all(fit: Fit, edits: StrPath | Iterable[Mapping[str, Any]], docs: Tokenize) -> Fit:
    """Under an edits file or a list of edits, less those that it has already."""
    source = ""
    if isinstance(edits, str | os.PathLike):
        source, edits = f" of {edits}", read_edits(edits, [*fit.log.earlier_ids, fit.id])
    elif isinstance(edits, Mapping):
        raise TypeError("edits is one mapping. Pass a list of edits, or an edits file's path.")
    edited = fit
    for position, entry in enumerate(edits, 1):
        try:
            edited = with_edit(edited, ready(edited, entry, docs), repeat_ok=True)
        except ValueError as error:
            raise ValueError(f"Edit {position}{source}: {error} Nothing was changed.") from None
    return fit if edited.overlays.state() == fit.overlays.state() else edited


def without_edit(fit: Fit, position: int) -> Fit:
    edits = list(fit.log.edits)
    if not edits:
        raise ValueError("The model has no edits, so there is nothing to undo.")
    del edits[check_int("position", position, -len(edits), len(edits) - 1)]
    try:
        return fit.with_edits(edits)
    except ValueError as error:
        raise ValueError(
            f"A later edit depends on this one, so undo that first. Without it: {error}"
        ) from None


def with_edits_of(earlier: Fit, updated: Fit, docs: Tokenize) -> Fit:
    """The result of `partial_fit`, under the edits of the fit that it grew from."""
    # The update has moved every vector, so the lessons are read again.
    edits = tuple(_with_lesson(updated, edit, docs) for edit in earlier.log.edits)
    ids = (*earlier.log.earlier_ids, earlier.id)
    return updated.replace(log=EditLog(edits, earlier.log.taught_numbers(), ids))


def _with_lesson(fit: Fit, edit: Edit, docs: Tokenize) -> Edit:
    if not edit.sentences:
        return edit
    from .lessons import read_lesson

    return replace(edit, lesson=read_lesson(fit, edit.word, list(docs(edit.sentences))))


def _numbered(fit: Fit, edit: Edit) -> Edit:
    """A lesson with the number of the sense that has its name, or else with a new one."""
    overlay = fit.overlays.senses.get(edit.word)
    names = {} if overlay is None else overlay.names
    used = overlay.numbers if overlay else range(len(fit.inventory.senses(edit.word)))
    same = [number for number, name in names.items() if name == edit.name]
    if not edit.numbers and same:
        return replace(edit, numbers=(same[0],), creates=False)
    number = edit.numbers[0] if edit.numbers else next(n for n in count() if n not in used)
    if (number in used and edit not in fit.log.edits) or not 0 <= number <= MAX_SENSE_NUMBER:
        raise ValueError(f"{edit.word}#{number} is not a free label. Leave out the number.")
    return replace(edit, numbers=(number,))


def _known_word(fit: Fit, typed: str) -> str:
    word = fit.vocabulary.spelling(typed)
    if word not in fit.inventory:
        raise ValueError(
            f"{typed!r} is not in the model's vocabulary, so it has no senses: it is a stop word, "
            "or too rare in the training text. Check its spelling, or add text with partial_fit."
        )
    return word
