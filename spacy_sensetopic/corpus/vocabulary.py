"""Which tokens count as words, and their ids. Both models share this one vocabulary."""

import logging
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from spacy.lang.lex_attrs import like_url
from spacy.strings import StringStore, get_string_id

from gensim_ext import Bundle, check_float, check_int

from .keys import ATTRS, key_of
from .phrases import PhraseTable, check_options, find_phrases
from .store import TokenStore
from .strings import Strings, pack_strings

logger = logging.getLogger(__name__)

KIND = "vocabulary"
MAX_WORD_LENGTH = 50
# Inside "covid-19", "u.s.", "c++", a merged "new york", and Persian and Indic words.
_JOINERS = frozenset("-'’._+#&·/ \u200c\u200d")
# Beyond this many distinct candidates the rarest are forgotten, so that counting stays bounded.
_MAX_CANDIDATES = 3_000_000


@dataclass(frozen=True, kw_only=True)
class VocabularySettings:
    """stop_words: lower-case words to leave out.
    min_count: occurrences that a word needs. None scales it from 1 to 5 with the corpus, and
        from 1,000 documents on also asks for three different documents.
    max_doc_share: words in a larger share of the documents are left out. A corpus about banks
        has "bank" everywhere, so the default keeps them all.
    max_vocab: at most this many words, the most widespread first.
    phrases: options of `phrases.find_phrases`, or None to find none. Phrases follow the words.
    """

    stop_words: Collection[str] = ()
    min_count: int | None = None
    max_doc_share: float = 1.0
    max_vocab: int = 30_000
    phrases: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.min_count is not None:
            check_int("min_count", self.min_count, 1)
        check_int("max_vocab", self.max_vocab, 2)
        check_float("max_doc_share", self.max_doc_share, 0, 1, exclusive=True)
        if self.phrases is not None:
            check_options(self.phrases)


def is_word(key: str) -> bool:
    """False for punctuation, numbers, addresses and single letters of an alphabet."""
    if len(key) == 1:  # One ideograph or Hangul syllable is a word.
        return key.isalpha() and unicodedata.east_asian_width(key) == "W"
    if len(key) > MAX_WORD_LENGTH:
        return False
    if key.isalpha():
        return True
    return (
        key[:1].isalnum()
        and any(char.isalpha() for char in key)
        and all(char in _JOINERS or unicodedata.category(char)[0] in "LMN" for char in key)
        and not (len(key) == 2 and key[1] == ".")
        and not ("." in key and like_url(key))
    )


