import numpy as np

from gensim_ext import kernel
from gensim_ext.runtime.lanes import LANES, exp, largest, load, store


@kernel
def exponentials(rows, out, tops):
    for row in range(len(rows)):
        store(out, row, 0, exp(load(rows, row, 0)))
        tops[row] = largest(load(rows, row, 0))


def test_exp_and_largest_equal_numpys():
    rows = np.random.default_rng(0).uniform(-86, 87, (5000, LANES)).astype(np.float32)
    out, tops = np.empty_like(rows), np.empty(len(rows), np.float32)
    exponentials(rows, out, tops)
    np.testing.assert_allclose(out, np.exp(rows.astype(float)), rtol=3e-7)
    np.testing.assert_array_equal(tops, rows.max(axis=1))
