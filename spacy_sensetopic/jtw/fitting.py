"""The stages of a fit or an update, from a `Run` to arrays."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gensim_ext import require_memory
from gensim_ext.runtime.vectors import unit

from ..corpus.inflections import stem
from . import warm, warm_slots
from .checkpoint import TrainingState, open_checkpoint
from .parameters import Sizes, Weights, random_weights
from .sample import Run
from .settings import JTWSettings
from .statistics import centre_words, survey
from .training import History, train

_HEAD_TOKENS = 100_000  # Enough for the topics' centres.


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


def initial_weights(run: Run, words: Sequence[str], num_fillers: int, lang: str) -> Weights:
    """Return the random or the warm start."""
    settings, inputs = run.settings, run.sample.inputs
    sizes = Sizes(len(words), run.topic_counts.shape[1], run.width, num_fillers)
    weights = random_weights(settings, sizes, run.seed)
    if inputs is not None:
        weights["input_mean"] = inputs.mean(axis=0, dtype=np.float64).astype(np.float32)
    if settings.init == "random":
        return weights
    if inputs is None:
        vectors = warm.word_vectors(run)
        if settings.recipe == "slot":
            vectors = warm.pool_forms(words, stem(words, lang), vectors, run.counts)
        weights |= warm.word_rows(vectors, run)
    else:
        weights |= warm.input_maps(inputs, weights["input_mean"], settings.vector_size)
    weights["gains"][:] = warm.BAG_GAINS
    if settings.recipe == "slot":
        warm_slots.start_slots(weights, run)
    weights["beta"] = warm.topic_rows(run)
    weights["posterior"][:] = 0
    weights["posterior"][-1, -settings.vector_size :] = np.log(warm.SIGMA)
    uses = run.counts * (_HEAD_TOKENS / run.counts.sum())
    warm.start_heads(weights, *survey(run, weights, uses), run.topic_counts)
    return weights


def grown_weights(weights: Weights, run: Run) -> Weights:
    """Append rows for new words, each placed among the old words that it occurs with."""
    rows = {"beta": warm.topic_rows(run)}
    if "context" in weights:
        rows |= warm.word_rows(warm.fold_in(unit(weights["context"][:, :-1]), run), run)
    rows = {name: table[len(weights["beta"]) :] for name, table in rows.items()}
    if run.settings.recipe == "slot":
        rows["output"][:, :-1], rows["neighbours"] = warm_slots.fold_in(weights, rows["pivot"])
    return weights | {name: np.vstack([weights[name], table]) for name, table in rows.items()}


def fit(
    run: Run, words: Sequence[str], num_fillers: int, lang: str, folder: Path | None
) -> tuple[Weights, History]:
    """Start a run, or resume it from the checkpoint in `folder`, and finish it."""
    checkpoint = None if folder is None else open_checkpoint(folder, run)
    saved, encoder = checkpoint and checkpoint.load(), f"{run.encoder} {run.width}"
    if saved and saved.meta.get("encoder") == encoder:
        state = TrainingState.from_bundle(saved)
    else:
        weights = initial_weights(run, words, num_fillers, lang)
        state = TrainingState.start(weights, run.steps, encoder)
        state.save(checkpoint)
    weights, history = train(run, state, checkpoint)
    return centre_words(run, weights) if run.settings.recipe == "slot" else weights, history
