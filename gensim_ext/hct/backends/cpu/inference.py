"""Deterministic inference and sense vectors, one document at a time.

1. EM steps without context find the document's topic counts n_d.
2. Each known token gets a first posterior q ∝ (n_d + α) φ_w.
3. One pass applies the model's context rule, with the window's q in place of sampled topics. It
   gives the token's posterior, and θ is their sum plus α.
4. Definitions 3 to 5 give the sense vector, with μ the expectation of Equation 6.

Each loop over the topics writes one array. With more, LLVM gives up checking whether they overlap,
and does not vectorise the loop.
"""

import numpy as np

from ....runtime.compiled import kernel

_FAST = {"reassoc", "contract", "arcp", "nsz"}
_ZERO = np.float32(0)
_ONE = np.float32(1)


@kernel(fastmath=_FAST)
def analyze_documents(
    first: int,
    last: int,
    tokens: np.ndarray,
    offsets: np.ndarray,
    ordered: bool,
    counts: np.ndarray,
    alpha: np.ndarray,
    topic_scale: np.ndarray,
    vectors: np.ndarray,
    word_weights: np.ndarray,
    transform: np.ndarray,
    paper: bool,
    window: int,
    eta: np.float32,
    strength: float,
    steps: int,
    sense_vectors: np.ndarray,
    sense_weights: np.ndarray,
    token_topics: np.ndarray,
    bag_weights: np.ndarray,
    document_topics: np.ndarray,
    document_vectors: np.ndarray,
) -> None:
    """Fill the outputs of documents `first` to `last`. Empty per-token outputs are skipped."""
    num_topics = len(alpha)
    keep = len(sense_weights) > 0
    repeats = np.zeros(len(counts), np.int32)
    # Rows taken by index are known to be contiguous, and unpacked ones are not.
    room = np.empty((5, num_topics), np.float32)
    prior, scaled, posterior, sense, local = room[0], room[1], room[2], room[3], room[4]
    # Sums over the window of global vectors, of first posteriors and of φ. They slide, so they are
    # float64; rounding then stays far below float32's even over a million tokens.
    sums = np.empty((3, num_topics))
    theta, bag = np.empty(num_topics), np.empty(num_topics)
    for document in range(first, last):
        start, stop = offsets[document], offsets[document + 1]
        words = np.empty(stop - start, np.int32)
        length = 0
        for word in tokens[start:stop]:
            if word >= 0:
                words[length] = word
                repeats[word] += 1
                length += 1
        _fit_counts(words[:length], repeats, counts, alpha, topic_scale, eta, steps, prior)
        for k in range(num_topics):
            scaled[k] = prior[k] * topic_scale[k]
        reach = window if ordered else length
        # A bag's window is a sample of the rest of its document.
        pull = strength if ordered else strength * min(1.0, 2 * window / max(length - 1, 1))
        sums[:] = 0
        theta[:] = 0
        bag[:] = 0
        low = high = seen = 0  # The sums cover words[low:high]; `seen` known tokens are done.
        for position in range(start, stop):
            word = tokens[position]
            known = 1 if word >= 0 else 0
            while high < min(seen + reach + known, length) or low < seen - reach:
                entering = low >= seen - reach
                neighbour = words[high] if entering else words[low]
                sign = _ONE if entering else -_ONE
                _slide(sums, counts, vectors, neighbour, scaled, topic_scale, eta, sign, paper)
                high += entering
                low += not entering
            neighbours = high - low - known
            share = np.float32(1 / max(neighbours, 1))
            mu, weight = _ONE, _ZERO
            if known:
                seen += 1
                mass = _ZERO
                for k in range(num_topics):
                    posterior[k] = scaled[k] * (counts[word, k] + eta)
                    mass += posterior[k]
                for k in range(num_topics):
                    local[k] = max(np.float32(sums[0, k] - vectors[word, k]), _ZERO) * share
                if neighbours and paper:
                    mu = _expected_weight(posterior, local, vectors, word) / mass
                    for k in range(num_topics):
                        phi = (counts[word, k] + eta) * topic_scale[k]
                        pi = (
                            np.float32(sums[2, k] - phi) * share * transform[0, k] + transform[1, k]
                        )
                        posterior[k] = prior[k] * ((_ONE - mu) * phi + mu * max(pi, _ZERO))
                elif neighbours:
                    inverse = _ONE / mass
                    for k in range(num_topics):
                        near = max(np.float32(sums[1, k]) - posterior[k] * inverse, _ZERO)
                        phi = (counts[word, k] + eta) * topic_scale[k]
                        posterior[k] += np.float32(pull) * near * phi
                _normalize(posterior)
                mu = _expected_weight(posterior, local, vectors, word) if neighbours else _ZERO
                mu = min(mu, _ONE)
                weight = word_weights[word] / np.sqrt(np.float32(repeats[word]))
                for k in range(num_topics):
                    sense[k] = mu * local[k] + (_ONE - mu) * vectors[word, k]  # Definition 5
                for k in range(num_topics):
                    theta[k] += posterior[k]
                for k in range(num_topics):
                    bag[k] += weight * sense[k]
            elif keep and (position == start or tokens[position - 1] >= 0):
                for k in range(num_topics):
                    sense[k] = max(np.float32(sums[0, k]), _ZERO) if neighbours else alpha[k]
                    posterior[k] = max(np.float32(sums[1, k]), _ZERO) if neighbours else alpha[k]
                _normalize(sense)
                _normalize(posterior)
            if keep:
                sense_weights[position], bag_weights[position] = mu, weight
                for k in range(num_topics):
                    sense_vectors[position, k] = sense[k]
                for k in range(num_topics):
                    token_topics[position, k] = posterior[k]
        for k in range(num_topics):
            document_topics[document, k] = theta[k] + alpha[k]
            document_vectors[document, k] = bag[k] if length else alpha[k]
        _normalize(document_topics[document])
        _normalize(document_vectors[document])
        for word in words[:length]:
            repeats[word] = 0


