"""JTW's gradients as Ray tasks."""

import pytest
from ray_support import addresses, planted, processes

from gensim_ext import HCTModel
from spacy_sensetopic.jtw import JTWModel, checkpoint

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


def test_workers_killed_midway_change_nothing(cluster, local, monkeypatch, tmp_path):
    save, killed, seen = checkpoint.Checkpoint.save, [], set()

    def save_and_kill(self, state):
        save(self, state)
        if state.step == 5:
            seen.update(addresses(cluster))
            killed.extend(worker.kill() for worker in processes(cluster, "ray::IDLE"))

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(checkpoint.Checkpoint, "save", save_and_kill)
    assert fitted(distributed=True, actors=2, checkpoint=tmp_path) == local
    assert killed
    assert "127.0.0.1" in seen and seen <= {"127.0.0.1", "::1"}
