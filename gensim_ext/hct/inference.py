"""Deterministic inference and sense vectors, one document at a time.

1. `_fit_prior`: EM steps without context find the document's topic counts n_d.
2. Each known token has a first posterior q ∝ (n_d + α) φ_w, which `_slide` sums over the window.
3. `_hybrid_posterior` or `_paper_posterior` applies the model's context rule, with the window's q
   in place of sampled topics. It gives the token's posterior, and θ is their sum plus α.
4. `_sense_vector` follows Definitions 3 to 5, with μ the expectation of Equation 6.
"""

from typing import NamedTuple

import numpy as np

from ..runtime.compiled import kernel
from ..runtime.lanes import (
    LANES,
    accumulate,
    fma,
    load,
    load_edge,
    maximum,
    splat,
    store,
    store_edge,
    total,
)
from ..runtime.primitives import prefetch

# Without `_nrt=False`, each call would count references to its arrays.
_step = kernel(_nrt=False, forceinline=True)

GROUP = 4
"""Words that EM weighs at once, so that they share its reads and writes of the topics' rows."""
_TINY = np.float32(1e-35)
"""Below any entry of a global vector. It keeps the padding from dividing zero by zero."""
_ZERO, _ONE = np.float32(0), np.float32(1)

# The rows of `InferenceModel.constants`, of `InferenceScratch.rows` and of its `sums`. As Python
# ints, each would have its own compiled copy of the steps that take a row.
_ALPHA, _SCALE, _CONTEXT_SLOPE, _CONTEXT_SHIFT = np.arange(4)
_PRIOR, _GATHERED, _POSTERIOR, _LOCAL, _SENSE, ROWS = np.arange(6)
_NEAR_POSTERIORS, _NEAR_VECTORS, _NEAR_PHI, _THETA, _BAG, SUMS = np.arange(6)


class InferenceModel(NamedTuple):
    """`Tables` and their `Rule`. `constants` has α, `topic_scale` and `context_transform`."""

    counts: np.ndarray
    global_vectors: np.ndarray
    word_weights: np.ndarray
    constants: np.ndarray
    paper: bool
    window: int
    eta: np.float32
    strength: float
    steps: int


class InferenceScratch(NamedTuple):
    """One thread's working arrays.

    Attributes:
        rows: float32 (ROWS, padded topics). The prior is (n_d + α) / (n_k + Vη).
        sums: (SUMS, padded topics), over the window or the document. They slide or grow long, so
            they are float64; rounding then stays far below float32's even over a million tokens.
        words, distinct: int32, the document's known tokens, and each of its words once.
        repeats: int32 (words,), a word's count in the document, and zero between documents.
        inverse_mass: float32 (words,), what makes a word's first posterior sum to 1.
    """

    rows: np.ndarray
    sums: np.ndarray
    words: np.ndarray
    distinct: np.ndarray
    repeats: np.ndarray
    inverse_mass: np.ndarray


class Analysis(NamedTuple):
    """The results of inference, as float32 arrays with a row for every input token or document.

    Attributes:
        offsets: int64 (documents + 1,). Document d has the token rows `offsets[d]:offsets[d + 1]`.
        sense_vectors: (tokens, topics), Definition 5. An unknown token has its local vector.
        sense_weights: (tokens,), μ as its expectation over the token's topics; 1 if unknown.
        token_topics: (tokens, topics), the token's posterior, or if unknown its window's mean.
        bag_weights: (tokens,), the token's weight in a Bag of Senses; 0 if unknown.
        document_topics: (documents, topics), θ.
        document_vectors: (documents, topics), the Bag of Senses.
    """

    offsets: np.ndarray
    sense_vectors: np.ndarray
    sense_weights: np.ndarray
    token_topics: np.ndarray
    bag_weights: np.ndarray
    document_topics: np.ndarray
    document_vectors: np.ndarray


