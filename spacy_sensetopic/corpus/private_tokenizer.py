"""A pipeline's tokenizer rules over a vocabulary of our own, which gives the same tokens sooner.

It computes one attribute of each new word instead of twenty, and makes better use of spaCy's
cache. It also keeps the corpus's strings out of the pipeline that the user goes on to save.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from spacy.attrs import LOWER
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.vocab import Vocab

# Past this many chunks or words the tokenizer starts afresh, which bounds its memory.
_CAPACITY = 600_000
_MEMO_SIZE = 1 << 15


class PrivateTokenizer:
    def __init__(self, source: Tokenizer) -> None:
        self._source: Any = source
        self._reset()

    def __call__(self, texts: Sequence[str]) -> list[Doc]:
        if max(len(self._cached), len(self._tokenizer.vocab)) > _CAPACITY:
            self._reset()
        # spaCy caches nothing of a text after its first special case, such as a line break or
        # "don't". So the chunks that hold none go through first, as a text of their own.
        chunks: set[str] = set()
        for text in texts:
            chunks.update(text.split())
        plain = sorted(filter(self._is_plain, chunks - self._cached))
        self._cached.update(plain)
        self._tokenizer(" ".join(plain))
        return [self._tokenizer(text) for text in texts]

    def _is_plain(self, chunk: str) -> bool:
        word = chunk.lstrip('("').rstrip('.,;:!?"')
        return word.isalpha() and self._rules.isdisjoint((chunk, word, word + "."))

    def _reset(self) -> None:
        source = self._source
        infixes = source.infix_finditer
        self._rules = frozenset(source.rules or ())
        self._cached: set[str] = set()
        self._tokenizer = Tokenizer(
            Vocab(lex_attr_getters={LOWER: source.vocab.lex_attr_getters.get(LOWER, str.lower)}),
            source.rules,
            _memoize(source.prefix_search),
            _memoize(source.suffix_search),
            _memoize(infixes and (lambda chunk: tuple(infixes(chunk)))),
            source.token_match,
            source.url_match,
            source.faster_heuristics,
            max_cache_size=2 * _CAPACITY,
        )


def _memoize(function: Callable[[str], Any] | None) -> Callable[[str], Any] | None:
    return function and lru_cache(_MEMO_SIZE)(function)
