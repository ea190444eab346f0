"""A shard: whole documents at four bytes a token, with its own table of spellings.

A *form* is a token as written, paired with its *key*: the lower-case form or lemma under which
it is counted. A token is stored as `2 * form + (1 if a space follows)`, which is enough to
rebuild the text exactly.
"""

import hashlib
from dataclasses import dataclass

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
        self.num_tokens = 0
        self.num_documents = 0
        self._forms: dict[tuple[str, str], int] = {}
        self._keys: dict[str, int] = {}
        self._form_keys: list[int] = []
        self._tokens: list[np.ndarray] = []
        self._lengths: list[np.ndarray] = []
        self._key_counts: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._digests: list[str] = []
        self._batch_ends: list[int] = []

    def add(self, piece: Piece) -> None:
        numbers = []
        for form in piece.forms:
            number = self._forms.get(form)
            if number is None:
                number = self._forms[form] = len(self._forms)
                self._form_keys.append(self._keys.setdefault(form[1], len(self._keys)))
            numbers.append(number)
        local = piece.tokens >> 1
        self._tokens.append(2 * np.array(numbers, np.uint32)[local] + (piece.tokens & 1))
        self._lengths.append(piece.lengths)
        keys = np.array([self._form_keys[number] for number in numbers], np.int64)[local]
        self._key_counts.append(_count(keys, piece.lengths))
        self.num_tokens += len(piece.tokens)
        self.num_documents += len(piece.lengths)
        self._digests.append(piece.digest)
        self._batch_ends.append(self.num_documents)

    def to_bundle(self, tokenizer: str) -> Bundle:
        counts, document_counts = np.zeros((2, len(self._keys)), np.int64)
        for keys, occurrences, documents in self._key_counts:
            counts[keys] += occurrences
            document_counts[keys] += documents
        meta = {"tokenizer": tokenizer, "digests": self._digests, "batch_ends": self._batch_ends}
        arrays = {
            "tokens": np.concatenate(self._tokens),
            "offsets": np.cumsum(np.concatenate([[0], *self._lengths]), dtype=np.int64),
            "form_keys": np.array(self._form_keys, np.int32),
            "counts": counts,
            "document_counts": document_counts,
            **pack_strings("forms", (text for text, _ in self._forms)),
            **pack_strings("keys", self._keys),
        }
        return Bundle(KIND, meta, arrays)


def _count(keys: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct keys, their occurrences, and the number of documents that hold each."""
    documents = np.repeat(np.arange(len(lengths)), lengths)
    pairs, repeats = np.unique(keys * len(lengths) + documents, return_counts=True)
    distinct, starts, spread = np.unique(
        pairs // len(lengths), return_index=True, return_counts=True
    )
    return distinct, np.add.reduceat(repeats, starts), spread
