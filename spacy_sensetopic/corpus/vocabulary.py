"""Which tokens count as words, and their ids. Both models share this one vocabulary."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from gensim_ext import Bundle
from gensim_ext.corpus.lower_case import read_rules
from gensim_ext.corpus.words import WordRules, is_word
from gensim_ext.runtime.lazy import cached
from gensim_ext.runtime.settings import CheckedSettings, number, whole

from .keys import ATTRS, KeyReader
from .phrases import PhraseSettings, PhraseTable, find_phrases
from .shard import TokenShard
from .store import TokenStore
from .strings import Strings, pack_strings

logger = logging.getLogger(__name__)

KIND = "vocabulary"
# Beyond this many distinct candidates the rarest are forgotten, so that counting stays bounded.
_MAX_CANDIDATES = 3_000_000
# Fewer texts share too few words to fit on, and no model of them could hide what they say.
_TOY_TEXTS = 20


@dataclass(frozen=True, kw_only=True)
class VocabularySettings(CheckedSettings):
    """stop_words: lower-case words to leave out.
    min_count: occurrences that a word needs. None scales it from 1 to 5 with the corpus, and
        leaves out a word that one short text alone uses. From 1,000 documents on it asks for three.
    max_doc_share: words in a larger share of the documents are left out. A corpus about banks
        has "bank" everywhere, so the default keeps them all.
    max_vocab: at most this many words, the most widespread first.
    phrases: a `PhraseSettings` as a dict, or None to find none. Phrases follow the words.
    lang: the language whose negations and particles phrases may carry.
    """

    stop_words: Any = ()
    min_count: Annotated[int | None, whole(1)] = None
    max_doc_share: Annotated[float, number(0, 1, exclusive=True)] = 1.0
    max_vocab: Annotated[int, whole(2)] = 30_000
    phrases: dict[str, Any] | None = None
    lang: str = "xx"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.phrases is not None:
            PhraseSettings.of(**self.phrases)


class Vocabulary:
    """Words in id order. Everything else, stop words included, has the id -1.

    `stop_words` are those that it was built without, or None for all of spaCy's.
    """

    def __init__(
        self,
        words: Iterable[str],
        attr: str = "LOWER",
        phrases: PhraseTable | None = None,
        stop_words: Iterable[str] | None = None,
        rules: WordRules | None = None,
    ) -> None:
        self.phrases = phrases or PhraseTable(np.zeros((0, 3), np.int32))
        self.stop_words = None if stop_words is None else frozenset(stop_words)
        self.words = list(words)
        self.attr = attr
        self.rules = rules or WordRules()
        self.token2id = {word: index for index, word in enumerate(self.words)}

    @cached
    def _key_ids(self) -> dict[str, int]:
        """A word is shown as the corpus spells it, such as "straße", and found by its key."""
        folded = {self.rules.fold(word): index for word, index in self.token2id.items()}
        return folded | self.token2id

    @cached
    def _codes(self) -> dict[str, int]:
        return self._key_ids | _partner_codes(self.phrases.partners)

    @cached
    def read(self) -> KeyReader:
        """`read(docs)` gives their tokens' codes, which `phrases.join` makes into ids."""
        return KeyReader(self.rules, self.attr, self._codes)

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
        earlier_texts: int = 0,
    ) -> "Vocabulary":
        """Choose the words of `store`. With `base`, its words keep their ids and new ones follow.

        `max_vocab` then limits the new words, since a full vocabulary could otherwise learn none.
        The phrases stay those of `base`: a new one would take occurrences from its words' senses.
        `earlier_texts` counts the documents that `base` came from.
        """
        settings = settings or VocabularySettings()
        store = store if base is None else store.under(base.rules)
        rules = store.rules
        stop_words = {rules.fold(word) for word in settings.stop_words}
        # The key of "etc." is "etc".
        stop_words |= {word[:-1] for word in stop_words if word.find(".") == len(word) - 1 > 0}
        keys, (counts, spread, cover) = _count_words(store, stop_words)
        min_count, widespread = settings.min_count, np.ones(len(keys), bool)
        if min_count is None:
            min_count = (1, 2, 3, 5)[np.searchsorted([2_000, 20_000, 100_000], counts.sum())]
            if len(store) >= 1_000 and min_count == 5:
                widespread = spread >= 3
            elif len(store) + earlier_texts >= _TOY_TEXTS:
                widespread = cover >= 2
        frequent = (counts >= min_count) & widespread
        kept = np.flatnonzero(frequent & (spread <= settings.max_doc_share * len(store)))
        # Spread counts as much as frequency, so one long table cannot fill the vocabulary.
        weight = (counts * spread.astype(float)).tolist()
        ranked = [keys[i] for i in sorted(kept.tolist(), key=lambda i: (-weight[i], keys[i]))]
        if base is not None:
            new = [key for key in ranked if key not in base._codes][: settings.max_vocab]
            words = base.words + _usual_spellings(store, new)
            return cls(words, store.attr, base.phrases, stop_words, rules)
        if len(ranked) < 2:
            raise ValueError(
                f"The vocabulary has {len(ranked)} words, and at least 2 are needed. The "
                f"{len(store):,} documents hold {store.num_tokens:,} tokens, with {len(keys):,} "
                "distinct words that are not stop words, numbers or punctuation; "
                f"{frequent.sum():,} of those reach min_count={min_count} (unless you set that, in "
                f"several texts), and {len(ranked)} of these are within max_doc_share="
                f"{settings.max_doc_share}. Add text, check the language, or relax stop_words, "
                "min_count and max_doc_share."
            )
        words = _usual_spellings(store, ranked[: settings.max_vocab])
        vocabulary = cls(words, store.attr, None, stop_words, rules)
        logger.info("Kept %d of %d words (min_count=%d).", len(vocabulary), len(keys), min_count)
        if settings.phrases is None:
            return vocabulary
        return vocabulary._with_phrases(
            find_phrases(store, vocabulary.words, vocabulary.ids, settings.lang, settings.phrases)
        )

    def _with_phrases(self, pairs: list[tuple[str, str]]) -> "Vocabulary":
        ids = dict(self.token2id)
        partners = sorted({word for pair in pairs for word in pair if word not in self._key_ids})
        codes = self._key_ids | _partner_codes(partners)
        rows = [
            (codes[left], codes[right], ids.setdefault(f"{left}_{right}", len(ids)))
            for left, right in pairs
        ]
        table = PhraseTable(np.array(rows, np.int32).reshape(-1, 3), partners)
        return Vocabulary(ids, self.attr, table, self.stop_words, self.rules)

    def spelling(self, word: str) -> str:
        """A word or phrase as a user types it, spelled as the vocabulary has it."""
        if word in self.token2id:
            return word
        folded = self.rules.fold(word.strip())
        joined = "_".join(folded.split())
        for key in (folded, joined, folded.rstrip(".")):
            if key in self._key_ids:
                return self.words[self._key_ids[key]]
        return joined

    def ids(self, keys: Sequence[str]) -> np.ndarray:
        """int32 ids of words or of their keys."""
        return np.array([self._key_ids.get(key, -1) for key in keys], np.int32)

    def encode(self, shard: TokenShard) -> np.ndarray:
        """An int32 id for each of a shard's tokens. A phrase's is at its first token."""
        codes = np.array([self._codes.get(key, -1) for key in shard.keys.tolist()], np.int32)
        ids = np.repeat(codes[shard.form_keys], 2)[shard.tokens]
        self.phrases.join(ids, shard.offsets)
        return ids

    def to_bundle(self) -> Bundle:
        arrays = {**pack_strings("words", self.words), "phrases": self.phrases.rows}
        meta = {"attr": self.attr, "partners": list(self.phrases.partners), **self.rules.meta}
        meta["stop_words"] = None if self.stop_words is None else sorted(self.stop_words)
        return Bundle(KIND, meta, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "Vocabulary":
        attr, words = bundle.value("attr", str), Strings(bundle, "words").tolist()
        if attr not in ATTRS or not words or len(set(words)) != len(words):
            raise bundle.damaged("its words are missing or repeated, or its attr is unknown")
        partners = bundle.value("partners", list)
        rows = bundle.array("phrases", np.int32, (None, 3), -1 - len(partners), len(words) - 1)
        stop_words, rules = bundle.value("stop_words", (list, type(None))), read_rules(bundle)
        return cls(words, attr, PhraseTable(rows, partners), stop_words, rules)


def _partner_codes(partners: Sequence[str]) -> dict[str, int]:
    return {word: -2 - index for index, word in enumerate(partners)}


def _usual_spellings(store: TokenStore, keys: list[str]) -> list[str]:
    """For each key, the commonest of the lower-case spellings that fold to it."""
    rules, uses = store.rules, {key: Counter({key: 0}) for key in keys}
    for shard in store.shards:
        counts = np.bincount(shard.tokens >> 1, minlength=len(shard.forms)).tolist()
        forms = zip(shard.forms.tolist(), shard.keys.take(shard.form_keys), counts, strict=True)
        for text, key, count in forms:
            if key in uses and rules.fold(text) == key:
                # Capitals hide the differences, as in "STRASSE".
                uses[key][rules.spell(text)] += 0 if text.isupper() else count
    return [uses[key].most_common(1)[0][0] for key in keys]


def _count_words(store: TokenStore, stop_words: Collection[str]) -> tuple[list[str], np.ndarray]:
    """The candidate words, and (3, words): their occurrences, documents and `TokenShard.cover`."""
    index: dict[str, int] = {}
    totals = np.zeros((3, 0), np.int64)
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
        totals[:, rows] += np.stack([shard.counts, shard.document_counts, shard.cover])[:, local]
    return list(index), totals
