"""From sampled contexts to senses, and from senses to their counts in the whole corpus."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from gensim_ext import frozen, kernel, progress, thread_runner

from .clustering import find_senses
from .contexts import Contexts, model_rows, needs_rows, points_of
from .describing import choose_examples, neighbours_of, telling_words, typical_contexts
from .sampling import OccurrenceSample, documents_of, mix
from .settings import SenseSettings
from .silhouette import best_k_means
from .source import SenseCorpus
from .space import WindowSpace
from .table import CONTEXT_WORDS, SenseRows, SenseTable
from .vectors import group_sums

_BLOCK = 20_000  # Occurrences whose features a thread holds at once.
_CANDIDATES = 3  # Sentences looked at for each example wanted.


def in_waves(
    function: Callable[..., Any], calls: Sequence[tuple[Any, ...]], workers: int, description: str
) -> Iterator[Any]:
    """Yield the calls' results in order. Short waves keep the bar moving and Ctrl-C quick."""
    bar = progress(total=len(calls), description=description, unit="block")
    with bar, thread_runner(workers) as run:
        for first in range(0, len(calls), 4 * workers):
            results = run(function, calls[first : first + 4 * workers])
            bar.update(len(results))
            yield from results


def discover(contexts: Contexts, settings: SenseSettings, workers: int) -> SenseRows:
    """Return the senses of every sampled word, sorted by word, not yet counted."""
    source = contexts.source
    shares = source.counts / max(source.counts.sum(), 1)
    calls = [(contexts, *block, settings, shares) for block in contexts.sample.blocks(_BLOCK)]
    parts = [SenseRows.blank(np.empty(0), contexts.width)]
    for rows, candidates in in_waves(_discover_block, calls, workers, "Inducing senses"):
        if source.has_examples:
            _add_examples(rows, candidates, source, settings)
        parts.append(rows)
    return SenseRows.join(parts)


