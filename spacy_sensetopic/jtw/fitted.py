"""What a trained JTW model answers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gensim.corpora import Dictionary
from gensim.matutils import argsort
from gensim.models import KeyedVectors
from gensim.models.basemodel import BaseTopicModel
from scipy.special import softmax

from gensim_ext import EncodedCorpus, check_choice, check_int, encode_documents, frozen
from gensim_ext.corpus.dictionary import make_dictionary
from gensim_ext.runtime.devices import usable_device
from gensim_ext.runtime.lazy import cached
from gensim_ext.runtime.vectors import unit

from .encoder import CPUEncoder, Encoding
from .parameters import Weights
from .sample import check_inputs
from .saved import SavedJTW
from .settings import JTWSettings
from .similarity import REPEAT, SubstituteScorer, gaussian_kl
from .text import TokenIds
from .training import History
from .windows import ALL, UNKNOWN_PIVOT, Windows, find_windows

RESOURCES = ("device", "_resources")
"""Where a model runs, which is not saved."""


class FittedJTW(BaseTopicModel):
    """The read-only half of `JTWModel`."""

    settings: JTWSettings
    id2word: Dictionary
    fillers: Sequence[str]
    history: History
    device: str
    num_terms: int  # V
    num_topics: int  # K
    vector_size: int  # D
    input_width: int | None  # Of the encoder's vectors, or None for a model over words.
    word_means: np.ndarray  # (V, D): each word's posterior mean, averaged over its occurrences
    word_sigmas: np.ndarray  # (V, D): its σ, likewise
    word_topics: np.ndarray  # (V, K): its ζ, likewise (Section 5.5)
    _saved: SavedJTW
    _weights: Weights

    def _adopt(self, saved: SavedJTW) -> None:
        """Answer from `saved`, and forget all that was derived from earlier weights."""
        means, sigmas, topics = map(frozen, saved.statistics.tables())
        state = self.__dict__ = {k: value for k, value in vars(self).items() if k in RESOURCES}
        state["settings"], state["num_topics"] = JTWSettings.of(**saved.settings), topics.shape[1]
        state["num_terms"], state["vector_size"] = means.shape
        self._saved, self._weights, self.history = saved, saved.weights, saved.history
        self.id2word, self.fillers = make_dictionary(saved.words), saved.fillers
        self.random_state, self.input_width = saved.random_state, saved.input_width
        self.word_means, self.word_sigmas, self.word_topics = means, sigmas, topics

    @cached
    def word_directions(self) -> np.ndarray:
        """float16 (V + 1, D): `word_means` at length 1, and last a row of zeros for the id -1."""
        return np.pad(unit(self.word_means), ((0, 1), (0, 0))).astype(np.float16)

    @cached
    def pivot_vectors(self) -> np.ndarray:
        """(V, D): what a word itself adds to its tokens' means. The rest is their context."""
        return frozen(self._weights["gains"][0] * self._weights["pivot"])

    @property
    def output_vectors(self) -> np.ndarray:
        """(V, D): the decoder's rows (Equation 5). A word's logit is its row · z + its bias."""
        return frozen(self._weights["output"][:, :-1])

    @property
    def output_bias(self) -> np.ndarray:
        """(V,): the decoder's bias for each word."""
        return frozen(self._weights["output"][:, -1])

    @cached
    def token_ids(self) -> TokenIds:
        """The ids that `read` gives: the words', and after them the fillers'."""
        return TokenIds(self._saved.words, self.fillers)

    @cached
    def _encoders(self) -> dict[str, Callable[[Windows], Encoding]]:
        return {}

    @cached
    def substitute_scores(self) -> SubstituteScorer:
        """Scores words as substitutes in many uses at once."""
        return SubstituteScorer(self._weights, self.word_means, self.settings.bag_size)

    def _encode(self, windows: Windows) -> Encoding:
        if (device := usable_device(self.device)) not in self._encoders and device == "cpu":
            self._encoders[device] = CPUEncoder(self._weights, self.settings)
        elif device not in self._encoders:
            from .torch_encoder import TorchEncoder

            self._encoders[device] = TorchEncoder(self._weights, self.settings, device)
        return self._encoders[device](windows)

    def read(self, batch: Any) -> EncodedCorpus:
        """Return an id for every token: a word's, a filler's from `num_terms` up, or -1."""
        if isinstance(batch, EncodedCorpus):
            batch.check_ids(self.num_terms + len(self.fillers))
            return batch
        return encode_documents(batch, self.token_ids, self.num_terms)

    def encode(self, batch: Any, inputs: Any = None) -> Encoding:
        """Return the posterior of every token, documents end to end.

        Args:
            batch: documents, as token lists, id lists or an `EncodedCorpus`. Give all their tokens,
                stop words and punctuation too. An unknown token gets its row from its neighbours.
            inputs: over an encoder, its vectors (tokens, input_width).
        """
        found = self._encode(self._windows(self.read(batch), inputs))
        return found if inputs is None else replace(found, inputs=np.asarray(inputs, np.float32))

    def encode_at(self, batch: Any, positions: Any) -> Encoding:
        """Return the rows `positions` of `encode(batch)`, at the cost of those alone."""
        text, positions = self.read(batch), np.asarray(positions, np.int64)
        if len(positions):
            for end in (positions.min(), positions.max()):
                check_int("A position", end, 0, len(text.tokens) - 1)
        return self._encode(self._windows(text, None, positions))

    def sentence_topics(self, tokens: Any, inputs: Any = None) -> np.ndarray:
        """Return a sentence's topic distribution (K,): the mean ζ of its known tokens."""
        batch = self.read([tokens])
        known = (batch.tokens >= 0) & (batch.tokens < self.num_terms)
        topics = self.encode(batch, inputs).topics[known]
        if len(topics) == 0:
            return np.full(self.num_topics, 1 / self.num_topics, np.float32)
        return topics.mean(axis=0, dtype=np.float64).astype(np.float32)

    def get_term_topics(self, word: str | int) -> list[tuple[int, float]]:
        """Return a word's (topic, probability) pairs, in topic order."""
        return list(enumerate(self.word_topics[self._word_id(word)].tolist()))

    def keyed_vectors(self) -> KeyedVectors:
        """Return a copy of `word_means` as Gensim `KeyedVectors`, in id order."""
        vectors = KeyedVectors(self.vector_size)
        vectors.add_vectors(self._saved.words, np.array(self.word_means))
        return vectors

    def similarity(self, word: str | int, other: str | int, *, measure: str = "cosine") -> float:
        """Compare two words by the cosine of their means, or by "kl": minus their symmetric KL.

        Higher is closer under both measures.
        """
        rows = [self._word_id(word), self._word_id(other)]
        means, sigmas = self.word_means[rows], self.word_sigmas[rows]
        if check_choice("measure", measure, ("cosine", "kl")) == "cosine":
            return float(unit(means).prod(axis=0).sum())
        return -float(gaussian_kl(means, sigmas, means[::-1], sigmas[::-1]).mean())

    def substitutes(
        self,
        tokens: Any,
        position: int,
        candidates: Any = None,
        topn: int | None = 10,
        *,
        inputs: Any = None,
    ) -> list[tuple[str, float]]:
        """Rank replacements for `tokens[position]` as (word, score) pairs, best first.

        Args:
            tokens: one document, as words, as ids, or as `read` gives it.
            candidates: words to rank instead of the vocabulary. Unknown ones are left out, as is
                the word itself.
            topn: how many to return; None for all.
            inputs: over an encoder, its vectors (tokens, input_width).
        """
        batch = self.read(tokens if isinstance(tokens, EncodedCorpus) else [tokens])
        count = len(batch.tokens)
        position = check_int("position", position, -count, count - 1) % count
        ids = np.arange(self.num_terms)
        if candidates is not None:
            ids = np.unique(self.read([candidates]).tokens)
        ids = ids[(ids >= 0) & (ids < self.num_terms) & (ids != batch.tokens[position])]
        topn = len(ids) if topn is None else check_int("topn", topn, 0)
        window = self._windows(batch, inputs, [position])
        found = self._encode(window._replace(pivots=np.maximum(window.pivots, UNKNOWN_PIVOT)))
        # Candidates that a user gives have been chosen for their meaning already.
        words = window.pivots if candidates is None else None
        scores = self.substitute_scores(words, found.slot, found.mean)[0, ids]
        if candidates is None and found.slot is not None:
            side = self.settings.neighbours
            nearby = batch.tokens[max(position - side, 0) : position + side + 1]
            scores -= REPEAT * np.isin(ids, nearby)
        best = np.argsort(-scores, kind="stable")[:topn]
        return [(self.id2word[int(ids[index])], float(scores[index])) for index in best]

    def get_topics(self) -> np.ndarray:
        """Return the topics (K, V), rows summing to 1: softmax(β + topic_bias · b)."""
        return self._topics(slice(None))

    def get_topic_terms(self, topicid: int, topn: int = 10) -> list[tuple[int, float]]:
        """Return a topic's (word id, probability) pairs, best first."""
        topicid = check_int("topicid", topicid, 0, self.num_topics - 1)
        topic = self._topics(slice(topicid, topicid + 1))[0]
        return [(int(index), float(topic[index])) for index in argsort(topic, topn, reverse=True)]

    def show_topic(self, topicid: int, topn: int = 10) -> list[tuple[str, float]]:
        """Return a topic's (word, probability) pairs, best first."""
        return [(self.id2word[i], weight) for i, weight in self.get_topic_terms(topicid, topn)]

    def show_topics(
        self, num_topics: int = 10, num_words: int = 10, log: bool = False, formatted: bool = True
    ) -> list[tuple[int, Any]]:
        """Return the first `num_topics` topics, or all if it is negative, as `LdaModel` does."""
        show = self.print_topic if formatted else self.show_topic
        topics = range(self.num_topics)[: None if num_topics < 0 else num_topics]
        return [(topic, show(topic, num_words)) for topic in topics]

    def _topics(self, topics: slice) -> np.ndarray:
        beta = self._weights["beta"]
        logits = beta[:, :-1][:, topics].T + self.settings.topic_bias * beta[:, -1].astype(float)
        return np.ascontiguousarray(softmax(logits, axis=1), np.float32)

    def _require_inputs(self, inputs: Any) -> None:
        if inputs is None and self.input_width is not None:
            raise ValueError(
                f"This JTW model is over an encoder. Pass inputs, the encoder's vectors of width "
                f"{self.input_width}, with one row for every token."
            )
        if inputs is not None and self.input_width is None:
            raise ValueError("This JTW model was trained on words alone. Leave inputs out.")

    def _windows(self, batch: EncodedCorpus, inputs: Any, chosen: Any = ALL) -> Windows:
        self._require_inputs(inputs)
        if inputs is not None:
            inputs = check_inputs(inputs, len(batch.tokens), self.input_width)
        return find_windows(self._weights, batch, inputs, chosen=chosen)

    def _word_id(self, word: str | int) -> int:
        if not isinstance(word, str):
            return check_int("The word id", word, 0, self.num_terms - 1)
        if self.id2word.token2id.get(word, self.num_terms) >= self.num_terms:
            raise KeyError(f"{word!r} is not in the model's vocabulary. Check its letter case.")
        return int(self.id2word.token2id[word])
