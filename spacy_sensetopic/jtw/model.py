"""`JTWModel`: fitting, updating and saving."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from gensim_ext import Bundle, EncodedCorpus, HCTModel
from gensim_ext.runtime.assignment import FixedSettings
from gensim_ext.runtime.checks import check_int, seed_of
from gensim_ext.runtime.devices import gpu_optional
from gensim_ext.runtime.resources import Resources
from gensim_ext.runtime.sharing import refuse_if_shared
from gensim_ext.storage.bundle import StrPath

from ..encoders.devices import resolve_device
from ..migrate import pickled_jtw, upgrade
from .checkpoint import TrainingState
from .fitted import RESOURCES, FittedJTW
from .fitting import check_size, fit, grown_weights
from .sample import InputSource, Run, draw_sample
from .saved import SavedJTW
from .settings import MAX_TOPICS, SAMPLE_TOKENS, JTWSettings
from .statistics import average_words
from .text import read_training_text
from .training import History, train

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
    _resources = Resources()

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
        checkpoint: StrPath | None = None,
        **settings: Any,
    ) -> None:
        self.settings = JTWSettings.of(**settings)
        self.random_state = check_int("random_state", seed_of(random_state), 0, 2**63 - 1)
        self.configure(device=device, workers=workers, distributed=distributed, actors=actors)
        if hct is not None:
            hct.check_partner(num_topics, id2word)
            num_topics, id2word = hct.num_topics, hct.id2word
        elif num_topics is None:
            num_topics = _DEFAULT_TOPICS
        num_topics = check_int("num_topics", num_topics, 1, MAX_TOPICS)
        text, words, self.fillers = read_training_text(corpus, id2word, fillers, inputs, False)
        if self.settings.recipe == "slot" and not (text.ordered and inputs is None):
            # A bag of words has no neighbours to read, and an encoder has read them already.
            self.settings = JTWSettings.of(**settings | {"recipe": "bag"})
        folder = None if checkpoint is None else Path(checkpoint)
        check_size(self.settings, len(words), num_topics)
        if hct is None and self.settings.init == "warm":
            known = np.where(text.tokens < len(words), text.tokens, np.int32(-1))
            hct = HCTModel(
                EncodedCorpus(known, text.offsets, text.ordered),
                num_topics,
                words,
                window=self.settings.window,
                random_state=self.random_state,
                workers=workers,
                device=gpu_optional(device if distributed else self.device),
                distributed=distributed,
                actors=actors,
                checkpoint=folder and folder / "hct",
            )
        run = self._run(text, (len(words), num_topics), hct, inputs, None)
        with _one_blas_thread():
            weights, history = fit(run, words, len(self.fillers), lang, folder and folder / "jtw")
            statistics = average_words(run, weights)
        given = words, self.fillers, asdict(self.settings), self.random_state, run.width
        self._adopt(SavedJTW(*given, weights, run.counts, statistics, history))

    def __str__(self) -> str:
        size = f"num_terms={self.num_terms}, num_topics={self.num_topics}"
        return f"JTWModel<{size}, vector_size={self.vector_size}>"

    def configure(self, **resources: Any) -> Self:
        """Set `workers`, `device`, `distributed` or `actors`, which are not saved."""
        wanted = replace(self._resources, **resources)
        device = wanted.device
        if wanted.distributed:
            wanted.cluster.plan()  # Too small a cluster is reported at once.
            device = gpu_optional(device)  # The workers have GPUs, but this process may have none.
        if "device" in resources:
            self.device = resolve_device(device)
        self._resources = wanted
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
        if hct is not None:
            hct.check_partner(self.num_topics, None)
        id2word = old.words if hct is None else hct.id2word
        text, words, _ = read_training_text(corpus, id2word, old.fillers, inputs, hct is None)
        check_size(self.settings, len(words), self.num_topics)
        if words[: self.num_terms] != old.words:
            raise ValueError(
                "hct renumbers or drops words that JTW has. Pass the HCT model that JTW was "
                "trained with, after its own update()."
            )
        run = self._run(text, (len(words), self.num_topics), hct, inputs, old)
        run.counts[: self.num_terms] += old.counts
        with _one_blas_thread():
            start = TrainingState.start(grown_weights(old.weights, run), run.steps)
            weights, history = train(run, start, known_words=self.num_terms)
            statistics = old.statistics.merged(average_words(run, weights))
        self._go_on(history, words=words, weights=weights, counts=run.counts, statistics=statistics)

    def train(self, corpus: Any, *, steps: int, inputs: InputSource | None = None) -> None:
        """Take more ELBO steps on every weight, with the same vocabulary.

        Pass the corpus that the model was fitted on: the word vectors are measured on it again.
        If anything fails, the model is unchanged.
        """
        refuse_if_shared(self)
        self._require_inputs(inputs)
        old, start = self._saved, TrainingState.start(self._weights, check_int("steps", steps, 1))
        text, *_ = read_training_text(corpus, old.words, old.fillers, inputs, False)
        run = self._run(text, self.word_topics.shape, None, inputs, old)
        run = replace(run, counts=old.counts, topic_counts=self.word_topics * old.counts[:, None])
        with _one_blas_thread():
            weights, history = train(run, start)
            self._go_on(history, weights=weights, statistics=average_words(run, weights))

    def _run(self, text: EncodedCorpus, shape: Any, hct: Any, inputs: Any, old: Any) -> Run:
        """For (V, K) words and topics, in a first fit or after the `old` `SavedJTW`."""
        settings, terms, fillers = self.settings, shape[0], len(self.fillers)
        counts = text.word_counts(terms + fillers)[:terms]
        if not (tokens := int(counts.sum())):
            raise ValueError(
                f"The corpus's {len(text):,} documents are empty or hold no word of the "
                "vocabulary. Check the tokenisation, and that id2word was built from them."
            )
        # Later training must not replay the minibatches and noise of the earlier.
        seed = self.random_state + (len(old.history) + 1 if old else 0)
        steps = settings.steps(tokens if inputs is None else min(tokens, settings.encoder_tokens))
        size = max(SAMPLE_TOKENS, (steps - 1) * settings.batch_size)
        size = size if inputs is None else settings.encoder_tokens
        side = settings.neighbours if settings.recipe == "slot" else 0
        width = old and old.input_width
        return Run(
            settings=settings,
            seed=seed,
            steps=steps,
            sample=draw_sample(text, terms, size, seed, fillers, side, inputs, width),
            counts=counts,
            topic_counts=np.zeros(shape, np.float32) if hct is None else hct.word_topic_counts,
            topic_vectors=None if hct is None else hct.global_vectors,
            encoder=getattr(inputs, "identity", None),
            workers=self._resources.threads,
            device=self.device,
            cluster=self._resources.cluster if self._resources.distributed else None,
        )

    def _go_on(self, later: History, **changes: Any) -> None:
        done = self.history[-1]["step"] if self.history else 0
        history = [*self.history, *({**record, "step": record["step"] + done} for record in later)]
        self._adopt(replace(self._saved, history=history, **changes))

    def __getstate__(self) -> dict[str, Any]:
        return {"bundle": self.to_bundle()} | {name: getattr(self, name) for name in RESOURCES}

    def __setstate__(self, state: dict[str, Any]) -> None:
        bundle = state["bundle"] if "bundle" in state else pickled_jtw(state)
        self.__dict__ = self.from_bundle(bundle, device=gpu_optional(state["device"])).__dict__
        self._resources = state.get("_resources", self._resources)

    def to_bundle(self) -> Bundle:
        """Return all that the model's answers depend on. It says nothing of the device."""
        return replace(self._saved.to_bundle(), kind=_KIND)

    @classmethod
    def from_bundle(cls, bundle: Bundle, *, device: str = "cpu") -> Self:
        """Rebuild a model, checking every value before a kernel can see it."""
        model = cls.__new__(cls)
        model._adopt(SavedJTW.from_bundle(upgrade(bundle)))
        return model.configure(device=device)

    def save(self, fname: StrPath) -> None:
        """Write the model to a folder, atomically and without pickle."""
        self.to_bundle().save(fname)

    @classmethod
    def load(cls, fname: StrPath, *, device: str = "cpu") -> Self:
        """Read a saved model."""
        return cls.from_bundle(Bundle.load(fname, _KIND), device=device)


def _one_blas_thread() -> Any:
    """OpenBLAS's own threads deadlock in LU after a fork, and their number changes its rounding."""
    return threadpool_limits(1, "blas")
