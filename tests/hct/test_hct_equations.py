"""The plain equations, on a case small enough to work by hand."""

import numpy as np
from numpy.testing import assert_allclose

from gensim_ext.hct import equations
from gensim_ext.hct.rule import Rule

# Three words and two topics. The token that is drawn is the middle one, and `COUNTS` holds it.
COUNTS = np.array([[3, 1], [1, 0], [0, 5]])
DOCUMENT = ([1, 0, 2], [0, 0, 1])
ALPHA = np.array([0.5, 1.0])


def draw(context, strength=0.0, ordered=True, document=DOCUMENT):
    rule = Rule(context=context, window=1, eta=1, gamma=2, strength=strength, inference_steps=1)
    return equations.conditional(rule, ALPHA, COUNTS, document, 1, 0.25, ordered)


def shares(*values):
    return np.array(values) / sum(values)


def test_the_papers_rule():
    # θ ∝ (1.5, 2), φ = (3/6, 2/9) and π = (2.5/9, 4.5/12).
    probabilities, mu = draw("paper")
    mixed = (0.75 * 3 / 6 + 0.25 * 2.5 / 9, 0.75 * 2 / 9 + 0.25 * 4.5 / 12)
    assert_allclose(probabilities, shares(1.5 * mixed[0], 2 * mixed[1]))
    assert_allclose(mu, [(2.5 / 7) / (2.5 / 7 + 3 / 5), (4.5 / 7) / (4.5 / 7 + 2 / 5)])


def test_lda_and_the_hybrid_rule():
    assert_allclose(draw("none")[0], shares(1.5 * 3 / 6, 2 * 2 / 9))
    longer = ([1, 0, 2, 2], [0, 0, 1, 1])  # The last token is outside the window.
    assert_allclose(draw("hybrid", 2, True, longer)[0], shares(3.5 * 3 / 6, 5 * 2 / 9))
    # A bag's window covers two thirds of the other three tokens.
    in_bag = shares((1.5 + 4 / 3) * 3 / 6, (3 + 8 / 3) * 2 / 9)
    assert_allclose(draw("hybrid", 2, False, longer)[0], in_bag)


def test_the_three_vectors():
    vectors = equations.global_vector(COUNTS, 1)
    assert_allclose(vectors, [[2 / 3, 1 / 3], [2 / 3, 1 / 3], [1 / 7, 6 / 7]])
    local = equations.local_vector(vectors[1:])
    assert_allclose(local, [17 / 42, 25 / 42])
    assert_allclose(equations.sense_vector(vectors[0], local, 0.25), [101 / 168, 67 / 168])