@kernel(_nrt=False)
def analyze_documents(
    documents: tuple[int, int],
    text: tuple[np.ndarray, np.ndarray, bool],
    model: InferenceModel,
    scratch: InferenceScratch,
    out: Analysis,
) -> None:
    """Fill those results of `documents` that have rows. `text` is (tokens, offsets, ordered)."""
    tokens, offsets, ordered = text
    rows, sums, words = scratch.rows, scratch.sums, scratch.words
    per_token, senses = len(out.sense_weights) > 0, len(out.document_vectors) > 0
    for document in range(documents[0], documents[1]):
        start, stop = offsets[document], offsets[document + 1]
        length, distinct = _list_words(tokens[start:stop], scratch)
        _fit_prior(distinct, model, scratch)
        reach = model.window if ordered else length
        # A bag's window is a sample of the rest of its document.
        pull = model.strength * (1 if ordered else min(1.0, 2 * model.window / max(length - 1, 1)))
        sums[:] = 0
        low = high = seen = 0  # The sums cover words[low:high]; `seen` known tokens are done.
        for position in range(start, stop):
            word = tokens[position]
            known = 1 if word >= 0 else 0
            while high < min(seen + reach + known, length) or low < seen - reach:
                entering = low >= seen - reach
                neighbour, after = (
                    words[high if entering else low],
                    words[min(high + 2, length - 1)],
                )
                _slide(neighbour, _ONE if entering else -_ONE, after, senses, model, scratch)
                high += entering
                low += not entering
            neighbours = high - low - known
            mu, weight = _ONE, _ZERO
            if known:
                seen += 1
                share = np.float32(1 / neighbours) if neighbours else _ZERO
                if senses or model.paper:
                    _local_vector(word, share, model, scratch)
                if model.paper:
                    _paper_posterior(word, share, model, scratch)
                else:
                    _hybrid_posterior(word, np.float32(pull * (neighbours > 0)), model, scratch)
                _add(sums, _THETA, rows, _POSTERIOR, _ONE)
                if senses:
                    mu = _sense_vector(word, model, scratch)
                    weight = model.word_weights[word] / np.sqrt(np.float32(scratch.repeats[word]))
                    _add(sums, _BAG, rows, _SENSE, weight)
            elif per_token and (position == start or tokens[position - 1] >= 0):
                _shares(_SENSE, _NEAR_VECTORS, neighbours > 0, neighbours == 0, model, scratch)
                _shares(
                    _POSTERIOR, _NEAR_POSTERIORS, neighbours > 0, neighbours == 0, model, scratch
                )
            if per_token:
                out.sense_weights[position], out.bag_weights[position] = mu, weight
                _write(out.sense_vectors, position, rows, _SENSE)
                _write(out.token_topics, position, rows, _POSTERIOR)
        _shares(_POSTERIOR, _THETA, True, True, model, scratch)
        _write(out.document_topics, document, rows, _POSTERIOR)
        if senses:
            _shares(_SENSE, _BAG, True, length == 0, model, scratch)
            _write(out.document_vectors, document, rows, _SENSE)
        for word in scratch.distinct[:distinct]:
            scratch.repeats[word] = 0


@_step
def _list_words(tokens: np.ndarray, scratch: InferenceScratch) -> tuple[int, int]:
    """Fill `words`, `distinct` and `repeats`, and return the lengths of the first two."""
    length = distinct = 0
    for word in tokens:
        if word >= 0:
            scratch.words[length] = scratch.distinct[distinct] = word
            length += 1
            distinct += scratch.repeats[word] == 0
            scratch.repeats[word] += 1
    scratch.distinct[distinct : distinct + 2 * GROUP] = scratch.distinct[0]  # Whole groups.
    return length, distinct


