"""The corpus's own words and short phrases, from which topics and themes take their names."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np
import Stemmer
from scipy import sparse

from gensim_ext import Bundle
from gensim_ext.corpus.words import CONTINUED

from ..corpus import TrainingCorpus
from ..corpus.phrases import NEGATIONS, carries

MAX_TERMS = 20_000
_LONGEST = 4  # Tokens: "easy to set up".
# A phrase from fewer different documents could give one of them away.
_PHRASE_DOCUMENTS = 3
_SAMPLE_TOKENS = 500_000
_SHORTEST_OPENING = 100  # Tokens, which is the whole of most reviews and tickets.
_SPELLING_SAMPLE = 32
# A spelling with capitals is shown if it has this share of the uses: "PIN", "Echo Show".
_CAPITALS_SHARE = 0.3


def stem(words: Sequence[str], lang: str) -> list[str]:
    """Snowball's stems, or the words themselves in a language that it lacks."""
    try:
        return Stemmer.Stemmer({"nb": "no"}.get(lang, lang), 0).stemWords(words)
    except KeyError:
        return list(words)


@dataclass(frozen=True, eq=False)
class Terms:
    """Three spellings of each term. Inflections of one word or phrase are one term.

    Attributes:
        texts: as the corpus mostly writes it, such as "ATM fees".
        keys: its tokens as the vocabulary spells them, between tabs.
        stems: the same for their stems, which identify the term.
    """

    texts: list[str]
    keys: list[str]
    stems: list[str]

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def lengths(self) -> np.ndarray:
        """In tokens."""
        return np.array([key.count("\t") + 1 for key in self.keys], np.int64)

    @cached_property
    def parts(self) -> sparse.csr_array:
        """float32 (terms, terms): 1 at each word of a term that is itself a term."""
        numbers = {stems: number for number, stems in enumerate(self.stems)}
        parts = [{numbers[s] for s in own.split("\t") if s in numbers} for own in self.stems]
        return incidence(parts, len(self))

    @cached_property
    def around(self) -> list[list[int]]:
        """For each term, the longer ones that it is a stretch of."""
        numbers = {stems: number for number, stems in enumerate(self.stems)}
        around: list[list[int]] = [[] for _ in self.stems]
        for number, stems in enumerate(own.split("\t") for own in self.stems):
            for start, end in combinations(range(len(stems) + 1), 2):
                if (inner := numbers.get("\t".join(stems[start:end]), number)) != number:
                    around[inner].append(number)
        return around

    def take(self, numbers: np.ndarray) -> "Terms":
        parts = (self.texts, self.keys, self.stems)
        return Terms(*([part[number] for number in numbers.tolist()] for part in parts))

    def plus(self, later: "Terms") -> tuple["Terms", np.ndarray]:
        """These terms and then the new ones, and where each of `later` is among them."""
        numbers = {stems: number for number, stems in enumerate(self.stems)}
        places = np.array([numbers.setdefault(stems, len(numbers)) for stems in later.stems], int)
        new = later.take(np.flatnonzero(places >= len(self)))
        return Terms(self.texts + new.texts, self.keys + new.keys, self.stems + new.stems), places

    def to_bundle(self) -> Bundle:
        return Bundle("terms", {"texts": self.texts, "keys": self.keys, "stems": self.stems})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "Terms":
        texts = read_strings(bundle, "texts")
        return cls(texts, *(read_strings(bundle, name, len(texts)) for name in ("keys", "stems")))


def incidence(rows: Sequence[Collection[int]], width: int) -> sparse.csr_array:
    """float32 (rows, width): 1 at each row's listed columns."""
    columns = np.array([column for row in rows for column in sorted(row)], np.int64)
    pointers = np.cumsum([0, *map(len, rows)])
    ones = np.ones(len(columns), np.float32)
    return sparse.csr_array((ones, columns, pointers), (len(rows), width))


def read_strings(bundle: Bundle, name: str, size: int | None = None) -> list[str]:
    """A saved list of `size` strings."""
    strings = bundle.value(name, list)
    if size not in (None, len(strings)) or not all(isinstance(one, str) for one in strings):
        raise bundle.damaged(f"its {name} are malformed")
    return strings


