"""The exact sparse Gibbs kernel of `context="hybrid"` and `"none"`.

    p(k) ∝ (n_dk + λ m_k + α_k) (n_wk + η) / (n_k + Vη)

where m_k counts topic k in the token's window, and every count leaves the token itself out. The
mass falls into four buckets: the token's present topic, which is the most likely outcome and needs
no search; the few other topics of its document; α times the word's counts, whose sum is kept for
each word; and α times η. So a token costs as much as its document has topics, whatever K is.

There is no fastmath here: the order of the float operations, and so the chain, must not depend on
the processor's vector width.
"""

import numpy as np

from ....runtime.compiled import kernel
from .primitives import prefetch, record_move, uniform

_BLOCK = 32
_AHEAD = 3
_LINE = 16
"""Counts in a cache line."""


@kernel
def sample_sparse(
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
    strength: float,
    shares: np.ndarray,
    share_unit: float,
    word_mass: np.ndarray,
    moves: np.ndarray,
) -> int:
    """Resample `documents` in place, write their moves, and return how many there are.

    `shares[k] * share_unit` is α_k / (n_k + Vη), and `word_mass` is `counts @ shares`.
    """
    num_terms, num_topics = counts.shape
    flat = counts.reshape(-1)
    inverse = 1.0 / (totals + num_terms * eta)
    inverse_without = 1.0 / (np.maximum(totals - 1, 0) + num_terms * eta)
    running_shares = np.cumsum(shares)
    all_shares = running_shares[-1]
    in_document = np.zeros(num_topics, np.int32)
    in_window = np.zeros(num_topics, np.int32)
    # The document's topics lie side by side in `active`, and (n_dk + λ m_k) / (n_k + Vη) in
    # `factor`, which is zero past their end so that the sum can run four at a time.
    active = np.zeros(num_topics + 4, np.uint32)
    factor = np.zeros(num_topics + 4, np.float64)
    slot = np.zeros(num_topics, np.uint32)
    used = 0
    for document in documents:
        start, stop = offsets[document], offsets[document + 1]
        words, topics = tokens[start:stop], assignments[start:stop]
        length = stop - start
        sliding = ordered and strength > 0
        # A bag's window is a sample of the rest of its document.
        scale = 1.0 if ordered else 1.0 + strength * min(1.0, 2 * window / max(length - 1, 1))
        weight = strength if sliding else 0.0
        size = 0
        for k in topics:
            if in_document[k] == 0:
                active[size], slot[k] = k, size
                size += 1
            in_document[k] += 1
        if sliding:
            for k in topics[:window]:
                in_window[k] += 1
        for j in range(size):
            k = active[j]
            factor[j] = (scale * in_document[k] + weight * in_window[k]) * inverse[k]

        for i in range(length):
            if i + _AHEAD < length:
                ahead = np.int64(words[np.uint64(i + _AHEAD)]) * num_topics
                if num_topics <= _LINE * size:
                    for cell in range(0, num_topics + _LINE - 1, _LINE):
                        prefetch(flat, ahead + cell)
                else:
                    for j in range(size):
                        prefetch(flat, ahead + np.int64(active[j]))
            if sliding:
                if i + window < length:
                    k = topics[np.uint64(i + window)]
                    in_window[k] += 1
                    factor[slot[k]] = (in_document[k] + weight * in_window[k]) * inverse[k]
                if i > window:
                    k = topics[np.uint64(i - window - 1)]
                    in_window[k] -= 1
                    factor[slot[k]] = (in_document[k] + weight * in_window[k]) * inverse[k]

            word, old = np.uint32(words[i]), topics[i]
            row = np.uint64(word) * np.uint64(num_topics)
            own = flat[row + old]
            prior = scale * (in_document[old] - 1) + weight * (in_window[old] - 1) + alpha[old]
            stay = prior * (own - 1 + eta) * inverse_without[old]

            sum0 = sum1 = sum2 = sum3 = 0.0
            for quad in range((size + 3) >> 2):
                a = np.uint64(4 * quad)
                b, c, d = a + np.uint64(1), a + np.uint64(2), a + np.uint64(3)
                sum0 += factor[a] * (flat[row + active[a]] + eta)
                sum1 += factor[b] * (flat[row + active[b]] + eta)
                sum2 += factor[c] * (flat[row + active[c]] + eta)
                sum3 += factor[d] * (flat[row + active[d]] + eta)
            from_document = (sum0 + sum1) + (sum2 + sum3) - factor[slot[old]] * (own + eta)
            word_shares = word_mass[word] - np.int64(own) * shares[old]
            from_word = word_shares * share_unit
            from_prior = (all_shares - shares[old]) * (eta * share_unit)

            total = stay + from_document + from_word + from_prior
            rest = uniform(key, first_token + start + i) * total - stay
            if rest < 0:
                continue
            new = np.uint32(old)
            if rest < from_document:
                for j in range(size):
                    rest -= factor[j] * (flat[row + active[j]] + eta) * (active[j] != old)
                    if rest < 0:
                        new = active[j]
                        break
            elif rest < from_document + from_word:
                target = np.int64((rest - from_document) / share_unit)
                new = _search_word(flat, row, shares, old, target)
            else:
                target = np.int64((rest - from_document - from_word) / (eta * share_unit))
                new = _search_prior(running_shares, shares[old], old, target)
            if new == old:  # Rounding carried the draw past the end of its bucket.
                continue

            topics[i] = new
            record_move(moves, used, word, old, new)
            used += 1
            if in_document[new] == 0:
                active[size], slot[new] = new, size
                size += 1
            in_document[old] -= 1
            in_document[new] += 1
            if sliding:
                in_window[old] -= 1
                in_window[new] += 1
            factor[slot[new]] = (scale * in_document[new] + weight * in_window[new]) * inverse[new]
            factor[slot[old]] = (scale * in_document[old] + weight * in_window[old]) * inverse[old]
            if in_document[old] == 0:
                size -= 1
                active[slot[old]], factor[slot[old]] = active[size], factor[size]
                slot[active[size]] = slot[old]
                factor[size] = 0.0

        for j in range(size):
            in_document[active[j]] = in_window[active[j]] = 0
            factor[j] = 0.0
    return used


# Without `_nrt=False`, each call would count references to its arrays, atomically, and the threads
# would fight over those counters.
@kernel(_nrt=False)
def _search_word(
    flat: np.ndarray, row: int, shares: np.ndarray, old: int, target: int
) -> np.uint32:
    """Return the topic, other than `old`, at which the sum of counts × shares passes `target`."""
    first, found = 0, np.uint32(old)
    while first + _BLOCK < len(shares):
        block = 0
        for j in range(_BLOCK):
            k = np.uint64(first + j)
            block += np.int64(flat[row + k]) * shares[k]
        if first <= old < first + _BLOCK:
            block -= np.int64(flat[row + old]) * shares[old]
        if block > target:
            break
        target -= block
        first += _BLOCK
    for j in range(first, len(shares)):
        k = np.uint64(j)
        target -= np.int64(flat[row + k]) * shares[k] * (j != old)
        if target < 0:
            found = np.uint32(j)
            break
    return found


@kernel(_nrt=False)
def _search_prior(running_shares: np.ndarray, own_share: int, old: int, target: int) -> np.uint32:
    """Return the topic, other than `old`, at which the sum of shares passes `target`."""
    if target >= running_shares[old] - own_share:
        target += own_share
    first, span = 0, len(running_shares)
    while span > 1:
        half = span >> 1
        first += half * (running_shares[np.uint64(first + half - 1)] <= target)
        span -= half
    return np.uint32(first)