@kernel(_nrt=False)
def _fit_prior(distinct: int, model: InferenceModel, scratch: InferenceScratch) -> None:
    """Find the prior by EM from a uniform start, and each word's `inverse_mass` under it."""
    counts, constants, rows, words = model.counts, model.constants, scratch.rows, scratch.distinct
    columns = range(0, rows.shape[1], LANES)
    for k in columns:
        store(rows, _PRIOR, k, load(constants, _SCALE, k))
    for step in range(model.steps + 1):
        # Every word has η in every topic, so that part of each sum is taken once.
        prior_sum, scale_sum = splat(0), _ZERO
        for k in columns:
            prior_sum += load(rows, _PRIOR, k)
            store(rows, _GATHERED, k, splat(0))
        floor = model.eta * total(prior_sum)
        for j in range(0, distinct, GROUP):
            a, b, c, d = words[j], words[j + 1], words[j + 2], words[j + 3]
            if step == 0:
                for word in words[j + GROUP : j + 2 * GROUP]:
                    for k in columns:
                        prefetch(counts, np.int64(word) * counts.shape[1] + k)
            sum_a = sum_b = sum_c = sum_d = splat(0)
            for k in columns:
                prior = load(rows, _PRIOR, k)
                sum_a = fma(prior, load_edge(counts, a, k), sum_a)
                sum_b = fma(prior, load_edge(counts, b, k), sum_b)
                sum_c = fma(prior, load_edge(counts, c, k), sum_c)
                sum_d = fma(prior, load_edge(counts, d, k), sum_d)
            by_a = _scale_word(a, total(sum_a) + floor, True, scratch)
            by_b = _scale_word(b, total(sum_b) + floor, j + 1 < distinct, scratch)
            by_c = _scale_word(c, total(sum_c) + floor, j + 2 < distinct, scratch)
            by_d = _scale_word(d, total(sum_d) + floor, j + 3 < distinct, scratch)
            if step == model.steps:
                continue
            scale_sum += (by_a + by_b) + (by_c + by_d)
            for k in columns:
                gathered = fma(splat(by_a), load_edge(counts, a, k), load(rows, _GATHERED, k))
                gathered = fma(splat(by_b), load_edge(counts, b, k), gathered)
                gathered = fma(splat(by_c), load_edge(counts, c, k), gathered)
                store(rows, _GATHERED, k, fma(splat(by_d), load_edge(counts, d, k), gathered))
        if step < model.steps:
            for k in columns:
                gathered = load(rows, _GATHERED, k) + splat(model.eta * scale_sum)
                prior = fma(load(rows, _PRIOR, k), gathered, load(constants, _ALPHA, k))
                store(rows, _PRIOR, k, prior * load(constants, _SCALE, k))


@_step
def _scale_word(word: int, mass: np.float32, real: bool, scratch: InferenceScratch) -> np.float32:
    """Keep 1 / `mass`, and return it times the word's repeats, or 0 if it only fills a group."""
    inverse = scratch.inverse_mass[np.uint32(word)] = _ONE / mass
    return inverse * np.float32(scratch.repeats[np.uint32(word)] * real)


@_step
def _slide(
    word: int,
    sign: np.float32,
    after: int,
    senses: bool,
    model: InferenceModel,
    scratch: InferenceScratch,
) -> None:
    """Add a word to the window's sums, or with a `sign` of -1 take it out. Fetch `after`."""
    vectors, sums = model.global_vectors, scratch.sums
    to_posterior = splat(sign * scratch.inverse_mass[word])
    for k in range(0, sums.shape[1], LANES):
        row = load_edge(model.counts, word, k) + splat(model.eta)
        accumulate(sums, _NEAR_POSTERIORS, k, load(scratch.rows, _PRIOR, k) * row * to_posterior)
        if senses or model.paper:
            prefetch(vectors, np.int64(after) * vectors.shape[1] + k)
            accumulate(sums, _NEAR_VECTORS, k, splat(sign) * load_edge(vectors, word, k))
        if model.paper:
            accumulate(sums, _NEAR_PHI, k, splat(sign) * row * load(model.constants, _SCALE, k))


@_step
def _local_vector(
    word: int, share: np.float32, model: InferenceModel, scratch: InferenceScratch
) -> None:
    """Definition 4. `share` is 1 / the number of neighbours, or 0 if there are none."""
    for k in range(0, scratch.rows.shape[1], LANES):
        others = load(scratch.sums, _NEAR_VECTORS, k) - load_edge(model.global_vectors, word, k)
        store(scratch.rows, _LOCAL, k, maximum(others, splat(0)) * splat(share))


