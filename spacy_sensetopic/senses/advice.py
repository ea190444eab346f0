"""Saying when there is too little text to find senses in."""

_ENOUGH_WORDS = 100_000  # Topic words. Below this, JTW has not learned what can replace what.


class TooLittleTextWarning(UserWarning):
    """The corpus, or an update, is too small for its senses to be found."""


def advice_for(counts: list[int], min_count: int, over_encoder: bool) -> str:
    """Return what to tell a user whose words have these counts; "" if there is enough text."""
    total, frequent = sum(counts), sum(count >= min_count for count in counts)
    if frequent and (over_encoder or total >= _ENOUGH_WORDS):
        return ""
    found = (
        f"There is too little text to find word senses reliably: {total:,} words besides stop "
        f"words, and {frequent:,} different ones with the {min_count} uses that a split needs. "
        "Most words keep one sense. "
    )
    if over_encoder:
        return found + "Add more text."
    return found + (
        f"Add text, up to {_ENOUGH_WORDS:,} such words or more, or fit over a pretrained encoder "
        "for your language, as in `sensetopic train --encoder distilbert/distilbert-base-uncased`."
    )


def update_advice(size: int) -> str:
    """Return what to say of an update of `size` topic words that has no kept text to build on."""
    if not 0 < size < _ENOUGH_WORDS:
        return ""
    return (
        f"This update has too little text to find new word senses: {size:,} words besides stop "
        "words. The model keeps no earlier text, since examples are off or senses.kept_tokens is "
        "0. Update it with more text at a time, or fit it again on all the text."
    )
