"""Which words lend to which."""

import numpy as np
import pytest

from spacy_sensetopic.corpus.inflections import stem
from spacy_sensetopic.jtw import warm

NEAR = np.array([[1, 0], [0.6, 0.8]], np.float32)


def pool_forms(words, vectors, counts):
    return warm.pool_forms(words, stem(words, "en"), vectors, counts)


def test_a_word_takes_from_its_longer_form_by_their_uses():
    pooled = pool_forms(["dog", "dogs"], NEAR, np.array([9, 25]))
    expected = 3 * NEAR[0] + 0.6 * 5 * NEAR[1]
    np.testing.assert_allclose(pooled, [expected / np.linalg.norm(expected), NEAR[1]], 1e-6)


@pytest.mark.parametrize(
    ("words", "vectors"),
    [
        (["universe", "university"], np.eye(2, dtype=np.float32)),
        (["dog", "cats"], NEAR),
        (["dog", "dogmatic"], NEAR),
        (["ox", "oxen"], NEAR),
        (["dog", "dogs"], np.zeros((2, 2), np.float32)),
    ],
)
def test_other_subjects_or_stems_lend_nothing(words, vectors):
    np.testing.assert_allclose(pool_forms(words, vectors, np.array([9, 0])), vectors, 1e-6)
