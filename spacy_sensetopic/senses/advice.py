"""Saying when there is too little text to find senses in."""

import numpy as np

_ENOUGH_WORDS = 100_000  # Topic words. Below this, JTW has not learned what can replace what.


class TooLittleTextWarning(UserWarning):
    """The corpus, or an update, is too small for its senses to be found."""


def advice_for(counts: np.ndarray, min_count: int, pretrained: bool, first_words: int) -> str:
    """Return what to tell a user whose words have these counts; "" if there is enough text."""
    total, frequent = int(counts.sum()), int((counts >= min_count).sum())
    if frequent and (pretrained or total >= _ENOUGH_WORDS):
        if pretrained or not 0 < 2 * first_words < min(total, 2 * _ENOUGH_WORDS):
            return ""
        return (
            f"The first fit had too little text to learn what can replace a word: {first_words:,} "
            f"words besides stop words, of {total:,} by now. Updates do find senses, but a new fit "
            "on all the text will find better ones."
        )
    found = (
        f"There is too little text to find word senses reliably: {total:,} words besides stop "
        f"words, and {frequent:,} different ones with the {min_count} uses that a split needs. "
        "Most words keep one sense. "
    )
    if pretrained:
        return found + "Add more text."
    return found + (
        "Let a pretrained model teach the senses, with `sensetopic train --teacher auto` or the "
        f'setting teacher="auto"; or add text, up to {_ENOUGH_WORDS:,} such words or more.'
    )


def update_advice(size: int) -> str:
    """Return what to say of an update of `size` topic words that has no kept text to build on."""
    if not 0 < size < _ENOUGH_WORDS:
        return ""
    return (
        f"This update has too little text to find new word senses: {size:,} words besides stop "
        "words, and the model has no earlier text to add them to. Load that with load_text if it "
        "was kept, update the model with more text at a time, or fit it again on all the text."
    )
