from contextlib import ExitStack
from functools import cache

import pytest
from ray_support import rehearsal_cluster

from gensim_ext.runtime.local_cluster import environment

# A dead node is noticed in two seconds.
QUICK_TO_NOTICE = {"RAY_health_check_initial_delay_ms": "0", "RAY_health_check_period_ms": "400"}
_running = ExitStack()


@cache
def _cluster():
    _running.callback(_cluster.cache_clear)
    _running.enter_context(environment(**QUICK_TO_NOTICE))
    return _running.enter_context(rehearsal_cluster(2, 2))


@pytest.fixture(scope="module")
def cluster():
    """Two nodes of two CPUs each, on loopback. This folder's tests share them."""
    pytest.importorskip("ray")
    return _cluster()


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(item, nextitem):
    """Ray's threads must be gone before another folder's test forks."""
    if nextitem is None or nextitem.path.parent != item.path.parent:
        _running.close()
