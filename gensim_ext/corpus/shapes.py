"""Tells apart the shapes that a corpus comes in, where one could pass for another.

A row of counts and a list of word ids are both lists of whole numbers, and a bag of words looks
like a corpus of two-word documents. Such input is read rightly or refused, never guessed at.
"""

from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse

from ..runtime.checks import require_memory
from .encoded import EncodedCorpus

# Shorter rows, or fewer of them, look like counts or like a bag by chance.
_MIN_WIDTH = 4
_MIN_ROWS = 8
_MIN_PAIRS = 3
_AS_COUNTS = (
    "If they are counts, pass scipy.sparse.csr_array(counts), with a row for each document and "
    "an id2word that names the columns. If they are word ids, pad them with -1."
)


def is_document(item: Any) -> bool:
    """Tell one document from a corpus without consuming it. An empty list is a document."""
    if isinstance(item, str | bytes | set | frozenset | dict):
        return True
    if sparse.issparse(item):
        return item.ndim == 1
    if isinstance(item, np.ndarray) and item.dtype != object:
        return item.ndim == 1
    if not isinstance(item, list | tuple | np.ndarray):
        return False
    return len(item) == 0 or np.isscalar(item[0]) or _is_bag(item)


def refuse_texts(document: Any, dictionary: Any) -> None:
    """Refuse a list of whole texts, which would pass for one document of unknown words."""
    if not isinstance(document, list | tuple | np.ndarray) or dictionary is None:
        return
    spaced = [item for item in document if isinstance(item, str) and item.strip().count(" ") > 1]
    if 2 * len(spaced) > len(document) and not dictionary.token2id.keys() & spaced:
        raise TypeError(
            f"The document's tokens look like whole texts ({spaced[0][:30]!r}). Tokenise each text "
            "first, for example with gensim.utils.simple_preprocess, and pass the list of lists."
        )


def is_table(corpus: Any) -> bool:
    """Whether a corpus is a matrix, or a list that starts with a list of numbers."""
    if isinstance(corpus, list | tuple):
        return isinstance(corpus[0], list) and any(isinstance(item, Real) for item in corpus[0][:1])
    return getattr(corpus, "ndim", None) == 2


def _is_bag(items: Any) -> bool:
    """A bag's entries are (id, count) tuples; lists of two ids are documents of two words."""
    return all(
        isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[0], Integral)
        for entry in items
    )


def is_count_matrix(corpus: Any, num_terms: int | None) -> bool:
    """Whether `corpus` is an array of counts. One of whole numbers may hold word ids instead."""
    if sparse.issparse(corpus):
        return True
    if not isinstance(corpus, np.ndarray) or corpus.ndim != 2 or corpus.dtype.kind not in "biuf":
        return False
    if corpus.dtype.kind in "bf":
        return True
    if corpus.shape[1] != num_terms or corpus.min(initial=0) < 0 or not corpus.size:
        return False
    if _look_like_counts(corpus, num_terms) or corpus.max() >= num_terms:
        return True
    raise ValueError(
        f"The array has a column for each of the {num_terms:,} words, so its rows could be counts "
        f"or word ids. {_AS_COUNTS}"
    )


def from_count_matrix(matrix: Any, num_terms: int | None) -> EncodedCorpus:
    """Bags of words from a (documents, words) matrix, dense or sparse."""
    if matrix.ndim != 2 or matrix.shape[1] != num_terms:
        words = "no id2word names them" if num_terms is None else f"there are {num_terms:,} words"
        raise ValueError(
            f"The corpus is a matrix of counts with the shape {matrix.shape}. It needs a row for "
            f"each document and a column for each word, but {words}. Pass the id2word of its "
            "columns, such as vectorizer.get_feature_names_out(), and transpose a matrix from "
            "Gensim's corpus2csc or corpus2dense."
        )
    rows = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    rows.sum_duplicates()  # It also sorts each row by word id.
    if len(bad := np.flatnonzero(not_counts(rows.data))):
        raise count_error(int(rows.indptr.searchsorted(bad[0], "right")) - 1, rows.data[bad[0]])
    require_memory(int(rows.data.sum()) * 16, "The matrix of counts", "Check its counts.")
    counts = rows.data.astype(np.int64)
    offsets = np.concatenate([[0], np.cumsum(counts)])[rows.indptr]
    return EncodedCorpus(np.repeat(rows.indices.astype(np.int32), counts), offsets, ordered=False)


def not_counts(values: np.ndarray) -> np.ndarray:
    """Which of the values cannot be a number of occurrences."""
    return ~(np.isfinite(values) & (values >= 0) & (values == np.floor(values)))


def count_error(document: int, value: float) -> ValueError:
    return ValueError(
        f"Document {document} has the count {value:g}. The model needs whole, non-negative counts, "
        "not fractional weights such as TF-IDF: pass doc2bow's or CountVectorizer's output."
    )


def refuse_lookalikes(corpus: EncodedCorpus, num_terms: int | None, tuples: bool) -> None:
    """Refuse id lists of one length that are more likely rows of counts, or one bag of words.

    `tuples` says that every document was a tuple, as a bag's entries are.
    """
    lengths = np.diff(corpus.offsets)
    if not len(corpus.tokens) or (lengths != lengths[0]).any() or corpus.tokens.min() < 0:
        return
    rows = corpus.tokens.reshape(len(corpus), -1)
    height, width = rows.shape
    if width == 2 and (tuples or height >= _MIN_PAIRS):
        if rows[:, 1].min() > 0 and len(np.unique(rows[:, 0])) == height:
            raise TypeError(
                f"The corpus's {height:,} documents are pairs of numbers, as if it were one bag of "
                "words. Pass a bag as a list of (id, count) tuples, and put it in a list where a "
                "corpus is expected. If these are documents of two word ids, pad them with -1."
            )
    elif (width == num_terms or height >= _MIN_ROWS or num_terms is None) and (
        width >= _MIN_WIDTH and _look_like_counts(rows, num_terms)
    ):
        raise TypeError(
            f"Every document has {width:,} numbers, and they look like counts of words rather than "
            f"word ids. {_AS_COUNTS}"
        )


def _look_like_counts(rows: np.ndarray, num_terms: int | None) -> bool:
    """No word is half of a text, and a text as long as its vocabulary has the higher ids too."""
    width = rows.shape[1]
    narrow = width == num_terms and width >= _MIN_ROWS and rows.max() < width / 2
    return bool(narrow or np.count_nonzero(rows) < rows.size / 2)
