"""A shard: whole documents at four bytes a token, with its own table of spellings.

A *form* is a token as written, paired with its *key*: the lower-case form or lemma under which
it is counted. A token is stored as `2 * form + (1 if a space follows)`, which is enough to
rebuild the text exactly.
"""

import hashlib
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from gensim_ext import Bundle
from gensim_ext.runtime.lazy import cached

from .strings import Strings, pack_strings

KIND = "token-shard"
# Tokens. The neighbours of a word in a shorter text can show what that text says.
_SHORT_TEXT = 500


@dataclass
class Piece:
    """A few tokenised documents on their way into a shard."""

    tokens: np.ndarray  # uint32 (N,), numbered by `forms`
    lengths: np.ndarray  # int64 (D,)
    forms: list[tuple[str, str]]  # (text, key)
    digest: str  # of the input batch that these documents came from


class TokenShard:
    def __init__(self, bundle: Bundle) -> None:
        self.forms = Strings(bundle, "forms")
        self.keys = Strings(bundle, "keys")
        forms, keys = len(self.forms), len(self.keys)
        # asarray drops the memmap subclass, whose slices cost ten times as much to make.
        self.tokens = np.asarray(bundle.array("tokens", np.uint32, (None,), high=2 * forms - 1))
        self.offsets = np.asarray(
            bundle.array("offsets", np.int64, (None,), low=0, high=len(self.tokens))
        )
        self.form_keys = np.array(
            bundle.array("form_keys", np.int32, (forms,), low=0, high=keys - 1)
        )
        self.counts = np.array(bundle.array("counts", np.int64, (keys,)))
        self.document_counts = np.array(bundle.array("document_counts", np.int64, (keys,)))
        self.digests: list[str] = bundle.value("digests", list)
        self.batch_ends: list[int] = bundle.value("batch_ends", list)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached
    def cover(self) -> np.ndarray:
        """For each key, the documents that hold it, and one more if any of them is long.

        A key needs 2, or its vectors would give away the one short text that uses it.
        """
        lengths, cover = np.diff(self.offsets), self.document_counts.copy()
        in_long = np.zeros(2 * len(self.forms), bool)
        in_long[self.tokens[np.repeat(lengths >= _SHORT_TEXT, lengths)]] = True
        cover[self.form_keys[np.flatnonzero(in_long) >> 1]] += 1
        return cover

    def key(self, position: int) -> str:
        return self.keys[self.form_keys.item(self.tokens.item(position) >> 1)]

    def words(self, start: int, end: int) -> tuple[list[str], list[int]]:
        """The texts of tokens `start` to `end`, and whether a space follows each."""
        tokens = self.tokens[start:end]
        return self.forms.take(tokens >> 1), (tokens & 1).tolist()

    def batch(self, index: int, keep: np.ndarray | None = None) -> Piece:
        """The shard's `index`-th input batch. `keep` has a flag for each document of the shard."""
        first = self.batch_ends[index - 1] if index else 0
        offsets = self.offsets[first : self.batch_ends[index] + 1]
        tokens, lengths = self.tokens[offsets[0] : offsets[-1]], np.diff(offsets)
        digest = self.digests[index]
        if keep is not None:
            keep = keep[first : self.batch_ends[index]]
            tokens, lengths = tokens[np.repeat(keep, lengths)], lengths[keep]
            digest = hashlib.sha256(digest.encode() + keep.tobytes()).hexdigest()[: len(digest)]
        used, local = np.unique(tokens >> 1, return_inverse=True)
        forms = zip(self.forms.take(used), self.keys.take(self.form_keys[used]), strict=True)
        tokens = (2 * local + (tokens & 1)).astype(np.uint32)
        return Piece(tokens, lengths, list(forms), digest)


class ShardBuilder:
    """Collects pieces, renumbering their forms into one table."""

    def __init__(self) -> None:
        self.size = 0  # Tokens plus documents, since an empty one takes room too.
        self._forms: dict[tuple[str, str], int] = {}
        self._pieces: list[Piece] = []

    def add(self, piece: Piece) -> None:
        numbers = [self._forms.setdefault(form, len(self._forms)) for form in piece.forms]
        tokens = 2 * np.array(numbers, np.uint32)[piece.tokens >> 1] + (piece.tokens & 1)
        self._pieces.append(replace(piece, tokens=tokens, forms=[]))
        self.size += len(tokens) + len(piece.lengths)

    def to_bundle(self, tokenizer: str) -> Bundle:
        keys: dict[str, int] = {}
        form_keys = np.array([keys.setdefault(key, len(keys)) for _, key in self._forms], np.int64)
        counts, document_counts = np.zeros((2, len(keys)), np.int64)
        for piece in self._pieces:
            own, size = form_keys[piece.tokens >> 1], len(piece.lengths)
            np.add.at(counts, own, 1)
            pairs = np.sort(own * size + np.repeat(np.arange(size), piece.lengths))
            np.add.at(document_counts, pairs[np.diff(pairs, prepend=-1) > 0] // size, 1)
        lengths = [piece.lengths for piece in self._pieces]
        meta = {
            "tokenizer": tokenizer,
            "digests": [piece.digest for piece in self._pieces],
            "batch_ends": list(accumulate(map(len, lengths))),
        }
        arrays = {
            "tokens": np.concatenate([piece.tokens for piece in self._pieces]),
            "offsets": np.cumsum(np.concatenate([[0], *lengths]), dtype=np.int64),
            "form_keys": form_keys.astype(np.int32),
            "counts": counts,
            "document_counts": document_counts,
            **pack_strings("forms", (text for text, _ in self._forms)),
            **pack_strings("keys", keys),
        }
        return Bundle(KIND, meta, arrays)
