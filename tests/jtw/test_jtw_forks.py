"""No pool of BLAS's or torch's threads stops a fit on either side of a fork."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

# The parent uses both pools, with more threads than any test machine has cores. Its vocabulary is
# large enough for OpenBLAS to share an LU decomposition among them.
SCRIPT = """
import faulthandler, os
import numpy as np, scipy.linalg, threadpoolctl, torch
from gensim_ext import HCTModel
from spacy_sensetopic.jtw import JTWModel

many = os.cpu_count() + 2
threadpoolctl.threadpool_limits(many)
torch.set_num_threads(many)
torch.ones(1 << 20).exp().sum(), scipy.linalg.lu(np.eye(300))
texts = np.random.default_rng(0).integers(1100, size=(150, 40)).astype(str).tolist()
hct = HCTModel(texts, 3, iterations=2, workers=2)

def fit():
    for recipe in ("slot", "bag"):
        JTWModel(texts, hct=hct, recipe=recipe, max_steps=2, workers=many, device="cpu")

fit()
child = os.fork()
faulthandler.dump_traceback_later(240, exit=True)
fit()
os._exit(child and os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_parent_and_child_both_fit_after_a_fork():
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=root, check=True)
