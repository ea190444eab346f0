"""`JTWModel`: fitting, updating and saving."""

import copy
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
from gensim.corpora import Dictionary

from gensim_ext import (
    Bundle,
    ClusterRequest,
    EncodedCorpus,
    HCTModel,
    check_int,
    make_dictionary,
    resolve_workers,
    words_of,
)
from gensim_ext.runtime.assignment import FixedSettings
from gensim_ext.runtime.checks import seed_of
from gensim_ext.runtime.devices import gpu_optional

from ..encoders.devices import resolve_device
from . import fitting
from .checkpoint import TrainingState
from .encoder import Encoding
from .fitted import DERIVED, FittedJTW
from .history import TERMS, History
from .parameters import Sizes, Weights, shapes
from .sample import InputSource, TrainingSample
from .settings import MAX_TOPICS, JTWSettings
from .statistics import WordStatistics, average_words
from .text import read_training_text
from .windows import find_windows

_KIND = "jtw"
_DEFAULT_TOPICS = 50
# No trained weight comes near this, and below it the encoder cannot overflow.
_LARGEST_WEIGHT = 1e5


class JTWModel(FittedJTW, FixedSettings):
    """The joint topic and word-embedding model of Zhu, He and Zhou.

    Args:
        corpus: token lists, id lists, bags of words or an `EncodedCorpus`. It is read once. Give
            every token: those outside the vocabulary are read as its words' neighbours.
        num_topics: K. The default is `hct`'s, or else 50.
        id2word: a Dictionary or {id: word}. The default is `hct`'s, or the corpus's own words.
        hct: the `HCTModel` whose topics start and number ours. Without it a warm start fits one.
        inputs: to train over a pretrained encoder, a function such that `inputs(first, end)` has
            a vector for each token of documents `first` to `end`, unknown tokens included.
        fillers: for an `EncodedCorpus`, the tokens that its ids past the vocabulary stand for.
        random_state: one seed gives one model on a device and machine. None or a `RandomState`
            draws the seed.
        workers: threads; None is every core.
        device: "auto", "cpu" or "cuda".
        distributed, actors: take the ELBO steps on this many Ray Train workers.
        checkpoint: a folder. The same call resumes from it after an interruption.
        **settings: the fields of `JTWSettings`.

    Attributes:
        history: for each group of steps, its last "step" and the mean "loss", "pivot", "context"
            and "kl", in nats a token.
    """

    assignable = ("id2word", "fillers", "random_state", "device")
    _cluster: ClusterRequest | None = None

    def __init__(
        self,
        corpus: Any,
        num_topics: int | None = None,
        id2word: Any = None,
        *,
        hct: HCTModel | None = None,
        inputs: InputSource | None = None,
        fillers: Sequence[str] | None = None,
        random_state: Any = 0,
        workers: int | None = None,
        device: str = "auto",
        distributed: bool = False,
        actors: int | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        **settings: Any,
    ) -> None:
        self.settings = JTWSettings.of(**settings)
        self.random_state = check_int("random_state", seed_of(random_state), 0, 2**63 - 1)
        self.configure(device=device, workers=workers, distributed=distributed, actors=actors)
        if num_topics is None:
            num_topics = _DEFAULT_TOPICS if hct is None else hct.num_topics
        num_topics = check_int("num_topics", num_topics, 1, MAX_TOPICS)
        if id2word is None and hct is not None:
            id2word = hct.id2word
        text, self.id2word, self.fillers = read_training_text(
            corpus, id2word, fillers, inputs, False
        )
        self.settings = _settings_for(settings, text.ordered and inputs is None)
        _check_partner(hct, self.id2word, num_topics)
        fitting.check_size(self.settings, len(self.id2word), num_topics)

        folder = None if checkpoint is None else Path(checkpoint)
        if hct is None and self.settings.init == "warm":
            words = np.where(text.tokens < len(self.id2word), text.tokens, np.int32(-1))
            hct = HCTModel(
                EncodedCorpus(words, text.offsets, text.ordered),
                num_topics,
                self.id2word,
                window=self.settings.window,
                random_state=self.random_state,
                workers=workers,
                device=gpu_optional((self._cluster or self).device),
                distributed=distributed,
                actors=actors,
                checkpoint=folder and folder / "hct",
            )
        topic_counts = _topic_counts(hct, len(self.id2word), num_topics)
        run = self._run(text, len(self.id2word), inputs, self.random_state)
        start = words_of(self.id2word), topic_counts, _global_vectors(hct)
        state = fitting.fit(run, *start, folder and folder / "jtw")
        self.history: History = state.history
        self._counts = run.counts
        self._adopt(state.weights, run, topic_counts)

    def __str__(self) -> str:
        size = f"num_terms={self.num_terms}, num_topics={self.num_topics}"
        return f"JTWModel<{size}, vector_size={self.vector_size}>"

    def configure(
        self,
        *,
        device: str | None = None,
        workers: int | None = None,
        distributed: bool | None = None,
        actors: int | None = None,
    ) -> Self:
        """Set the device, the thread count or the use of Ray, none of which is saved."""
        if actors is not None and not distributed:
            raise ValueError("actors counts Ray processes. Also set distributed=True.")
        if distributed:
            request = ClusterRequest(actors=actors, workers=workers, device=device or self.device)
            request.plan()  # Too small a cluster is reported at once.
            self._cluster = request
            # The workers have GPUs, but this process may have none.
            device = device and gpu_optional(device)
        elif distributed is not None:
            self._cluster = None
        if workers is not None or not hasattr(self, "_workers"):
            resolve_workers(workers)
            self._workers = workers
        if device is not None or not hasattr(self, "device"):
            self.device = resolve_device(device or "auto")
        return self

    def update(
        self, corpus: Any, hct: HCTModel | None = None, *, inputs: InputSource | None = None
    ) -> None:
        """Learn the new words of more documents, and refine β.

        The encoder keeps its weights for old words, so a window of old words keeps its vectors
        exactly. New words are those of `hct`, if given, after its own update; otherwise those of
        the token lists. If anything fails, the model is unchanged.
        """
        self._require_inputs(inputs)
        old, words = self.num_terms, self._words()
        id2word = words if hct is None else hct.id2word
        text, dictionary, _ = read_training_text(corpus, id2word, self.fillers, inputs, hct is None)
        _check_partner(hct, dictionary, self.num_topics)
        if list(dictionary.token2id)[:old] != words:
            raise ValueError(
                "hct renumbers or drops words that JTW has. Pass the HCT model that JTW was "
                "trained with, after its own update()."
            )
        fitting.check_size(self.settings, len(dictionary), self.num_topics)
        run = self._run(text, len(dictionary), inputs, self._next_seed(), self.input_width)
        run.counts[:old] += self._counts
        topic_counts = _topic_counts(hct, len(dictionary), self.num_topics)
        grown = fitting.grown_weights(self._weights, run, topic_counts, _global_vectors(hct))
        state = fitting.descend(run, TrainingState(grown), run.steps, known_words=old)

        draft = copy.copy(self)
        draft.id2word, draft._counts = dictionary, run.counts
        draft.history = self._continued(state.history)
        draft._adopt(state.weights, run, topic_counts)
        draft._statistics = self._statistics.merged(draft._statistics)
        self.__dict__ = draft.__dict__

    def train(self, corpus: Any, *, steps: int, inputs: InputSource | None = None) -> None:
        """Take more ELBO steps on every weight, with the same vocabulary.

        Pass the corpus that the model was fitted on: the word vectors are measured on it again.
        If anything fails, the model is unchanged.
        """
        self._require_inputs(inputs)
        steps = check_int("steps", steps, 1)
        text, *_ = read_training_text(corpus, self._words(), self.fillers, inputs, False)
        run = self._run(text, self.num_terms, inputs, self._next_seed(), self.input_width)
        run.counts[:] = self._counts
        state = fitting.descend(run, TrainingState(self._weights), steps)
        draft = copy.copy(self)
        draft.history = self._continued(state.history)
        draft._adopt(state.weights, run, self.word_topics * self._counts[:, None])
        self.__dict__ = draft.__dict__

    def _words(self) -> list[str]:
        return [self.id2word[index] for index in range(self.num_terms)]

    def _next_seed(self) -> int:
        """Later training must not replay the minibatches and noise of the earlier."""
        return int(np.random.default_rng([self.random_state, len(self.history)]).integers(2**63))

    def _continued(self, later: History) -> History:
        done = self.history[-1]["step"] if self.history else 0
        return [*self.history, *({**record, "step": record["step"] + done} for record in later)]

    def _run(
        self,
        text: EncodedCorpus,
        num_terms: int,
        inputs: InputSource | None,
        seed: int,
        width: int | None = None,
    ) -> fitting.Run:
        fillers = len(self.fillers)
        counts = text.word_counts(num_terms + fillers)[:num_terms]
        if not counts.any():
            raise ValueError(
                f"The corpus's {len(text):,} documents are empty or hold no word of the "
                "vocabulary. Check the tokenisation, and that id2word was built from them."
            )
        stream, sample, steps = fitting.draw_data(
            text, counts, fillers, self.settings, seed, inputs, width
        )
        return fitting.Run(
            settings=self.settings,
            seed=seed,
            workers=resolve_workers(self._workers),
            device=self.device,
            counts=counts,
            stream=stream,
            sample=sample,
            steps=steps,
            num_fillers=fillers,
            cluster=self._cluster,
            encoder=getattr(inputs, "identity", None),
        )

    def _adopt(self, weights: Weights, run: fitting.Run, topic_counts: np.ndarray) -> None:
        def encode(part: TrainingSample) -> Encoding:
            inputs = None if part.inputs is None else part.inputs.astype(np.float32)
            return self._encode(find_windows(weights, part.corpus, inputs, part.near))

        self._weights = weights
        for stale in DERIVED:
            self.__dict__.pop(stale, None)
        workers = run.workers if self.device == "cpu" else 1
        self._statistics = average_words(
            encode, run.sample, topic_counts, self.vector_size, workers
        )

    def to_bundle(self) -> Bundle:
        """Return all that the model's answers depend on. It says nothing of the device."""
        meta = {
            "words": self._words(),
            "fillers": list(self.fillers),
            "num_topics": self.num_topics,
            "input_width": self.input_width,
            "settings": asdict(self.settings),
            "random_state": self.random_state,
            "history": self.history,
        }
        statistics = {f"word_{name}": array for name, array in vars(self._statistics).items()}
        return Bundle(_KIND, meta, {**self._weights, **statistics, "counts": self._counts})

    @classmethod
    def from_bundle(cls, bundle: Bundle, *, device: str = "cpu") -> Self:
        """Rebuild a model, checking every value before a kernel can see it."""
        model = cls.__new__(cls)
        words, width = bundle.value("words", list), bundle.value("input_width", (int, type(None)))
        settings, history = bundle.value("settings", dict), bundle.value("history", list)
        topics, seed = bundle.value("num_topics", int), bundle.value("random_state", int)
        if not words or {type(word) for word in words} != {str} or len(set(words)) < len(words):
            raise bundle.damaged("its words are not distinct strings")
        model.fillers = bundle.optional("fillers", list, [])
        if not all(isinstance(filler, str) for filler in model.fillers):
            raise bundle.damaged("its fillers are not strings")
        try:
            model.settings = JTWSettings.of(**{"recipe": "bag"} | settings)  # Format 1's recipe.
            model.random_state = check_int("random_state", seed, 0)
            check_int("num_topics", topics, 1, MAX_TOPICS)
            check_int("input_width", 1 if width is None else width, 1)
            model.history = [
                {"step": int(record["step"]), **{term: float(record[term]) for term in TERMS}}
                for record in history
            ]
        except (KeyError, TypeError, ValueError) as error:
            raise bundle.damaged(str(error).rstrip(".")) from error
        model.id2word = make_dictionary(words)
        sizes = Sizes(len(words), topics, width, len(model.fillers))
        if width is not None and model.settings.recipe == "slot":
            raise bundle.damaged("its recipe takes no front end")
        model._weights = {
            name: np.array(bundle.array(name, np.float32, shape, -_LARGEST_WEIGHT, _LARGEST_WEIGHT))
            for name, shape in shapes(model.settings, sizes).items()
        }
        model._counts = bundle.array("counts", np.int64, (len(words),), 0)
        model._statistics = WordStatistics(
            bundle.array("word_seen", np.int64, (len(words),), 0),
            bundle.array("word_means", np.float32, (len(words), model.vector_size)),
            bundle.array("word_sigmas", np.float32, (len(words), model.vector_size), 1e-6),
            bundle.array("word_topics", np.float32, (len(words), topics), 0, 1.001),
        )
        return model.configure(device=device)

    def save(self, fname: str | os.PathLike[str]) -> None:
        """Write the model to a folder, atomically and without pickle."""
        self.to_bundle().save(fname)

    @classmethod
    def load(cls, fname: str | os.PathLike[str], *, device: str = "cpu") -> Self:
        """Read a saved model."""
        return cls.from_bundle(Bundle.load(fname, _KIND), device=device)


def _settings_for(settings: dict[str, Any], has_neighbours: bool) -> JTWSettings:
    """A bag of words has no neighbours to read, and a front end has read them already."""
    if not has_neighbours and JTWSettings.of(**settings).recipe == "slot":
        settings = settings | {"recipe": "bag"}
    return JTWSettings.of(**settings)


def _check_partner(hct: HCTModel | None, dictionary: Dictionary, num_topics: int) -> None:
    if hct is not None and hct.num_topics != num_topics:
        raise ValueError(
            f"JTW is to have {num_topics} topics, but hct has {hct.num_topics}. The two share one "
            "numbering, so give them the same num_topics."
        )
    if hct is not None and hct.id2word.token2id != dictionary.token2id:
        raise ValueError(
            f"id2word ({len(dictionary):,} words) differs from hct's ({len(hct.id2word):,}). The "
            "two share one vocabulary, so leave id2word out."
        )


def _topic_counts(hct: HCTModel | None, num_terms: int, num_topics: int) -> np.ndarray:
    return np.zeros((num_terms, num_topics), np.float32) if hct is None else hct.word_topic_counts


def _global_vectors(hct: HCTModel | None) -> np.ndarray | None:
    return None if hct is None else hct.global_vectors
