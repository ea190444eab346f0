"""The `._.` attributes. Extensions are global to a process, so their getters read only the Doc.

A token made by a later merge pools the rows of its parts, as a Span would, and the pieces of a
later split share the row of the token that they came from. Neither has a sense.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span, Token

from .alignment import Alignment, align_doc, align_tokens, untouched_block
from .blocks import read_only

_DOCUMENT_FIELDS = {"topics": "document_topics", "sense_vectors": "document_vector"}
# The field that weights a mean, where it is not a plain one.
_WEIGHTS = {"sense_vectors": "bag_weights", "topics": "senses"}


def token_value(prefix: str, field: str, token: Token) -> np.ndarray | float:
    value = _token_row(align_tokens(token.doc, prefix, token.i, token.i + 1), field, token)
    # A view would keep the whole Doc's matrix alive in a list of collected vectors.
    return value.copy() if value.ndim else float(value)


def token_sense(prefix: str, token: Token) -> str:
    alignment = align_tokens(token.doc, prefix, token.i, token.i + 1)
    owner, first, end = alignment.source(token)
    block, words = alignment.blocks[owner], alignment.words[owner]
    sense = block["senses"][first]
    if sense < 0 or end != first + 1 or block["tokens"][first, 1] != len(token):
        return ""
    return f"{words[first]}#{sense}"


def matrix(prefix: str, field: str, tokens: Doc | Span) -> np.ndarray:
    """One row a token."""
    block = untouched_block(tokens, prefix) if isinstance(tokens, Doc) else None
    return read_only(block[field] if block else _rows(_align(prefix, tokens), field, tokens))


def mean(prefix: str, field: str, tokens: Doc | Span) -> np.ndarray:
    alignment = _align(prefix, tokens)
    if field in _DOCUMENT_FIELDS and isinstance(tokens, Doc) and alignment.whole:
        return read_only(alignment.blocks[0][_DOCUMENT_FIELDS[field]])
    weights = _rows(alignment, _WEIGHTS[field], tokens) if field in _WEIGHTS else None
    return _pool(field, _rows(alignment, field, tokens), weights)


def _align(prefix: str, tokens: Doc | Span) -> Alignment:
    if isinstance(tokens, Doc):
        return align_doc(tokens, prefix)
    return align_tokens(tokens.doc, prefix, tokens.start, tokens.end)


def _rows(alignment: Alignment, field: str, tokens: Doc | Span) -> np.ndarray:
    stored = alignment.blocks[0][field]
    if alignment.placement is None:
        return stored if isinstance(tokens, Doc) else stored[tokens.start : tokens.end]
    rows = [_token_row(alignment, field, token) for token in tokens]
    if len({row.shape for row in rows}) > 1:
        raise ValueError(
            "This Doc joins text that was annotated by models of different sizes. Annotate it "
            "again, so that all its rows come from one model."
        )
    return np.stack(rows) if rows else stored[:0]


def _token_row(alignment: Alignment, field: str, token: Token) -> np.ndarray:
    owner, first, end = alignment.source(token)
    block = alignment.blocks[owner]
    if field == "bag_weights":
        # Shared out by length, so that retokenising leaves a span's Bag of Senses as it was.
        offsets, lengths = block["tokens"][first:end, :2].astype(np.int64).T
        share = min(1.0, len(token) / (offsets[-1] + lengths[-1] - offsets[0]))
        return np.float32(share) * block[field][first:end].sum()
    if end == first + 1:
        return block[field][first]
    if field == "senses":
        return block[field][first:end].max()
    weights = block[_WEIGHTS[field]][first:end] if field in _WEIGHTS else None
    return _pool(field, block[field][first:end], weights)


def _pool(field: str, rows: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    if not len(rows):
        width = rows.shape[1]
        return np.full(width, 0 if field == "context_vectors" else 1 / width, np.float32)
    if field == "topics" and weights is not None:
        weights = weights >= 0  # Only words of the vocabulary have a topic of their own.
    if weights is None or not weights.any():
        return rows.mean(axis=0, dtype=np.float64).astype(np.float32)
    return (np.einsum("n,nk->k", weights, rows, dtype=np.float64) / weights.sum()).astype(
        np.float32
    )


def _getters(prefix: str) -> list[tuple[Any, str, Callable[..., Any]]]:
    pooled = {
        "context_vector": "context_vectors",
        "sense_vector": "sense_vectors",
        "topics": "topics",
        "context_topics": "context_topics",
    }
    of_tokens = {**pooled, "context_sigma": "context_sigmas", "sense_weight": "sense_weights"}
    getters: list[tuple[Any, str, Callable[..., Any]]] = [
        (Token, "sense", partial(token_sense, prefix))
    ]
    getters += [(Token, name, partial(token_value, prefix, of_tokens[name])) for name in of_tokens]
    for owner in (Span, Doc):
        getters += [(owner, name, partial(mean, prefix, pooled[name])) for name in pooled]
        for name in ("context_vectors", "sense_vectors"):
            getters.append((owner, name, partial(matrix, prefix, name)))
    return getters


def register_extensions(prefix: str = "") -> None:
    """Define the attributes, as making the component does. A process that only reads annotated
    Docs, from a DocBin for instance, needs this call and no model.
    """
    getters = _getters(prefix)
    for owner, name, _ in getters:
        existing = owner.get_extension(prefix + name)
        if existing and getattr(getattr(existing[2], "func", None), "__module__", "") != __name__:
            raise ValueError(
                f"{owner.__name__}._.{prefix}{name} is already defined by other code. Give this "
                'component its own names with config={"prefix": "st_"}.'
            )
    for owner, name, getter in getters:
        owner.set_extension(prefix + name, getter=getter, force=True)
