"""What is kept of each ambiguous word for plots and for export, within a fixed size."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from gensim_ext import Bundle

from .contexts import Contexts
from .induction import in_waves
from .table import SenseTable
from .vectors import group_sums

_TOTAL_POINTS = 120_000
_FEWEST_POINTS, _MOST_POINTS = 20, 300  # For a word.
_SENSE_POINTS = 8  # However small the sense.
_REACH = 24  # Known tokens on each side of an occurrence that the models are shown.
_BY_POINT = ("points", "point_senses", "point_weights")
_BY_SENSE = ("topics", "context_topics", "offsets")


@dataclass(frozen=True, eq=False)
class Sketch:
    """The arrays of a `Portrait`, in float16, and the senses' vectors.

    Attributes:
        vector: float32 (D,), JTW's vector for the word.
        offsets: (S, D), from there to the mean contextual vector of each sense. Further training
            moves the word and its senses together, so these outlast absolute vectors.
    """

    points: np.ndarray
    point_senses: np.ndarray
    point_weights: np.ndarray
    topics: np.ndarray
    context_topics: np.ndarray
    offsets: np.ndarray
    vector: np.ndarray


def draw_sketches(
    contexts: Contexts,
    table: SenseTable,
    wanted: np.ndarray,
    earlier: dict[int, Sketch],
    workers: int,
) -> dict[int, Sketch]:
    """Sketch the sampled words that are marked in `wanted`, bool (V,).

    A sense that the sample lacks keeps its earlier description, or else takes its word's.
    """
    source, sample = contexts.source, contexts.sample
    budget = _TOTAL_POINTS // max(int(table.ambiguous.sum()), 1)
    budget = min(max(budget, _FEWEST_POINTS), _MOST_POINTS)
    indices = np.flatnonzero(wanted[sample.words])
    if not len(indices):
        return {}
    # On one thread: the steps are too short to gain from more.
    scatters = [_scatter(contexts, table, index, budget) for index in indices.tolist()]
    positions, senses, points = zip(*scatters, strict=True)
    words = sample.words[indices]
    sizes = np.diff(table.starts)[words]
    firsts = np.cumsum(sizes) - sizes
    groups = np.concatenate([own + first for own, first in zip(senses, firsts, strict=True)])
    weights, totals = _read(contexts, np.concatenate(positions), groups, int(sizes.sum()), workers)
    seen = np.bincount(groups, minlength=sizes.sum())

    word_topics, word_vectors = source.hct.global_vectors, source.jtw.word_means
    word_zetas = source.jtw.word_topics
    sketches, cursor = {}, 0
    for index, word in enumerate(words.tolist()):
        own = slice(firsts[index], firsts[index] + sizes[index])
        vector = np.array(word_vectors[word], np.float32)
        values = [total[own] / np.maximum(seen[own, None], 1) for total in totals]
        values[2] -= vector
        defaults = (word_topics[word], word_zetas[word], 0)
        for sense in np.flatnonzero(seen[own] == 0):
            known = word in earlier and sense < len(earlier[word].topics)
            for name, value, default in zip(_BY_SENSE, values, defaults, strict=True):
                value[sense] = getattr(earlier[word], name)[sense] if known else default
        mu = weights[cursor : cursor + len(senses[index])]
        cursor += len(mu)
        topics, zetas, offsets = (value.astype(np.float16) for value in values)
        sketches[word] = Sketch(points[index], senses[index], mu, topics, zetas, offsets, vector)
    return sketches


def _scatter(
    contexts: Contexts, table: SenseTable, index: int, budget: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the positions, senses and plane coordinates of about `budget` occurrences."""
    sample = contexts.sample
    word, span = sample.words[index], slice(*sample.starts[index : index + 2].tolist())
    points = contexts.points(span)
    senses = table.nearest(points, np.full(len(points), word, np.int32))
    centres = table.rows.centres[table.of(word)].astype(np.float32)
    ranks = np.cumsum(senses[:, None] == np.arange(len(centres)), axis=0)
    chosen = ranks[np.arange(len(senses)), senses] <= _SENSE_POINTS
    chosen[:budget] = True
    return sample.positions[span][chosen], senses[chosen], _flatten(points[chosen], centres)