@_step
def _hybrid_posterior(
    word: int, pull: np.float32, model: InferenceModel, scratch: InferenceScratch
) -> None:
    """(n_d + α + `pull` × the window's first posteriors) φ_w, normalised."""
    rows, mass, to_posterior = scratch.rows, splat(0), splat(scratch.inverse_mass[word])
    for k in range(0, rows.shape[1], LANES):
        row, prior = load_edge(model.counts, word, k) + splat(model.eta), load(rows, _PRIOR, k)
        near = load(scratch.sums, _NEAR_POSTERIORS, k) - prior * row * to_posterior
        near = maximum(near, splat(0)) * load(model.constants, _SCALE, k)
        posterior = fma(splat(pull), near, prior) * row
        store(rows, _POSTERIOR, k, posterior)
        mass += posterior
    _multiply(rows, _POSTERIOR, _ONE / total(mass))


@_step
def _paper_posterior(
    word: int, share: np.float32, model: InferenceModel, scratch: InferenceScratch
) -> None:
    """Equation 7, normalised, with the μ that the first posterior expects."""
    rows, constants, mass = scratch.rows, model.constants, splat(0)
    for k in range(0, rows.shape[1], LANES):
        row = load_edge(model.counts, word, k) + splat(model.eta)
        store(rows, _POSTERIOR, k, load(rows, _PRIOR, k) * row * splat(scratch.inverse_mass[word]))
    mu = _expected_weight(word, model, scratch)
    for k in range(0, rows.shape[1], LANES):
        scale = load(constants, _SCALE, k)
        phi = (load_edge(model.counts, word, k) + splat(model.eta)) * scale  # Equation 4
        pi = (load(scratch.sums, _NEAR_PHI, k) - phi) * splat(share)  # Equation 5, with the next
        pi = fma(pi, load(constants, _CONTEXT_SLOPE, k), load(constants, _CONTEXT_SHIFT, k))
        mixed = splat(_ONE - mu) * phi + splat(mu) * maximum(pi, splat(0))
        posterior = load(rows, _PRIOR, k) / maximum(scale, splat(_TINY)) * mixed
        store(rows, _POSTERIOR, k, posterior)
        mass += posterior
    _multiply(rows, _POSTERIOR, _ONE / total(mass))


@_step
def _expected_weight(word: int, model: InferenceModel, scratch: InferenceScratch) -> np.float32:
    """Return μ of Equation 6, weighted by the posterior."""
    rows, mu = scratch.rows, splat(0)
    for k in range(0, rows.shape[1], LANES):
        local = load(rows, _LOCAL, k)
        both = maximum(local + load_edge(model.global_vectors, word, k), splat(_TINY))
        mu = fma(load(rows, _POSTERIOR, k), local / both, mu)
    return min(total(mu), _ONE)


@_step
def _sense_vector(word: int, model: InferenceModel, scratch: InferenceScratch) -> np.float32:
    """Definition 5. Returns μ."""
    rows, mu = scratch.rows, _expected_weight(word, model, scratch)
    for k in range(0, rows.shape[1], LANES):
        own = splat(_ONE - mu) * load_edge(model.global_vectors, word, k)
        store(rows, _SENSE, k, fma(splat(mu), load(rows, _LOCAL, k), own))
    return mu


@kernel(_nrt=False)
def _shares(
    row: int,
    source: int,
    with_sums: bool,
    with_alpha: bool,
    model: InferenceModel,
    scratch: InferenceScratch,
) -> None:
    """Set a row to the sums `source`, or to α, or to both added, and normalise it."""
    mass = splat(0)
    for k in range(0, scratch.rows.shape[1], LANES):
        values = maximum(load(scratch.sums, source, k), splat(0)) * splat(np.float32(with_sums))
        values += load(model.constants, _ALPHA, k) * splat(np.float32(with_alpha))
        store(scratch.rows, row, k, values)
        mass += values
    _multiply(scratch.rows, row, _ONE / total(mass))


@_step
def _multiply(rows: np.ndarray, row: int, factor: np.float32) -> None:
    for k in range(0, rows.shape[1], LANES):
        store(rows, row, k, load(rows, row, k) * splat(factor))


@_step
def _add(sums: np.ndarray, target: int, rows: np.ndarray, row: int, weight: np.float32) -> None:
    for k in range(0, rows.shape[1], LANES):
        accumulate(sums, target, k, load(rows, row, k) * splat(weight))


@_step
def _write(result: np.ndarray, index: int, rows: np.ndarray, row: int) -> None:
    for k in range(0, rows.shape[1], LANES):
        store_edge(result, index, k, load(rows, row, k))
