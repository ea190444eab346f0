"""Reading token lists, id lists, bags of words and matrices into an `EncodedCorpus`, in one pass.

Gensim's `is_corpus` is not used: it mistakes some token lists for bags, and it consumes the first
item of a generator.
"""

import logging
from array import array
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from numbers import Integral
from operator import itemgetter
from os import PathLike
from struct import pack
from typing import Any

import numpy as np
from gensim.corpora import Dictionary
from scipy import sparse

from ..runtime.checks import require_memory
from .dictionary import MAX_TERMS, make_dictionary, words_of
from .encoded import UNKNOWN, EncodedCorpus, id_error
from .shapes import count_error, from_count_matrix, is_count_matrix, not_counts, refuse_lookalikes

logger = logging.getLogger(__name__)

_KINDS = {"words": "a token list", "ids": "an id list", "bag": "a bag of words"}


def encode_corpus(
    corpus: Any, id2word: Any = None, *, grow: bool = False
) -> tuple[EncodedCorpus, Dictionary]:
    """Encode and validate a training corpus.

    Words outside `id2word` are dropped, or with `grow` are appended to it, the commonest first.
    Returns the corpus, with no -1 left, and a Dictionary of its own.
    """
    if id2word is None:
        id2word = getattr(corpus, "dictionary", None) or None
    token2id = {} if id2word is None else {word: i for i, word in enumerate(words_of(id2word))}
    given = len(token2id)
    encoded = _read(corpus, token2id, given or None, grow or id2word is None)
    if len(encoded) == 0:
        raise ValueError(
            "The corpus is empty. Pass at least one document; a generator that was already read "
            "yields nothing, so create it again."
        )
    known = encoded.known()
    if len(known.tokens) == 0:
        raise ValueError(
            f"The corpus's {len(encoded):,} documents are empty or hold no word of the vocabulary. "
            "Check the tokenisation, and that id2word was built from these documents."
        )
    words = list(token2id) or [str(index) for index in range(int(known.tokens.max()) + 1)]
    if len(words) > MAX_TERMS:
        raise ValueError(
            f"The vocabulary has {len(words):,} words, and the limit is {MAX_TERMS:,}. "
            "Drop rare words with Dictionary.filter_extremes."
        )
    if len(token2id) > given:
        # In the order of their first use, the new words would spell out the first document.
        uses = known.word_counts(len(words)).tolist()
        order = [
            *range(given),
            *sorted(range(given, len(words)), key=lambda i: (-uses[i], words[i])),
        ]
        known = replace(known, tokens=np.argsort(order).astype(np.int32)[known.tokens])
        words = [words[index] for index in order]
    if not known.ordered:
        logger.info(
            "The corpus holds bags of words, which have no order: a word's context is the rest of "
            "its document. Pass token lists to use the window."
        )
    return known, make_dictionary(words)


def encode_documents(corpus: Any, token2id: dict[str, int], num_terms: int) -> EncodedCorpus:
    """Encode and validate documents for inference. Unknown tokens keep their place, as -1."""
    return _read(corpus, token2id, num_terms, grow=False)


def _read(corpus: Any, token2id: dict[str, int], size: int | None, grow: bool) -> EncodedCorpus:
    """`size` is the vocabulary's, or None if the corpus is to give it."""
    num_terms = MAX_TERMS if size is None else size
    if isinstance(corpus, EncodedCorpus):
        corpus.check_ids(num_terms)
        return corpus
    if is_count_matrix(corpus, size):
        return from_count_matrix(corpus, size)
    if hasattr(corpus, "columns"):
        raise TypeError(
            f"The corpus is a {type(corpus).__name__}. Pass its column of token lists, or for a "
            "table of counts its to_numpy(), with its columns as id2word."
        )
    if isinstance(corpus, str | bytes | PathLike | Mapping) or not _iterable(corpus):
        raise TypeError(
            f"The corpus is a {type(corpus).__name__}. Pass an iterable of documents, such as "
            "[['river', 'bank'], ['bank', 'loan']], or a Gensim corpus."
        )
    tokens, offsets, first_kind = array("i"), array("q", [0]), None
    forms: set[type] = set()
    for number, document in enumerate(corpus):
        forms.add(type(document))
        items = _items(document, number, size)
        if items:
            kind = _kind(items[0], number)
            first_kind = first_kind or kind
            if kind != first_kind:
                raise TypeError(
                    f"Document {number} is {_KINDS[kind]}, but an earlier one is "
                    f"{_KINDS[first_kind]}. Give every document the same form."
                )
            if kind == "words":
                tokens.frombytes(_from_words(items, token2id, grow, number))
            else:
                decode = _from_ids if kind == "ids" else _from_bag
                tokens.frombytes(decode(items, num_terms, number).astype(np.int32).tobytes())
        offsets.append(len(tokens))
    ordered = first_kind != "bag" and not forms & {set, frozenset}
    encoded = EncodedCorpus(
        np.frombuffer(tokens, np.int32), np.frombuffer(offsets, np.int64), ordered
    )
    if first_kind == "ids":
        refuse_lookalikes(encoded, size, tuples=forms == {tuple})
    return encoded


