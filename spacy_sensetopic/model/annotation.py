"""Runs the models over a batch of Docs and gives a block for each."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from spacy.attrs import IS_ALPHA, IS_STOP
from spacy.tokens import Doc, Token

from gensim_ext import EncodedCorpus, require_memory

from ..corpus.advice import MARKUP_WARNING
from .blocks import COLUMNS, FORMAT, Block
from .fit import Fit
from .outputs import DOCUMENT_FIELDS, TOKEN_FIELDS, ModelOutputs

# With a fifth as many, annotation took a tenth longer. Wide rows end a batch sooner.
BATCH_TOKENS = 20_000
_BATCH_BYTES = 60_000_000
_MIN_KNOWN_SHARE = 0.1
_MIN_WORDS_TO_WARN = 5
_DEFAULT_SUBSTITUTES = 10


class Batch(NamedTuple):
    corpus: EncodedCorpus  # An id for every token.
    tokens: np.ndarray  # uint64 (N, 3), as blocks.COLUMNS
    tails: np.ndarray  # The later tokens of phrases and terms, in order. Their id is -1.

    def heads(self) -> np.ndarray:
        """For each of `tails`, the first token of its phrase or term."""
        opens = np.diff(self.tails, prepend=-2) > 1
        return np.maximum.accumulate(np.where(opens, self.tails - 1, 0))


def _token_bytes(model: Fit) -> int:
    """Of a token's rows, in the models' results and again in its Doc."""
    return 8 * (2 * model.jtw.vector_size + 3 * model.hct.num_topics)


def batches(model: Fit, docs: Iterable[Doc], max_docs: int) -> Iterator[list[Doc]]:
    """Batches that are quick to annotate and fit in memory. No result depends on them."""
    max_tokens = min(BATCH_TOKENS, _BATCH_BYTES // _token_bytes(model))
    batch: list[Doc] = []
    size = 0
    for doc in docs:
        batch.append(doc)
        size += len(doc)
        if size >= max_tokens or len(batch) >= max_docs:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def read_ids(model: Fit, docs: Sequence[Doc]) -> Batch:
    table, offsets, ids, tails, has_markup = model.vocabulary.read(docs, COLUMNS)
    if has_markup:
        warnings.warn(MARKUP_WARNING, stacklevel=2)
    starts = model.vocabulary.phrases.join(ids, offsets)
    tails = np.union1d(tails, starts + 1) if len(starts) else tails
    return Batch(EncodedCorpus(ids, offsets), np.ascontiguousarray(table), tails)


def make_blocks(model: Fit, docs: Sequence[Doc], fields: frozenset[str]) -> list[Block]:
    """Each Doc's block, with these fields. A model that no field needs is not run."""
    corpus, tokens, tails = batch = read_ids(model, docs)
    ids = corpus.tokens
    require_memory(
        len(ids) * _token_bytes(model),
        f"The vectors of {len(ids):,} tokens",
        "Split the text into shorter documents.",
    )
    _warn_if_unknown(docs, ids)
    outputs = ModelOutputs(model, docs, corpus, fields, tokens[:, -1])
    rows = {name: get(outputs) for name, get in TOKEN_FIELDS.items() if name in fields}
    whole = {name: get(outputs) for name, get in DOCUMENT_FIELDS.items() if name in fields}
    # Only a phrase's first token has its id. No attribute reads this, so no Doc stores it.
    unjoined = {"ids": ids.copy()} if "ids" in fields else {}
    if len(tails):
        # All tokens of a phrase or a term have its values, and share its weight in a Bag of Senses.
        heads = batch.heads()
        if "bag_weights" in rows:
            rows["bag_weights"][heads] /= 1 + np.bincount(heads)[heads]
        for array in (ids, *rows.values()):
            array[tails] = array[heads]
    rows |= {"tokens": tokens, **unjoined}
    # A DocBin takes no array of objects.
    names = tuple(rows.pop("sense_names").tolist()) if "sense_names" in rows else None
    words, offsets = model.words.take(ids).tolist(), corpus.offsets.tolist()
    blocks = []
    for number, (start, end) in enumerate(pairwise(offsets)):
        if len(docs) == 1:
            block: Block = dict(rows)
        else:  # A view would keep the whole batch alive for as long as any one of its Docs.
            block = {name: array[start:end].copy() for name, array in rows.items()}
        if names is not None:
            block["sense_names"] = names[start:end]
        for name, values in whole.items():
            block[name] = copy(values[number])
        block["words"] = np.frombuffer(b"\n".join(words[start:end]), np.uint8)
        block["format"], block["model"] = FORMAT, model.identity
        blocks.append(block)
    return blocks


def _warn_if_unknown(docs: Sequence[Doc], ids: np.ndarray) -> None:
    known = np.count_nonzero(ids >= 0)
    if known >= _MIN_KNOWN_SHARE * len(ids):
        return
    flags = np.concatenate([doc.to_array([IS_ALPHA, IS_STOP]) for doc in docs])
    words = np.count_nonzero(flags[:, 0] > flags[:, 1])
    if words >= _MIN_WORDS_TO_WARN and known < _MIN_KNOWN_SHARE * words:
        warnings.warn(
            f"Nearly all of this text is unknown to sense_topics: under {_MIN_KNOWN_SHARE:.0%} of "
            "its words are in the vocabulary, so its vectors and topics say little. Check its "
            "language, or teach the model such text with pipe.partial_fit(texts).",
            stacklevel=2,
        )


def rank_substitutes(
    model: Fit,
    token: Token,
    candidates: Iterable[str] | None,
    topn: int | None,
) -> list[tuple[str, float]]:
    if isinstance(candidates, str):
        raise TypeError(f"candidates is the string {candidates!r}. Pass a list of words.")
    corpus, tokens, tails = read_ids(model, [token.doc])
    outputs = ModelOutputs(model, [token.doc], corpus, frozenset(), tokens[:, -1])
    text, inputs = outputs.text, outputs.inputs
    position = token.i
    while position in tails:  # A phrase or a term stands at its first token.
        position -= 1
    if candidates is None:
        topn = _DEFAULT_SUBSTITUTES if topn is None else topn
        return model.jtw.substitutes(text, position, None, topn, inputs=inputs)
    given = {model.vocabulary.spelling(word): word for word in reversed(list(candidates))}
    ranked = model.jtw.substitutes(text, position, list(given), topn, inputs=inputs)
    return [(given[word], score) for word, score in ranked]
