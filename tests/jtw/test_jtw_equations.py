"""The encoder, the ELBO, the optimisers and the warm start against plain references."""

from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax, softmax

from gensim_ext import EncodedCorpus, encode_documents
from spacy_sensetopic.jtw import JTWSettings, cooccurrence
from spacy_sensetopic.jtw.batches import BatchSource
from spacy_sensetopic.jtw.encoder import CPUEncoder
from spacy_sensetopic.jtw.gradient import slot_gradient
from spacy_sensetopic.jtw.network import angle_loss, gradient
from spacy_sensetopic.jtw.parameters import Sizes, shapes
from spacy_sensetopic.jtw.sample import draw_sample
from spacy_sensetopic.jtw.similarity import gaussian_kl
from spacy_sensetopic.jtw.torch_encoder import TorchEncoder
from spacy_sensetopic.jtw.training import adagrad, adam
from spacy_sensetopic.jtw.windows import find_windows

V, FILLERS, K = 9, 2, 3
SIZES = {"vector_size": 19, "window": 2, "hidden_size": 5, "batch_size": 64, "slot_units": 37}
RECIPES = ("slot", "bag", "paper")
DOCUMENTS = st.lists(st.lists(st.integers(-1, V + FILLERS - 1), max_size=14), max_size=5)


def model_of(recipe, **changes):
    """Settings, and weights that are all random, so that every term counts."""
    chosen = JTWSettings.of(recipe=recipe, neighbours=3, neighbour_size=5, **SIZES | changes)
    rng = np.random.default_rng(0)
    weights = {
        name: 0.25 * rng.standard_normal(shape, "f")
        for name, shape in shapes(chosen, Sizes(V, K, None, FILLERS)).items()
    }
    fixed = {"gains": np.array([3, 2, 0.7], "f"), "distance": np.abs(weights["distance"])}
    return chosen, weights | fixed


def corpus_of(documents):
    return encode_documents(documents, {}, V + FILLERS)


def affine(layer, vector):
    return vector @ layer[:-1].astype(float) + layer[-1]


def unit(vector):
    return vector / (np.linalg.norm(vector) or 1)


def reference_posterior(chosen, weights, word, bag, near):
    """μ, σ and ζ(z) for a pivot (-1: none), its (word, distance) bag, and its neighbours' rows."""
    pivot_gain, bag_gain, attention = weights["gains"].astype(float)
    own = weights["pivot"][word].astype(float) * (word >= 0)
    query = weights["context"][word, :-1] * (word >= 0) if chosen.recipe == "slot" else own
    bare, plain, attended = np.zeros((3, len(own)))
    for other, distance in bag:
        vector, log_weight = np.split(weights["context"][other].astype(float), [-1])
        bare += weights["distance"][distance] * vector
        plain += weights["distance"][distance] * np.exp(log_weight) * vector
        attended += (
            weights["distance"][distance] * np.exp(log_weight + attention * query @ vector) * vector
        )
    context = bare if chosen.recipe == "paper" else bag_gain * unit(attended[: chosen.bag_size])
    if chosen.recipe == "slot":
        slot = np.zeros(len(own) - chosen.bag_size)
        if near is not None:
            inputs = np.hstack([unit(plain), *weights["neighbours"][near]])
            slot += affine(weights["slot_output"], affine(weights["slot_hidden"], inputs).clip(0))
            slot += affine(weights["slot_linear"], unit(plain))
        context = np.hstack([context, slot])
    pooled = pivot_gain * own + context
    outputs = affine(weights["posterior"], affine(weights["hidden"], pooled).clip(0))
    extra, log_sigma = np.split(outputs, [-len(own)])
    mean = {"slot": lambda: pooled, "bag": lambda: pooled + extra, "paper": lambda: extra}

    def zeta(z):
        z = affine(weights["topic_hidden"], z).clip(0) if chosen.recipe == "paper" else z
        return softmax(affine(weights["topic"], z))

    return mean[chosen.recipe](), np.exp(log_sigma.clip(-8, 8)), zeta


def table_row(document, place):
    if not 0 <= place < len(document):
        return 1
    token = document[place]
    return 0 if token < 0 else 2 + FILLERS + token if token < V else 2 + token - V


