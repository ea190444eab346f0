"""The `._.` attributes. Extensions are global to a process, so their getters read only the Doc.

A token made by a later merge pools the rows of its parts, as a Span would, and the pieces of a
later split share the row of the token that they came from. Neither has a sense.
"""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span, Token

from ..jtw.similarity import compared_vectors
from ..model.attributes import ATTRIBUTES, no_themes
from .alignment import Alignment, align_doc, align_tokens, untouched_block
from .blocks import read_only, stored

_OWNERS: dict[str, Any] = {"token": Token, "span": Span, "doc": Doc}
_DOCUMENT_FIELDS = {"topics": "document_topics", "sense_vectors": "document_vector"}
# The field that weights a mean, where it is not a plain one.
_WEIGHTS = {"sense_vectors": "bag_weights", "topics": "known"}


def token_value(prefix: str, field: str, token: Token) -> np.ndarray | float:
    value = _token_row(align_tokens(token.doc, prefix, token.i, token.i + 1), field, token)
    # A view would keep the whole Doc's matrix alive in a list of collected vectors.
    return value.copy() if value.ndim else float(value)


def token_sense(prefix: str, token: Token) -> str:
    word, number = _of_sense(prefix, "senses", token)
    return word and f"{word}#{number}"


def sense_name(prefix: str, token: Token) -> str:
    word, name = _of_sense(prefix, "sense_names", token)
    return word and name


def sense_confidence(prefix: str, token: Token) -> float:
    word, confidence = _of_sense(prefix, "sense_confidences", token)
    return float(confidence) if word else 0.0


def _of_sense(prefix: str, field: str, token: Token) -> tuple[str, Any]:
    """The token's word, or "" if it has no sense, and its row of the field."""
    alignment = align_tokens(token.doc, prefix, token.i, token.i + 1)
    owner, first, end = alignment.source(token)
    block = alignment.blocks[owner]
    value = stored(block, field)[first]
    if block["senses"][first] < 0 or end != first + 1 or block["tokens"][first, 1] != len(token):
        return "", value
    return alignment.words[owner][first], value


def matrix(prefix: str, field: str, tokens: Doc | Span) -> np.ndarray:
    """One row a token."""
    block = untouched_block(tokens, prefix) if isinstance(tokens, Doc) else None
    return read_only(
        stored(block, field) if block else _rows(_align(prefix, tokens), field, tokens)
    )


def mean(prefix: str, field: str, tokens: Doc | Span) -> np.ndarray:
    alignment = _align(prefix, tokens)
    if field in _DOCUMENT_FIELDS and isinstance(tokens, Doc) and alignment.whole:
        return read_only(alignment.stored(0, _DOCUMENT_FIELDS[field]))
    rows = _rows(alignment, field, tokens)
    weights = _rows(alignment, _WEIGHTS[field], tokens) if field in _WEIGHTS else None
    return _pool(field, rows, weights)


def document_value(prefix: str, field: str, doc: Doc) -> Any:
    block = untouched_block(doc, prefix)
    if block is None and not (alignment := align_doc(doc, prefix)).whole:
        raise ValueError(
            "A theme or a code belongs to a whole document, and this Doc was cut from one or "
            'joined from several. Annotate it again, with nlp.get_pipe("sense_topics")(doc).'
        )
    if (value := stored(block or alignment.blocks[0], field)) is None:
        raise no_themes()
    return copy(value)


def context_vector(prefix: str, item: Token | Span | Doc) -> np.ndarray:
    return mean(prefix, "context_vectors", _tokens(item))


def similarity(prefix: str, item: Token | Span | Doc, other: Token | Span | Doc) -> float:
    """The cosine of the two items' words in their contexts, or 0 if either has no tokens."""
    if not isinstance(other, Token | Span | Doc):
        raise TypeError(
            f"Similarity in context needs an annotated Token, Span or Doc, not {other!r:.60} "
            f"({type(other).__name__}). Run the text through the pipeline first."
        )
    contexts = [context_vector(prefix, one) for one in (item, other)]
    blocks = _blocks(prefix, item) + _blocks(prefix, other)
    if len({block["model"] for block in blocks}) > 1:
        raise ValueError(
            "These texts were annotated by different sense_topics models, or before and after a "
            "partial_fit, so their vectors cannot be compared. Annotate both with one model."
        )
    words = contexts  # For a Doc that does not store its words' vectors.
    if all("word_vectors" in block for block in blocks):
        words = [mean(prefix, "word_vectors", _tokens(one)) for one in (item, other)]
    first, second = compared_vectors(np.array(contexts, float), np.array(words, float))
    return float(np.clip(first @ second, -1, 1))


def serve_vectors(doc: Doc, prefix: str = "") -> Doc:
    """Make spaCy's own `.vector` and `.similarity` contextual on this annotated Doc.

    The setting `spacy_vectors` does this. spaCy does not serialise such hooks, so call it on a Doc
    that comes from a DocBin or from `nlp.pipe(n_process=2)`.
    """
    # No hook for `vector_norm`: spaCy derives it, and a Span with that hook returns its vector.
    for hooks in (doc.user_hooks, doc.user_span_hooks, doc.user_token_hooks):
        hooks.update(
            vector=partial(context_vector, prefix),
            has_vector=partial(_has_vector, prefix),
            similarity=partial(similarity, prefix),
        )
    return doc


