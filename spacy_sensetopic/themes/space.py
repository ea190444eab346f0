"""The space that themes and search share: a document is the sum of its words' vectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gensim_ext import Bundle, EncodedCorpus, HCTModel, frozen, kernel
from gensim_ext.runtime.vectors import unit

from .. import encoders

# About the 256 pieces that sentence encoders are trained to read.
ENCODED_CHARACTERS = 1_000
# The sentence vector's length beside ours, which is 1. Tuned on banking77 and StackOverflow.
_SENTENCE_WEIGHT = 1.75
# A token without a vector counts as this share of a typical word, pointing nowhere.
_UNKNOWN_ENERGY = 0.25


@dataclass(frozen=True, eq=False)
class SentenceEncoder:
    """A pretrained encoder, loaded on first use.

    Attributes:
        config: the block that makes the front end.
        identity: of the weights that the themes were found with.
        mean: float32 (width,), the corpus's mean unit vector, which every text shares.
    """

    config: dict[str, Any]
    identity: str
    mean: np.ndarray
    device: str = "cpu"

    @cached_property
    def front_end(self) -> Any:
        front_end: Any = encoders.resolve_front_end(self.config)
        front_end.use_device(self.device)
        return front_end

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        if self.front_end.identity != self.identity:
            raise encoders.EncoderMismatchError(
                f"The sentence encoder {self.config['name']} has other weights than when these "
                "themes were found. Restore it, or find them again with pipe.fit_themes(texts)."
            )
        vectors = self.front_end.encode_texts([text[:ENCODED_CHARACTERS] for text in texts])
        worded = np.array([any(map(str.isalnum, text)) for text in texts], bool)
        return unit(unit(vectors) - self.mean) * worded[:, None]


@dataclass(frozen=True, eq=False)
class DocumentSpace:
    """`words` is float32 (V, D). A typical word has the length 1, and a vague one less."""

    words: np.ndarray
    encoder: SentenceEncoder | None = None

    @classmethod
    def of_topics(cls, hct: HCTModel) -> "DocumentSpace":
        """A rougher space for a model without themes: the words' centred global vectors."""
        roots, uses = np.sqrt(hct.global_vectors), hct.word_topic_counts.sum(axis=1) + 1
        return cls((roots - uses @ roots / uses.sum()).astype(np.float32))

    @property
    def width(self) -> int:
        return self.words.shape[1] + (len(self.encoder.mean) if self.encoder else 0)

    def sums(self, corpus: EncodedCorpus) -> np.ndarray:
        """float32 (documents, D). A word counts by the root of its uses in the document."""
        sums = np.zeros((len(corpus), self.words.shape[1]), np.float32)
        _add_words(frozen(corpus.tokens), frozen(corpus.offsets), frozen(self.words), sums)
        return sums

    def embed(
        self,
        corpus: EncodedCorpus,
        texts: Callable[[], Sequence[str]],
        lengths: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the documents' unit vectors, and how much of each document its vector explains.

        The second is from 0 to 1, and 0 without a known word. `texts` is called only if there is a
        sentence encoder. `lengths` counts the tokens, if `corpus` lacks the unknown ones.
        """
        sums = self.sums(corpus)
        known = np.diff(np.searchsorted(np.flatnonzero(corpus.tokens >= 0), corpus.offsets))
        unknown = (np.diff(corpus.offsets) if lengths is None else lengths) - known
        energy = np.square(sums).sum(axis=1)
        explained = np.sqrt(energy / np.maximum(energy + _UNKNOWN_ENERGY * unknown, 1e-12))
        if self.encoder is None:
            return unit(sums), explained
        return unit(np.hstack([unit(sums), _SENTENCE_WEIGHT * self.encoder(texts())])), explained

    def to_bundle(self) -> Bundle:
        bundle = Bundle("document-space", {}, {"words": self.words.astype(np.float16)})
        if self.encoder:
            bundle.meta = {"encoder": self.encoder.config, "identity": self.encoder.identity}
            bundle.arrays["mean"] = self.encoder.mean
        return bundle

    @classmethod
    def from_bundle(cls, bundle: Bundle, size: int, device: str) -> "DocumentSpace":
        words = bundle.array("words", np.float16, (size, None)).astype(np.float32)
        if (config := bundle.optional("encoder", dict)) is None:
            return cls(words)
        mean = bundle.array("mean", np.float32, (None,))
        return cls(words, SentenceEncoder(config, bundle.value("identity", str), mean, device))


def nearest(vectors: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest centre and its cosine. Unlike BLAS, it rounds alike in any batch."""
    found, cosines = np.empty(len(vectors), np.int32), np.empty(len(vectors), np.float32)
    _find_nearest(frozen(vectors), frozen(centres), found, cosines)
    return found, cosines


@kernel
def _add_words(
    tokens: np.ndarray, offsets: np.ndarray, words: np.ndarray, sums: np.ndarray
) -> None:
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