def _discover_block(
    contexts: Contexts,
    span: slice,
    block: OccurrenceSample,
    settings: SenseSettings,
    shares: np.ndarray,
) -> tuple[SenseRows, np.ndarray]:
    """Return some words' senses, and for each sense the positions of its best examples."""
    source = contexts.source
    tokens, offsets = frozen(source.known.tokens), frozen(source.known.offsets)
    points = contexts.points(span)
    documents = documents_of(source.known, block.positions)
    labels = np.zeros(len(points), np.int32)
    for index in np.flatnonzero(source.counts[block.words] >= settings.min_count):
        own = slice(block.starts[index], block.starts[index + 1])
        seed = mix(settings.random_state, block.words[index])
        if settings.method == "auto":
            labels[own] = find_senses(
                points[own], documents[own], settings.max_senses, settings.rule, seed
            )
        else:
            labels[own] = best_k_means(points[own], settings.max_senses, seed)

    # Number the senses across the block, which also closes any gap that an empty cluster left.
    owners = np.repeat(np.arange(len(block.words)), np.diff(block.starts))
    stride = settings.max_senses + 1
    keys, senses = np.unique(owners * stride + labels, return_inverse=True)
    sums, support = group_sums(points, senses.astype(np.int32), len(keys))
    firsts = np.searchsorted(keys // stride, np.arange(len(block.words) + 1))
    labels = (senses - firsts[owners]).astype(np.int32)
    centres = sums / support[:, None].astype(np.float32)
    context_words = np.full((len(keys), CONTEXT_WORDS), -1, np.int32)
    best = np.full((len(keys), _CANDIDATES * settings.num_examples), -1, np.int64)
    neighbours = neighbours_of(tokens, offsets, block.positions, documents)
    _describe(
        points,
        neighbours,
        block.starts,
        labels,
        firsts,
        support,
        centres,
        shares,
        context_words,
        best,
    )
    rows = SenseRows(
        block.words[keys // stride].astype(np.int32),
        np.zeros(len(keys), np.int64),
        support,
        centres.astype(np.float16),
        context_words,
        [[] for _ in keys],
    )
    return rows, np.where(best >= 0, block.positions[block.starts[keys // stride, None] + best], -1)


@kernel
def _describe(
    points: np.ndarray,
    neighbours: np.ndarray,
    starts: np.ndarray,
    senses: np.ndarray,
    firsts: np.ndarray,
    sizes: np.ndarray,
    centres: np.ndarray,
    shares: np.ndarray,
    context_words: np.ndarray,
    best: np.ndarray,
) -> None:
    """Fill `context_words`, and `best` with indices into each word's own sample.

    Word i has the contexts from `starts[i]` and the senses from `firsts[i]`, up to the next word's.
    """
    scratch = np.zeros((2, len(shares)))
    for word in range(len(starts) - 1):
        low, high = starts[word], starts[word + 1]
        first, end = firsts[word], firsts[word + 1]
        labels, near = senses[low:high], neighbours[low:high]
        telling_words(near, labels, sizes[first:end], shares, scratch, context_words[first:end])
        for row in range(first, end):
            cues = context_words[row]
            typical_contexts(
                points[low:high], near, labels, row - first, centres[row], cues, best[row]
            )


def _add_examples(
    rows: SenseRows, candidates: np.ndarray, source: SenseCorpus, settings: SenseSettings
) -> None:
    """Most words are rare or have one sense, and one example each keeps the model small."""
    _, owners, senses = np.unique(rows.words, return_inverse=True, return_counts=True)
    for examples, positions, several in zip(
        rows.examples, candidates.tolist(), (senses[owners] > 1).tolist(), strict=True
    ):
        found = [position for position in positions if position >= 0]
        if several:
            examples += choose_examples(source, found, settings.num_examples)
        else:
            examples += choose_examples(source, found[:1], 1)


def _count_senses(
    source: SenseCorpus, space: WindowSpace | None, table: SenseTable, workers: int
) -> tuple[np.ndarray, np.ndarray]:
    """Assign the whole corpus. Return each sense's tokens, and each word's without a context.

    The second kind go to sense 0, so they are counted once the senses have been numbered.
    """
    known = source.known

    def assign(first: int, end: int) -> tuple[np.ndarray, np.ndarray]:
        start, stop = known.offsets[[first, end]]
        positions = start + np.flatnonzero(table.ambiguous[known.tokens[start:stop]])
        rows = None
        if needs_rows(space) and len(positions):
            found = [
                model_rows(space, source, batch, inputs)[chosen]
                for _, batch, inputs, chosen in source.passages(positions)
            ]
            rows = np.concatenate(found)
        senses, blank = np.empty(len(positions), np.int64), np.zeros(len(positions), bool)
        words = np.asarray(known.tokens[positions])
        for low in range(0, len(positions), _BLOCK):
            part = slice(low, low + _BLOCK)
            points = points_of(space, known, positions[part], None if rows is None else rows[part])
            senses[part] = table.starts[words[part]] + table.nearest(points, words[part])
            blank[part] = np.einsum("ij,ij->i", points, points) == 0
        return senses[~blank], words[blank]

    counts = np.where(table.ambiguous, 0, source.counts)[table.rows.words]
    blanks = np.zeros(len(source.counts), np.int64)
    calls = list(pairwise(source.cuts))
    # An encoder's front end need not be safe to call from two threads.
    workers = 1 if source.over_encoder else workers
    for senses, words in in_waves(assign, calls, workers, "Counting senses"):
        np.add.at(counts, senses, 1)
        np.add.at(blanks, words, 1)
    return counts, blanks


def counted(
    source: SenseCorpus, space: WindowSpace | None, rows: SenseRows, fixed: np.ndarray, workers: int
) -> SenseTable:
    """Add the corpus to the counts of these senses, and number them.

    Rows marked in `fixed` keep their order. A word's other rows follow, the most frequent first.
    """
    order = np.argsort(rows.words, kind="stable")
    table = SenseTable(rows.take(order), space is None)
    counts, blanks = _count_senses(source, space, table, workers)
    order = np.lexsort((np.where(fixed[order], -np.inf, -counts), table.rows.words))
    rows = replace(table.rows, counts=table.rows.counts + counts).take(order)
    rows.counts[table.starts[:-1]] += blanks
    return SenseTable(rows, table.euclidean)
