"""spaCy's rule-based tokenizer, run once for each distinct chunk of text between spaces.

spaCy's own cache stops filling at a text's first special case, such as a line break or "don't",
and every Doc and every new word's twenty attributes cost time. Here a chunk's tokens are looked up
and copied as arrays. The rules run over a vocabulary of our own, which also keeps the corpus's
strings out of the pipeline that the user goes on to save.

On 8.5 million tokens this makes tokenising 2.2 times as fast, and a whole fit 1.13 times
(benchmarks/shortcuts.py). Unlike most of a fit's stages, tokenising grows with the corpus.

One quirk of spaCy is not copied: there, tokens on both sides of a space that spell a special case,
as in ") :)a", keep an overlapping special case from being joined.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count, islice
from typing import Any

import numpy as np
from spacy.attrs import IDX, LOWER, ORTH, SPACY
from spacy.tokenizer import Tokenizer
from spacy.vocab import Vocab

from gensim_ext.corpus.encoded import spans

from .keys import source_of
from .private import with_vocab
from .shard import Piece

# As spaCy divides a text: one space belongs to the token before it, and other blanks are tokens.
_CHUNK = re.compile(r"\S+ ?|\s+")
# A private-use character between new chunks, so that no special case can join two of them.
_SEPARATOR = " \ue000 "
# Past this many remembered tokens the tables start afresh, which bounds their memory.
CAPACITY = 2_000_000


class ChunkTokenizer:
    def __init__(self, source: Tokenizer) -> None:
        self._source: Any = source
        # A text with a special case that holds a space, as Spanish "EE. UU." does, is one chunk.
        spaced = [rule for rule in source.rules or () if len(_CHUNK.findall(rule)) > 1]
        self._spaced = re.compile("|".join(map(re.escape, spaced))) if spaced else None
        self._reset()

    def _reset(self) -> None:
        source = self._source
        self._lower = source.vocab.lex_attr_getters.get(LOWER, str.lower)
        self._tokenizer = with_vocab(source, Vocab(), max_cache_size=CAPACITY)
        self._chunks: dict[str, int] = defaultdict(count().__next__)
        self._form_numbers: dict[int, int] = defaultdict(count().__next__)
        self._forms: list[tuple[str, str]] = []
        # Chunk c has the tokens `_tokens[_offsets[c]:_offsets[c + 1]]`, coded as in a shard.
        self._tokens = np.zeros(0, np.uint32)
        self._offsets = np.zeros(1, np.int64)

    def __call__(self, texts: Sequence[str], digest: str) -> Piece:
        if len(self._tokens) > CAPACITY:
            self._reset()
        divided = [
            [text] if self._spaced and self._spaced.search(text) else _CHUNK.findall(text)
            for text in texts
        ]
        chunks = np.fromiter(map(self._chunks.__getitem__, chain.from_iterable(divided)), np.int64)
        if new := _newest(self._chunks, len(self._offsets) - 1):
            self._learn(new)
        places, offsets = spans(self._offsets[chunks], self._offsets[chunks + 1])
        tokens = self._tokens[places]
        lengths = np.diff(offsets[np.cumsum([0, *map(len, divided)])])
        used = np.zeros(len(self._forms), bool)
        used[tokens >> 1] = True
        tokens = (2 * (np.cumsum(used) - 1)[tokens >> 1] + (tokens & 1)).astype(np.uint32)
        forms = [self._forms[form] for form in np.flatnonzero(used).tolist()]
        return Piece(tokens, lengths, forms, digest)

    def _learn(self, chunks: list[str]) -> None:
        """Append the tokens of `chunks` to the tables."""
        # A separator beside blanks would change them, so those chunks go through on their own.
        cores = [
            chunk[:-1] if chunk[-1] == " " and _is_solid(chunk[:-1]) else chunk for chunk in chunks
        ]
        distinct = list(dict.fromkeys(cores))
        # Bare words go first: they fill spaCy's cache for what is left of the others' affixes.
        rules = self._source.rules or ()
        solid = sorted(filter(_is_solid, distinct), key=lambda c: not c.isalpha() or c in rules)
        texts = [_SEPARATOR.join(solid), *(core for core in distinct if not _is_solid(core))]
        tables = [self._tokenizer(text).to_array([IDX, ORTH, SPACY]) for text in texts]

        sizes = np.array([len(core) for core in solid], np.int64)
        starts = np.cumsum(sizes + len(_SEPARATOR)) - sizes - len(_SEPARATOR)
        first, end = np.searchsorted(tables[0][:, 0].astype(np.int64), [starts, starts + sizes])
        tables[0][:, 2] = 0
        bounds = np.cumsum([len(table) for table in tables])
        first, end = np.append(first, bounds[:-1]), np.append(end, bounds[1:])
        places = {core: place for place, core in enumerate([*solid, *texts[1:]])}
        order = [places[core] for core in cores]
        kept, offsets = spans(first[order], end[order])
        rows = np.concatenate(tables)[kept]

        forms = np.fromiter(map(self._form_numbers.__getitem__, rows[:, 1].tolist()), np.uint32)
        for orth in _newest(self._form_numbers, len(self._forms)):
            text = self._tokenizer.vocab.strings[orth]
            self._forms.append((text, source_of(text, self._lower(text), "LOWER")))
        tokens = 2 * forms + rows[:, 2].astype(np.uint32)
        spaces = [len(chunk) - len(core) for chunk, core in zip(chunks, cores, strict=True)]
        tokens[offsets[1:] - 1] |= np.array(spaces, np.uint32)
        self._offsets = np.append(self._offsets, len(self._tokens) + offsets[1:])
        self._tokens = np.append(self._tokens, tokens)


def _is_solid(text: str) -> bool:
    return text.split() == [text]


def _newest(numbering: dict[Any, int], known: int) -> list[Any]:
    """The keys numbered from `known` on."""
    return list(islice(reversed(numbering), len(numbering) - known))[::-1]
