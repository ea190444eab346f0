"""Finds documents that repeat an earlier one, whose words would otherwise make their own topics."""

import warnings
from itertools import pairwise

import numpy as np

from .store import TokenStore

# Copies are measured in tokens, since many people give the same one-word answer by themselves.
# The Alexa reviews, where one block of rows was pasted in twice, have 20%.
HEAVY_SHARE = 0.15
# Fewer copies than this are a small example rather than a fault of an export.
MIN_COPIES = 100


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


def find_copies(store: TokenStore) -> np.ndarray:
    """bool (documents,): which repeat an earlier one."""
    return np.diff(np.maximum.accumulate(number_texts(store)), prepend=-1) == 0


def heavy_copies(store: TokenStore, copies: np.ndarray) -> tuple[int, float]:
    """The number of copies and their share of the tokens; zeros if they are too few to matter."""
    lengths = np.concatenate([np.diff(shard.offsets) for shard in store.shards])
    count, share = np.count_nonzero(lengths[copies]), lengths[copies].sum() / max(lengths.sum(), 1)
    return (int(count), float(share)) if count >= MIN_COPIES and share >= HEAVY_SHARE else (0, 0.0)


def settle_copies(store: TokenStore, distinct: bool) -> tuple[TokenStore, np.ndarray | None]:
    """With `distinct`, the first of each text, and which those are. Otherwise all, and None."""
    copies = find_copies(store)
    if distinct and copies.any():
        return store.select(~copies), ~copies
    count, share = heavy_copies(store, copies)
    if count:
        warnings.warn(
            f"{count:,} of the {len(store):,} documents repeat an earlier "
            f"one, and they are {share:.0%} of the text. Topics then form "
            "around single texts. To learn from each text once, pass --distinct or set "
            '"distinct": true in the config.',
            stacklevel=2,
        )
    return store, None