def _iterable(item: Any) -> bool:
    return isinstance(item, Iterable) or hasattr(item, "__getitem__")


def _items(document: Any, number: int, size: int | None) -> list[Any]:
    if type(document) is list:
        return document
    if sparse.issparse(document):
        if document.shape not in ((size,), (1, size)):
            raise TypeError(
                f"Document {number} is a sparse matrix of the shape {document.shape}. Pass one row "
                "with a column for each word of id2word, or the whole matrix as the corpus."
            )
        row = sparse.csr_array(document.reshape(1, size))
        return list(zip(row.indices.tolist(), row.data.tolist(), strict=True))
    if isinstance(document, set | frozenset):  # Its own order differs from run to run.
        return sorted(document, key=str)
    if isinstance(document, str | bytes):
        raise TypeError(
            f"Document {number} is a string ({document[:30]!r}), not a list of tokens. "
            "Tokenise each document first, for example with gensim.utils.simple_preprocess."
        )
    if isinstance(document, Mapping) or not _iterable(document) or np.isscalar(document):
        raise TypeError(
            f"Document {number} is a {type(document).__name__}. A document is a list of tokens, "
            "of word ids, or of (id, count) pairs; a corpus is a list of documents."
        )
    return document.tolist() if isinstance(document, np.ndarray) else list(document)


def _kind(item: Any, number: int) -> str:
    if isinstance(item, str):
        return "words"
    if isinstance(item, Integral) and not isinstance(item, bool):
        return "ids"
    if isinstance(item, tuple | list) and len(item) == 2 and not isinstance(item[0], str):
        return "bag"
    raise _item_error(item, number)


def _item_error(item: Any, number: int) -> TypeError:
    return TypeError(
        f"Document {number} holds {item!r:.60} ({type(item).__name__}). A document holds only "
        "strings, only word ids, or only (id, count) pairs; for spaCy tokens, pass token.text."
    )


def _from_words(items: list[Any], token2id: dict[str, int], grow: bool, number: int) -> bytes:
    with suppress(KeyError, TypeError):  # Only strings are found, so the types need no check.
        return pack(f"{len(items)}i", *itemgetter(*items)(token2id))
    if not all(issubclass(kind, str) for kind in set(map(type, items))):
        raise _item_error(next(item for item in items if not isinstance(item, str)), number)
    if grow:
        return pack(f"{len(items)}i", *[token2id.setdefault(str(w), len(token2id)) for w in items])
    return pack(f"{len(items)}i", *map(token2id.get, items, repeat(UNKNOWN)))


def _from_ids(items: list[Any], num_terms: int, number: int) -> np.ndarray:
    if not all(issubclass(kind, Integral) for kind in set(map(type, items))):
        raise _item_error(next(item for item in items if not isinstance(item, Integral)), number)
    for found in (min(items), max(items)):
        if not UNKNOWN <= found < num_terms:
            raise id_error(number, found, num_terms)
    return np.array(items)


def _from_bag(items: list[Any], num_terms: int, number: int) -> np.ndarray:
    try:
        ids, counts = np.array(items, dtype=np.float64).T
    except (TypeError, ValueError):
        raise _item_error(items, number) from None
    bad = ~((ids >= 0) & (ids < num_terms) & (ids == np.floor(ids)))
    if bad.any():
        raise id_error(number, items[int(bad.argmax())][0], num_terms)
    if (bad := not_counts(counts)).any():
        raise count_error(number, counts[bad][0])
    require_memory(int(counts.sum()) * 16, f"Document {number}", "Check its counts.")
    # Sorting makes a bag's result independent of the order in which its pairs were listed.
    order = np.argsort(ids, kind="stable")
    return np.repeat(ids[order].astype(np.int32), counts[order].astype(np.int64))
