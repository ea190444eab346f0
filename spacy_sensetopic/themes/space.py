"""The space that themes, search and codes share: a document is the sum of its words' vectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from gensim_ext import EncodedCorpus, frozen, kernel
from gensim_ext.runtime.lazy import cached
from gensim_ext.runtime.memo import HashMemo
from gensim_ext.runtime.vectors import unit
from gensim_ext.storage.records import Array, Record

if TYPE_CHECKING:
    from spacy.tokens import Doc

    from gensim_ext import HCTModel

    from ..corpus import TokenStore

# About the 256 pieces that sentence encoders are trained to read.
ENCODED_CHARACTERS = 1_000
# A token's role. A sign has no letter or digit: punctuation, an emoji, a line break.
WORD, STOP_WORD, SIGN, NEGATION = range(4)
# The row of the words that say nothing themselves. Its vector stays zero.
SILENT = 0
# A negation applies to the next known word, if no sign comes first: "not at all very loud".
_NEGATION_REACH = 4
# The sentence vector's length beside ours, which is 1. Tuned on banking77 and StackOverflow.
_SENTENCE_WEIGHT = 1.75


@dataclass(frozen=True, eq=False)
class SentenceEncoder(Record):
    """A pretrained encoder, loaded on first use.

    Attributes:
        config: the block that makes the front end.
        identity: of the weights that the themes were found with.
        mean: the corpus's mean unit vector, which every text shares.
    """

    config: dict[str, Any]
    identity: str
    mean: Annotated[np.ndarray, Array(np.float32, None)]
    device: str = field(default="cpu", compare=False)

    @cached
    def front_end(self) -> Any:
        from ..encoders import resolve_front_end

        front_end: Any = resolve_front_end(self.config)
        front_end.use_device(self.device)
        return front_end

    def __call__(self, texts: Sequence[str], query: bool = False) -> np.ndarray:
        from ..encoders import EncoderMismatchError

        if self.front_end.identity != self.identity:
            raise EncoderMismatchError(
                f"The sentence encoder {self.config['name']} has other weights than when these "
                "themes were found. Restore it, or find them again with pipe.fit_themes(texts)."
            )
        openings = [text[:ENCODED_CHARACTERS] for text in texts]
        vectors = self.front_end.encode_texts(openings, query=query)
        worded = np.array([any(map(str.isalnum, text)) for text in texts], bool)
        return unit(unit(vectors) - self.mean) * worded[:, None]


@dataclass(frozen=True, eq=False)
class DocumentSpace(Record):
    """A typical word's vector has the length 1, and a vague one's less.

    Attributes:
        rows: where each word's vector is in `vectors`, as it stands and when it is negated.
        negations, stop_words: the tokens of those roles, in lower case.
        missed: for each role, what a token without a vector counts as, in typical words.
    """

    vectors: Annotated[np.ndarray, Array(np.float16, "R", None)]
    rows: Annotated[np.ndarray, Array(np.int32, "V", 2, low=0, below="R")]
    negations: list[str] = field(default_factory=list)
    stop_words: list[str] = field(default_factory=list)
    missed: tuple[float, float, float, float] = (0.75, 0, 0, 0)
    encoder: SentenceEncoder | None = None

    @classmethod
    def of_topics(cls, hct: "HCTModel") -> "DocumentSpace":
        """A rougher space for a model without themes: the words' centred global vectors."""
        roots, uses = np.sqrt(hct.global_vectors), hct.word_topic_counts.sum(axis=1) + 1
        rows = np.arange(len(roots), dtype=np.int32).repeat(2).reshape(-1, 2)
        return cls((roots - uses @ roots / uses.sum()).astype(np.float32), rows)

    @property
    def width(self) -> int:
        return self.vectors.shape[1] + (len(self.encoder.mean) if self.encoder else 0)

    @cached
    def _table(self) -> np.ndarray:
        return self.vectors.astype(np.float32)

    @cached
    def _known_roles(self) -> HashMemo:
        return HashMemo()

    @cached
    def _listed_roles(self) -> dict[str, int]:
        stop_words = dict.fromkeys(self.stop_words, STOP_WORD)
        return stop_words | dict.fromkeys(self.negations, NEGATION)

    def roles(self, tokens: Sequence[str]) -> np.ndarray:
        """int8: the role of each token's text."""
        return np.array([self._role(token) for token in tokens], np.int8)

    def _role(self, token: str) -> int:
        return self._listed_roles.get(token.lower(), WORD if any(map(str.isalnum, token)) else SIGN)

    def read(self, corpus: EncodedCorpus, roles: np.ndarray) -> EncodedCorpus:
        """Each token's row of `vectors`, or -1."""
        known = corpus.tokens >= 0
        marks = np.flatnonzero(known | (roles >= SIGN))
        before, after = marks[:-1], marks[1:]
        # A negation with a vector starts a phrase, such as "not_working", and ends with it.
        alone = ~known[before] | (self.rows[corpus.tokens[before], 0] == SILENT)
        reached = (roles[before] == NEGATION) & alone & (after - before <= _NEGATION_REACH)
        before, after = before[reached], after[reached]
        documents = np.searchsorted(corpus.offsets, [before, after], "right")
        negated = np.zeros(len(known), np.int8)
        negated[after] = documents[0] == documents[1]
        return EncodedCorpus(np.where(known, self.rows[corpus.tokens, negated], -1), corpus.offsets)

    def embed(
        self,
        corpus: EncodedCorpus,
        texts: Callable[[], Sequence[str]],
        roles: np.ndarray,
        query: bool = False,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the documents' unit vectors, and how much of each document its vector explains.

        The second is from 0 to 1, and 0 without a known word. `corpus` has an id or -1 for every
        token. `texts` is called only if there is a sentence encoder, which may read a `query`
        in another way than a document.
        """
        rows = self.read(corpus, roles).tokens
        sums = np.zeros((len(corpus), self.vectors.shape[1]), np.float32)
        _add_words(frozen(rows), frozen(corpus.offsets), frozen(self._table), sums)
        owners = np.repeat(np.arange(len(corpus)), np.diff(corpus.offsets))
        missed = np.bincount(owners, np.take(self.missed, roles) * (rows < 0), len(corpus))
        energy = np.square(sums).sum(axis=1)
        explained = np.sqrt(energy / np.maximum(energy + missed, 1e-12))
        if self.encoder is None:
            return unit(sums), explained
        sentences = _SENTENCE_WEIGHT * self.encoder(texts(), query)
        return unit(np.hstack([unit(sums), sentences])), explained

    def embed_docs(
        self, corpus: EncodedCorpus, docs: Sequence["Doc"]
    ) -> tuple[np.ndarray, np.ndarray]:
        """`embed` for the Docs whose tokens `corpus` numbers."""

        def role_at(place: int) -> int:
            number = int(corpus.offsets.searchsorted(place, "right")) - 1
            return self._role(docs[number][place - int(corpus.offsets[number])].text)

        orths = np.concatenate([np.zeros(0, np.uint64), *(doc.to_array("ORTH") for doc in docs)])
        roles = self._known_roles(orths, role_at)
        return self.embed(corpus, lambda: [doc.text for doc in docs], roles)

    def embed_stored(
        self, corpus: EncodedCorpus, store: "TokenStore", first: int, query: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """`embed` for documents of one shard of `store`, from the `first` on."""
        shard, local = store.locate(first)
        tokens = shard.tokens[shard.offsets[local] : shard.offsets[local + len(corpus)]]
        forms, places = np.unique(tokens >> 1, return_inverse=True)
        roles, numbers = self.roles(shard.forms.take(forms)), range(first, first + len(corpus))
        texts = (store.text(number, ENCODED_CHARACTERS) for number in numbers)
        return self.embed(corpus, lambda: list(texts), roles[places], query)


def nearest(vectors: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest centre and its cosine. Unlike BLAS, it rounds alike in any batch."""
    found, cosines = np.empty(len(vectors), np.int32), np.empty(len(vectors), np.float32)
    _find_nearest(frozen(vectors), frozen(centres), found, cosines)
    return found, cosines


@kernel
def _add_words(
    tokens: np.ndarray, offsets: np.ndarray, words: np.ndarray, sums: np.ndarray
) -> None:
    """A word counts by the root of its uses in the document."""
    uses = np.zeros(len(words), np.int32)
    for document in range(len(sums)):
        own, total = tokens[offsets[document] : offsets[document + 1]], sums[document]
        for word in own:
            if word >= 0:
                uses[word] += 1
        for word in own:
            if word >= 0 and uses[word]:
                weight, uses[word] = np.sqrt(np.float32(uses[word])), 0
                for d in range(len(total)):
                    total[d] += weight * words[word, d]


@kernel(fastmath={"reassoc", "contract"})
def _find_nearest(
    vectors: np.ndarray, centres: np.ndarray, found: np.ndarray, cosines: np.ndarray
) -> None:
    for row in range(len(vectors)):
        best, highest = 0, np.float32(-2)
        for centre in range(len(centres)):
            cosine = np.float32(0)
            for d in range(centres.shape[1]):
                cosine += vectors[row, d] * centres[centre, d]
            if cosine > highest:
                best, highest = centre, cosine
        found[row], cosines[row] = best, highest
