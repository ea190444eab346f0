"""What is kept of each ambiguous word for plots and for export, within a fixed size."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gensim_ext import Bundle, EncodedCorpus

from .features import Space, in_waves
from .sampling import documents_of
from .source import SenseCorpus
from .table import SenseTable
from .vectors import group_sums

_TOTAL_POINTS = 120_000  # Which bounds the size of the model and of its report.
_FEWEST_POINTS, _MOST_POINTS = 20, 300  # For a word.
_SENSE_POINTS = 8  # However small the sense.
_REACH = 24  # Known tokens on each side of an occurrence that HCT is shown.
_BLOCK = 1 << 22
_BY_POINT = ("points", "point_senses", "point_weights")
_BY_SENSE = ("topics", "context_topics", "offsets")


@dataclass(frozen=True, eq=False)
class Sketch:
    """The arrays of a `Portrait`, in float16, and the senses' vectors.

    Attributes:
        vector: float32 (D,), JTW's vector for the word.
        offsets: (S, D), from there to the mean contextual vector of each sense. Further training
            moves the word and its senses together, so these outlast absolute vectors.
        point_confidences: None for a word that was sketched in format 1.
    """

    points: np.ndarray
    point_senses: np.ndarray
    point_weights: np.ndarray
    topics: np.ndarray
    context_topics: np.ndarray
    offsets: np.ndarray
    vector: np.ndarray
    point_confidences: np.ndarray | None = None


def draw_sketches(
    source: SenseCorpus,
    space: Space,
    table: SenseTable,
    numbers: np.ndarray,
    wanted: np.ndarray,
    earlier: dict[int, Sketch],
    workers: int,
) -> dict[int, Sketch]:
    """Sketch the words that are marked in `wanted`, bool (V,), and that the text holds.

    A sense that the text lacks keeps its earlier description, or else takes its word's.

    Args:
        numbers: the sense number of each of the source's topic words.
    """
    positions = _choose(source, table, numbers, wanted)
    if not len(positions):
        return {}
    owners = np.asarray(source.known.tokens[positions])
    present, groups = np.unique(table.starts[owners] + numbers[positions], return_inverse=True)
    points, weights, amounts, totals = _read(source, space, positions, groups, workers)
    means = [total / np.bincount(groups)[:, None] for total in totals]

    defaults = source.hct.global_vectors, source.jtw.word_topics, source.jtw.word_means
    order = np.argsort(owners, kind="stable")
    words, firsts = np.unique(owners[order], return_index=True)
    sketches = {}
    for word, uses in zip(words.tolist(), np.split(order, firsts[1:]), strict=True):
        own, vector = table.of(word), np.array(defaults[2][word], np.float32)
        seen = slice(*np.searchsorted(present, [own.start, own.stop]))
        values = []
        for name, mean, default, origin in zip(
            _BY_SENSE, means, defaults, (0, 0, vector), strict=True
        ):
            value = np.tile(default[word] - origin, (own.stop - own.start, 1))
            if word in earlier:
                value[: len(earlier[word].topics)] = getattr(earlier[word], name)
            value[present[seen] - own.start] = mean[seen] - origin
            values.append(value.astype(np.float16))
        found = points[uses].astype(np.float32)
        plane = flatten(found, table.rows.centres[own].astype(np.float32))
        confidences = table.nearest(found, owners[uses], amounts[uses])[1].astype(np.float16)
        by_point = plane, numbers[positions[uses]], weights[uses]
        sketches[word] = Sketch(*by_point, *values, vector, confidences)  # type: ignore[call-arg]
    return sketches


def _choose(
    source: SenseCorpus, table: SenseTable, numbers: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """Return rising positions: about a word's budget of them, and a few of its smallest sense."""
    budget = _TOTAL_POINTS // max(int(table.ambiguous.sum()), 1)
    budget = min(max(budget, _FEWEST_POINTS), _MOST_POINTS)
    words, counts = table.rows.words, table.rows.counts
    shares = counts / np.bincount(words, counts)[words].clip(1)
    present = (shares * source.counts[words]).clip(1)
    odds = np.maximum(budget * shares, _SENSE_POINTS) / present * wanted[words]
    rng, chosen = np.random.default_rng(0), [np.empty(0, np.int64)]
    for low in range(0, len(numbers), _BLOCK):
        rows = table.starts[source.known.tokens[low : low + _BLOCK]] + numbers[low : low + _BLOCK]
        chosen.append(low + np.flatnonzero(rng.random(len(rows)) < odds[rows]))
    return np.concatenate(chosen)


def flatten(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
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
    source: SenseCorpus, space: Space, positions: np.ndarray, groups: np.ndarray, workers: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[np.ndarray]]:
    """Return each position's point, μ and amount of context, and each group's summed outputs.

    Those are its topics, ζ and JTW means.
    """

    def read(first: int, end: int, span: slice) -> tuple[Any, ...]:
        view, local = source.view(first, end), positions[span] - source.known.offsets[first]
        passages, rows = _around(view.known, local)
        analysis, places = source.hct.analyze(passages), view.places[local]
        outputs = [view.encoded(places, field) for field in ("topics", "mean")]
        found = space.points(view, places), analysis.sense_weights[rows], view.amounts(places)
        return span, *found, analysis.token_topics[rows], *outputs

    points = np.empty((len(positions), space.width), np.float16)
    weights, amounts = np.empty(len(positions), np.float16), np.empty(len(positions), np.float32)
    widths = (source.hct.num_topics, source.jtw.num_topics, source.jtw.vector_size)
    totals = [np.zeros((groups.max() + 1, width), np.float32) for width in widths]
    calls = list(source.batches(positions))
    for span, own, mu, amount, *outputs in in_waves(read, calls, workers, "Describing senses"):
        points[span], weights[span], amounts[span] = own, mu, amount
        present, labels = np.unique(groups[span], return_inverse=True)
        for total, output in zip(totals, outputs, strict=True):
            total[present] += group_sums(output, labels.astype(np.int32), len(present))[0]
    return points, weights.clip(0, 1), amounts, totals


def _around(batch: EncodedCorpus, rows: np.ndarray) -> tuple[EncodedCorpus, np.ndarray]:
    """Return the text within reach of these rows, and their places in it."""
    documents = documents_of(batch, rows)
    low = np.maximum(batch.offsets[documents], rows - _REACH)
    high = np.minimum(batch.offsets[documents + 1], rows + _REACH + 1)
    size = len(batch.tokens) + 1
    depth = np.bincount(low, minlength=size) - np.bincount(high, minlength=size)
    kept = np.flatnonzero(np.cumsum(depth))
    offsets = np.unique(np.searchsorted(kept, batch.offsets))
    return EncodedCorpus(batch.tokens[kept], offsets), np.searchsorted(kept, rows)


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
        known = [one.point_confidences for one in ordered if one.point_confidences is not None]
        if len(known) == len(ordered):
            arrays["point_confidences"] = np.concatenate(known)
    return Bundle("sense-sketches", {"confidences": "point_confidences" in arrays}, arrays)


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
    columns.append(list(vectors))
    if bundle.optional("confidences", bool, False):
        confidences = bundle.array("point_confidences", np.float16, (points,), 0, 1)
        columns.append(np.split(confidences, np.cumsum(sizes)[:-1]))
    return dict(zip(words.tolist(), map(Sketch, *columns), strict=True))
