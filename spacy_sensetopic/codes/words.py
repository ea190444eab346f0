"""How a codebook reads a text. It needs only the string, so it outlives any fit's vocabulary."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, product

import numpy as np

from gensim_ext.runtime.lazy import cached
from gensim_ext.storage.records import Record

from ..corpus.inflections import stem

NOT = "¬"  # Stands for every negation, and begins the word that one applies to.
_GAP = 2  # Stop words that may stand within a phrase: "the connection keeps on dropping".
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Each of these letters is a token.
_TOKEN = re.compile(rf"(?:[^\W_{_UNSPACED}]+|[\u0900-\u0963\u0980-\u0dff])++(?:'t\b)?|\S")
_ENGLISH_NOT = re.compile(r"\w+n't|cannot|(ca|wo|do|does|did|is|was|are|[wc]ould|has|have)nt")
# "Stopped working" is no praise either, and "no longer works" says "not works".
_REVERSALS, _FILLERS = {NOT, "stop", "quit"}, {"longer"}
# Snowball also cuts these endings, but the keyword "friendly" is not to find "friends".
_DERIVED = re.compile("[a-z]+(ly|ive|er|al|ous)")
_HYPHENATED = re.compile(r"\w+(?:-\w+)+")
REMEMBERED_WORDS = 50_000
_CLAUSE = re.compile(
    r"(?is)\w.*?(?:[.!?]+(?=\s|(?-i:[A-Z][a-z ]))|[。！？]|(?=[,;]\s|[，；]|\sbut\s|//|\n\s*\n|\Z))"
)

Phrase = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Language(Record):
    """The language's code, and its negations and stop words in lower case."""

    lang: str
    negations: list[str]
    stop_words: list[str]

    @cached
    def fillers(self) -> set[str]:
        return {*chain(*self.stems(self.stop_words)), *_FILLERS} - {NOT, "'", "but"}

    @cached
    def _stems_of(self) -> Callable[[str], list[str]]:
        @lru_cache(REMEMBERED_WORDS)
        def stems_of(run: str) -> list[str]:
            run = unicodedata.normalize("NFKC", run).lower().replace("’", "'")
            joined = _HYPHENATED.search(run)
            forms = _TOKEN.findall(run.replace("-", " ") if joined else run)
            stems = [
                NOT
                if form in self.negations or (self.lang == "en" and _ENGLISH_NOT.fullmatch(form))
                else own
                for form, own in zip(forms, stem(forms, self.lang), strict=True)
            ]
            whole = stem([joined[0].replace("-", "")], self.lang) if joined else []
            return stems + [f"-{one}" for one in whole]

        return stems_of

    def stems(self, texts: Sequence[str]) -> list[list[str]]:
        """Signs are tokens too. After "wi" and "fi" from "Wi-Fi" comes "-wifi"."""
        return [list(chain.from_iterable(map(self._stems_of, text.split()))) for text in texts]

    def words(self, stems: list[str]) -> list[str]:
        """Each once, where a negated word is another word: "not very loud" has "¬loud"."""
        if NOT in stems:
            stems = stems.copy()
            for at in _places(stems, NOT):
                last = max(self.following(stems, at), default=at)
                if stems[last].isalpha():
                    stems[last] = NOT + stems[last]
        return list(dict.fromkeys(stems))

    def following(self, stems: list[str], at: int) -> Iterator[int]:
        """The places at which a phrase may go on after `at`."""
        for place in range(at + 1, min(at + 2 + _GAP, len(stems))):
            yield place
            if stems[place] not in self.fillers and not stems[place].startswith("-"):
                return


