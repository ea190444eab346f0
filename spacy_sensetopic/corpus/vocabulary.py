"""Which tokens count as words, and their ids. Both models share this one vocabulary."""

import logging
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from spacy.lang.lex_attrs import like_url
from spacy.strings import StringStore, get_string_id

from gensim_ext import Bundle
from gensim_ext.runtime.settings import CheckedSettings, number, whole

from .keys import ATTRS, key_of
from .phrases import PhraseSettings, PhraseTable, find_phrases
from .shard import TokenShard
from .store import TokenStore
from .strings import Strings, pack_strings

logger = logging.getLogger(__name__)

KIND = "vocabulary"
MAX_WORD_LENGTH = 50
# Inside "covid-19", "u.s.", "c++", a merged "new york", and Persian and Indic words.
_JOINERS = frozenset("-'’._+#&·/ \u200c\u200d")
# Beyond this many distinct candidates the rarest are forgotten, so that counting stays bounded.
_MAX_CANDIDATES = 3_000_000


def _check_words(name: str, words: Any) -> Collection[str]:
    if isinstance(words, str) or not isinstance(words, Collection):
        raise ValueError(f"{name} is {words!r}. Set it to a list of words.")
    return words


@dataclass(frozen=True, kw_only=True)
class VocabularySettings(CheckedSettings):
    """stop_words: lower-case words to leave out.
    min_count: occurrences that a word needs. None scales it from 1 to 5 with the corpus, and
        from 1,000 documents on also asks for three different documents.
    max_doc_share: words in a larger share of the documents are left out. A corpus about banks
        has "bank" everywhere, so the default keeps them all.
    max_vocab: at most this many words, the most widespread first.
    phrases: a `PhraseSettings` as a dict, or None to find none. Phrases follow the words.
    lang: the language whose negations and particles phrases may carry.
    """

    stop_words: Annotated[Collection[str], _check_words] = ()
    min_count: Annotated[int | None, whole(1)] = None
    max_doc_share: Annotated[float, number(0, 1, exclusive=True)] = 1.0
    max_vocab: Annotated[int, whole(2)] = 30_000
    phrases: dict[str, Any] | None = None
    lang: str = "xx"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.phrases is not None:
            PhraseSettings.of(**self.phrases)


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
    """Words in id order. Everything else, stop words included, has the id -1.

    `stop_words` are those that it was built without, or None if that is not known.
    """

    stop_words: frozenset[str] | None = None

    def __init__(
        self,
        words: Iterable[str],
        attr: str = "LOWER",
        phrases: np.ndarray | PhraseTable | None = None,
        stop_words: Iterable[str] | None = None,
    ) -> None:
        phrases = np.zeros((0, 3), np.int32) if phrases is None else phrases
        self.phrases = phrases if isinstance(phrases, PhraseTable) else PhraseTable(phrases)
        self.stop_words = None if stop_words is None else frozenset(stop_words)
        self.words = list(words)
        self.attr = attr
        self.token2id = {word: index for index, word in enumerate(self.words)}
        partners = {word: -2 - index for index, word in enumerate(self.phrases.partners)}
        self._key_codes = self.token2id | partners
        spellings = {unicodedata.normalize("NFD", word): i for word, i in self.token2id.items()}
        spellings |= self._key_codes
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
            new = [word for word in new if word not in base.phrases.partners]
            return cls(base.words + new[: settings.max_vocab], store.attr, base.phrases, stop_words)
        if len(ranked) < 2:
            raise ValueError(
                f"The vocabulary has {len(ranked)} words, and at least 2 are needed. The "
                f"{len(store):,} documents hold {store.num_tokens:,} tokens, with {len(keys):,} "
                "distinct words that are not stop words, numbers or punctuation; "
                f"{frequent.sum():,} of those reach min_count={min_count}, and {len(ranked)} of "
                f"these are within max_doc_share={settings.max_doc_share}. Add text, check the "
                "language, or relax stop_words, min_count and max_doc_share."
            )
        vocabulary = cls(ranked[: settings.max_vocab], store.attr, None, stop_words)
        logger.info("Kept %d of %d words (min_count=%d).", len(vocabulary), len(keys), min_count)
        if settings.phrases is None:
            return vocabulary
        return vocabulary._with_phrases(
            find_phrases(store, vocabulary.words, vocabulary.ids, settings.lang, settings.phrases)
        )

    def _with_phrases(self, pairs: list[tuple[str, str]]) -> "Vocabulary":
        ids = dict(self.token2id)
        partners = sorted({word for pair in pairs for word in pair if word not in ids})
        codes = ids | {word: -2 - index for index, word in enumerate(partners)}
        rows = [
            (codes[left], codes[right], ids.setdefault(f"{left}_{right}", len(ids)))
            for left, right in pairs
        ]
        table = PhraseTable(np.array(rows, np.int32).reshape(-1, 3), partners)
        return Vocabulary(ids, self.attr, table, self.stop_words)

    def spelling(self, word: str) -> str:
        """A word or phrase as a user types it, spelled as the vocabulary has it."""
        if word in self.token2id:
            return word
        word = key_of(word.strip().lower(), self.attr)
        return word if word in self.token2id else "_".join(word.split())

    def ids(self, keys: Sequence[str]) -> np.ndarray:
        """int32 ids of keys, as `key_of` spells them."""
        return np.array([self._key_codes.get(key, -1) for key in keys], np.int32)

    def encode(self, shard: TokenShard) -> np.ndarray:
        """An int32 id for each of a shard's tokens. A phrase's is at its first token."""
        ids = np.repeat(self.ids(shard.keys.tolist())[shard.form_keys], 2)[shard.tokens]
        self.phrases.join(ids, shard.offsets)
        return ids

    def lookup(self, hashes: np.ndarray, strings: StringStore) -> np.ndarray:
        """int32 ids from spaCy's hashes of the tokens' `attr`."""
        if self.attr == "LEMMA":  # Lemmas keep their case, so their hashes are not ours.
            distinct, inverse = np.unique(hashes, return_inverse=True)
            return self.ids([key_of(strings[h], self.attr) for h in distinct.tolist()])[inverse]
        at = np.searchsorted(self._hashes, hashes).clip(max=len(self._hashes) - 1)
        return np.where(self._hashes[at] == hashes, self._ids[at], np.int32(-1))

    def to_bundle(self) -> Bundle:
        arrays = {**pack_strings("words", self.words), "phrases": self.phrases.rows}
        meta = {"attr": self.attr, "partners": list(self.phrases.partners)}
        if self.stop_words is not None:
            meta["stop_words"] = sorted(self.stop_words)
        return Bundle(KIND, meta, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "Vocabulary":
        attr, words = bundle.value("attr", str), Strings(bundle, "words").tolist()
        if attr not in ATTRS or not words or len(set(words)) != len(words):
            raise bundle.damaged("its words are missing or repeated, or its attr is unknown")
        partners = bundle.optional("partners", list, [])
        rows = bundle.array("phrases", np.int32, (None, 3), -1 - len(partners), len(words) - 1)
        return cls(words, attr, PhraseTable(rows, partners), bundle.optional("stop_words", list))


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
