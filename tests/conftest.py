"""The suite runs every kernel with numba's bounds checking, in a cache of its own."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SLOWEST = ("distributed", "package")  # These start first, so that both workers end together.

# numba's cache does not know about bounds checking, and two processes must not fill one at once.
_worker = os.environ.get("PYTEST_XDIST_WORKER", "main")
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".pytest_cache" / "numba" / _worker)
if _worker != "main":  # Each worker has one core.
    for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(_name, "1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A folder's tests share fitted models, so one worker runs them all."""
    items.sort(key=lambda item: item.path.parent.name not in SLOWEST)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.parent.name))
