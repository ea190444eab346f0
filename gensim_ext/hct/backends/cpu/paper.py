"""The dense Gibbs kernel of `context="paper"`: Equations 4 to 8 in their count forms."""

import numpy as np

from ....runtime.compiled import kernel
from .primitives import record_move, uniform


@kernel
def sample_paper(
    documents: np.ndarray,
    tokens: np.ndarray,
    offsets: np.ndarray,
    ordered: bool,
    assignments: np.ndarray,
    first_token: int,
    key: np.uint64,
    counts: np.ndarray,
    totals: np.ndarray,
    alpha: np.ndarray,
    eta: float,
    window: int,
    gamma: float,
    weights: np.ndarray,
    moves: np.ndarray,
) -> int:
    """Resample `documents` in place, write their moves, and return how many there are.

    Each topic is drawn by Equation 7 with the token's stored μ, and μ is then set by Equation 6.
    """
    num_terms, num_topics = counts.shape
    word_inverse = 1.0 / (totals + num_terms * eta)
    context_inverse = 1.0 / (totals + num_terms * gamma)
    in_document = np.zeros(num_topics, np.int32)
    pooled = np.zeros(num_topics, np.int64)  # The counts of the window's words, the pivot included.
    mass = np.zeros(num_topics)
    used = 0
    for document in documents:
        start, stop = offsets[document], offsets[document + 1]
        words, topics = tokens[start:stop], assignments[start:stop]
        length = stop - start
        reach = window if ordered else length
        in_document[:] = 0
        pooled[:] = 0
        for k in topics:
            in_document[k] += 1
        for word in words[:reach]:
            _pool(pooled, counts[word], 1)
        repeats = 0
        for i in range(length):
            if i + reach < length:
                _pool(pooled, counts[words[i + reach]], 1)
            if i > reach:
                _pool(pooled, counts[words[i - reach - 1]], -1)
            word, old = words[i], topics[i]
            row = counts[word]
            low, high = max(i - reach, 0), min(i + reach + 1, length)
            neighbours = high - low - 1
            # Each copy of the pivot's word in the window also leaves the token itself out.
            if ordered or i == 0 or word != words[i - 1]:
                repeats = -1
                for j in range(low, high):
                    repeats += words[j] == word
            mu = np.float64(weights[start + i]) if neighbours else 0.0
            share = 1.0 / max(neighbours, 1)

            in_document[old] -= 1
            for k in range(num_topics):
                phi = (row[k] + eta) * word_inverse[k]  # Equation 4
                pi = ((pooled[k] - row[k]) * share + gamma) * context_inverse[k]  # Equation 5
                mass[k] = (in_document[k] + alpha[k]) * ((1 - mu) * phi + mu * pi)  # 7 and 8
            size = max(totals[old] - 1, 0)
            phi = (row[old] - 1 + eta) / (size + num_terms * eta)
            pi = ((pooled[old] - row[old] - repeats) * share + gamma) / (size + num_terms * gamma)
            mass[old] = (in_document[old] + alpha[old]) * ((1 - mu) * phi + mu * pi)
            new = _draw(mass, uniform(key, first_token + start + i))
            in_document[new] += 1

            # Equation 6
            word_total = row.sum()
            own = 1 if new == old else 0
            in_global = (row[new] - own + eta) / (word_total - 1 + num_topics * eta)
            in_local = ((pooled[new] - row[new] - own * repeats) * share + gamma) / (
                (pooled.sum() - word_total - repeats) * share + num_topics * gamma
            )
            weights[start + i] = in_local / (in_global + in_local) if neighbours else 0.0
            if new != old:
                topics[i] = new
                record_move(moves, used, word, old, new)
                used += 1
    return used


@kernel
def _pool(pooled: np.ndarray, row: np.ndarray, sign: int) -> None:
    for k in range(len(pooled)):
        pooled[k] += sign * row[k]


@kernel
def _draw(mass: np.ndarray, number: float) -> int:
    """Return the index at which the cumulative `mass` passes the share `number` of its total."""
    rest = number * mass.sum()
    for k in range(len(mass) - 1):
        rest -= mass[k]
        if rest < 0:
            return k
    return len(mass) - 1
