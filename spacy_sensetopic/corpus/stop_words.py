"""The default stop words: spaCy's list less its content words, as the user has marked it."""

import runpy
from functools import cache
from pathlib import Path

import spacy.lang
from spacy.language import Language

from .vocabulary import Vocabulary

# spaCy's English list has these nouns, adjectives and verbs, each the subject of some corpus: a
# "top up", a "call", "money back", a "side effect", a "due date", a "third party".
CONTENT_WORDS = {
    "en": frozenset(
        "amount back bottom call due empty front full move name part serious show side third "  # noqa: SIM905
        "top".split()
    )
}
# spaCy cuts these into pieces, so its list lacks them.
CONTRACTIONS = {"en": frozenset(["c'mon", "gonna", "gotta", "shall", "y'all", "yall"])}


def default_stop_words(nlp: Language, base: Vocabulary | None = None) -> set[str]:
    """The language's list, or the one that `base` was built with, with the user's changes to `nlp`.

    Those are words added to or removed from `nlp.Defaults.stop_words`, and words marked with
    `nlp.vocab[word].is_stop = True` or `False`. spaCy saves neither kind with a pipeline.
    """
    lang = nlp.lang or "xx"
    shipped, current = shipped_stop_words(lang), set(nlp.Defaults.stop_words)
    if base is None:
        words = {*shipped, *CONTRACTIONS.get(lang, ())} - CONTENT_WORDS.get(lang, frozenset())
    else:
        words = set(shipped if base.stop_words is None else base.stop_words)
    words = (words - (shipped - current)) | (current - shipped)
    marks: dict[bool, set[str]] = {True: set(), False: set()}
    for lexeme in nlp.vocab:
        # A lexeme keeps the flag that it was made with, so after an edit to the list its flag
        # may differ from the list without being a mark.
        word = lexeme.text.lower()
        if lexeme.is_stop != (word in shipped) and lexeme.is_stop != (word in current):
            marks[lexeme.is_stop].add(word)
    return (words - marks[False]) | marks[True]


@cache
def shipped_stop_words(lang: str) -> frozenset[str]:
    """spaCy's list for a language, read afresh, since users edit the imported one in place."""
    path = Path(spacy.lang.__path__[0], lang, "stop_words.py")
    return frozenset(runpy.run_path(str(path))["STOP_WORDS"] if path.is_file() else ())