@pytest.mark.parametrize("recipe", RECIPES)
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(DOCUMENTS)
def test_both_encoders_match_a_plain_transcription(recipe, documents):
    (chosen, weights), expected = model_of(recipe), []
    for document in documents:
        for place, token in enumerate(document):
            word, sides = (
                token if token < V else -1,
                (document[:place][::-1], document[place + 1 :]),
            )
            known = [[other for other in side if 0 <= other < V][: chosen.reach] for side in sides]
            bag = [(w, d) for side in known for d, w in enumerate(side, 1)]
            bag = [(w, d) for w, d in bag if w != word or recipe == "paper"]
            near = [table_row(document, place + step) for step in (-3, -2, -1, 1, 2, 3)]
            near = near if token < V else None
            mean, sigma, zeta = reference_posterior(chosen, weights, word, bag, near)
            hidden = reference_posterior(chosen, weights, -1, bag, near)[0]
            expected.append([mean, sigma, zeta(mean), hidden][: 4 if recipe == "slot" else 3])
    windows = find_windows(weights, corpus_of(documents), None)
    for encoder in CPUEncoder(weights, chosen), TorchEncoder(weights, chosen, "cpu"):
        found = encoder(windows)
        for rows, wanted in zip(zip(*found.arrays(), strict=True), expected, strict=True):
            np.testing.assert_allclose(np.hstack(rows), np.hstack(wanted), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("recipe", RECIPES)
@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(DOCUMENTS, st.integers(1007, 1032), st.booleans())
def test_rows_do_not_depend_on_the_batch(recipe, documents, lead, ordered):
    chosen, weights = model_of(recipe)

    def encode(documents):
        corpus = corpus_of(documents)
        corpus = EncodedCorpus(corpus.tokens, corpus.offsets, ordered)
        return np.hstack(CPUEncoder(weights, chosen)(find_windows(weights, corpus, None)).arrays())

    documents = [[1, -1, V] * (lead // 3), *documents]  # The rest straddles a block's end.
    alone = np.vstack([encode([document]) for document in documents])
    np.testing.assert_array_equal(encode(documents), alone)


def source_of(recipe="slot", **changes):
    rng = np.random.default_rng(0)
    text = corpus_of([rng.integers(-1, V + FILLERS, size=size) for size in (1, 9, 0, 40, 4)])
    sample = draw_sample(text, V, 100, 0, num_fillers=FILLERS, side=3 * (recipe == "slot"))
    return BatchSource(sample, sample.corpus.word_counts(V), model_of(recipe, **changes)[0], 0)


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_loss_is_the_negative_elbo_of_equations_4_to_9(recipe):
    changes = {"softmax": "full", "kl_weight": 1.0, "pivot_dropout": 0.5, "context_dropout": 0.3}
    batch, (chosen, weights) = source_of(recipe, **changes).batch(0), model_of(recipe, **changes)
    reach, losses = chosen.reach, []
    assert 0 < batch.shown < len(batch.words)
    for run, index in np.ndindex(batch.noise.shape[:2]):
        words, documents, place = batch.words[run], batch.documents[run], index + reach
        around = [j for j in range(index, place + reach + 1) if documents[j] == documents[place]]
        seen = [j for j in around if j != place and not batch.dropped[run, j]]
        bag = [(words[j], abs(j - place)) for j in seen]
        bag = [(w, d) for w, d in bag if w != words[place] or recipe == "paper"]
        pivot = words[place] if run < batch.shown else -1
        mean, sigma, zeta = reference_posterior(chosen, weights, pivot, bag, batch.near[run, index])
        z = mean + sigma * batch.noise[run, index]
        context = log_softmax(affine(weights["beta"].T, zeta(z)))
        likelihood = log_softmax(affine(weights["output"].T, z))[words[place]] + sum(
            context[words[j]] for j in around if 0 < abs(j - place) <= chosen.window and pivot >= 0
        )
        losses.append(gaussian_kl(mean, sigma, 0, 1) - likelihood)
    terms = [gradient(p.gather(weights), p, chosen, "cpu")[0] for p in batch.pieces(1)]
    assert np.sum(terms) == pytest.approx(np.mean(losses), rel=1e-4)


@pytest.mark.parametrize("softmax", ["sampled", "full"])
@pytest.mark.parametrize("shown", [0, 1, 2])
def test_the_gradient_by_hand_is_torchs(softmax, shown):
    changes = {"softmax": softmax, "negatives": 4, "kl_weight": 0.3}
    chosen, weights = model_of("slot", **changes)
    weights["posterior"][-1, :2] = -9, -8.1  # The clipping of log σ counts too.
    batch = source_of(**changes).batch(0)._replace(shown=shown)
    terms, slopes = slot_gradient(batch.gather(weights), batch, chosen)
    wanted_terms, wanted = gradient(batch.gather(weights), batch, chosen, "cpu")
    np.testing.assert_allclose(terms, wanted_terms, rtol=1e-4)
    assert slopes.keys() == wanted.keys()
    for name, slope in slopes.items():
        assert slope.dtype == np.float32
        np.testing.assert_allclose(slope.ravel(), wanted[name].ravel(), 1e-3, 1e-5, err_msg=name)


def test_the_sampled_denominator_estimates_the_full_one_without_bias():
    source, scores = source_of(negatives=4), np.exp(np.random.default_rng(1).normal(size=V))
    batches = [source.batch(step) for step in range(400)]
    estimates = [(scores[b.candidates] / np.exp(b.log_draws)).sum() for b in batches]
    assert np.mean(estimates) == pytest.approx(scores.sum(), rel=0.05)


def test_minibatches_depend_on_the_step_alone():
    source = source_of()
    first = source.batch(5)
    assert not np.array_equal(source.batch(6).noise, first.noise)
    np.testing.assert_equal(source_of().batch(5), first)
    assert first.noise[..., 0].size == SIZES["batch_size"]
    assert first.noise.std() == pytest.approx(1, abs=0.1)


def test_equation_11_has_the_papers_value_and_a_finite_gradient_at_zero_angle():
    cosines = torch.tensor([-0.9, 0.0, 0.5, 1.0], requires_grad=True)
    losses = angle_loss(cosines)
    expected = np.cos(0.5 * np.arccos(cosines.detach().numpy()))
    np.testing.assert_allclose(np.exp(-losses.detach().numpy()), expected, rtol=1e-5)
    losses.sum().backward()
    assert torch.isfinite(cosines.grad).all()


def test_gaussian_kl_matches_torch():
    a, b, c, d = np.random.default_rng(0).random((4, 2, 5)) + 0.1
    normal = [torch.distributions.Normal(*map(torch.tensor, pair)) for pair in ((a, b), (c, d))]
    expected = torch.distributions.kl_divergence(*normal).sum(-1)
    np.testing.assert_allclose(gaussian_kl(a, b, c, d), expected)


def test_the_optimisers_follow_their_formulas():
    layer, moments = np.zeros(2), np.zeros((2, 2))
    for step in (1, 2, 3):  # Under a constant gradient, Adam moves by its rate at every step.
        adam(np.array([5.0, -0.01]), 0.1, step, moments, layer)
    np.testing.assert_allclose(layer, [-0.3, 0.3], rtol=1e-4)

    table, squares = np.zeros((4, 2), "f"), np.zeros(4, "f")
    for _ in range(2):
        adagrad(np.array([0, 2, 2]), np.float32([[3, 4], [1, 4], [5, 4]]), 1.0, 1, squares, table)
    expected = np.zeros((4, 2))
    expected[2] = -np.array([0.6, 0.8]) * (1 + 0.5**0.5)
    np.testing.assert_allclose(table, expected, rtol=1e-4)


def test_ppmi_matches_a_plain_count_and_a_bound_drops_the_rarest_pairs():
    corpus, pairs = source_of().data.corpus, Counter()
    for words in corpus:
        for i, j in np.ndindex(len(words), len(words)):
            pairs[words[i], words[j]] += max(0, 4 - abs(i - j)) * (i != j)
    counts = np.array([[pairs[a, b] for b in range(V)] for a in range(V)], float)
    expected = np.log(np.maximum(counts * counts.sum() / np.outer(counts.sum(0), counts.sum(0)), 1))
    np.testing.assert_allclose(cooccurrence.ppmi(corpus, V, 3).toarray(), expected, atol=1e-5)

    bounded = cooccurrence.ppmi(corpus, V, 3, max_pairs=20).toarray()
    assert 0 < np.count_nonzero(bounded) <= 20 < np.count_nonzero(expected)
    kept = counts >= counts[bounded > 0].min()
    np.testing.assert_allclose(bounded, expected * kept, atol=1e-5)


def test_lanczos_finds_the_leading_eigenvectors(monkeypatch):
    rng = np.random.default_rng(0)
    corpus = encode_documents([rng.integers(40, size=30) + n % 5 * 40 for n in range(400)], {}, 200)
    matrix = cooccurrence.ppmi(corpus, 200, 3)
    exact = cooccurrence.leading_eigenvectors(matrix, 5, 0, 1)
    monkeypatch.setattr(cooccurrence, "_DENSE_TERMS", 0)
    found = cooccurrence.leading_eigenvectors(matrix, 5, 0, 2)
    assert not np.array_equal(found, exact)
    np.testing.assert_allclose(found @ found.T, exact @ exact.T, atol=1e-4)


def test_a_sample_is_bounded_and_keeps_inputs_with_their_tokens():
    rng = np.random.default_rng(0)
    corpus, asked = corpus_of([rng.integers(-1, V, size=50) for _ in range(400)]), []

    def inputs(first, end):
        asked.extend(range(first, end))
        return np.eye(V + 1)[corpus.slice(first, end).tokens]

    sample = draw_sample(corpus, V, 3000, 0, inputs=inputs)
    assert len(sample.corpus.tokens) == 3000 and len(asked) < 130
    np.testing.assert_array_equal(sample.inputs.argmax(axis=1), sample.corpus.tokens)
