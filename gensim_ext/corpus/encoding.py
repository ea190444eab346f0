"""Reading token lists, id lists and bags of words into an `EncodedCorpus`, in one pass.

Gensim's `is_corpus` is not used: it mistakes some token lists for bags, and it consumes the first
item of a generator.
"""

import logging
from array import array
from collections.abc import Iterable, Mapping
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
from gensim.corpora import Dictionary

from ..runtime.checks import require_memory
from .dictionary import MAX_TERMS, make_dictionary, words_of
from .encoded import UNKNOWN, EncodedCorpus, id_error

logger = logging.getLogger(__name__)

_KINDS = {"words": "a token list", "ids": "an id list", "bag": "a bag of words"}


def encode_corpus(
    corpus: Any, id2word: Any = None, *, grow: bool = False
) -> tuple[EncodedCorpus, Dictionary]:
    """Encode and validate a training corpus.

    Words outside `id2word` are dropped, or with `grow` are appended to it. Returns the corpus, with
    no -1 left, and a new Dictionary that later changes to `id2word` do not reach.
    """
    if id2word is None:
        id2word = getattr(corpus, "dictionary", None) or None
    token2id = {} if id2word is None else {word: i for i, word in enumerate(words_of(id2word))}
    encoded = _read(corpus, token2id, len(token2id) or MAX_TERMS, grow or id2word is None)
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
    if not known.ordered:
        logger.info(
            "The corpus holds bags of words, which have no order: a word's context is the rest of "
            "its document. Pass token lists to use the window."
        )
    return known, make_dictionary(words)


def encode_documents(corpus: Any, token2id: dict[str, int], num_terms: int) -> EncodedCorpus:
    """Encode and validate documents for inference. Unknown tokens keep their place, as -1."""
    return _read(corpus, token2id, num_terms, grow=False)


def is_document(item: Any) -> bool:
    """Tell one document from a corpus without consuming it. An empty list is a document."""
    if isinstance(item, str | bytes):
        return True
    if isinstance(item, np.ndarray):
        return item.ndim == 1 and item.dtype != object
    if not isinstance(item, list | tuple):
        return False
    return len(item) == 0 or isinstance(item[0], str | Integral) or _is_bag(item)


def _is_bag(items: Any) -> bool:
    """A bag's entries are (id, count) tuples; lists of two ids are documents of two words."""
    return all(
        isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[0], Integral)
        for entry in items
    )


def _read(corpus: Any, token2id: dict[str, int], num_terms: int, grow: bool) -> EncodedCorpus:
    if isinstance(corpus, EncodedCorpus):
        corpus.check_ids(num_terms)
        return corpus
    if isinstance(corpus, str | bytes | PathLike | Mapping) or not _iterable(corpus):
        raise TypeError(
            f"The corpus is a {type(corpus).__name__}. Pass an iterable of documents, such as "
            "[['river', 'bank'], ['bank', 'loan']], or a Gensim corpus."
        )
    tokens, offsets, first_kind = array("i"), array("q", [0]), None
    for number, document in enumerate(corpus):
        items = _items(document, number)
        if items:
            kind = _kind(items[0], number)
            first_kind = first_kind or kind
            if kind != first_kind:
                raise TypeError(
                    f"Document {number} is {_KINDS[kind]}, but an earlier one is "
                    f"{_KINDS[first_kind]}. Give every document the same form."
                )
            if kind == "words":
                tokens.extend(_from_words(items, token2id, grow, number))
            else:
                decode = _from_ids if kind == "ids" else _from_bag
                tokens.frombytes(decode(items, num_terms, number).astype(np.int32).tobytes())
        offsets.append(len(tokens))
    return EncodedCorpus(
        np.frombuffer(tokens, np.int32), np.frombuffer(offsets, np.int64), first_kind != "bag"
    )


def _iterable(item: Any) -> bool:
    return isinstance(item, Iterable) or hasattr(item, "__getitem__")


def _items(document: Any, number: int) -> list[Any]:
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
    if isinstance(item, Integral):
        return "ids"
    if isinstance(item, tuple | list) and len(item) == 2 and not isinstance(item[0], str):
        return "bag"
    raise _item_error(item, number)


def _item_error(item: Any, number: int) -> TypeError:
    return TypeError(
        f"Document {number} holds {item!r:.60} ({type(item).__name__}). A document holds only "
        "strings, only word ids, or only (id, count) pairs; for spaCy tokens, pass token.text."
    )


def _from_words(items: list[Any], token2id: dict[str, int], grow: bool, number: int) -> list[int]:
    if not all(issubclass(kind, str) for kind in set(map(type, items))):
        raise _item_error(next(item for item in items if not isinstance(item, str)), number)
    if grow:
        return [token2id.setdefault(str(word), len(token2id)) for word in items]
    lookup = token2id.get
    return [lookup(word, UNKNOWN) for word in items]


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
    bad = ~(np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts)))
    if bad.any():
        raise ValueError(
            f"Document {number} has the count {counts[bad][0]:g}. The model needs whole, "
            "non-negative counts, not fractional weights such as TF-IDF: pass doc2bow's output."
        )
    require_memory(int(counts.sum()) * 16, f"Document {number}", "Check its counts.")
    # Sorting makes a bag's result independent of the order in which its pairs were listed.
    order = np.argsort(ids, kind="stable")
    return np.repeat(ids[order].astype(np.int32), counts[order].astype(np.int64))
