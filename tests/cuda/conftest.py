import shutil
import sys

import pytest
from cuda_standin import StandIn

from gensim_ext.hct.backends.cuda import opening
from gensim_ext.runtime import devices


@pytest.fixture
def cupy(monkeypatch):
    """A fresh device on the host shim, in CuPy's place."""
    if sys.platform != "linux" or shutil.which("g++") is None:
        pytest.skip("the host shim needs Linux and g++")
    standin = StandIn()
    monkeypatch.setitem(sys.modules, "cupy", standin)
    monkeypatch.setattr(devices, "_gpu_process", None)
    opening._checked.cache_clear()
    yield standin
    opening._checked.cache_clear()