def find_terms(
    training: TrainingCorpus, documents: np.ndarray, lang: str, rare_words: bool = True
) -> tuple[Terms, sparse.csr_array]:
    """Return the terms of these documents' openings, and (documents, terms), 1 where one occurs.

    A phrase runs from a vocabulary word or a negation to a vocabulary word or a particle. Without
    `rare_words`, a word needs as many documents as a phrase does.
    """
    forms, keys, tokens, owners = _join_pieces(*_read_openings(training, documents))
    tokens, owners = _hyphens_as_spaces(forms, tokens, owners)
    ids, words = training.vocabulary.ids(keys), training.vocabulary.words
    keys = [words[n] if n >= 0 else key for key, n in zip(keys, ids.tolist(), strict=True)]
    # A form such as "n't" or "“good" is shown as its word.
    pairs = zip(forms, keys, strict=True)
    forms = [f if f.isalnum() or f.lower() in (k, f"{k}.") else k for f, k in pairs]
    stems, spaced = stem(keys, lang), tokens & 1
    tokens >>= 1
    stem_of = np.unique(np.array(stems, object), return_inverse=True)[1][tokens]
    is_word = (ids >= 0)[tokens]
    is_letters = is_word | np.array([key.isalpha() for key in keys], bool)[tokens]
    opens = is_word | np.array([key in NEGATIONS.get(lang, ()) for key in keys], bool)[tokens]
    carried = np.zeros(len(tokens), bool)
    particles = [form for form, key in enumerate(keys) if carries(lang, "log", key)]
    for at in np.flatnonzero(np.isin(tokens[1:], particles) & is_word[:-1]).tolist():
        carried[at + 1] = carries(lang, keys[tokens[at]], keys[tokens[at + 1]])

    found: list[tuple[int, np.ndarray]] = []  # The length of a term, and where its uses start.
    starts = np.flatnonzero(opens)
    codes = stem_of[starts]
    for length in range(1, _LONGEST + 1):
        ends = starts + length - 1
        whole = is_word[ends] | (carried[ends] & (length > 1))
        fewest = 1 if length == 1 and rare_words else _PHRASE_DOCUMENTS
        found += [(length, uses) for uses in _group(codes[whole], starts[whole], owners, fewest)]
        more = np.flatnonzero(ends + 1 < len(tokens))
        more = more[is_letters[ends[more] + 1] & (owners[ends[more] + 1] == owners[starts[more]])]
        codes = np.unique(codes[more], return_inverse=True)[1] * len(keys) + stem_of[ends[more] + 1]
        starts = starts[more]
    found = sorted(found, key=lambda term: -len(term[1]))[:MAX_TERMS]

    terms = Terms([], [], [])
    # Only after another word is a capital the term's own, and not the sentence's.
    inside = np.append(False, is_letters[:-1] & (np.diff(owners) == 0))
    for length, uses in found:
        telling = uses[inside[uses]] if inside[uses].any() else uses
        text, own = _usual_spelling(telling, length, forms, tokens, spaced)
        terms.texts.append(text)
        terms.keys.append("\t".join(keys[form] for form in own))
        terms.stems.append("\t".join(stems[form] for form in own))
    rows = owners[np.concatenate([np.zeros(0, int), *(uses for _, uses in found)])]
    pointers = np.cumsum([0, *(len(uses) for _, uses in found)])
    parts = (np.ones(len(rows), np.float32), rows, pointers)
    holds = sparse.csc_array(parts, (len(documents), len(found))).tocsr()
    holds.sum_duplicates()
    return terms, holds.sign()


