"""A corpus with planted topics, and one word, "bank", that belongs to two of them."""

import numpy as np

THEMES = ("river", "money", "music", "sport")
SIZES = {"vector_size": 12, "window": 3, "batch_size": 128, "negatives": 32}
OPTIONS = {**SIZES, "workers": 1, "device": "cpu"}


def make_texts(count=240, seed=0, themes=THEMES):
    rng = np.random.default_rng(seed)
    texts = []
    for number in range(count):
        theme = themes[number % len(themes)]
        words = [f"{theme}{index}" for index in rng.integers(15, size=24)]
        if theme in ("river", "money"):
            words[rng.integers(len(words))] = "bank"
        texts.append(words)
    return texts


def about(theme, word):
    """A sentence on `theme` with `word` at position 3."""
    return [f"{theme}1", f"{theme}2", f"{theme}3", word, f"{theme}4", f"{theme}5"]


def cosine(a, b):
    return float(a @ b / np.linalg.norm(a) / np.linalg.norm(b))


def assert_same_model(first, second):
    a, b = first.to_bundle(), second.to_bundle()
    assert a.meta == b.meta
    assert a.arrays.keys() == b.arrays.keys()
    for name in a.arrays:
        np.testing.assert_array_equal(a.arrays[name], b.arrays[name], err_msg=name)
