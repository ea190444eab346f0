"""Saying when there is too little text to find senses in."""

from dataclasses import asdict, dataclass

from gensim_ext import Bundle

# In topic words.
_ENOUGH_WORDS = 100_000  # Below this, JTW has not learned what can replace what.
_NAMING_WORDS = 1_000_000  # Below this, neighbours name a sense better than JTW's substitutes do.


class TooLittleTextWarning(UserWarning):
    """The corpus, or an update, is too small for its senses to be found."""


@dataclass(frozen=True)
class Grounding:
    """What the models know of words. Updates keep it, since they do not train JTW's encoder.

    Attributes:
        words: the topic words of the first fit; 0 in format 1, which did not record them.
        masked: whether the substitutes are a masked language model's.
    """

    words: int = 0
    masked: bool = False

    @property
    def names_by_substitutes(self) -> bool:
        return self.masked or self.words >= _NAMING_WORDS

    def to_bundle(self) -> Bundle:
        return Bundle("sense-grounding", asdict(self))

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "Grounding":
        if (words := bundle.value("words", int)) < 0:
            raise bundle.damaged(f"it was fitted on {words} words")
        return cls(words, bundle.value("masked", bool))


def advice_for(counts: list[int], min_count: int, over_encoder: bool, first_words: int) -> str:
    """Return what to tell a user whose words have these counts; "" if there is enough text."""
    total, frequent = sum(counts), sum(count >= min_count for count in counts)
    if frequent and (over_encoder or total >= _ENOUGH_WORDS):
        if over_encoder or not 0 < 2 * first_words < min(total, 2 * _ENOUGH_WORDS):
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
    if over_encoder:
        return found + "Add more text."
    return found + (
        f"Add text, up to {_ENOUGH_WORDS:,} such words or more, or fit over a pretrained encoder: "
        "`sensetopic train --encoder distilbert/distilbert-base-uncased` for English, and "
        "`--encoder google-bert/bert-base-multilingual-cased` for about a hundred other languages."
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
