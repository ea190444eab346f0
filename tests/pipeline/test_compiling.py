"""The second process of a first fit."""

import os
import subprocess
import sys

SAME_KERNELS = """
import spacy
from gensim_ext.hct.inference import analyze_documents
from spacy_sensetopic.jtw import kernels
from spacy_sensetopic.model import compiling

used = analyze_documents, kernels.pool_windows, kernels.dense, kernels.write_softmax
compiling._compile()
ahead = [list(kernel.signatures) for kernel in used]
texts = [f"apple{n % 7} pear{n % 5} plum{n % 3} fig{n % 4} lime{n % 9}" for n in range(80)]
spacy.blank("en").add_pipe("sense_topics", config={"num_topics": 3}).fit(texts)
assert all(ahead) and ahead == [kernel.signatures for kernel in used]
assert not analyze_documents.awaits_cache
"""
ENDS = """
import psutil
from spacy_sensetopic.model.compiling import compiling_ahead

for workers in (1, 2):
    with compiling_ahead(workers):
        print(len(psutil.Process().children()))
    print(len(psutil.Process().children()))
"""


def run(code, **variables):
    command, options = [sys.executable, "-c", code], {"env": os.environ | variables, "text": True}
    done = subprocess.run(command, capture_output=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_it_compiles_the_very_kernels_that_a_fit_calls():
    run(SAME_KERNELS)


def test_it_needs_a_second_worker_and_ends_with_the_fit(tmp_path):
    assert run(ENDS, NUMBA_CACHE_DIR=str(tmp_path)) == ["0", "0", "1", "0"]
