"""The encoder, the ELBO, the optimisers and the warm start against plain references."""

from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax, softmax

from gensim_ext import EncodedCorpus, encode_documents
from spacy_sensetopic.jtw import JTWSettings, cooccurrence, gaussian_kl
from spacy_sensetopic.jtw.batches import BatchSource
from spacy_sensetopic.jtw.encoder import CPUEncoder, find_windows
from spacy_sensetopic.jtw.network import JTWNetwork, angle_loss
from spacy_sensetopic.jtw.optimizer import Optimizer
from spacy_sensetopic.jtw.parameters import random_weights
from spacy_sensetopic.jtw.sample import TrainingSample, draw_sample
from spacy_sensetopic.jtw.torch_encoder import TorchEncoder

V, K = 9, 3
SETTINGS = JTWSettings(vector_size=19, window=2, hidden_size=5, batch_size=64)
WEIGHTS = random_weights(SETTINGS, V, K, None, 0) | {"gains": np.array([3, 2, 0.7], "f")}
DOCUMENTS = st.lists(st.lists(st.integers(-1, V - 1), max_size=14), max_size=5)


def corpus_of(documents):
    return encode_documents(documents, {}, V)


def affine(layer, vector):
    return vector @ layer[:-1].astype(float) + layer[-1]


def reference_posterior(word, neighbours):
    """μ and σ for a pivot (-1: none) and its (word, distance) neighbours."""
    pivot_gain, context_gain, attention = WEIGHTS["gains"].astype(float)
    own = WEIGHTS["pivot"][word].astype(float) * (word >= 0)
    total = np.zeros_like(own)
    for other, distance in neighbours:
        *vector, log_weight = WEIGHTS["context"][other].astype(float)
        weight = WEIGHTS["distance"][distance] * np.exp(log_weight + attention * own @ vector)
        total += weight * np.array(vector)
    pooled = pivot_gain * own + context_gain * total / (np.linalg.norm(total) or 1)
    units = np.maximum(affine(WEIGHTS["hidden"], pooled), 0)
    correction, log_sigma = np.split(affine(WEIGHTS["posterior"], units), 2)
    return pooled + correction, np.exp(log_sigma)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(DOCUMENTS)
