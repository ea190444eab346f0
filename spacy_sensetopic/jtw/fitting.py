"""The stages of a fit or an update, from a validated corpus to arrays."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from gensim_ext import ClusterRequest, require_memory
from gensim_ext.runtime.vectors import unit
from gensim_ext.storage.checkpoints import fingerprint

from . import warm, warm_slots
from .batches import BatchSource
from .checkpoint import Checkpoint, TrainingState
from .encoder import CPUEncoder
from .parameters import Sizes, Weights, random_weights
from .sample import TrainingSample
from .settings import JTWSettings
from .statistics import Survey, centre_words
from .training import History, on_threads, train

Forms = Sequence[tuple[str, str]]  # Each word, and its stem.

_HEAD_TOKENS = 100_000  # Enough for the topics' centres.


@dataclass(frozen=True)
class Run:
    """What one call trains on, and with what."""

    settings: JTWSettings
    seed: int
    workers: int
    device: str
    cluster: ClusterRequest | None  # Where gradients are computed, if not in this process.
    counts: np.ndarray  # (V,) occurrences of each word, earlier training included
    sample: TrainingSample
    steps: int  # The minibatches that the settings ask for.

    @property
    def survey(self) -> Survey:
        counts = self.sample.corpus.word_counts(len(self.counts))
        return Survey(self.sample, counts, self.seed, self.workers)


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


def initial_weights(run: Run, sizes: Sizes, forms: Forms, topics: warm.Topics) -> Weights:
    """Return the random or the warm start."""
    settings, inputs = run.settings, run.sample.inputs
    weights = random_weights(settings, sizes, run.seed)
    if inputs is not None:
        weights["input_mean"] = inputs.mean(axis=0, dtype=np.float64).astype(np.float32)
    if settings.init == "random":
        return weights
    if inputs is None:
        vectors = warm.word_vectors(run.sample, topics.vectors, settings, run.seed, run.workers)
        if settings.recipe == "slot":
            vectors = warm.pool_forms(forms, vectors, run.counts)
        weights |= warm.word_rows(vectors, run.counts, topics.vectors)
    else:
        weights |= warm.input_maps(inputs, weights["input_mean"], settings.vector_size)
    weights["gains"][:] = warm.BAG_GAINS
    if settings.recipe == "slot":
        warm_slots.start_slots(weights, run.sample, settings, run.seed)
    weights["beta"] = warm.topic_rows(topics.counts, run.counts)
    weights["posterior"][:] = 0
    weights["posterior"][-1, -settings.vector_size :] = np.log(warm.SIGMA)
    survey = run.survey
    uses = survey.counts * (_HEAD_TOKENS / survey.counts.sum())
    warm.start_heads(weights, *survey(weights, CPUEncoder(weights, settings), uses), topics.counts)
    return weights


def grown_weights(weights: Weights, run: Run, topics: warm.Topics) -> Weights:
    """Append rows for new words, each placed among the old words that it occurs with."""
    old = len(weights["beta"])
    rows = {"beta": warm.topic_rows(topics.counts, run.counts)}
    if "context" in weights:
        known = unit(weights["context"][:, :-1])
        vectors = warm.fold_in(known, run.sample, run.counts, run.settings.window)
        rows |= warm.word_rows(vectors, run.counts, topics.vectors)
    rows = {name: table[old:] for name, table in rows.items()}
    if run.settings.recipe == "slot":
        slots = warm_slots.fold_in_slots(weights, rows["pivot"])
        rows["output"][:, :-1], rows["neighbours"] = slots["output"], slots["neighbours"]
    return weights | {name: np.vstack([weights[name], table]) for name, table in rows.items()}


def descend(
    run: Run, state: TrainingState, checkpoint: Checkpoint | None = None, known_words: int = 0
) -> tuple[Weights, History]:
    """Train on the ELBO from `state` to its last step."""
    mean = state.weights.get("input_mean")
    source = BatchSource(run.sample, run.counts, run.settings, run.seed, mean)
    if run.cluster is None:
        backend, whole = on_threads(run.settings, run.device, run.workers), run.device != "cpu"
    else:
        from .distributed import on_ray

        backend, whole = on_ray(run.settings, run.cluster), False
    with backend as differentiate:
        return train(state, source, differentiate, whole, checkpoint, known_words)


def fit(
    run: Run,
    sizes: Sizes,
    forms: Forms,
    topics: warm.Topics,
    folder: Path | None,
    encoder: str | None,
) -> tuple[Weights, History]:
    """Start a run, or resume it from `folder` if it had this `encoder`, and finish it."""
    checkpoint = state = None
    if folder is not None:
        corpus = run.sample.corpus
        arrays = [corpus.tokens, corpus.offsets, run.counts, topics.counts, run.sample.near]
        name = fingerprint([asdict(run.settings), run.seed], *(a for a in arrays if a is not None))
        checkpoint = Checkpoint(folder, name, [encoder, sizes.width])
        state = checkpoint.load()
    if state is None:
        state = TrainingState.start(initial_weights(run, sizes, forms, topics), run.steps)
        if checkpoint is not None:
            checkpoint.save(state)
    weights, history = descend(run, state, checkpoint)
    if run.settings.recipe == "slot":
        weights = centre_words(run.survey, weights, CPUEncoder(weights, run.settings), run.settings)
    return weights, history
