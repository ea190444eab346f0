"""`JTWModel`: fitting, updating and saving."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from gensim.corpora import Dictionary
from threadpoolctl import threadpool_limits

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
from gensim_ext.runtime.sharing import refuse_if_shared

from ..corpus.inflections import stem
from ..encoders.devices import resolve_device
from ..migrate.jtw import pickled_jtw, upgrade_jtw
from . import fitting
from .checkpoint import TrainingState
from .fitted import FittedJTW, make_encoder
from .parameters import Sizes, Weights
from .sample import InputSource, draw_sample
from .saved import SavedJTW
from .settings import MAX_TOPICS, SAMPLE_TOKENS, JTWSettings
from .statistics import WordStatistics, average_words
from .text import read_training_text
from .training import History
from .warm import Topics

_KIND = "jtw"
_DEFAULT_TOPICS = 50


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
        lang: the language's code, whose stemmer tells which words are forms of each other.
        random_state: one seed gives one model on a device and machine, whatever `workers` and
            `actors` say. None or a `RandomState` draws the seed.
        workers: threads; None is every core.
        device: "auto", "cpu" or "cuda".
        distributed, actors: compute each step's gradient in this many Ray tasks.
        checkpoint: a folder. The same call resumes from it after an interruption.
        **settings: the fields of `JTWSettings`.

    Attributes:
        history: for each group of steps, its last "step" and the mean "loss", "pivot", "context"
            and "kl", in nats a token.
    """

    assignable = ("id2word", "fillers", "random_state", "device")
    device: str = "cpu"
    _workers: int | None = None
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
        lang: str = "en",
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
        text, dictionary, self.fillers = read_training_text(corpus, id2word, fillers, inputs, False)
        if self.settings.recipe == "slot" and not (text.ordered and inputs is None):
            # A bag of words has no neighbours to read, and an encoder has read them already.
            self.settings = JTWSettings.of(**settings | {"recipe": "bag"})
        words, folder = words_of(dictionary), None if checkpoint is None else Path(checkpoint)
        self._check_sizes(hct, dictionary, num_topics)
        if hct is None and self.settings.init == "warm":
            known = np.where(text.tokens < len(words), text.tokens, np.int32(-1))
            hct = HCTModel(
                EncodedCorpus(known, text.offsets, text.ordered),
                num_topics,
                dictionary,
                window=self.settings.window,
                random_state=self.random_state,
                workers=workers,
                device=gpu_optional((self._cluster or self).device),
                distributed=distributed,
                actors=actors,
                checkpoint=folder and folder / "hct",
            )
        topics = _topics_of(hct, len(words), num_topics)
        run = self._run(text, len(words), inputs, self.random_state, None)
        width = None if run.sample.inputs is None else run.sample.inputs.shape[1]
        sizes = Sizes(len(words), num_topics, width, len(self.fillers))
        forms = list(zip(words, stem(words, lang), strict=True))
        resumed = folder and folder / "jtw", getattr(inputs, "identity", None)
        with _one_blas_thread():
            weights, history = fitting.fit(run, sizes, forms, topics, *resumed)
            statistics = self._measure(run, weights, topics.counts)
        given = words, self.fillers, asdict(self.settings), self.random_state, width
        self._adopt(SavedJTW(*given, weights, run.counts, statistics, history))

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
        if workers is not None:
            resolve_workers(workers)
            self._workers = workers
        if device is not None:
            self.device = resolve_device(device)
        return self

    def update(
        self, corpus: Any, hct: HCTModel | None = None, *, inputs: InputSource | None = None
    ) -> None:
        """Learn the new words of more documents, and refine β.

        The encoder keeps its weights for old words, so a window of old words keeps its vectors
        exactly. New words are those of `hct`, if given, after its own update; otherwise those of
        the token lists. If anything fails, the model is unchanged.
        """
        refuse_if_shared(self)
        self._require_inputs(inputs)
        old = self._saved
        id2word = old.words if hct is None else hct.id2word
        text, dictionary, _ = read_training_text(corpus, id2word, old.fillers, inputs, hct is None)
        self._check_sizes(hct, dictionary, self.num_topics)
        if (words := words_of(dictionary))[: self.num_terms] != old.words:
            raise ValueError(
                "hct renumbers or drops words that JTW has. Pass the HCT model that JTW was "
                "trained with, after its own update()."
            )
        run = self._run(text, len(words), inputs, self._next_seed(), self.input_width)
        run.counts[: self.num_terms] += old.counts
        topics = _topics_of(hct, len(words), self.num_topics)
        with _one_blas_thread():
            start = TrainingState.start(fitting.grown_weights(old.weights, run, topics), run.steps)
            weights, history = fitting.descend(run, start, known_words=self.num_terms)
            statistics = old.statistics.merged(self._measure(run, weights, topics.counts))
        self._go_on(history, words=words, weights=weights, counts=run.counts, statistics=statistics)

    def train(self, corpus: Any, *, steps: int, inputs: InputSource | None = None) -> None:
        """Take more ELBO steps on every weight, with the same vocabulary.

        Pass the corpus that the model was fitted on: the word vectors are measured on it again.
        If anything fails, the model is unchanged.
        """
        refuse_if_shared(self)
        self._require_inputs(inputs)
        steps = check_int("steps", steps, 1)
        old = self._saved
        text, *_ = read_training_text(corpus, old.words, old.fillers, inputs, False)
        run = self._run(text, self.num_terms, inputs, self._next_seed(), self.input_width)
        run.counts[:] = old.counts
        with _one_blas_thread():
            weights, history = fitting.descend(run, TrainingState.start(old.weights, steps))
            statistics = self._measure(run, weights, self.word_topics * old.counts[:, None])
        self._go_on(history, weights=weights, statistics=statistics)

    def _next_seed(self) -> int:
        """Later training must not replay the minibatches and noise of the earlier."""
        return int(np.random.default_rng([self.random_state, len(self.history)]).integers(2**63))

    def _check_sizes(self, hct: HCTModel | None, dictionary: Dictionary, num_topics: int) -> None:
        if hct is not None and hct.num_topics != num_topics:
            raise ValueError(
                f"JTW is to have {num_topics} topics, but hct has {hct.num_topics}. The two share "
                "one numbering, so give them the same num_topics."
            )
        if hct is not None and hct.id2word.token2id != dictionary.token2id:
            raise ValueError(
                f"id2word ({len(dictionary):,} words) differs from hct's ({len(hct.id2word):,}). "
                "The two share one vocabulary, so leave id2word out."
            )
        fitting.check_size(self.settings, len(dictionary), num_topics)

    def _run(
        self,
        text: EncodedCorpus,
        terms: int,
        inputs: InputSource | None,
        seed: int,
        width: int | None,
    ) -> fitting.Run:
        settings, counts = self.settings, text.word_counts(terms + len(self.fillers))[:terms]
        if not (tokens := int(counts.sum())):
            raise ValueError(
                f"The corpus's {len(text):,} documents are empty or hold no word of the "
                "vocabulary. Check the tokenisation, and that id2word was built from them."
            )
        steps = settings.steps(tokens if inputs is None else min(tokens, settings.encoder_tokens))
        size = max(SAMPLE_TOKENS, (steps - 1) * settings.batch_size)
        size = size if inputs is None else settings.encoder_tokens
        side = settings.neighbours if settings.recipe == "slot" else 0
        sample = draw_sample(text, terms, size, seed, len(self.fillers), side, inputs, width)
        resources = resolve_workers(self._workers), self.device, self._cluster
        return fitting.Run(settings, seed, *resources, counts, sample, steps)

    def _measure(self, run: fitting.Run, weights: Weights, topics: np.ndarray) -> WordStatistics:
        encode = make_encoder(weights, self.settings, self.device)
        return average_words(run.survey, weights, encode, topics)

    def _go_on(self, later: History, **changes: Any) -> None:
        done = self.history[-1]["step"] if self.history else 0
        history = [*self.history, *({**record, "step": record["step"] + done} for record in later)]
        self._adopt(replace(self._saved, history=history, **changes))

    def _adopt(self, saved: SavedJTW) -> None:
        """Answer from `saved`, and forget all that was derived from earlier weights."""
        self.__dict__ = {
            **self._resources(),
            "_saved": saved,
            "_weights": saved.weights,
            "settings": JTWSettings.of(**saved.settings),
            "id2word": make_dictionary(saved.words),
            "fillers": saved.fillers,
            "random_state": saved.random_state,
            "history": saved.history,
        }

    def _resources(self) -> dict[str, Any]:
        return {"device": self.device, "_workers": self._workers, "_cluster": self._cluster}

    def __getstate__(self) -> dict[str, Any]:
        return {"bundle": self.to_bundle(), **self._resources()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        bundle = state["bundle"] if "bundle" in state else pickled_jtw(state)
        self.__dict__ = self.from_bundle(bundle, device=gpu_optional(state["device"])).__dict__
        self._workers, self._cluster = state.get("_workers"), state.get("_cluster")

    def to_bundle(self) -> Bundle:
        """Return all that the model's answers depend on. It says nothing of the device."""
        return replace(self._saved.to_bundle(), kind=_KIND)

    @classmethod
    def from_bundle(cls, bundle: Bundle, *, device: str = "cpu") -> Self:
        """Rebuild a model, checking every value before a kernel can see it."""
        model = cls.__new__(cls)
        model._adopt(SavedJTW.from_bundle(upgrade_jtw(bundle) if bundle.version < 3 else bundle))
        return model.configure(device=device)

    def save(self, fname: str | os.PathLike[str]) -> None:
        """Write the model to a folder, atomically and without pickle."""
        self.to_bundle().save(fname)

    @classmethod
    def load(cls, fname: str | os.PathLike[str], *, device: str = "cpu") -> Self:
        """Read a saved model."""
        return cls.from_bundle(Bundle.load(fname, _KIND), device=device)


def _one_blas_thread() -> Any:
    """OpenBLAS's own threads deadlock in LU after a fork, and their number changes its rounding."""
    return threadpool_limits(1, "blas")


def _topics_of(hct: HCTModel | None, num_terms: int, num_topics: int) -> Topics:
    if hct is None:
        return Topics(np.zeros((num_terms, num_topics), np.float32), None)
    return Topics(hct.word_topic_counts, hct.global_vectors)
