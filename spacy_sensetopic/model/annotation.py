"""Gives each Doc of a batch its block. A model runs only when a wanted field reads it."""

from collections.abc import Callable, Sequence
from copy import copy
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.tokens import Doc

from .batch import Batch
from .blocks import FORMAT, Block
from .fit import Fit

Fields = dict[str, Callable[[Batch], Any]]

_HCT_ROWS: Fields = {
    "sense_weights": lambda batch: batch.analysis.sense_weights,
    "bag_weights": lambda batch: batch.analysis.bag_weights,
    "sense_vectors": lambda batch: batch.analysis.sense_vectors,
    "topics": lambda batch: batch.analysis.token_topics,
}
_JTW_ROWS: Fields = {
    "context_vectors": lambda batch: batch.encoding.mean,
    "context_sigmas": lambda batch: batch.encoding.sigma,
    "context_topics": lambda batch: batch.encoding.topics,
}
# Each gives an array with a row for every token.
_TOKEN_FIELDS: Fields = {
    "senses": lambda batch: batch.senses[0],
    "sense_confidences": lambda batch: batch.senses[1],
    "word_vectors": lambda batch: batch.fit.jtw.word_directions.take(batch.corpus.tokens, axis=0),
    **_JTW_ROWS,
    **_HCT_ROWS,
}
# Each gives a value for every document.
_DOCUMENT_FIELDS: Fields = {
    "document_topics": lambda batch: batch.analysis.document_topics,
    "document_vector": lambda batch: batch.analysis.document_vectors,
    "theme": lambda batch: [number for number, _ in batch.themes],
    "theme_name": lambda batch: [name for _, name in batch.themes],
    "codes": lambda batch: batch.codes,
}


def make_blocks(fit: Fit, docs: Sequence[Doc], fields: frozenset[str]) -> list[Block]:
    """Each Doc's block, with these fields."""
    hct_rows, jtw_rows = not fields.isdisjoint(_HCT_ROWS), not fields.isdisjoint(_JTW_ROWS)
    batch = Batch(fit, docs, hct_rows, jtw_rows).checked()
    rows = {name: get(batch) for name, get in _TOKEN_FIELDS.items() if name in fields}
    whole = {name: get(batch) for name, get in _DOCUMENT_FIELDS.items() if name in fields}
    if "bag_weights" in rows and len(batch.tails):  # A phrase's tokens share its weight.
        rows["bag_weights"][batch.heads] /= 1 + np.bincount(batch.heads)[batch.heads]
    rows = {name: batch.filled(array) for name, array in rows.items()} | {"tokens": batch.tokens}
    ids = batch.filled(batch.corpus.tokens.copy())
    # A DocBin takes no array of objects.
    names = tuple(fit.senses.names(ids, rows["senses"])) if "sense_names" in fields else None
    words, blocks = fit.words.take(ids).tolist(), []
    for number, (start, end) in enumerate(pairwise(batch.corpus.offsets.tolist())):
        if len(docs) == 1:
            block: Block = dict(rows)
        else:  # A view would keep the whole batch alive for as long as any one of its Docs.
            block = {name: array[start:end].copy() for name, array in rows.items()}
        if names is not None:
            block["sense_names"] = names[start:end]
        for name, values in whole.items():
            block[name] = copy(values[number])
        block["words"] = np.frombuffer(b"\n".join(words[start:end]), np.uint8)
        block["format"], block["model"] = FORMAT, fit.identity
        blocks.append(block)
    return blocks
