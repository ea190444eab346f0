"""The words that could replace each sense of a word, and the names made from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from gensim_ext.runtime.vectors import unit, whitening

from ..encoders import word_predictor
from .candidates import choose_candidates, weigh_candidates
from .clustering import SEVERAL_DOCUMENTS
from .features import RowReader, field_of
from .table import LISTED_WORDS

_POOL = 15_000  # The most frequent words. Rarer ones have poor vectors and make odd substitutes.
_LEARNED = 8  # Uses. JTW knows too little of a rarer word to offer it.
_CANDIDATES = 300  # A word's nearest in the output table, when the model has not seen the word.
_CLOSENESS = 10.0  # Logits for each unit of cosine with the word: fitting the slot is not enough.
_TEMPERATURE = 0.8  # Sharper than the model's own, which is spread over all that could be said.
_COSINE_LOGITS = 12.0  # For a JTW with no decoder of slots, whose scores are cosines.
_MODEL_TEMPERATURE = 2.0  # A masked language model that sees the word is too sure.
_USES = 40  # Of a sense. More change little.
_SURVEYED = 100  # Uses of a word from which the variety of its substitutes is measured.
_FREQUENCY = 0.4  # The share of the decoder's bias. With all of it, common words fit anywhere.
_TABLE_WIDTH = 128


@dataclass(frozen=True, eq=False)
class Substituter:
    """A word w fits a use by `slots(view, rows) @ outputs[w] + biases[w]`.

    Attributes:
        pool: the words that may be offered.
        sees_word: whether a slot knows its own word, as a masked language model's does here.
    """

    words: Sequence[str]
    slots: RowReader
    outputs: np.ndarray
    biases: np.ndarray
    pool: np.ndarray
    sees_word: bool

    @classmethod
    def of(cls, jtw: Any, encoder: Any, words: Sequence[str], counts: np.ndarray) -> "Substituter":
        """Take a masked language model's own scores, or else JTW's."""
        head = word_predictor(encoder, words)
        allowed = counts * (counts >= _LEARNED)
        if head is not None:
            allowed = counts * (counts >= SEVERAL_DOCUMENTS) * head.known
        pool = np.argsort(-allowed, kind="stable")[: min(_POOL, np.count_nonzero(allowed))]
        if head is not None:
            table = head.output_vectors / _MODEL_TEMPERATURE, head.output_bias / _MODEL_TEMPERATURE
            return cls(words, lambda v, at: head.slots(v.encoded(at, "inputs")), *table, pool, True)
        if field_of(jtw) == "slot":
            table = jtw.output_vectors, _FREQUENCY * jtw.output_bias
            return cls(words, lambda view, at: view.encoded(at, "slot"), *table, pool, False)
        centre = np.mean(jtw.word_means, axis=0)
        table = _COSINE_LOGITS * unit(jtw.word_means - centre), np.zeros(len(words), np.float32)
        return cls(words, lambda v, at: unit(v.encoded(at, "mean") - centre), *table, pool, False)

    @cached_property
    def directions(self) -> np.ndarray:
        """(V, width) unit vectors, whitened so that a cosine means the same in every model."""
        centre = self.outputs[self.pool].sum(axis=0) / max(len(self.pool), 1)
        pooled = (self.outputs[self.pool] - centre).astype(np.float64)
        axes = whitening(pooled.T @ pooled, 1.0, 1e-2)[:, :_TABLE_WIDTH].astype(np.float32)
        return unit((self.outputs - centre) @ axes)

    @cached_property
    def _pooled(self) -> tuple[np.ndarray, np.ndarray]:
        return self.outputs[self.pool], self.directions[self.pool]

    @cached_property
    def _spellings(self) -> tuple[np.ndarray, np.ndarray]:
        """All words' letters end to end, and where each word starts."""
        letters = np.fromiter(map(ord, "".join(self.words)), np.int32)
        return letters, np.cumsum([0, *map(len, self.words)])

    def cosines(self, words: np.ndarray) -> np.ndarray:
        """Return (words, pool)."""
        return self.directions[words] @ self._pooled[1].T

    def survey(
        self, word: int, cosines: np.ndarray, slots: np.ndarray
    ) -> tuple[tuple[np.ndarray, np.ndarray], float]:
        """Return what `weigh` does for a single sense, and the variety of the word's substitutes.

        The variety is the mean squared Hellinger distance between two uses' distributions: 0 if
        the same words could replace the word everywhere, and 1 if no two uses share any.
        """
        slots = slots[:_SURVEYED]
        shares = np.full((1, len(slots)), 1 / max(len(slots), 1), np.float32)
        return self._distributions(word, cosines, slots, shares)

    def weigh(
        self, word: int, cosines: np.ndarray, slots: np.ndarray, labels: np.ndarray, senses: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return a word's candidates (C,), and each sense's mean distribution over them (S, C).

        Args:
            cosines: (pool,), the word's with each.
            slots, labels: of its uses, in random order.
        """
        members = labels == np.arange(senses)[:, None]
        members &= members.cumsum(axis=1) <= _USES
        uses = members.any(axis=0)
        shares = members[:, uses] / members.sum(axis=1, keepdims=True).clip(1)
        return self._distributions(word, cosines, slots[uses], shares.astype(np.float32, "C"))[0]

    def _distributions(
        self, word: int, cosines: np.ndarray, slots: np.ndarray, shares: np.ndarray
    ) -> tuple[tuple[np.ndarray, np.ndarray], float]:
        """Return what `survey` does, with a mean for each row of `shares`, (S, uses)."""
        slots, promise, outputs = slots.astype(np.float32, "C"), cosines, self._pooled[0]
        if self.sees_word:
            logits = slots @ outputs.T + self.biases[self.pool]
            promise = softmax(logits, axis=1).mean(axis=0) if logits.size else cosines
        promise = np.asarray(promise, np.float32)
        near = choose_candidates(word, promise, _CANDIDATES, self.pool, *self._spellings)
        candidates = self.pool[near]
        biases, temperature = self.biases[candidates], 1.0
        if not self.sees_word:
            biases, temperature = biases + _CLOSENESS * cosines[near], _TEMPERATURE
        means, variety = weigh_candidates(near, outputs, biases, slots, shares, temperature)
        return (candidates, means), variety


def best_substitutes(candidates: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return int32 (S, 10), padded with -1. A word that fits several senses counts less."""
    scores = weights * weights / weights.sum(axis=0).clip(1e-30)
    order = np.argsort(-scores, axis=1, kind="stable")[:, :LISTED_WORDS]
    best = np.full((len(weights), LISTED_WORDS), -1, np.int32)
    best[:, : order.shape[1]] = np.where(weights.any(axis=1, keepdims=True), candidates[order], -1)
    return best


def name_senses(word: str, choices: Sequence[Sequence[str]]) -> list[str]:
    """Name each sense by its first two choices that no earlier sense has: "lead (zinc, iron)"."""
    names, taken = [], set()
    for number, own in enumerate(choices):
        chosen = [other for other in dict.fromkeys(own) if other not in taken][:2]
        taken.update(chosen)
        if chosen:
            names.append(f"{word} ({', '.join(chosen)})")
        else:
            names.append(word if len(choices) == 1 else f"{word}#{number}")
    return names
