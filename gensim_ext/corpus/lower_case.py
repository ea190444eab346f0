"""The plainest word rules, which some saved models read text by."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..storage.bundle import Bundle
from .words import WordRules


@dataclass(frozen=True)
class LowerCaseRules(WordRules):
    """A key is the token in lower case, whatever stands beside it."""

    version: int = 1

    def fold(self, text: str) -> str:
        return unicodedata.normalize("NFC", text.lower())

    key = spell = fold

    def run_keys(self, tokens: Sequence[str]) -> dict[int, str]:
        return {}

    def markup_keys(self, tokens: Sequence[str], spaces: Iterable[int]) -> dict[int, str]:
        return {}

    def spelled_words(self, text: str) -> list[tuple[str, str]]:
        from gensim.utils import tokenize

        return [(word, word) for word in tokenize(text, lower=True)]


def read_rules(bundle: Bundle) -> WordRules:
    """The rules that a bundle was saved with, from `WordRules.meta`."""
    saved = bundle.value("word_rules", dict)
    for rules in (WordRules, LowerCaseRules):
        if saved.get("version") == rules.version and isinstance(saved.get("lang"), str):
            return rules(saved["lang"])
    raise bundle.damaged(f"its word rules, {saved}, are unknown to this release")
