"""Which of the senses found in new text are new to the inventory."""

import numpy as np

from .clustering import SMALLEST, are_distinct, coherence, compare
from .settings import SenseSettings
from .source import SenseCorpus
from .table import SenseRows, SenseTable


def merge_senses(
    table: SenseTable, found: SenseRows, source: SenseCorpus, settings: SenseSettings
) -> tuple[SenseRows, np.ndarray]:
    """Return the rows of the updated inventory, and which of them have a number to keep.

    Args:
        found: the senses induced from the new text alone, sorted by word.
    """
    old, known_words = table.rows, len(table.ambiguous)
    kept = np.ones(len(old.words), bool)
    heirs: list[int] = []
    added: list[int] = []
    words, firsts, sizes = np.unique(found.words, return_index=True, return_counts=True)
    for word, first, size in zip(words.tolist(), firsts.tolist(), sizes.tolist(), strict=True):
        rows = range(first, first + size)
        if word >= known_words or not old.counts[table.of(word)].any():
            if word < known_words:
                kept[table.of(word)] = False
            added += rows
        elif _barely_seen(table, word, found.support[first : first + size].sum(), settings):
            # The earlier tokens were labelled #0, so that goes to the sense most like them.
            own = table.of(word).start
            heir = first + int(np.argmax(_closeness(table, own, found.centres[rows])))
            kept[own], found.counts[heir] = False, old.counts[own]
            found.examples[heir] = found.examples[heir] or old.examples[own]
            heirs.append(heir)
            added += [row for row in rows if row != heir]
        elif source.counts[word] >= settings.min_count:
            added += _novel(table, found, rows, source.counts[word], settings)

    absent = np.setdiff1d(np.arange(known_words, len(source.words)), words)
    parts = [
        old.take(np.flatnonzero(kept)),
        found.take(np.array(heirs + added, np.int64)),
        SenseRows.blank(absent, old.centres.shape[1]),
    ]
    rows_ = SenseRows.join(parts)
    return rows_, np.arange(len(rows_.words)) < kept.sum() + len(heirs)


def _barely_seen(table: SenseTable, word: int, new_support: int, settings: SenseSettings) -> bool:
    """Whether the word was too rare to cluster before, and the new text says more about it."""
    own = table.of(word).start
    rare = table.rows.counts[own] < settings.min_count or table.rows.support[own] < SMALLEST
    return bool(not table.ambiguous[word] and rare and new_support > table.rows.support[own])


def _closeness(table: SenseTable, row: int, centres: np.ndarray) -> np.ndarray:
    centres, own = centres.astype(np.float32), table.rows.centres[row].astype(np.float32)
    if table.euclidean:
        return -np.linalg.norm(centres - own, axis=1)
    return centres @ own / np.maximum(np.linalg.norm(centres, axis=1), 1e-12)


def _novel(
    table: SenseTable, found: SenseRows, rows: range, count: int, settings: SenseSettings
) -> list[int]:
    """Return those of a word's new `rows` that differ from all its old senses, largest first."""
    own = table.of(found.words[rows[0]])
    test = _far_from_all if table.euclidean else _distinct_from_all
    novel = [
        row
        for row in sorted(rows, key=lambda row: -found.support[row])
        if found.support[row] >= SMALLEST
        and test(table.rows, own, found, row, count / found.support[rows].sum(), settings)
    ]
    return novel[: max(settings.max_senses - (own.stop - own.start), 0)]


def _far_from_all(
    old: SenseRows,
    own: slice,
    found: SenseRows,
    row: int,
    tokens_each: float,
    settings: SenseSettings,
) -> bool:
    """The paper has no update. Take a centre that is further from every old one than any two of
    those are from each other."""
    centres = old.centres[own].astype(np.float32)
    widest = np.linalg.norm(centres[:, None] - centres, axis=2).max()
    return bool(np.linalg.norm(centres - found.centres[row], axis=1).min() > widest > 0)


def _distinct_from_all(
    old: SenseRows,
    own: slice,
    found: SenseRows,
    row: int,
    tokens_each: float,
    settings: SenseSettings,
) -> bool:
    """Apply the tests of a first fit. A sampled context stands for `tokens_each` new tokens."""
    rule, size = settings.rule, found.support[row]
    total = found.sums(slice(row, row + 1))[0]
    if coherence(total, size) < rule.coherence:
        return False
    tokens = specific = size * tokens_each
    everything = tokens + old.counts[own].sum()
    for other, support, count in zip(old.sums(own), old.support[own], old.counts[own], strict=True):
        if not support or not are_distinct(
            *compare(total, size, other, support), size + support, rule._replace(slope=0.0)
        ):
            return False
        specific += count * (coherence(other, support) >= rule.coherence)
    return bool(tokens >= rule.share * everything and specific >= rule.coverage * everything)
