"""The sense inventory as a user's edits show it."""

from ..senses import SenseInventory
from ..senses.entries import WordEdits
from .overlay import Overlay


def edited_senses(induced: SenseInventory, overlays: dict[str, Overlay]) -> SenseInventory:
    return induced.with_edits(map(_word_edits, overlays.values())) if overlays else induced


def _word_edits(overlay: Overlay) -> WordEdits:
    positions = {number: position for position, number in enumerate(overlay.numbers)}
    return WordEdits(
        overlay.word,
        overlay.numbers,
        [[positions[one] for one in overlay.members(number)] for number in overlay.ids],
        {positions[number]: name for number, name in overlay.names.items()},
        [edit.lesson for edit in overlay.taught if edit.lesson is not None],
        [positions[edit.numbers[0]] for edit in overlay.taught],
        [edit.sentences for edit in overlay.taught],
    )
