"""Building the `Space` of a corpus, and extending it to the words that an update adds."""

from dataclasses import replace

import numpy as np

from gensim_ext.runtime.vectors import unit, whitening

from ..encoders.teacher import Teacher
from .points import Space, Window
from .source import SenseCorpus
from .vectors import quantized

_BACKGROUND = 30_000  # Uses that the maps are estimated from.
_WHITENING = 0.5  # Half way: a corpus's few broad subjects then hide no finer differences.
_MAP_WIDTH = 256  # An encoder's further axes gained on SemCor what they lost on TWSI.
_TABLE_WIDTH = 128
_ADJACENT_WIDTH = 32  # Too few to tell from a student's weights which words stood there.
_REACH = 12  # Topic words on each side, weighted by one over the root of their distance.
_ATTENTION = 1.5
_TOPIC_WEIGHT = 0.6  # Of HCT's part of the table, where JTW's has 1.
_COMMON = 1e-3  # A word with this share of the tokens counts half in a window.
_RIDGE = 0.1  # Of the mean variance, when new words are mapped into the table.


def build_space(source: SenseCorpus, seed: int, teacher: Teacher | None = None) -> Space:
    """With a teacher, the window reads its input embeddings in place of our own word vectors."""
    jtw, size = source.jtw, len(source.known.tokens)
    field = "slot" if jtw.settings.recipe == "slot" else "mean"
    field = field if jtw.input_width is None else "inputs"
    positions = np.random.default_rng(seed).choice(size, min(_BACKGROUND, size), replace=False)
    (states,) = source.read(positions, lambda view, rows: view.encoded(rows, field))
    centre = states.mean(axis=0)
    matrix = np.ascontiguousarray(_axes(states - centre, _WHITENING)[:, :_MAP_WIDTH].T)
    if field == "inputs":
        return Space(field, len(matrix), matrix, -matrix @ centre)

    weights = np.arange(1, _REACH + 1, dtype=np.float32) ** -0.5
    table = _table(source, source.counts, teacher)
    if teacher is None:
        plain = Window(*quantized(table), weights, 0.0)
        (sums,) = source.read(positions, lambda view, rows: plain.parts(view, rows)[0])
        table = table @ _axes(sums, _WHITENING)[:, :_TABLE_WIDTH]
    adjacent = 0 if teacher is None else min(_ADJACENT_WIDTH, table.shape[1])
    window = Window(*quantized(table), weights, _ATTENTION, adjacent)
    return Space(field, len(matrix) + window.width, matrix, -matrix @ centre, 1.0, window)


def extend_space(
    space: Space, source: SenseCorpus, size: int, counts: np.ndarray, teacher: Teacher | None
) -> Space:
    """Add rows for the words after the first `size`, given every word's count so far.

    A fresh table is mapped onto ours, over the words in both. The map is a rotation (Procrustes),
    which keeps the directions that only new words use, plus a ridge correction.
    """
    window = space.window
    if window is None or size == len(counts):
        return space
    fresh = _table(source, counts, teacher if window.adjacent else None).astype(np.float64)
    weighted = fresh[:size].T * np.sqrt(counts[:size] + 1)
    moments = weighted @ fresh[:size]
    cross = weighted @ (window.codes * window.scales[:, None])[:size]
    left, _, right = np.linalg.svd(cross, full_matrices=False)
    ridge = (_RIDGE * np.trace(moments) / len(moments) + 1e-9) * np.eye(len(moments))
    rows = fresh[size : len(counts)] @ np.linalg.solve(
        moments + ridge, cross + ridge @ left @ right
    )
    codes, scales = (
        np.insert(old, [size], new, axis=0)
        for old, new in zip((window.codes, window.scales), quantized(rows), strict=True)
    )
    return replace(space, window=replace(window, codes=codes, scales=scales))


def _table(source: SenseCorpus, counts: np.ndarray, teacher: Teacher | None) -> np.ndarray:
    """Return what each word is about, and with a teacher each filler. Common words count less."""
    shares = (counts / counts.sum()).astype(np.float32)
    emphasis = _COMMON / (_COMMON + shares)
    if teacher is not None:
        rows = teacher.embeddings([*source.words, *source.jtw.fillers])
        rows = unit(rows - rows.mean(axis=0))
        rows = unit(rows @ _axes(rows, 0)[:, :_TABLE_WIDTH])
        rows[: len(emphasis)] *= emphasis[:, None]
        return rows
    shares = shares * emphasis / (shares @ emphasis)
    means = np.asarray(source.jtw.word_means, np.float32)
    means = _standardized(unit(means - means.mean(axis=0)), shares)
    topics = _standardized(np.sqrt(np.asarray(source.hct.global_vectors, np.float32)), shares)
    return np.hstack([means, _TOPIC_WEIGHT * topics]) * emphasis[:, None]


def _standardized(rows: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Centre rows on the average token, and scale them to a mean squared length of one."""
    rows = rows - shares @ rows
    return rows / max(np.sqrt(shares @ np.einsum("ij,ij->i", rows, rows)), 1e-6)


def _axes(rows: np.ndarray, power: float) -> np.ndarray:
    """Return the rows' principal axes as columns, each divided by its spread to this power."""
    return whitening((rows.T @ rows).astype(np.float64), power, 1e-3).astype(np.float32)