class Vocabulary:
    """Words in id order. Everything else, stop words included, has the id -1."""

    def __init__(
        self, words: Iterable[str], attr: str = "LOWER", phrases: np.ndarray | None = None
    ) -> None:
        self.phrases = PhraseTable(np.zeros((0, 3), np.int32) if phrases is None else phrases)
        self.words = list(words)
        self.attr = attr
        self.token2id = {word: index for index, word in enumerate(self.words)}
        spellings = {unicodedata.normalize("NFD", word): i for word, i in self.token2id.items()}
        spellings |= self.token2id
        hashes = np.array([get_string_id(word) for word in spellings], np.uint64)
        order = np.argsort(hashes)
        self._hashes = hashes[order]
        self._ids = np.array(list(spellings.values()), np.int32)[order]

    def __len__(self) -> int:
        return len(self.words)

    @property
    def id2word(self) -> dict[int, str]:
        return dict(enumerate(self.words))

    @classmethod
    def build(
        cls,
        store: TokenStore,
        settings: VocabularySettings | None = None,
        *,
        base: "Vocabulary | None" = None,
    ) -> "Vocabulary":
        """Choose the words of `store`. With `base`, its words keep their ids and new ones follow.

        `max_vocab` then limits the new words, since a full vocabulary could otherwise learn none.
        The phrases stay those of `base`: a new one would take occurrences from its words' senses.
        """
        settings = settings or VocabularySettings()
        stop_words = {key_of(word.lower(), store.attr) for word in settings.stop_words}
        keys, counts, spread = _count_words(store, stop_words)
        min_count, min_documents = settings.min_count, 1
        if min_count is None:
            min_count = (1, 2, 3, 5)[np.searchsorted([2_000, 20_000, 100_000], counts.sum())]
            min_documents = 3 if len(store) >= 1_000 and min_count == 5 else 1
        frequent = (counts >= min_count) & (spread >= min_documents)
        if settings.min_count is None and frequent.sum() < 2:
            frequent = counts >= min_count
        kept = np.flatnonzero(frequent & (spread <= settings.max_doc_share * len(store)))
        # Spread counts as much as frequency, so one long table cannot fill the vocabulary.
        weight = (counts * spread.astype(float)).tolist()
        ranked = [keys[i] for i in sorted(kept.tolist(), key=lambda i: (-weight[i], keys[i]))]
        if base is not None:
            new = [word for word in ranked if word not in base.token2id]
            return cls(base.words + new[: settings.max_vocab], store.attr, base.phrases.rows)
        if len(ranked) < 2:
            raise ValueError(
                f"The vocabulary has {len(ranked)} words, and at least 2 are needed. The "
                f"{len(store):,} documents hold {store.num_tokens:,} tokens, with {len(keys):,} "
                "distinct words that are not stop words, numbers or punctuation; "
                f"{frequent.sum():,} of those reach min_count={min_count}, and {len(ranked)} of "
                f"these are within max_doc_share={settings.max_doc_share}. Add text, check the "
                "language, or relax stop_words, min_count and max_doc_share."
            )
        vocabulary = cls(ranked[: settings.max_vocab], store.attr)
        logger.info("Kept %d of %d words (min_count=%d).", len(vocabulary), len(keys), min_count)
        if settings.phrases is None:
            return vocabulary
        return vocabulary._with_phrases(find_phrases(store, vocabulary.token2id, settings.phrases))

    def _with_phrases(self, pairs: list[tuple[int, int]]) -> "Vocabulary":
        ids = dict(self.token2id)
        rows = [
            (left, right, ids.setdefault(f"{self.words[left]}_{self.words[right]}", len(ids)))
            for left, right in pairs
        ]
        return Vocabulary(ids, self.attr, np.array(rows, np.int32).reshape(-1, 3))

    def spelling(self, word: str) -> str:
        """A word or phrase as a user types it, spelled as the vocabulary has it."""
        if word in self.token2id:
            return word
        word = key_of(word.strip().lower(), self.attr)
        return word if word in self.token2id else "_".join(word.split())

    def ids(self, keys: Sequence[str]) -> np.ndarray:
        """int32 ids of keys, as `key_of` spells them."""
        return np.array([self.token2id.get(key, -1) for key in keys], np.int32)

    def lookup(self, hashes: np.ndarray, strings: StringStore) -> np.ndarray:
        """int32 ids from spaCy's hashes of the tokens' `attr`."""
        if self.attr == "LEMMA":  # Lemmas keep their case, so their hashes are not ours.
            distinct, inverse = np.unique(hashes, return_inverse=True)
            return self.ids([key_of(strings[h], self.attr) for h in distinct.tolist()])[inverse]
        at = np.searchsorted(self._hashes, hashes).clip(max=len(self._hashes) - 1)
        return np.where(self._hashes[at] == hashes, self._ids[at], np.int32(-1))

    def to_bundle(self) -> Bundle:
        arrays = {**pack_strings("words", self.words), "phrases": self.phrases.rows}
        return Bundle(KIND, {"attr": self.attr}, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "Vocabulary":
        attr, words = bundle.value("attr", str), Strings(bundle, "words").tolist()
        if attr not in ATTRS or not words or len(set(words)) != len(words):
            raise bundle.damaged("its words are missing or repeated, or its attr is unknown")
        return cls(words, attr, bundle.array("phrases", np.int32, (None, 3), 0, len(words) - 1))


def _count_words(
    store: TokenStore, stop_words: Collection[str]
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The candidate words, their occurrences, and the number of documents that hold each."""
    index: dict[str, int] = {}
    totals = np.zeros((2, 0), np.int64)
    for shard in store.shards:
        if len(index) > _MAX_CANDIDATES:
            keep = np.flatnonzero(totals[0] > np.sort(totals[0])[-_MAX_CANDIDATES // 2])
            names = list(index)
            index, totals = {names[old]: new for new, old in enumerate(keep)}, totals[:, keep]
        keys = shard.keys.tolist()
        local = [
            i
            for i, key in enumerate(keys)
            if key in index or (key not in stop_words and is_word(key))
        ]
        rows = [index.setdefault(keys[i], len(index)) for i in local]
        totals = np.pad(totals, ((0, 0), (0, len(index) - totals.shape[1])))
        totals[0, rows] += shard.counts[local]
        totals[1, rows] += shard.document_counts[local]
    return list(index), totals[0], totals[1]
