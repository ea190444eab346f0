"""JTW's gradients as Ray tasks."""

import threading
from contextlib import suppress

import psutil
import pytest
from ray_support import add_node, addresses, kill, node_processes, planted, processes
from training_hooks import after_each_step

from gensim_ext import HCTModel
from spacy_sensetopic.jtw import JTWModel

DOCUMENTS = planted(300)
SETTINGS = {"vector_size": 8, "negatives": 32, "max_steps": 12, "device": "cpu", "workers": 1}


def fitted(**options):
    hct = HCTModel(DOCUMENTS, 5, iterations=2)
    return JTWModel(DOCUMENTS, hct=hct, **SETTINGS | options).to_bundle().to_bytes()


@pytest.fixture(scope="module")
def local():
    return fitted()


def test_two_workers_give_the_local_model(cluster, local):
    assert fitted(distributed=True, actors=2) == local


def test_workers_killed_midway_change_nothing(cluster, local):
    killed, seen = [], set()

    def disturb(step):
        if step == 5:
            seen.update(addresses(cluster))
            killed.extend(kill(processes(cluster, "ray::IDLE")))

    with after_each_step(disturb):
        assert fitted(distributed=True, actors=2) == local
    assert killed
    assert "127.0.0.1" in seen and seen <= {"127.0.0.1", "::1"}


def test_a_node_that_falls_silent_holds_nothing_up(cluster, local):
    """Stopped processes keep their connections open, as those behind a cut link seem to."""
    node, silent = next(iter(cluster.worker_nodes)), []

    def suspend(is_worker):
        for process in silent:
            with suppress(psutil.NoSuchProcess):
                if process.name().startswith("ray::IDLE") == is_worker:
                    process.suspend()

    def silence(step):
        if step == 5:  # The rest of the node lives long enough to hand its workers a task.
            silent.extend(node_processes(node))
            suspend(is_worker=True)
            threading.Timer(3, suspend, [False]).start()

    try:
        with after_each_step(silence):
            assert fitted(distributed=True, actors=2) == local
    finally:
        kill(silent)
        cluster.remove_node(node, allow_graceful=False)
        add_node(cluster, 2)
    assert silent
