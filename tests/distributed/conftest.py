import os
from unittest import mock

import pytest

# A dead node is noticed in two seconds, and a dead Ray Train worker in less.
QUICK_TO_NOTICE = {
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "400",
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.3",
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",  # One process fewer to start.
}


@pytest.fixture(scope="module")
def cluster():
    """Two nodes of two CPUs each, on loopback."""
    pytest.importorskip("ray")
    from gensim_ext.runtime.local_cluster import rehearsal_cluster

    with mock.patch.dict(os.environ, QUICK_TO_NOTICE), rehearsal_cluster(2, 2) as started:
        yield started