class Keywords:
    """Finds the keywords of several codes, in any inflection. `price*` is a word's beginning."""

    def __init__(self, keywords: Sequence[Sequence[str]], language: Language) -> None:
        self._language, self._size = language, len(keywords)
        # By its first stem: each phrase's code, its stems, and letters that the text must have.
        self._phrases: dict[str, set[tuple[int, Phrase, str]]] = {}
        for code, own in enumerate(keywords):
            for keyword in own:
                derived = language.lang == "en" and _DERIVED.fullmatch(keyword.lower())
                letters = keyword.lower().rstrip("ey") if derived else ""
                for phrase in filter(None, self._spellings(keyword)):
                    self._phrases.setdefault(phrase[0], set()).add((code, phrase, letters))
        self._starts = [first for first in self._phrases if first[1:].endswith("*")]

    def _spellings(self, keyword: str) -> Iterator[Phrase]:
        """So that "Wi-Fi", "wi fi" and "wifi" find each other."""
        keyword = re.sub(r"(?<=\w)[.!?]+$", "", keyword)
        stems, joined = self._language.stems([keyword, re.sub(r"\b[- ]\b", "", keyword)])
        words = re.sub(r"(?<=\w) \*", "*", " ".join(s for s in stems if s[0] != "-")).split()
        if NOT in words and self._language.fillers.issuperset(words[: words.index(NOT)]):
            words = words[words.index(NOT) :]  # "Does not work" is to find "won't work".
        yield tuple(words or stems)
        if len(joined) == 1:
            yield from [(joined[0],), (f"-{joined[0]}",)]
        if keyword.isalpha():
            # Snowball cuts some forms shorter than their own verb: "overheating" to "overh".
            verb = re.sub("(s|ed|ing)$", "", keyword)
            forms = self._language.stems([verb, f"{verb}ing"])
            if stems in forms and "".join(forms[0]).startswith("".join(forms[1])):
                yield from map(tuple, forms)

    def find(self, texts: Sequence[str], stemmed: Sequence[list[str]]) -> np.ndarray:
        """bool (texts, codes), from the texts and their stems.

        A negated word is still a mention, unless another code has that negation as its keyword.
        """
        found = np.zeros((len(texts), self._size), bool)
        phrases = self._phrases.copy() if self._starts else self._phrases
        for start, word in product(self._starts, set(chain(*stemmed)) if self._starts else ()):
            if word.startswith(start[:-1]):
                phrases[word] = phrases.get(word, set()) | self._phrases[start]
        for row, stems in enumerate(stemmed):
            firsts = phrases.keys() & stems
            placed = not _REVERSALS.isdisjoint(firsts)  # Otherwise a word's place does not matter.
            matches = [
                (code, at, end, phrase[0] in _REVERSALS)
                for word in firsts
                for code, phrase, letters in phrases[word]
                if not letters or letters in texts[row].lower()
                for at in (_places(stems, word) if placed or phrase[1:] else [0])
                if (end := self._end(phrase, stems, at) if phrase[1:] else at) >= 0
            ]
            negated = {at for _, a, b, negative in matches if negative for at in range(a, b + 1)}
            for code, at, end, negative in matches:
                if negative or negated.isdisjoint((at, end)):
                    found[row, code] = True
        return found

    def _end(self, phrase: Phrase, stems: list[str], at: int) -> int:
        """Where a phrase that starts `at` ends, or -1."""
        for wanted in phrase[1:]:
            for at in self._language.following(stems, at):  # noqa: B020
                if stems[at] == wanted or (wanted[-1] == "*" and stems[at].startswith(wanted[:-1])):
                    break
            else:
                return -1
        return at


def _places(stems: list[str], word: str) -> list[int]:
    at = -1
    return [at := stems.index(word, at + 1) for _ in range(stems.count(word))]


def pieces(word: str) -> list[str]:
    """Runs of three to five letters, by which a misspelled or rare word resembles others."""
    word = f" {word[:30]} "
    runs = (word[at : at + size] for size in (3, 4, 5) for at in range(len(word) - size + 1))
    return [f"#{run}" for run in dict.fromkeys(runs)]


def clauses(text: str) -> list[str]:
    """A text of signs alone is one clause."""
    return _CLAUSE.findall(text) or [text]
