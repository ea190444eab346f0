"""A tokenised corpus: a sequence of shards, in memory when small and memory-mapped otherwise."""

import hashlib
import os
import re
import shutil
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, count
from pathlib import Path

import numpy as np

from gensim_ext import Bundle, ModelFileError
from gensim_ext.corpus.lower_case import read_rules
from gensim_ext.corpus.words import WordRules
from gensim_ext.storage.bundle import saved_kind
from gensim_ext.storage.scratch import ScratchFolder

from ..migrate import upgrade
from .keys import with_keys
from .shard import KIND, Piece, ShardBuilder, TokenShard

SHARD_TOKENS = 1 << 24
_MANIFEST = "token-store"
_SHARD_NAME = re.compile(r"shard-(\d{5,})")


class TokenStore:
    """Every token of a corpus, with enough detail to rebuild its text. Made by `tokenize`."""

    _scratch: ScratchFolder | None = None  # A temporary `folder` goes when the store does.

    def __init__(
        self, shards: list[TokenShard], attr: str, folder: Path | None, rules: WordRules
    ) -> None:
        self.rules = rules
        self.shards = shards
        self.attr = attr
        self.folder = folder
        self.first_documents = [0, *accumulate(map(len, shards))]

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> "TokenStore":
        """The store that `tokenize(..., folder=folder)` completed."""
        folder = Path(folder)
        if not (folder / _MANIFEST).exists():
            raise ModelFileError(
                f"{folder} holds no complete token store. Pass the texts again with this folder as "
                "the store, and tokenising goes on from the shards that it has."
            )
        manifest = upgrade(Bundle.load(folder / _MANIFEST, _MANIFEST))
        numbers = range(manifest.value("shards", int))
        shards = [TokenShard(_load_shard(folder, number)) for number in numbers]
        store = cls(shards, manifest.value("attr", str), folder, read_rules(manifest))
        if store.digest != manifest.value("digest", str):
            raise ModelFileError(
                f"The shards in {folder} come from different corpora. Tokenise the texts again."
            )
        return store

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_scratch"}

    def __len__(self) -> int:
        return self.first_documents[-1]

    @property
    def num_tokens(self) -> int:
        return sum(len(shard.tokens) for shard in self.shards)

    @property
    def digest(self) -> str:
        """Identifies the texts that were read."""
        digests = "".join(digest for shard in self.shards for digest in shard.digests)
        return hashlib.sha256(digests.encode()).hexdigest()

    def locate(self, document: int) -> tuple[TokenShard, int]:
        """A document's shard, and its number there."""
        if not 0 <= document < len(self):
            raise IndexError(f"Document {document} is outside the store's 0 to {len(self) - 1}.")
        number = bisect_right(self.first_documents, document) - 1
        return self.shards[number], document - self.first_documents[number]

    def words(self, document: int, limit: int | None = None) -> tuple[list[str], list[int]]:
        """A document's token texts, up to `limit` of them, and whether a space follows each."""
        shard, local = self.locate(document)
        start, end = shard.offsets[local : local + 2].tolist()
        return shard.words(start, end if limit is None else min(end, start + limit))

    def text(self, document: int, limit: int | None = None) -> str:
        """A document's text, or that of its first `limit` tokens."""
        words, spaces = self.words(document, limit)
        return "".join([word + " " * space for word, space in zip(words, spaces, strict=True)])

    def select(self, keep: np.ndarray) -> "TokenStore":
        """A temporary store of the documents for which `keep` is true."""
        writer = StoreWriter(self.attr, self.rules)
        for shard, first in zip(self.shards, self.first_documents, strict=False):
            for index in range(len(shard.digests)):
                if len((piece := shard.batch(index, keep[first:])).lengths):
                    writer.add(piece)
        return writer.finish()

    def under(self, rules: WordRules) -> "TokenStore":
        """This store, or a temporary copy with the keys that a model's other `rules` give."""
        if rules == self.rules:
            return self
        writer = StoreWriter(self.attr, rules)
        for shard in self.shards:
            for piece in map(shard.batch, range(len(shard.digests))):
                by_lemma = self.attr == "LEMMA"
                piece.forms = [(t, key if by_lemma and key else t) for t, key in piece.forms]
                writer.add(with_keys(piece, rules))
        return writer.finish()


class StoreWriter:
    """Fills a store. A folder is a cache: the shards that still match the input are kept."""

    def __init__(
        self, attr: str, rules: WordRules, folder: Path | None = None, tokenizer: str = ""
    ) -> None:
        self._rules = rules
        self._folder = folder
        self._scratch: ScratchFolder | None = None
        self._tokenizer = tokenizer
        self._attr = attr
        self._shards: list[TokenShard] = []
        self._builder = ShardBuilder()
        self._cached = self._cached_shards()
        self._candidate = next(self._cached, None)
        self._matched = 0

    def reuse(self, digest: str) -> bool:
        """Whether the folder already holds this input batch, and all those before it."""
        shard = self._candidate
        if shard is None:
            return False
        if shard.digests[self._matched] != digest:
            self._stop_reusing()
            return False
        self._matched += 1
        if self._matched == len(shard.digests):
            self._shards.append(shard)
            self._candidate, self._matched = next(self._cached, None), 0
        return True

    def add(self, piece: Piece) -> None:
        if self._builder.size >= SHARD_TOKENS:
            if self._folder is None:
                self._scratch = ScratchFolder()
                self._folder = self._scratch.path
            self._flush()
        self._builder.add(piece)

    def finish(self) -> TokenStore:
        self._stop_reusing()
        self._flush()
        store = TokenStore(self._shards, self._attr, self._folder, self._rules)
        if self._scratch is not None:
            store._scratch = self._scratch
        elif self._folder is not None:
            meta = {"shards": len(self._shards), "attr": self._attr, "digest": store.digest}
            Bundle(_MANIFEST, meta | self._rules.meta, {}).save(self._folder / _MANIFEST)
            self._remove_stale_shards(self._folder)
        return store

    def _cached_shards(self) -> Iterator[TokenShard]:
        if self._folder is None:
            return
        for number in count():
            try:
                bundle = _load_shard(self._folder, number)
                if bundle.value("tokenizer", str) != self._tokenizer:
                    return
                yield TokenShard(bundle)
            except (ModelFileError, FileNotFoundError):
                return

    def _stop_reusing(self) -> None:
        # The input cannot be read twice, so the part of it that matched comes from the old shard.
        if self._candidate is not None:
            for index in range(self._matched):
                self._builder.add(self._candidate.batch(index))
        self._candidate = None
        self._cached = iter(())

    def _flush(self) -> None:
        if not self._builder.size:
            return
        bundle = self._builder.to_bundle(self._tokenizer)
        self._builder = ShardBuilder()
        if self._folder is not None:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            bundle.save(_shard_path(self._folder, len(self._shards)))
            bundle = _load_shard(self._folder, len(self._shards))
        self._shards.append(TokenShard(bundle))

    def _remove_stale_shards(self, folder: Path) -> None:
        for path in folder.iterdir():
            match = _SHARD_NAME.fullmatch(path.name)
            if match and int(match[1]) >= len(self._shards) and saved_kind(path) == KIND:
                shutil.rmtree(path)


def _shard_path(folder: Path, number: int) -> Path:
    return folder / f"shard-{number:05d}"


def _load_shard(folder: Path, number: int) -> Bundle:
    return Bundle.load(_shard_path(folder, number), KIND, mmap="r")
