"""The stages of a fit or an update, from a validated corpus to arrays."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from gensim_ext import ClusterRequest, EncodedCorpus, require_memory
from gensim_ext.storage.checkpoints import fingerprint

from . import warm
from .batches import BatchSource
from .checkpoint import Checkpoint, TrainingState
from .history import warn_of_collapse
from .parameters import WORD_TABLES, Weights, random_weights, shapes, unit
from .sample import InputSource, TrainingSample, draw_sample
from .settings import JTWSettings

# The warm start and the word vectors read at most this many tokens; the heads need fewer.
SAMPLE_TOKENS = 12_000_000
_HEAD_TOKENS = 500_000


@dataclass(frozen=True)
class Run:
    """What one call trains on, and with what."""

    settings: JTWSettings
    seed: int
    workers: int
    device: str
    counts: np.ndarray  # (V,) occurrences of each word, earlier training included
    stream: TrainingSample  # What minibatches are drawn from: the whole corpus, where it can be.
    sample: TrainingSample  # What the closed-form stages read, in memory.
    cluster: ClusterRequest | None = None  # Where the ELBO steps run, if not in this process.

    @property
    def width(self) -> int | None:
        """The width of the front end's vectors, if there is one."""
        return None if self.sample.inputs is None else self.sample.inputs.shape[1]

    @property
    def steps(self) -> int:
        """The number of minibatches that the settings ask for."""
        return self.settings.steps(len(self.stream.corpus.tokens))


def draw_data(
    corpus: EncodedCorpus,
    settings: JTWSettings,
    seed: int,
    inputs: InputSource | None,
    width: int | None = None,
) -> tuple[TrainingSample, TrainingSample]:
    """Return a run's `stream` and `sample`. With `inputs`, `corpus` keeps its unknown tokens."""
    if inputs is not None:
        sample = draw_sample(corpus, settings.encoder_tokens, seed, inputs, width)
        return sample, sample
    sample = draw_sample(corpus, SAMPLE_TOKENS, seed)
    return (TrainingSample(corpus) if corpus.ordered else sample), sample


def check_size(settings: JTWSettings, num_terms: int, num_topics: int) -> None:
    """Refuse a model whose tables, their working copies or one step cannot fit in memory."""
    tables = num_terms * (12 * settings.vector_size + 6 * num_topics)
    rivals = num_terms if settings.softmax == "full" else settings.negatives
    step = settings.batch_size * 8 * (rivals + 2 * settings.reach + settings.vector_size)
    require_memory(
        4 * (tables + step),
        f"JTW with {num_terms:,} words and {num_topics:,} topics",
        "Lower the vocabulary, vector_size or batch_size, or use softmax='sampled'.",
    )


def initial_weights(run: Run, topic_counts: np.ndarray, topics: np.ndarray | None) -> Weights:
    """Return the random or the warm start, given HCT's counts and global vectors, both (V, K)."""
    settings, inputs = run.settings, run.sample.inputs
    num_terms, num_topics = topic_counts.shape
    weights = random_weights(settings, num_terms, num_topics, run.width, run.seed)
    if inputs is not None:
        weights["input_mean"] = inputs.mean(axis=0, dtype=np.float64).astype(np.float32)
    if settings.init == "random":
        return weights
    if inputs is None:
        assert topics is not None
        vectors = warm.word_vectors(run.sample, topics, settings, run.seed, run.workers)
        weights |= warm.word_rows(vectors, run.counts, topics)
        heads = draw_sample(run.sample.corpus, _HEAD_TOKENS, run.seed)
    else:
        weights |= warm.input_maps(run.sample, weights["input_mean"], settings.vector_size)
        heads = run.sample
    weights["beta"] = warm.topic_rows(topic_counts, run.counts)
    warm.start_heads(weights, heads, topic_counts)
    return weights


def grown_weights(
    weights: Weights, run: Run, topic_counts: np.ndarray, topics: np.ndarray | None
) -> Weights:
    """Append rows for new words, each placed among the old words that it occurs with."""
    old = len(weights["beta"])
    rows = {"beta": warm.topic_rows(topic_counts, run.counts)}
    if run.width is None:
        vectors = warm.fold_in(unit(weights["pivot"]), run.sample, run.counts, run.settings.window)
        rows |= warm.word_rows(vectors, run.counts, topics)
    grown = dict(weights)
    for name in set(WORD_TABLES) & set(weights):
        grown[name] = np.vstack([weights[name], rows[name][old:]])
    return grown


def descend(
    run: Run,
    state: TrainingState,
    steps: int,
    checkpoint: Checkpoint | None = None,
    known_words: int = 0,
) -> TrainingState:
    """Train on the ELBO from `state` up to step `steps`."""
    mean = state.weights.get("input_mean")
    source = BatchSource(run.stream, run.counts, run.settings, run.seed, mean)
    if state.step < steps and run.cluster is not None:
        from .distributed.driver import train_on_ray

        state = train_on_ray(state, source, steps, run.cluster, checkpoint, known_words)
    elif state.step < steps:
        from .training import train

        state = train(
            state,
            source,
            steps,
            device=run.device,
            workers=run.workers,
            checkpoint=checkpoint,
            known_words=known_words,
        )
    warn_of_collapse(state.history)
    return state


def fit(
    run: Run, topic_counts: np.ndarray, topics: np.ndarray | None, folder: Path | None
) -> TrainingState:
    """Start a run, or resume it from the checkpoint in `folder`, and finish it."""
    checkpoint = state = None
    if folder is not None:
        corpus, width = run.sample.corpus, run.width
        description = [asdict(run.settings), run.seed, width]
        name = fingerprint(description, corpus.tokens, corpus.offsets, run.counts, topic_counts)
        checkpoint = Checkpoint(folder, name, run.steps)
        state = checkpoint.load(shapes(run.settings, len(run.counts), topic_counts.shape[1], width))
    if state is None:
        state = TrainingState(initial_weights(run, topic_counts, topics))
        if checkpoint is not None:
            checkpoint.save(state)
    return descend(run, state, run.steps, checkpoint)
