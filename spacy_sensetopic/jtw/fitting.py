"""The stages of a fit or an update, from a validated corpus to arrays."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from gensim_ext import ClusterRequest, EncodedCorpus, require_memory
from gensim_ext.runtime.vectors import unit
from gensim_ext.storage.checkpoints import fingerprint

from . import warm, warm_slots
from .batches import BatchSource
from .centring import centre_words
from .checkpoint import Checkpoint, TrainingState
from .forms import pool_forms
from .history import warn_of_collapse
from .parameters import Sizes, Weights, random_weights, shapes
from .sample import InputSource, TrainingSample, draw_sample
from .settings import JTWSettings

# The warm start and the word vectors read at most this many tokens; the heads need fewer.
SAMPLE_TOKENS = 12_000_000
_HEAD_BATCHES, _HEAD_BATCH = 128, 4096


@dataclass(frozen=True)
class Run:
    """What one call trains on, and with what."""

    settings: JTWSettings
    seed: int
    workers: int
    device: str
    counts: np.ndarray  # (V,) occurrences of each word, earlier training included
    stream: TrainingSample  # What minibatches are drawn from.
    sample: TrainingSample  # What the closed-form stages read.
    steps: int  # The minibatches that the settings ask for.
    num_fillers: int = 0
    cluster: ClusterRequest | None = None  # Where the ELBO steps run, if not in this process.
    encoder: str | None = None  # The identity of the front end.

    @property
    def width(self) -> int | None:
        """The width of the front end's vectors, if there is one."""
        return None if self.sample.inputs is None else self.sample.inputs.shape[1]

    def sizes(self, num_topics: int) -> Sizes:
        return Sizes(len(self.counts), num_topics, self.width, self.num_fillers)


def draw_data(
    text: EncodedCorpus,
    counts: np.ndarray,
    num_fillers: int,
    settings: JTWSettings,
    seed: int,
    inputs: InputSource | None,
    width: int | None = None,
) -> tuple[TrainingSample, TrainingSample, int]:
    """Return a run's `stream`, `sample` and `steps`, for a text whose words have these `counts`."""
    draw = partial(draw_sample, text, len(counts), seed=seed)
    if inputs is not None:
        sample = draw(settings.encoder_tokens, inputs=inputs, width=width)
        return sample, sample, settings.steps(len(sample.corpus.tokens))
    draw = partial(draw, num_fillers=num_fillers if settings.recipe == "slot" else None)
    sample, tokens = draw(SAMPLE_TOKENS), int(counts.sum())
    steps = settings.steps(tokens)
    read = min(tokens, (steps - 1) * settings.batch_size)
    return (draw(read) if read > SAMPLE_TOKENS else sample), sample, steps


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


def initial_weights(
    run: Run, words: Sequence[str], topic_counts: np.ndarray, topics: np.ndarray | None
) -> Weights:
    """Return the random or the warm start, given HCT's counts and global vectors, both (V, K)."""
    settings, inputs = run.settings, run.sample.inputs
    weights = random_weights(settings, run.sizes(topic_counts.shape[1]), run.seed)
    if inputs is not None:
        weights["input_mean"] = inputs.mean(axis=0, dtype=np.float64).astype(np.float32)
    if settings.init == "random":
        return weights
    if inputs is None:
        assert topics is not None
        vectors = warm.word_vectors(run.sample, topics, settings, run.seed, run.workers)
        if settings.recipe == "slot":
            vectors = pool_forms(words, vectors, run.counts)
        weights |= warm.word_rows(vectors, run.counts, topics)
    else:
        weights |= warm.input_maps(run.sample, weights["input_mean"], settings.vector_size)
    weights["gains"][:] = warm.BAG_GAINS
    if settings.recipe == "slot":
        warm_slots.start_slots(weights, run.sample, settings, run.seed)
    weights["beta"] = warm.topic_rows(topic_counts, run.counts)
    parts = run.sample.batches(_HEAD_BATCH)
    warm.start_heads(weights, parts[:: 1 + len(parts) // _HEAD_BATCHES], topic_counts, settings)
    return weights


def grown_weights(
    weights: Weights, run: Run, topic_counts: np.ndarray, topics: np.ndarray | None
) -> Weights:
    """Append rows for new words, each placed among the old words that it occurs with."""
    old = len(weights["beta"])
    rows = {"beta": warm.topic_rows(topic_counts, run.counts)}
    if run.width is None:
        known = unit(weights["context"][:, :-1])
        vectors = warm.fold_in(known, run.sample, run.counts, run.settings.window)
        rows |= warm.word_rows(vectors, run.counts, topics)
    rows = {name: table[old:] for name, table in rows.items()}
    if run.settings.recipe == "slot":
        slots = warm_slots.fold_in_slots(weights, rows["pivot"])
        rows["output"][:, :-1], rows["neighbours"] = slots["output"], slots["neighbours"]
    return weights | {name: np.vstack([weights[name], table]) for name, table in rows.items()}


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
    run: Run,
    words: Sequence[str],
    topic_counts: np.ndarray,
    topics: np.ndarray | None,
    folder: Path | None,
) -> TrainingState:
    """Start a run, or resume it from the checkpoint in `folder`, and finish it."""
    checkpoint = state = None
    if folder is not None:
        corpus = run.sample.corpus
        description = [asdict(run.settings), run.seed]
        arrays = [corpus.tokens, corpus.offsets, run.counts, topic_counts, run.sample.near]
        name = fingerprint(description, *(array for array in arrays if array is not None))
        checkpoint = Checkpoint(folder, name, run.steps, [run.encoder, run.width])
        state = checkpoint.load(shapes(run.settings, run.sizes(topic_counts.shape[1])))
    if state is None:
        state = TrainingState(initial_weights(run, words, topic_counts, topics))
        if checkpoint is not None:
            checkpoint.save(state)
    state = descend(run, state, run.steps, checkpoint)
    if run.settings.recipe != "slot":
        return state
    weights = centre_words(state.weights, run.sample, run.settings, run.seed, run.workers)
    return replace(state, weights=weights)