def _flatten(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Project onto the centres' two main axes. Two centres have one; the points give the other."""
    points = points - points.mean(axis=0)
    axes = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)[2]
    first = points @ axes[0]
    if len(centres) > 2 and len(axes) > 1:
        second = points @ axes[1]
    else:
        rest = points - np.outer(first, axes[0])
        axis = rest[0]
        for _ in range(5):  # Power iteration.
            axis = rest.T @ (rest @ axis)
            axis /= max(np.sqrt(axis @ axis), 1e-12)
        second = rest @ axis
    return np.column_stack([first, second]).astype(np.float16)


def _read(
    contexts: Contexts, positions: np.ndarray, groups: np.ndarray, size: int, workers: int
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return μ at each position, and each group's summed topics, ζ and contextual vectors."""
    source = contexts.source
    hct, jtw = source.hct, source.jtw
    order = np.argsort(positions)

    def read(low: int, high: int) -> list[tuple[Any, ...]]:
        found = []
        for span, batch, inputs, rows in source.passages(positions[order[low:high]], _REACH):
            analysis, encoding = hct.analyze(batch), jtw.encode(batch, inputs)
            outputs = (
                analysis.sense_weights,
                analysis.token_topics,
                encoding.topics,
                encoding.mean,
            )
            found.append((order[low:high][span], *(output[rows] for output in outputs)))
        return found

    weights = np.empty(len(positions), np.float16)
    widths = (hct.num_topics, jtw.num_topics, jtw.vector_size)
    totals = [np.zeros((size, width), np.float32) for width in widths]
    cuts = np.unique(np.searchsorted(positions[order], source.known.offsets[source.cuts]))
    workers = 1 if source.over_encoder else workers
    for found in in_waves(read, list(pairwise(cuts.tolist())), workers, "Describing senses"):
        for indices, mu, *outputs in found:
            weights[indices] = mu
            present, labels = np.unique(groups[indices], return_inverse=True)
            for total, output in zip(totals, outputs, strict=True):
                total[present] += group_sums(output, labels.astype(np.int32), len(present))[0]
    return weights.clip(0, 1), totals


def moved(sketches: dict[int, Sketch], jtw: Any) -> dict[int, Sketch]:
    """Carry the senses' vectors along with their words', after JTW has been trained further."""
    vectors = jtw.word_means
    return {
        word: replace(sketch, vector=np.array(vectors[word], np.float32))
        for word, sketch in sketches.items()
    }


def sketches_to_bundle(sketches: dict[int, Sketch]) -> Bundle:
    ordered = [sketches[word] for word in sorted(sketches)]
    arrays = {"sizes": np.array([len(sketch.points) for sketch in ordered], np.int32)}
    if ordered:
        for name in _BY_POINT + _BY_SENSE:
            arrays[name] = np.concatenate([getattr(sketch, name) for sketch in ordered])
        arrays["vectors"] = np.stack([sketch.vector for sketch in ordered])
    return Bundle("sense-sketches", {}, arrays)


def sketches_from_bundle(bundle: Bundle, table: SenseTable, vector_size: int) -> dict[int, Sketch]:
    words = np.flatnonzero(table.ambiguous)
    sizes = bundle.array("sizes", np.int32, (len(words),), 0)
    if not len(words):
        return {}
    senses = np.diff(table.starts)[words]
    points, rows = int(sizes.sum()), int(senses.sum())
    by_point = (
        bundle.array("points", np.float16, (points, 2)),
        bundle.array("point_senses", np.int16, (points,), 0),
        bundle.array("point_weights", np.float16, (points,), 0, 1),
    )
    if (by_point[1] >= np.repeat(senses, sizes)).any():
        raise bundle.damaged("a sampled occurrence has a sense that its word lacks")
    by_sense = (
        bundle.array("topics", np.float16, (rows, None), 0, 1),
        bundle.array("context_topics", np.float16, (rows, None), 0, 1),
        bundle.array("offsets", np.float16, (rows, vector_size)),
    )
    columns = [np.split(array, np.cumsum(sizes)[:-1]) for array in by_point]
    columns += [np.split(array, np.cumsum(senses)[:-1]) for array in by_sense]
    vectors = bundle.array("vectors", np.float32, (len(words), vector_size))
    return dict(zip(words.tolist(), map(Sketch, *columns, vectors), strict=True))
