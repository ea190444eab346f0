import pickle

import numpy as np

from gensim_ext.runtime import memo


def test_hashes_that_share_places_get_their_own_values(monkeypatch):
    monkeypatch.setattr(memo, "_PLACES", 8)
    rng, remembered = np.random.default_rng(0), memo.HashMemo()
    hashes = np.append(rng.integers(0, 2**64, 30, np.uint64), np.uint64([0, 1, 8]))
    values = rng.integers(-5, 5, len(hashes)) << 32
    for size in (0, 33, *rng.integers(0, 20, 200)):
        chosen = rng.integers(0, len(hashes), size)
        found = remembered(hashes[chosen], values[chosen].__getitem__)
        assert found.tolist() == values[chosen].tolist()


def test_a_value_is_asked_for_once_and_never_pickled():
    asked, remembered, hashes = [], memo.HashMemo(), np.uint64([0, 7, 0])
    for _ in range(2):
        assert remembered(hashes, lambda i: asked.append(i) or i - 1).tolist() == [-1, 0, -1]
    assert asked == [0, 1]
    assert len(pickle.dumps(remembered)) < 200
