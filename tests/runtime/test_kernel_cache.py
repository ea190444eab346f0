"""Compiled kernels are kept on disk, and work where nothing can be written."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gensim_ext
from gensim_ext.hct.start import draw_start

SCRIPT = """
import numpy as np
from gensim_ext.hct import start as counts

table = np.zeros((2, 2), np.int32)
counts.tally(np.array([1, 1], np.int32), np.array([0, 0], np.uint16), table)
print(counts.__file__, table[1, 0], sum(counts.tally.stats.cache_hits.values()))
"""


@pytest.fixture
def package(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(
        Path(gensim_ext.__file__).parent, tmp_path / "gensim_ext", ignore=ignored
    )


def cache_hits(package, home):
    env = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")}
    env |= {"HOME": str(home), "XDG_CACHE_HOME": str(home), "PYTHONPATH": str(package.parent)}
    output = subprocess.check_output(
        [sys.executable, "-c", SCRIPT], cwd=package, env=env, text=True
    )
    source, count, hits = output.rsplit(maxsplit=2)
    assert Path(source).is_relative_to(package) and count == "2"
    return int(hits)


def make_read_only(package):
    """Permissions do not stop root, but a file in the cache folder's place does."""
    for folder in {path.parent for path in package.rglob("*.py")}:
        (folder / "__pycache__").touch()


@pytest.mark.parametrize("read_only", [False, True])
def test_a_second_process_does_not_compile_again(package, tmp_path, read_only):
    if read_only:
        make_read_only(package)
    assert [cache_hits(package, tmp_path / "home") for _ in range(2)] == [0, 1]


def test_kernels_run_with_nowhere_to_cache_them(package, tmp_path):
    make_read_only(package)
    (tmp_path / "home").touch()
    assert cache_hits(package, tmp_path / "home") == 0


def test_importing_kernels_does_not_import_numba():
    script = "import sys, gensim_ext.hct.backends.cpu.sampler; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_this_suite_checks_bounds():
    known, totals = np.zeros((3, 2), np.int32), np.zeros(3, np.int64)[:2]
    with pytest.raises(IndexError):
        draw_start(np.int32([2]), np.uint16([0]), 0, np.uint64(0), known, totals)
