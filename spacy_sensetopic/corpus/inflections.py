"""The one rule for which words are forms of each other: those with the same stem."""

from collections.abc import Sequence

import Stemmer


def stem(words: Sequence[str], lang: str) -> list[str]:
    """Snowball's stems, or the words themselves in a language that it lacks."""
    try:
        return Stemmer.Stemmer({"nb": "no"}.get(lang, lang), 0).stemWords(words)
    except KeyError:
        return list(words)
