"""The model's side of codes: what the user gives is checked, and a codebook is learned from it."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from gensim_ext import check_int

from ..codes.book import Codebook, CodedTexts
from ..codes.files import split_list
from ..codes.learning import learn, with_keywords
from ..codes.words import NOT, Language
from ..corpus.phrases import NEGATIONS
from ..readers.cells import as_string
from ..text import MISSING
from .fit import Fit


@dataclass(frozen=True)
class Coder:
    """Each method gives a fit with a new codebook. Coded texts are kept only with `examples`."""

    lang: str
    examples: bool

    def define(self, fit: Fit, codebook: Mapping[str, Any] | Codebook) -> Fit:
        if isinstance(codebook, Codebook):
            return self.carry(fit, codebook)
        if not isinstance(codebook, Mapping) or not codebook:
            raise ValueError(
                f"The codebook is {codebook!r:.80}; expected each code's name with its keywords, "
                'as in {"Price": ["price", "expensive"]}.'
            )
        keywords, seen = _keywords(fit.codebook), set()
        for given, words in codebook.items():
            if (name := _name(given, keywords)) in seen:
                raise ValueError(f"The codebook has {name!r} twice. Give each code one name.")
            seen.add(name)
            keywords[name] = split_list(words) if isinstance(words, str) else _items(words)
        if (coded := _coded(fit.codebook)) is not None:
            return self._learn(fit, keywords, coded)
        assert fit.codebook is not None
        return with_codebook(fit, with_keywords(fit.codebook, keywords))

    def teach(self, fit: Fit, texts: Iterable[Any], codes: Iterable[Any]) -> Fit:
        """A text that was coded before gets the new codes in place of the old."""
        strings, given, keywords = strings_of(texts), list(codes), _keywords(fit.codebook)
        if len(strings) != len(given) or isinstance(codes, str | Mapping):
            raise ValueError(
                f"There are {len(strings):,} texts and {len(given):,} lists of codes; expected one "
                "list for each text, which is empty if no code applies."
            )
        if (earlier := _coded(fit.codebook)) is None:
            raise ValueError(
                f"Teaching needs the texts that were coded before. {MISSING} Or start afresh, with "
                "pipe.clear_codes() or `sensetopic code --clear`, and give all the coded texts."
            )
        rows: dict[str, set[str]] = {}
        for text, names in zip(strings, given, strict=True):
            if text:
                own = rows.setdefault(text, set())
                for item in _items(names):
                    own.add(name := _name(item, keywords))
                    keywords.setdefault(name, [])
        if not rows or not keywords:
            raise ValueError("No text has a code. Give texts with the names that apply to each.")
        earlier = earlier.under(list(_keywords(fit.codebook))).under(list(keywords), others=0)
        marks = dict(zip(earlier.texts, earlier.marks.tolist(), strict=True))
        marks |= {text: [name in own for name in keywords] for text, own in rows.items()}
        coded = CodedTexts(list(marks), list(keywords), np.array(list(marks.values()), np.int8))
        return self._learn(fit, keywords, coded)

    def carry(self, fit: Fit, book: Codebook | None) -> Fit:
        """Another fit's codes: learned again in this fit if their texts are at hand."""
        if book is None or (coded := _coded(book)) is None:
            return fit if book is None else with_codebook(fit, book)
        return self._learn(fit, _keywords(book), coded)

    def _learn(self, fit: Fit, keywords: dict[str, list[str]], coded: CodedTexts) -> Fit:
        space, vocabulary = fit.space, fit.vocabulary
        negations = space.negations or list(NEGATIONS.get(self.lang, ()))
        language = Language(self.lang, negations, sorted(vocabulary.stop_words or ()))
        vectors: dict[str, np.ndarray] = {}
        words = zip(language.stems(vocabulary.words), space.rows, strict=True)
        for stems, rows in sorted(words, key=lambda word: len(word[0])):  # Whole words first.
            for stem, (mark, row) in product(stems, zip(("", NOT), rows, strict=True)):
                vectors.setdefault(mark + stem, space.vectors[row].astype(np.float32))
        with space.encoder.front_end.remembering() if space.encoder else nullcontext():
            coded = coded.under(list(keywords))
            book = learn(keywords, coded, fit.summary.texts, language, vectors, space.encoder)
            kept = coded if self.examples and coded.texts else None
            return with_codebook(fit, replace(book, private=kept))


def with_codebook(fit: Fit, book: Codebook | None) -> Fit:
    """Also codes the sample of documents from which the report counts."""
    summary = fit.summary.with_codes(book.applies if book else None)
    return fit.replace(codebook=book, summary=summary)


def doubts(fit: Fit, texts: Iterable[Any], topn: int) -> list[int]:
    check_int("topn", topn, 0)
    if fit.codebook is None:
        raise ValueError(
            "The model has no codes to doubt. Give it some with pipe.define_codes, "
            "pipe.teach_codes, or `sensetopic code DIR --codebook FILE`."
        )
    return fit.codebook.doubts(strings_of(texts), topn)


def strings_of(texts: Iterable[Any]) -> list[str]:
    if isinstance(texts, str):
        raise TypeError("texts is one string; expected a list of strings or Docs.")
    return [as_string(getattr(text, "text", text)) for text in texts]


def _keywords(book: Codebook | None) -> dict[str, list[str]]:
    return {code.name: code.keywords for code in book.codes} if book else {}


def _coded(book: Codebook | None) -> CodedTexts | None:
    """The texts that `book` was taught, or None if they are not all at hand."""
    coded = (book and book.private) or CodedTexts([], [], np.zeros((0, 0), np.int8))
    if book is None:
        return coded
    counts = (coded.under(book.names).marks > 0).sum(axis=0).tolist()
    return coded if counts == [code.examples for code in book.codes] else None


def _items(values: Any) -> list[str]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return list(dict.fromkeys(filter(None, map(as_string, values if several else [values]))))


def _name(given: Any, known: Iterable[str]) -> str:
    """As the codebook spells it, if that has the name in any letter case."""
    if not (name := " ".join(as_string(given).split())):
        raise ValueError("A code's name is empty. Give every code a name.")
    return next((other for other in known if other.casefold() == name.casefold()), name)
