"""Finds the documents that repeat an earlier one, whose words would make topics of their own."""

from itertools import pairwise

import numpy as np

from .store import TokenStore


def number_texts(store: TokenStore) -> np.ndarray:
    """int64 (documents,): the same number for the same text, from 0 in order of appearance.

    Letter case and spacing do not make a text distinct.
    """
    digests = np.empty(len(store), np.int64)
    for shard, first in zip(store.shards, store.first_documents, strict=False):
        forms = [text.strip().lower() for text in shard.forms.tolist()]
        codes = np.array([hash(form) if form else 0 for form in forms], np.int64)
        for start, end in pairwise([0, *shard.batch_ends]):
            offsets = shard.offsets[start : end + 1]
            tokens = codes[shard.tokens[offsets[0] : offsets[-1]] >> 1]
            solid = np.flatnonzero(tokens)
            data = tokens[solid].tobytes()
            bounds = (codes.itemsize * np.searchsorted(solid, offsets - offsets[0])).tolist()
            digests[first + start : first + end] = [hash(data[a:b]) for a, b in pairwise(bounds)]
    _, firsts, rows = np.unique(digests, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[rows]


def distinct_texts(store: TokenStore) -> tuple[TokenStore, np.ndarray, np.ndarray]:
    """A store of the first of each text, each document's row in it, and which ones are first."""
    rows = number_texts(store)
    firsts = np.diff(np.maximum.accumulate(rows), prepend=-1) > 0
    return store if firsts.all() else store.select(firsts), rows, firsts
