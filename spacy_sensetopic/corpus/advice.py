"""Warnings for text that the pipeline will read badly: HTML, and another language."""

import pkgutil
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np
import spacy.lang

from gensim_ext.corpus.markup import strip_html

from .stop_words import shipped_stop_words
from .store import TokenStore

MARKUP_WARNING = (
    "The text holds HTML markup. Its tags and entities are not counted as words, but a token that "
    "they glue to two words can count as only one. Clean the text first with "
    "spacy_sensetopic.readers.strip_html(text), as the command line does without --keep-html."
)
# The checks read this many documents, evenly spaced, and this many tokens of each.
_DOCUMENTS = 400
_TOKENS = 200
# Prose is about half stop words and headlines a fifth, while text in another language has under
# a tenth of ours.
_FEW_STOP_WORDS = 0.15
_MANY_STOP_WORDS = 0.2
# One or two words on another language's list are a coincidence.
_MIN_DISTINCT = 3
# Foreign text is worth a warning once it is this share of the corpus.
_FOREIGN_SHARE = 0.25
# By the first word of a letter's name in Unicode. These are written without spaces.
_UNSPACED = {"HIRAGANA": "ja", "KATAKANA": "ja", "THAI": "th", "CJK": "zh"}
_SCRIPTS = {**_UNSPACED, "HANGUL": "ko"}


def warn_of_markup(store: TokenStore) -> None:
    for shard, first in zip(store.shards, store.first_documents, strict=False):
        suspect = np.array(["<" in form or "&" in form for form in shard.forms.tolist()], bool)
        places = np.flatnonzero(np.repeat(suspect, 2)[shard.tokens])
        for place in _evenly(places):
            document = int(shard.offsets.searchsorted(place, "right")) - 1
            words, spaces = shard.words(place, min(place + _TOKENS, shard.offsets[document + 1]))
            text = "".join(word + " " * space for word, space in zip(words, spaces, strict=True))
            if strip_html(text) != text:
                example = f" Document {first + document} has some."
                warnings.warn(MARKUP_WARNING + example, stacklevel=2)
                return


def warn_of_language(store: TokenStore, lang: str) -> None:
    """Warn if much of the text is in another script, or full of another language's stop words."""
    own = _spelled_out(shipped_stop_words(lang))
    documents = [
        [word.lower() for word in store.words(number, _TOKENS)[0] if any(map(str.isalpha, word))]
        for number in _evenly(np.arange(len(store)))
    ]
    # A line in another language may hold a few of our stop words, but not as many as ours does.
    foreign = Counter(
        word
        for words in documents
        if sum(word in own for word in words) <= 2 * _FEW_STOP_WORDS * len(words)
        for word in words
    )
    letters = sum(len(word) for words in documents for word in words)
    size = sum(len(word) * count for word, count in foreign.items())
    if not size or size < _FOREIGN_SHARE * letters:
        return
    found = _by_script(foreign, own, _FOREIGN_SHARE * letters)
    if found is None or found == "xx":
        found = (own and _by_stop_words(foreign, own)) or found
    if found is not None and found != lang:
        looks = "another script" if found == "xx" else f"the language {found!r}"
        code = "CODE" if found == "xx" else found
        warnings.warn(
            f"Much of this text seems to be in {looks}, but the pipeline's language is {lang!r}, "
            f"so its words and stop words may be found wrongly. Pass --lang {code}, or start from "
            f'spacy.blank("{code}").',
            stacklevel=2,
        )


def _by_script(words: Counter[str], own: Collection[str], enough: float) -> str | None:
    """The language of a script that our stop words lack; "xx" if it has several."""
    scripts: Counter[str] = Counter()
    for word, count in words.items():
        for script in _scripts(word):
            scripts[script] += count
    ours = set(_scripts("".join(own)))
    # With no stop list, as in "xx", any script will do that has spaces.
    strange = [s for s in scripts if s not in ours and (ours or s in _UNSPACED)]
    if sum(scripts[script] for script in strange) < enough:
        return None
    named = [
        code
        for script, code in _SCRIPTS.items()
        if script in strange and scripts[script] >= enough / 2
    ]
    return named[0] if named else "xx"


def _by_stop_words(words: Counter[str], own: Collection[str]) -> str | None:
    """The language whose stop words are most of `words`, if they are many and ours are few."""

    def share(stop_words: Collection[str]) -> float:
        counts = [count for word, count in words.items() if word in stop_words]
        return sum(counts) / words.total() if len(counts) >= _MIN_DISTINCT else 0

    ours = share(own)
    if ours >= _FEW_STOP_WORDS:
        return None
    codes = [found.name for found in pkgutil.iter_modules(spacy.lang.__path__) if found.ispkg]
    shares = {code: share(_spelled_out(shipped_stop_words(code))) for code in codes}
    best = max(codes, key=shares.__getitem__)
    return best if shares[best] >= max(_MANY_STOP_WORDS, 2 * ours) else None


def _spelled_out(stop_words: Iterable[str]) -> frozenset[str]:
    """Some lists hold the whole Latin alphabet, whose letters say nothing of a language."""
    return frozenset(word for word in stop_words if len(word) > 1 or not word.isascii())


def _scripts(text: str) -> list[str]:
    return [unicodedata.name(char, "?").split()[0] for char in text if char.isalpha()]


def _evenly(items: np.ndarray) -> list[int]:
    picks = np.linspace(0, len(items) - 1, min(len(items), _DOCUMENTS)).astype(int)
    return items[picks].tolist()