def _read_openings(
    training: TrainingCorpus, documents: np.ndarray
) -> tuple[list[str], list[str], np.ndarray, np.ndarray]:
    """Forms, their keys, the tokens as a shard numbers them, and each token's document."""
    store, limit = training.store, max(_SAMPLE_TOKENS // len(documents), _SHORTEST_OPENING)
    forms: list[str] = []
    keys: list[str] = []
    pieces: list[np.ndarray] = []
    lengths: list[int] = []
    for shard, (first, end) in zip(store.shards, pairwise(store.first_documents), strict=True):
        local = documents[(first <= documents) & (documents < end)] - first
        own = [shard.tokens[shard.offsets[n] : shard.offsets[n + 1]][:limit] for n in local]
        tokens = np.concatenate([shard.tokens[:0], *own]).astype(np.int64)
        used, numbers = np.unique(tokens >> 1, return_inverse=True)
        pieces.append(2 * (numbers + len(forms)) + (tokens & 1))
        lengths += map(len, own)
        forms += shard.forms.take(used)
        keys += shard.keys.take(shard.form_keys[used])
    return forms, keys, np.concatenate(pieces), np.repeat(np.arange(len(documents)), lengths)


def _join_pieces(
    forms: list[str], keys: list[str], tokens: np.ndarray, owners: np.ndarray
) -> tuple[list[str], list[str], np.ndarray, np.ndarray]:
    """The same, with one token for a word that the tokenizer cut, such as "Wi", "-", "Fi"."""
    later = np.array([key == CONTINUED for key in keys])[tokens >> 1]
    edges = np.flatnonzero(np.diff(later, append=False)).tolist()
    numbers: dict[str, int] = {}
    for first, last in zip(edges[::2], edges[1::2], strict=False):
        form = "".join(forms[token >> 1] for token in tokens[first : last + 1])
        if numbers.setdefault(form, len(forms)) == len(forms):
            forms.append(form)
            keys.append(keys[tokens[first] >> 1])
        tokens[first] = 2 * numbers[form] + (tokens[last] & 1)
    return forms, keys, tokens[~later], owners[~later]


def _hyphens_as_spaces(
    forms: list[str], tokens: np.ndarray, owners: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Tokens and their documents, with "top-up" read as "top up". A spaced dash stays."""
    tight = (tokens & 1) == 0
    hyphens = np.array([form == "-" for form in forms], bool)[tokens >> 1] & tight
    hyphens &= np.append(False, tight[:-1])
    return (tokens | np.append(hyphens[1:], False))[~hyphens], owners[~hyphens]


def _group(
    codes: np.ndarray, starts: np.ndarray, owners: np.ndarray, fewest: int
) -> list[np.ndarray]:
    """The `starts` of each code that at least `fewest` documents have."""
    order = np.argsort(codes, kind="stable")
    codes, starts = codes[order], starts[order]
    first = np.diff(codes, prepend=-1) > 0
    bounds = np.append(np.flatnonzero(first), len(codes))
    documents = np.append(0, np.cumsum(first | (np.diff(owners[starts], prepend=-1) > 0)))
    kept = np.flatnonzero(np.diff(documents[bounds]) >= fewest)
    return [starts[bounds[group] : bounds[group + 1]] for group in kept]


def _usual_spelling(
    uses: np.ndarray, length: int, forms: list[str], tokens: np.ndarray, spaced: np.ndarray
) -> tuple[str, list[int]]:
    """The term's text and its forms, from an even sample of its uses."""
    spellings: dict[str, list[tuple[str, list[int]]]] = {}
    for start in uses[:: 1 + len(uses) // _SPELLING_SAMPLE].tolist():
        own, spaces = tokens[start : start + length].tolist(), spaced[start : start + length]
        text = "".join([forms[f] + " " * s for f, s in zip(own, spaces.tolist(), strict=True)])
        spellings.setdefault(text.lower().strip(), []).append((text.strip(), own))
    # "not work" has lost its "does", so "not working" reads better.
    whole = [text for text in spellings if text.startswith("not ") and text.endswith("ing")]
    lower = max(whole or spellings, key=lambda text: len(spellings[text]))
    usual = spellings[lower]
    texts = [text for text, _ in usual]
    capitals = max((text for text in texts if text != lower), key=texts.count, default=lower)
    meant = texts.count(capitals) >= max(_CAPITALS_SHARE * len(texts), 2) or lower not in texts
    return capitals if meant else lower, usual[0][1]
