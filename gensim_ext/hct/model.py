"""`HCTModel`: settings, training, updating and saving."""

import copy
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
from gensim.corpora import Dictionary
from gensim.models.callbacks import Callback

from ..corpus.dictionary import make_dictionary, words_of
from ..corpus.encoding import encode_corpus
from ..runtime.checks import check_int, seed_of
from ..runtime.devices import device_kind
from ..runtime.resources import Resources
from ..runtime.sharing import refuse_if_shared
from ..storage.bundle import Bundle, StrPath
from .arguments import INFERENCE_ARGUMENTS, check_lda_arguments, eta_of, sweeps_of
from .backends import select_backend
from .global_vectors import keep_earlier, weigh_words
from .lda_api import LdaMethods
from .rule import Rule, Tables
from .seeds import seed_counts
from .settings import (
    DEFAULT_ETA,
    DEFAULT_GAMMA,
    DEFAULT_ITERATIONS,
    HYBRID_STRENGTH,
    INFERENCE_STEPS,
    MAX_TOPICS,
    Plan,
    check_size,
    check_word_counts,
    initial_alpha,
)
from .topics import read_tables
from .training import Trained, Training

_KIND = "hct"


class HCTModel(LdaMethods):
    """The hybrid-context topic model of Li and Suzuki, trained by Gibbs sampling.

    Args:
        corpus: token lists, `doc2idx` id lists, bags of words, or a (documents, words) matrix of
            counts. It is read once. Without it the model is untrained until `update`.
        num_topics: K.
        id2word: a Dictionary or {id: word}. Token lists need none. The model keeps its own copy.
        window: context tokens on each side.
        alpha: the document-topic prior: a number, K numbers, "symmetric" (1/K), "asymmetric", or
            "auto" to learn it. None is 0.1, or 10/K above 100 topics.
        eta, gamma: the prior counts of a word and of a context word in a topic.
        iterations: sweeps over the corpus; None is 100. The last quarter's counts are averaged.
        context: "hybrid", "paper" (Equations 6 and 7) or "none" (LDA).
        random_state: one seed gives one model on a device, whatever the workers or actors.
            None or a NumPy generator draws the seed.
        workers: threads in a process; None is every core.
        device: where it trains: "auto", "cpu", "cuda", or a numbered GPU such as "cuda:1".
        distributed, actors: sample on this many Ray processes.
        checkpoint: a folder. The same call resumes from it after an interruption.
        callbacks: Gensim metrics, computed every ten sweeps into `metrics`.
        seed_words: {topic: words}, to steer topics.
        tolerance: go on to the averaged sweeps once ten sweeps raise the log-likelihood by less
            than this share.
        minimum_probability: topics below this are left out of `model[document]`.
        passes: `LdaModel`'s name for the length of training. A pass is ten sweeps.
        lda_arguments: `LdaModel`'s others, such as `per_word_topics`; see docs/gensim.md.

    Attributes:
        trace: (sweep, joint log-likelihood a token) pairs of the latest training.
        metrics: each callback's values, by its title.
    """

    def __init__(
        self,
        corpus: Any = None,
        num_topics: int = 100,
        id2word: Any = None,
        *,
        window: int = 5,
        alpha: Any = None,
        eta: Any = DEFAULT_ETA,
        gamma: float = DEFAULT_GAMMA,
        iterations: int | None = None,
        context: str = "hybrid",
        random_state: Any = 0,
        workers: int | None = None,
        device: str = "auto",
        distributed: bool = False,
        actors: int | None = None,
        checkpoint: StrPath | None = None,
        callbacks: Sequence[Any] | None = None,
        seed_words: Any = None,
        tolerance: float | None = None,
        minimum_probability: float = 0.0,
        passes: int | None = None,
        **lda_arguments: Any,
    ) -> None:
        self.__dict__.update(check_lda_arguments(lda_arguments))
        iterations = sweeps_of(iterations, passes)
        self.num_topics = check_int("num_topics", num_topics, 1, MAX_TOPICS)
        self.minimum_probability = minimum_probability
        strength = HYBRID_STRENGTH if context == "hybrid" else 0.0
        self._rule = Rule(
            context=context,
            window=window,
            eta=eta_of(eta, self.num_topics),
            gamma=gamma,
            strength=strength,
            inference_steps=INFERENCE_STEPS,
        )
        self._alpha = initial_alpha(alpha, self.num_topics)
        self._plan = Plan(
            iterations=DEFAULT_ITERATIONS if iterations is None else iterations,
            random_state=seed_of(random_state),
            learn_alpha=isinstance(alpha, str) and alpha == "auto",
            tolerance=tolerance,
        )
        self._resources = Resources(
            workers=workers,
            device=device,
            distributed=distributed,
            actors=actors,
            checkpoint=checkpoint,
        )
        if distributed:
            self._resources.cluster.plan()  # Too small a cluster is reported at once.
        elif device_kind(device) == "cuda":
            select_backend(device, self.num_topics)  # So is a missing GPU.
        self.callbacks = list(callbacks or [])
        self.id2word = Dictionary() if id2word is None else make_dictionary(words_of(id2word))
        self.trace: list[tuple[int, float]] = []
        self.metrics: dict[str, list[Any]] = {}
        self._seed_words = seed_words
        self._fitted = None
        if corpus is not None:
            self.update(corpus)

    alpha = property(lambda self: self._alpha.copy(), doc="The document-topic prior, (topics,).")
    eta = property(lambda self: self._rule.eta)
    gamma = property(lambda self: self._rule.gamma)
    window = property(lambda self: self._rule.window)
    context = property(lambda self: self._rule.context)

    def __str__(self) -> str:
        size = f"num_terms={len(self.id2word)}, num_topics={self.num_topics}"
        return f"HCTModel<{size}, context={self.context}>"

    def configure(self, **resources: Any) -> Self:
        """Set `workers`, `device`, `distributed`, `actors` or `checkpoint`, which are not saved."""
        self._resources = replace(self._resources, **resources)
        return self

    def update(
        self,
        corpus: Any,
        id2word: Any = None,
        *,
        iterations: int | None = None,
        passes: int | None = None,
        **lda_arguments: Any,
    ) -> None:
        """Train on more documents, keeping the topic numbers and the earlier documents' counts.

        New words in token lists are appended to the vocabulary. For ids or bags with new words,
        pass the grown Dictionary as `id2word`. If anything fails, the model is unchanged.
        """
        refuse_if_shared(self)
        check_lda_arguments(lda_arguments)
        iterations = sweeps_of(iterations, passes)
        plan = self._plan if iterations is None else replace(self._plan, iterations=iterations)
        trained = self._fitted is not None
        vocabulary = self._extended(id2word)
        encoded, dictionary = encode_corpus(corpus, vocabulary, grow=trained and id2word is None)
        check_size(encoded, len(dictionary), self.num_topics, self.context == "paper")
        frequencies = encoded.word_counts(len(dictionary))
        earlier = self._earlier_counts(dictionary, frequencies)
        check_word_counts(frequencies + np.ceil(earlier.sum(axis=1, dtype=float)).astype(np.int64))
        if trained:
            # A few new documents must not replace the prior that the whole corpus gave.
            plan = replace(plan, learn_alpha=False)

        draft = copy.copy(self)
        draft.id2word, draft.metrics, draft.callbacks = dictionary, {}, []
        watcher = Callback(self.callbacks)
        if self.callbacks:  # Some of them compare a model with the one before.
            draft._adopt(Trained.plain(earlier, self.eta), self._alpha)
            watcher.set_model(draft)
        training = Training(encoded, earlier, self._alpha, self._rule, plan, self._resources)
        with closing(training.run(interim=bool(self.callbacks))) as runs:
            for run in runs:
                if self.context == "hybrid":
                    self._add_earlier(run, earlier)
                draft._adopt(run, training.chain.alpha)
                draft.trace = list(training.chain.trace)
                for title, value in watcher.on_epoch_end(len(draft.trace) - 1).items():
                    draft.metrics.setdefault(title, []).append(value)
        draft.callbacks = self.callbacks
        self.__dict__.update(draft.__dict__)

    def _extended(self, id2word: Any) -> Any:
        """Return the vocabulary to encode with, checking that a given one keeps our ids."""
        if id2word is None:
            return self.id2word if len(self.id2word) else None
        if self._fitted is not None and words_of(id2word)[: self.num_terms] != self.words:
            raise ValueError(
                "id2word renumbers or drops words that the model has. Grow a copy of the model's "
                "Dictionary with add_documents, without filtering it, or pass token lists."
            )
        return id2word

    def _earlier_counts(self, dictionary: Dictionary, frequencies: np.ndarray) -> np.ndarray:
        if self._fitted is not None:
            return np.pad(self._fitted.counts, ((0, len(dictionary) - self.num_terms), (0, 0)))
        seeds = {} if self._seed_words is None else self._seed_words
        return seed_counts(seeds, dictionary.token2id, frequencies, self.num_topics)

    def _add_earlier(self, run: Trained, earlier: np.ndarray) -> None:
        """Mix the seed words, or the model so far, into the hybrid rule's tables."""
        if self._fitted is None:
            run.topic_words[:] += earlier
            return
        known = self.num_terms
        run.topic_words[:known] += self._topic_words
        before, after = (c[:known].sum(axis=1, dtype=float) + 1e-9 for c in (earlier, run.counts))
        keep_earlier(run.global_vectors, self.global_vectors, np.minimum(before / after, 1))

    def _adopt(self, run: Trained, alpha: np.ndarray) -> None:
        counts, vectors, self._topic_words = run
        weights = weigh_words(vectors, counts, self.eta, self._resources.threads)
        self._alpha, self._fitted = alpha, Tables(self._rule, counts, alpha, vectors, weights)

    def check_partner(self, num_topics: int | None, id2word: Any) -> None:
        """Refuse other topics or words for a model that is built on this one."""
        num_terms = self.num_terms  # An untrained model says so here.
        if num_topics not in (None, self.num_topics):
            raise ValueError(
                f"num_topics is {num_topics!r}, but hct has {self.num_topics}. The two share one "
                "numbering, so give them the same num_topics."
            )
        if id2word is not None and words_of(id2word) != self.words:
            raise ValueError(
                f"id2word ({len(id2word):,} words) differs from hct's ({num_terms:,}). The two "
                "share one vocabulary, so leave id2word out."
            )

    def to_bundle(self) -> Bundle:
        """Return all that the model's answers depend on."""
        tables = self._tables
        meta = {
            "words": self.words,
            "rule": asdict(self._rule),
            "plan": asdict(self._plan),
            "minimum_probability": self.minimum_probability,
            "trace": self.trace,
            "inference": {name: getattr(self, name) for name in INFERENCE_ARGUMENTS},
        }
        if len(meta["words"]) != self.num_terms:  # type: ignore[arg-type]
            raise ValueError(
                "The model's id2word was changed after training. Change a copy of it instead, and "
                "add words with update()."
            )
        names = ("counts", "alpha", "global_vectors", "word_weights")
        arrays = {name: getattr(tables, name) for name in names}
        if self.context == "hybrid":
            arrays["topic_words"] = self._topic_words
        return Bundle(_KIND, meta, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle, *, device: str = "cpu") -> Self:
        """Rebuild a model, checking every value before a kernel can see it."""
        tables, topic_words = read_tables(bundle)
        words, plan = bundle.value("words", list), bundle.value("plan", dict)
        floor, trace = bundle.value("minimum_probability", float), bundle.value("trace", list)
        more, alpha = bundle.optional("inference", dict, {}), tables.alpha
        try:
            model = cls(None, len(alpha), words, alpha=alpha, minimum_probability=floor)
            model.__dict__.update(check_lda_arguments(more))
            model._rule, model._plan = tables.rule, Plan(**plan)
            model.trace = [(int(sweep), float(value)) for sweep, value in trace]
        except (TypeError, ValueError) as error:
            raise bundle.damaged(str(error).rstrip(".")) from error
        model._fitted, model._topic_words = tables, topic_words
        return model.configure(device=device)

    def save(self, fname: StrPath) -> None:
        """Write the model to a folder, atomically and without pickle."""
        self.to_bundle().save(fname)

    @classmethod
    def load(cls, fname: StrPath, mmap: str | None = None, *, device: str = "cpu") -> Self:
        """Read a saved model. With `mmap="r"`, processes share its counts."""
        return cls.from_bundle(Bundle.load(fname, _KIND, mmap), device=device)
