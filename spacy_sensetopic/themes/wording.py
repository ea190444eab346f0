"""Finds the terms of a sample, each as the corpus mostly writes it."""

import numpy as np
from scipy import sparse

from gensim_ext.corpus.words import CONTINUED

from ..corpus.inflections import stem
from ..corpus.phrases import NEGATIONS, carries
from .contents import MAX_TERMS, Terms
from .sample import Sample

_LONGEST = 4  # Tokens: "easy to set up".
_PHRASE_DOCUMENTS = 3
_SPELLING_SAMPLE = 32
# A spelling with capitals is shown if it has this share of the uses: "PIN", "Echo Show".
_CAPITALS_SHARE = 0.3


def find_terms(sample: Sample, lang: str, fewest: int) -> tuple[Terms, sparse.csr_array]:
    """Return the terms of these documents, and (documents, terms), 1 where one occurs.

    A phrase runs from a vocabulary word or a negation to a vocabulary word or a particle. A word
    needs `fewest` documents.
    """
    forms, keys, tokens, owners = _join_pieces(sample)
    tokens, owners = _hyphens_as_spaces(forms, tokens, owners)
    ids, words = sample.training.vocabulary.ids(keys), sample.training.vocabulary.words
    keys = [words[n] if n >= 0 else key for key, n in zip(keys, ids.tolist(), strict=True)]
    # A form such as "n't" or "“good" is shown as its word.
    pairs = zip(forms, keys, strict=True)
    forms = [f if f.isalnum() or f.lower() in (k, f"{k}.") else k for f, k in pairs]
    stems, spaced = stem(keys, lang), tokens & 1
    tokens >>= 1
    stem_of = np.unique(np.array(stems, object), return_inverse=True)[1][tokens]
    is_word = (ids >= 0)[tokens]
    is_letters = is_word | np.array([key.isalpha() for key in keys], bool)[tokens]
    negates = np.array([key in NEGATIONS.get(lang, ()) for key in keys], bool)[tokens]
    # "not working" is no use of "working".
    opens = negates | (is_word & ~np.append(False, negates[:-1] & (np.diff(owners) == 0)))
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
        fewest = fewest if length == 1 else _PHRASE_DOCUMENTS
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
    holds = sparse.csc_array(parts, (len(sample.corpus), len(found))).tocsr()
    holds.sum_duplicates()
    counts = holds.sign().sum(axis=0)
    kept = np.flatnonzero(counts >= terms.least_counts(counts))
    return terms.take(kept), holds.sign()[:, kept]


def _join_pieces(sample: Sample) -> tuple[list[str], list[str], np.ndarray, np.ndarray]:
    """Forms, keys, tokens and their documents, with "Wi", "-", "Fi" and the like as one token."""
    forms, keys, tokens = sample.forms.copy(), sample.keys.copy(), sample.tokens.copy()
    owners = np.repeat(np.arange(len(sample.corpus)), np.diff(sample.corpus.offsets))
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