@kernel(fastmath=_FAST)
def _fit_counts(
    words: np.ndarray,
    repeats: np.ndarray,
    counts: np.ndarray,
    alpha: np.ndarray,
    topic_scale: np.ndarray,
    eta: np.float32,
    steps: int,
    prior: np.ndarray,
) -> None:
    """Set `prior` to n_d + α by EM from a uniform start, over the distinct words."""
    distinct, size = np.empty(len(words), np.uint32), 0
    for word in words:
        if repeats[word] > 0:  # The sign marks a word as listed.
            distinct[size], repeats[word] = word, -repeats[word]
            size += 1
    for word in distinct[:size]:
        repeats[word] = -repeats[word]
    gathered = np.empty(len(prior), np.float32)
    prior[:] = 1
    for _ in range(steps):
        for k in range(len(prior)):
            prior[k] *= topic_scale[k]
            gathered[k] = 0
        for j in range(size):
            word, mass = distinct[j], _ZERO
            for k in range(len(prior)):
                mass += prior[k] * (counts[word, k] + eta)
            scale = np.float32(repeats[word]) / mass
            for k in range(len(prior)):
                gathered[k] += scale * (counts[word, k] + eta)
        for k in range(len(prior)):
            prior[k] = alpha[k] + prior[k] * gathered[k]


@kernel(_nrt=False, fastmath={"reassoc", "nsz"})
def _slide(
    sums: np.ndarray,
    counts: np.ndarray,
    vectors: np.ndarray,
    word: int,
    scaled: np.ndarray,
    topic_scale: np.ndarray,
    eta: np.float32,
    sign: np.float32,
    paper: bool,
) -> None:
    """Add a word to the window's sums, or with a `sign` of -1 take it out."""
    mass = _ZERO
    for k in range(len(scaled)):
        mass += scaled[k] * (counts[word, k] + eta)
    to_posterior = sign / mass
    for k in range(len(scaled)):
        sums[0, k] += sign * vectors[word, k]
    for k in range(len(scaled)):
        sums[1, k] += scaled[k] * (counts[word, k] + eta) * to_posterior
    if paper:
        for k in range(len(scaled)):
            sums[2, k] += sign * (counts[word, k] + eta) * topic_scale[k]


@kernel(_nrt=False, fastmath=_FAST)
def _expected_weight(
    posterior: np.ndarray, local: np.ndarray, vectors: np.ndarray, word: int
) -> np.float32:
    """Return μ of Equation 6, weighted by `posterior`."""
    mu = _ZERO
    for k in range(len(posterior)):
        mu += posterior[k] * local[k] / (local[k] + vectors[word, k])
    return mu


@kernel(_nrt=False, fastmath=_FAST)
def _normalize(vector: np.ndarray) -> None:
    total = _ZERO
    for k in range(len(vector)):
        total += vector[k]
    scale = _ONE / total
    for k in range(len(vector)):
        vector[k] *= scale
