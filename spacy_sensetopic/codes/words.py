"""How a codebook reads a text. It needs only the string, so it outlives any fit's vocabulary."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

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
_REVERSALS, _FILLERS = {NOT, "stop", "quit"}, {"-", "longer"}
_CLAUSE = re.compile(r"(?is)\w.*?(?:[.!?]+(?=\s)|[。！？]|(?=[,;]\s|[，；]|\sbut\s|//|\n\s*\n|\Z))")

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

    def stems(self, texts: Sequence[str]) -> list[list[str]]:
        plain = (unicodedata.normalize("NFKC", text).lower().replace("’", "'") for text in texts)
        tokens = list(map(_TOKEN.findall, plain))
        forms = list(set(chain(*tokens)))
        stems = dict(zip(forms, stem(forms, self.lang), strict=True))
        stems |= dict.fromkeys(self.negations, NOT)
        if self.lang == "en":
            stems |= dict.fromkeys(filter(_ENGLISH_NOT.fullmatch, forms), NOT)
        return [list(map(stems.__getitem__, own)) for own in tokens]

    def words(self, stems: list[str]) -> list[str]:
        """Each once, where a negated word is another word: "not very loud" has "¬loud"."""
        if NOT in stems:
            stems = stems.copy()
            for at in [at for at, word in enumerate(stems) if word == NOT]:
                last = max(self.following(stems, at), default=at)
                if stems[last].isalpha():
                    stems[last] = NOT + stems[last]
        return list(dict.fromkeys(stems))

    def following(self, stems: list[str], at: int) -> Iterator[int]:
        """The places at which a phrase may go on after `at`."""
        for place in range(at + 1, min(at + 2 + _GAP, len(stems))):
            yield place
            if stems[place] not in self.fillers:
                return


class Keywords:
    """Finds the keywords of several codes, in any inflection. `price*` is a word's beginning."""

    def __init__(self, keywords: Sequence[Sequence[str]], language: Language) -> None:
        self._language, self._size = language, len(keywords)
        self._phrases: dict[str, set[tuple[int, Phrase]]] = {}  # By their first stem.
        for code, own in enumerate(keywords):
            for phrase in chain(*map(self._spellings, own)):
                self._phrases.setdefault(phrase[0], set()).add((code, phrase))
        self._starts = [first for first in self._phrases if first.endswith("*")]

    def _spellings(self, keyword: str) -> Iterator[Phrase]:
        """So that "Wi-Fi", "wi fi" and "wifi" find each other."""
        keyword = re.sub(r"(?<=\w)[.!?]+$", "", keyword)
        stems, joined = self._language.stems([keyword, re.sub(r"\b[- ]\b", "", keyword)])
        words = re.sub(r"(?<=\w) \*", "*", " ".join(s for s in stems if s != "-")).split()
        if NOT in words and self._language.fillers.issuperset(words[: words.index(NOT)]):
            words = words[words.index(NOT) :]  # "Does not work" is to find "won't work".
        yield tuple(words or stems)
        if len(joined) == 1:
            yield tuple(joined)
        if keyword.isalpha():
            cuts = [f"{keyword[:at]}-{keyword[at:]}" for at in range(1, len(keyword) - 1)]
            yield from map(tuple, self._language.stems(cuts))
            # Snowball cuts some forms shorter than their own verb: "overheating" to "overh".
            verb = re.sub("(s|ed|ing)$", "", keyword)
            forms = self._language.stems([verb, f"{verb}ing"])
            if stems in forms and "".join(forms[0]).startswith("".join(forms[1])):
                yield from map(tuple, filter(None, forms))

    def find(self, texts: Sequence[list[str]]) -> np.ndarray:
        """bool (texts, codes), from each text's stems.

        A negated word is still a mention, unless another code has that negation as its keyword.
        """
        found, phrases = np.zeros((len(texts), self._size), bool), self._phrases.copy()
        for start in self._starts:
            for word in {word for word in chain(*texts) if word.startswith(start[:-1])}:
                phrases[word] = phrases.get(word, set()) | self._phrases[start]
        for row, stems in enumerate(texts):
            matches = [
                (code, at, end, phrase[0] in _REVERSALS)
                for at, word in enumerate(stems)
                if word in phrases
                for code, phrase in phrases[word]
                if (end := self._end(phrase, stems, at)) >= 0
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


def pieces(word: str) -> list[str]:
    """Runs of three to five letters, by which a misspelled or rare word resembles others."""
    word = f" {word[:30]} "
    runs = (word[at : at + size] for size in (3, 4, 5) for at in range(len(word) - size + 1))
    return list(dict.fromkeys(runs))


def clauses(text: str) -> list[tuple[int, int]]:
    """The start and end of each clause. A text of signs alone is one."""
    return [clause.span() for clause in _CLAUSE.finditer(text)] or [(0, len(text))]