def _has_vector(prefix: str, item: Token | Span | Doc) -> bool:
    return bool(context_vector(prefix, item).any())


def _tokens(item: Token | Span | Doc) -> Span | Doc:
    return item.doc[item.i : item.i + 1] if isinstance(item, Token) else item


def _blocks(prefix: str, item: Token | Span | Doc) -> list[Any]:
    tokens = _tokens(item)
    alignment = _align(prefix, tokens)
    owners = {alignment.source(token)[0] for token in tokens} if alignment.placement else {0}
    return [alignment.blocks[owner] for owner in owners]


def _bound_similarity(prefix: str, item: Token | Span | Doc) -> Callable[..., float]:
    # spaCy's method extensions cannot have a setter, so they would ignore an assignment.
    return partial(similarity, prefix, item)


def _refuse_assignment(name: str, item: Token | Span | Doc, value: Any) -> None:
    raise AttributeError(
        f"{type(item).__name__}._.{name} is computed by the sense_topics model and cannot be "
        "assigned. To correct the model, use its edits, such as pipe.teach_sense, merge_senses "
        "or rename_sense. To keep a value of your own, register an extension with another name."
    )


def _align(prefix: str, tokens: Doc | Span) -> Alignment:
    if isinstance(tokens, Doc):
        return align_doc(tokens, prefix)
    return align_tokens(tokens.doc, prefix, tokens.start, tokens.end)


def _rows(alignment: Alignment, field: str, tokens: Doc | Span) -> np.ndarray:
    if alignment.placement is None:
        whole = alignment.stored(0, field)
        return whole if isinstance(tokens, Doc) else whole[tokens.start : tokens.end]
    rows = [_token_row(alignment, field, token) for token in tokens]
    if len({row.shape for row in rows}) > 1:
        raise ValueError(
            "This Doc joins text that was annotated by models of different sizes. Annotate it "
            "again, so that all its rows come from one model."
        )
    return np.stack(rows) if rows else alignment.stored(0, field)[:0]


def _token_row(alignment: Alignment, field: str, token: Token) -> np.ndarray:
    owner, first, end = alignment.source(token)
    block, rows = alignment.blocks[owner], alignment.stored(owner, field)[first:end]
    if field == "bag_weights":
        # Shared out by length, so that retokenising leaves a span's Bag of Senses as it was.
        offsets, lengths = block["tokens"][first:end, :2].astype(np.int64).T
        share = min(1.0, len(token) / (offsets[-1] + lengths[-1] - offsets[0]))
        return np.float32(share) * rows.sum()
    if end == first + 1:
        return rows[0]
    if field == "known":
        return np.asarray(rows.any())
    weights = alignment.stored(owner, _WEIGHTS[field])[first:end] if field in _WEIGHTS else None
    return _pool(field, rows, weights)


def _pool(field: str, rows: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    if not len(rows):
        width = rows.shape[1]
        return np.full(
            width, 0 if field in ("context_vectors", "word_vectors") else 1 / width, np.float32
        )
    if weights is None or not weights.any():
        return rows.mean(axis=0, dtype=np.float64).astype(np.float32)
    return (np.einsum("n,nk->k", weights, rows, dtype=np.float64) / weights.sum()).astype(
        np.float32
    )


_OWN_GETTERS: dict[str, Callable[..., Any]] = {
    "sense": token_sense,
    "sense_name": sense_name,
    "sense_confidence": sense_confidence,
    "similarity": _bound_similarity,
}


def _getter(prefix: str, owner: str, name: str) -> Callable[..., Any]:
    owners, (field, *_) = ATTRIBUTES[name]
    if name in _OWN_GETTERS:
        return partial(_OWN_GETTERS[name], prefix)
    if owners == ("doc",):
        return partial(document_value, prefix, name)
    if owner == "token":
        return partial(token_value, prefix, field)
    return partial(mean if "token" in owners else matrix, prefix, field)


def register_extensions(prefix: str = "") -> None:
    """Define the attributes, as making the component does. A process that only reads annotated
    Docs, from a DocBin for instance, needs this call and no model.
    """
    wanted = [(owner, name) for name, found in ATTRIBUTES.items() for owner in found.owners]
    for owner, name in wanted:
        existing = _OWNERS[owner].get_extension(prefix + name)
        if existing and getattr(getattr(existing[2], "func", None), "__module__", "") != __name__:
            raise ValueError(
                f"{owner.title()}._.{prefix}{name} is already defined by other code. Give this "
                'component its own names with config={"prefix": "st_"}.'
            )
    for owner, name in wanted:
        getter, setter = _getter(prefix, owner, name), partial(_refuse_assignment, prefix + name)
        _OWNERS[owner].set_extension(prefix + name, getter=getter, setter=setter, force=True)