def test_both_encoders_match_a_plain_transcription(documents):
    expected = []
    for document in documents:
        for place, word in enumerate(document):
            sides = document[:place][::-1], document[place + 1 :]
            known = [[other for other in side if other >= 0][: SETTINGS.reach] for side in sides]
            near = [(w, d) for side in known for d, w in enumerate(side, 1) if w != word]
            mean, sigma = reference_posterior(word, near)
            expected.append((mean, sigma, softmax(affine(WEIGHTS["topic"], mean))))
    windows = find_windows(WEIGHTS, corpus_of(documents), None)
    for encoder in CPUEncoder(WEIGHTS), TorchEncoder(WEIGHTS, "cpu"):
        found = encoder(windows)
        for rows, wanted in zip(zip(*vars(found).values(), strict=True), expected, strict=True):
            np.testing.assert_allclose(np.hstack(rows), np.hstack(wanted), rtol=1e-3, atol=1e-4)


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(DOCUMENTS, st.integers(495, 520), st.booleans())
def test_rows_do_not_depend_on_the_batch(documents, lead, ordered):
    def encode(documents):
        corpus = corpus_of(documents)
        corpus = EncodedCorpus(corpus.tokens, corpus.offsets, ordered)
        return np.hstack([*vars(CPUEncoder(WEIGHTS)(find_windows(WEIGHTS, corpus, None))).values()])

    documents = [[1, -1, 2] * (lead // 3), *documents]  # The rest straddles a block's end.
    alone = np.vstack([encode([document]) for document in documents])
    np.testing.assert_array_equal(encode(documents), alone)


def source_of(**changes):
    rng = np.random.default_rng(0)
    corpus = corpus_of([rng.integers(V, size=size) for size in (1, 7, 0, 30, 3)])
    chosen = JTWSettings(**{**vars(SETTINGS), **changes})
    return BatchSource(TrainingSample(corpus), corpus.word_counts(V), chosen, 0)


def test_the_loss_is_the_negative_elbo_of_equations_4_to_9():
    source = source_of(softmax="full", kl_weight=1.0, pivot_dropout=0.3, context_dropout=0.3)
    batch, reach, losses = source.batch(0), SETTINGS.reach, []
    for run, index in np.ndindex(batch.hidden_pivots.shape):
        words, documents, place = batch.words[run], batch.documents[run], index + reach
        around = [j for j in range(index, place + reach + 1) if documents[j] == documents[place]]
        seen = [j for j in around if words[j] != words[place] and not batch.hidden_context[run, j]]
        pivot = -1 if batch.hidden_pivots[run, index] else words[place]
        mean, sigma = reference_posterior(pivot, [(words[j], abs(j - place)) for j in seen])
        z = mean + sigma * batch.noise[run, index]
        zeta = softmax(affine(WEIGHTS["topic"], z))
        context = log_softmax(affine(WEIGHTS["beta"].T, zeta))
        likelihood = log_softmax(affine(WEIGHTS["output"].T, z))[words[place]] + sum(
            context[words[j]] for j in around if 0 < abs(j - place) <= SETTINGS.window
        )
        losses.append(gaussian_kl(mean, sigma, 0, 1) - likelihood)
    loss = JTWNetwork(WEIGHTS, source.settings)(batch)
    assert loss.total.item() == pytest.approx(np.mean(losses), rel=1e-4)


def test_the_sampled_denominator_estimates_the_full_one_without_bias():
    source, scores = source_of(negatives=4), np.exp(np.random.default_rng(1).normal(size=V))
    batches = [source.batch(step) for step in range(400)]
    estimates = [(scores[b.candidates] / np.exp(b.log_draws)).sum() for b in batches]
    assert np.mean(estimates) == pytest.approx(scores.sum(), rel=0.05)


def test_minibatches_depend_on_step_and_rank_alone_and_give_sparse_gradients():
    source = source_of()
    first = source.batch(5)
    assert not np.array_equal(source.batch(6).noise, first.noise)
    np.testing.assert_equal(source.batch(5), first)
    halves = [source.batch(5, rank, 2) for rank in range(2)]
    assert sum(half.hidden_pivots.size for half in halves) == SETTINGS.batch_size
    assert not np.array_equal(halves[0].noise, halves[1].noise)
    network = JTWNetwork(WEIGHTS, SETTINGS)
    network(first).total.backward()
    assert all(table.weight.grad.is_sparse for table in network.tables.values())
    assert all(layer.grad is not None for layer in network.parameters() if layer.requires_grad)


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
    layer, optimizer = torch.zeros(2), Optimizer({}, "cpu")
    for step in (1, 2, 3):  # Under a constant gradient, Adam moves by its rate at every step.
        layer.grad = torch.tensor([5.0, -0.01])
        optimizer.step_layer("layer", layer, 0.1, step)
    np.testing.assert_allclose(layer, [-0.3, 0.3], rtol=1e-4)

    table = torch.nn.Embedding.from_pretrained(torch.zeros(4, 2), freeze=False, sparse=True)
    for _ in range(2):
        table.zero_grad()
        (table(torch.tensor([0, 2, 2])) * torch.tensor([3.0, 4.0])).sum().backward()
        optimizer.step_rows("table", table.weight, 1.0, first_row=1)
    expected = np.zeros((4, 2))
    expected[2] = -np.array([0.6, 0.8]) * (1 + 0.5**0.5)
    np.testing.assert_allclose(table.weight.detach(), expected, rtol=1e-4)


def test_ppmi_matches_a_plain_count_and_a_bound_drops_the_rarest_pairs(monkeypatch):
    monkeypatch.setattr(cooccurrence, "_BLOCK", 40)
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


def test_subspace_iteration_finds_the_leading_eigenvectors(monkeypatch):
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

    sample = draw_sample(corpus, 3000, 0, inputs)
    assert len(sample.corpus.tokens) == 3000 and len(asked) < 130
    np.testing.assert_array_equal(sample.inputs.argmax(axis=1), sample.corpus.tokens)
