"""The component's methods that correct its model. An edit that fails changes nothing."""

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from gensim_ext import check_int

from ..edits.files import read_edits, write_edits
from ..edits.log import MAX_SENSE_NUMBER, Edit, EditLog
from ..edits.overlay import Overlay
from .lessons import read_lesson
from .model import FittedModel
from .state import ComponentState


class EditMethods(ComponentState):
    @property
    def model_id(self) -> str:
        """Tells this fit's numbering from another's, in an edits file. Edits do not change it."""
        return self._fitted()[0].id

    @property
    def edits(self) -> list[dict[str, Any]]:
        """Every edit in order, as an edits file lists them."""
        return [edit.to_json() for edit in self._fitted()[0].log.edits]

    @property
    def topic_view(self) -> Overlay:
        """Which topics are shown, merged and hidden. Its `pool` applies that to K-wide vectors."""
        return self._fitted()[0].overlays.topics

    @property
    def theme_view(self) -> Overlay:
        return self._fitted()[0].overlays.themes

    def rename_topic(self, topic: int, name: str) -> None:
        self._edit(rename_topic=topic, name=name)

    def merge_topics(self, topics: Iterable[int]) -> None:
        """Show these as one, under the first's number. K-wide vectors keep their columns."""
        self._edit(merge_topics=topics)

    def hide_topic(self, topic: int) -> None:
        """Leave a topic out of listings and results. K-wide vectors keep its column."""
        self._edit(hide_topic=topic)

    def rename_theme(self, theme: int, name: str) -> None:
        self._edit(rename_theme=theme, name=name)

    def merge_themes(self, themes: Iterable[int]) -> None:
        """Give the documents of all these themes the first one's number."""
        self._edit(merge_themes=themes)

    def hide_theme(self, theme: int) -> None:
        """Leave a theme out. Its documents get the theme -1."""
        self._edit(hide_theme=theme)

    def rename_sense(self, label: str, name: str) -> None:
        self._edit(rename_sense=label, name=name)

    def merge_senses(self, labels: Iterable[str]) -> None:
        """Give the uses of these senses of one word the first label."""
        self._edit(merge_senses=labels)

    def teach_sense(self, word: str, name: str, sentences: Iterable[str]) -> str:
        """Give a new label to the uses of `word` that are like those in two or three sentences.

        Returns the label. With a label such as "bank#2" for `word`, or a name that one of the
        word's senses has already, it adds the sentences to that sense.
        """
        listed = isinstance(sentences, Iterable) and not isinstance(sentences, str)
        model, encoder = self._fitted()
        entry = {"teach_sense": word, "name": name}
        edit = self._ready(model, entry | {"sentences": list(sentences) if listed else sentences})
        self._state = _with_edit(model, edit), encoder
        return f"{edit.word}#{edit.numbers[0]}"

    def undo_edit(self, position: int = -1) -> dict[str, Any]:
        """Take back `edits[position]`, by default the last, and return it."""
        model, encoder = self._fitted()
        edits = list(model.log.edits)
        if not edits:
            raise ValueError("The model has no edits, so there is nothing to undo.")
        undone = edits.pop(check_int("position", position, -len(edits), len(edits) - 1))
        try:
            self._state = model.with_edits(edits), encoder
        except ValueError as error:
            raise ValueError(
                f"A later edit depends on this one, so undo that first. Without it: {error}"
            ) from None
        return undone.to_json()

    def clear_edits(self) -> None:
        """Take back every edit."""
        model, encoder = self._fitted()
        self._state = model.with_edits([]), encoder

    def apply_edits(self, edits: str | os.PathLike[str] | Iterable[Mapping[str, Any]]) -> int:
        """Apply an edits file, or a list like `pipe.edits`: all of it, or else none.

        Edits that the model has already are skipped. Returns how many were added.
        """
        model, encoder = self._fitted()
        source = ""
        if isinstance(edits, str | os.PathLike):
            source, edits = f" of {edits}", read_edits(edits, [*model.log.earlier_ids, model.id])
        elif isinstance(edits, Mapping):
            raise TypeError("edits is one mapping. Pass a list of edits, or an edits file's path.")
        edited = model
        for position, entry in enumerate(edits, 1):
            try:
                edited = _with_edit(edited, self._ready(edited, entry), repeat_ok=True)
            except ValueError as error:
                raise ValueError(f"Edit {position}{source}: {error} Nothing was changed.") from None
        if edited.overlays.state() == model.overlays.state():
            return 0
        self._state = edited, encoder
        return len(edited.log.edits) - len(model.log.edits)

    def export_edits(self, path: str | os.PathLike[str]) -> None:
        """Write every edit to a file that `apply_edits` reads."""
        write_edits(path, self.model_id, self.edits)

    def _with_edits_kept(self, updated: FittedModel) -> FittedModel:
        """The result of `partial_fit`, under the edits of the model that it grew from."""
        model = self._fitted()[0]
        # The update has moved every vector, so the lessons are read again.
        edits = tuple(self._with_lesson(updated, edit) for edit in model.log.edits)
        log = EditLog(edits, model.log.taught_numbers(), (*model.log.earlier_ids, model.id))
        return replace(updated, log=log)

    def _warn_if_edited(self) -> None:
        if self._state is not None and self._state[0].log.edits:
            warnings.warn(
                "A new fit numbers its topics, themes and senses anew, so this model's edits will "
                "be dropped. To keep them, use partial_fit.",
                stacklevel=3,
            )

    def _edit(self, **entry: Any) -> None:
        model, encoder = self._fitted()
        self._state = _with_edit(model, self._ready(model, entry)), encoder

    def _ready(self, model: FittedModel, entry: Any) -> Edit:
        """The edit, in the model's spelling, and with its number and lesson if it teaches."""
        edit = Edit.from_json(entry)
        if edit.word:
            edit = replace(edit, word=_known_word(model, edit.word))
        return self._with_lesson(model, _numbered(model, edit) if edit.creates else edit)

    def _with_lesson(self, model: FittedModel, edit: Edit) -> Edit:
        if not edit.sentences:
            return edit
        docs = list(self._docs(edit.sentences))
        return replace(edit, lesson=read_lesson(model, self._fitted()[1], edit.word, docs))


