"""A sense's telling context words and example sentences."""

import re

import numpy as np

from gensim_ext import kernel

from .clustering import count_documents
from .records import Example
from .source import SenseCorpus
from .vectors import dot

NEAR = 5  # Known tokens on each side.
_CUE_BONUS = 0.04  # In cosine, for each context word that an example shows.
_PLAIN_WORD = re.compile(r"(?<!\S)[^\W\d_]+[,.]?(?!\S)")


@kernel
def _offer(best: np.ndarray, scores: np.ndarray, item: int, score: float) -> None:
    """Insert an item into a short list that is kept in falling order of score."""
    slot = len(best)
    while slot > 0 and score > scores[slot - 1]:
        if slot < len(best):
            best[slot], scores[slot] = best[slot - 1], scores[slot - 1]
        slot -= 1
    if slot < len(best):
        best[slot], scores[slot] = item, score


@kernel
def neighbours_of(
    tokens: np.ndarray, offsets: np.ndarray, positions: np.ndarray, documents: np.ndarray
) -> np.ndarray:
    """Return the different words near each position, other than its own: (n, 10), -1 for none."""
    found = np.full((len(positions), 2 * NEAR), -1, np.int32)
    for index, position in enumerate(positions):
        low = max(offsets[documents[index]], position - NEAR)
        high = min(offsets[documents[index] + 1], position + NEAR + 1)
        size = 0
        for token in tokens[low:high]:
            fresh = token != tokens[position]
            for earlier in range(size):
                fresh &= found[index, earlier] != token
            if fresh:
                found[index, size] = token
                size += 1
    return found


@kernel
def _spread(
    neighbours: np.ndarray, labels: np.ndarray, documents: np.ndarray, word: int, sense: int
) -> int:
    """Count the documents in which `word` stands beside this sense."""
    beside = np.zeros(len(labels), np.int32)
    for index, label in enumerate(labels):
        for other in neighbours[index]:
            beside[index] |= other == word and label == sense
    return count_documents(documents, beside, 1)


@kernel
def _telling_words(
    neighbours: np.ndarray,
    labels: np.ndarray,
    sizes: np.ndarray,
    documents: np.ndarray,
    fewest: int,
    shares: np.ndarray,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out`, (senses, 10), with the best context words of one word's senses.

    A neighbour seen f times where chance gives e scores f log(1 + f / e), times the part of its
    rate beside the word that falls to this sense.

    Args:
        fewest: the documents in which a word must stand beside the sense.
        shares: (V,), each word's share of the corpus.
        scratch: (2, V) of zeros, and left so.
    """
    rates, seen = scratch[0], scratch[1]
    for index, label in enumerate(labels):
        for word in neighbours[index]:
            if word >= 0:
                rates[word] += 1 / sizes[label]
    for sense, size in enumerate(sizes):
        for index, label in enumerate(labels):
            for word in neighbours[index]:
                if label == sense and word >= 0:
                    seen[word] += 1
        scores = np.zeros(out.shape[1])
        for index, label in enumerate(labels):
            for word in neighbours[index]:
                if label == sense and word >= 0 and seen[word]:
                    count, seen[word] = seen[word], 0
                    # The half keeps a single meeting with a rare word from ranking high.
                    surprise = (count - 0.5) * np.log1p(count / (2 * NEAR * size * shares[word]))
                    score = surprise * count / size / rates[word]
                    if score <= scores[-1] or count < fewest:
                        continue
                    if fewest == 1 or _spread(neighbours, labels, documents, word, sense) >= fewest:
                        _offer(out[sense], scores, word, score)
    for index in range(len(labels)):
        for word in neighbours[index]:
            rates[word] = 0


@kernel
def _typical_contexts(
    points: np.ndarray,
    neighbours: np.ndarray,
    labels: np.ndarray,
    sense: int,
    centre: np.ndarray,
    cues: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` with the sense's contexts that lie nearest its centre and show its `cues`."""
    scores = np.zeros(len(out))
    for index, label in enumerate(labels):
        if label != sense:
            continue
        # Minus half the squared distance, plus what keeps it above zero.
        score = 2 + dot(points[index], centre) - dot(points[index], points[index]) / 2
        shown = 0
        for word in neighbours[index]:
            for cue in cues:
                shown += word == cue and word >= 0
        # More cues than three usually mean a list, not a sentence.
        _offer(out, scores, index, score + _CUE_BONUS * min(shown, 3))


@kernel
def describe(
    points: np.ndarray,
    neighbours: np.ndarray,
    documents: np.ndarray,
    quotable: np.ndarray,
    starts: np.ndarray,
    senses: np.ndarray,
    firsts: np.ndarray,
    sizes: np.ndarray,
    centres: np.ndarray,
    shares: np.ndarray,
    fewest: int,
    context_words: np.ndarray,
    best: np.ndarray,
) -> None:
    """Fill `context_words`, and `best` with indices into each word's `quotable` uses.

    Word i has the uses from `starts[i]` and the senses from `firsts[i]`, up to the next word's.
    """
    scratch = np.zeros((2, len(shares)))
    for word in range(len(starts) - 1):
        low, high = starts[word], starts[word + 1]
        first, end = firsts[word], firsts[word + 1]
        labels, near = senses[low:high], neighbours[low:high]
        own, out = documents[low:high], context_words[first:end]
        _telling_words(near, labels, sizes[first:end], own, fewest, shares, scratch, out)
        labels = labels.copy()
        for index in range(len(labels)):
            if not quotable[low + index]:
                labels[index] = -1
        for row in range(first, end):
            cues = context_words[row]
            _typical_contexts(
                points[low:high], near, labels, row - first, centres[row], cues, best[row]
            )


def _reads_badly(example: Example) -> bool:
    """Whether this looks like a heading, a table or a list of addresses."""
    plain = sum(map(len, _PLAIN_WORD.findall(example.text)))
    return len(example.text) < 30 or plain < 0.6 * len(example.text)


def choose_examples(source: SenseCorpus, positions: list[int], wanted: int) -> list[Example]:
    """Return the first `wanted` different sentences at these positions, prose before the rest."""
    found: dict[str, Example] = {}
    good: list[Example] = []
    for position in positions:
        if len(good) == wanted:
            break
        example = source.example(position)
        if example.text not in found:
            found[example.text] = example
            if len(positions) <= wanted or not _reads_badly(example):
                good.append(example)
    return (good + [example for example in found.values() if example not in good])[:wanted]