def _with_edit(model: FittedModel, edit: Edit, repeat_ok: bool = False) -> FittedModel:
    try:
        edited = model.with_edits([*model.log.edits, edit])
    except ValueError:
        if repeat_ok and edit in model.log.edits:  # Such as a merge, which cannot happen twice.
            return model
        raise
    return model if edited.overlays.state() == model.overlays.state() else edited


def _numbered(model: FittedModel, edit: Edit) -> Edit:
    """A lesson with the number of the sense that has its name, or else with a new one."""
    overlay = model.overlays.senses.get(edit.word)
    names = {} if overlay is None else overlay.names
    used = overlay.numbers if overlay else range(len(model.inventory.senses(edit.word)))
    same = [number for number, name in names.items() if name == edit.name]
    if not edit.numbers and same:
        return replace(edit, numbers=(same[0],), creates=False)
    number = edit.numbers[0] if edit.numbers else next(n for n in count() if n not in used)
    if (number in used and edit not in model.log.edits) or not 0 <= number <= MAX_SENSE_NUMBER:
        raise ValueError(f"{edit.word}#{number} is not a free label. Leave out the number.")
    return replace(edit, numbers=(number,))


def _known_word(model: FittedModel, typed: str) -> str:
    word = model.vocabulary.spelling(typed)
    if word not in model.inventory:
        raise ValueError(
            f"{typed!r} is not in the model's vocabulary, so it has no senses: it is a stop word, "
            "or too rare in the training text. Check its spelling, or add text with partial_fit."
        )
    return word
