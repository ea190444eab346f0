"""JTW on two Ray Train workers."""

import numpy as np
import pytest
from ray_support import addresses, planted, processes

from gensim_ext import HCTModel
from spacy_sensetopic.jtw import JTWModel, checkpoint

pytest.importorskip("ray")
from spacy_sensetopic.jtw.distributed import driver

# Sorted, so that the two workers' halves differ and neither could reach the loss alone.
DOCUMENTS = planted(150) + planted(150, 1, prefix="v")
SETTINGS = {"vector_size": 8, "batch_size": 256, "negatives": 32, "epochs": 6, "device": "cpu"}
SETTINGS |= {"init": "random", "learning_rate": 0.01, "word_rate": 0.3, "workers": 1}


def fit(**options):
    return JTWModel(DOCUMENTS, hct=HCTModel(DOCUMENTS, 5, iterations=2), **SETTINGS | options)


def final_loss(model):
    return np.mean([record["loss"] for record in model.history[-10:]])


@pytest.fixture(scope="module")
def undisturbed(cluster):
    return fit(distributed=True, actors=2)


def test_two_workers_reach_the_local_loss_within_noise(undisturbed):
    local = [fit(random_state=seed) for seed in range(5)]
    losses = [final_loss(model) for model in local]
    noise = 3 * np.std(losses, ddof=1)
    assert abs(final_loss(undisturbed) - np.mean(losses)) < noise
    # The comparison means something only if training gains far more than the noise.
    assert local[0].history[0]["loss"] - losses[0] > 3 * noise
    # Rank 0 returns the weights, and learns of the second half's words only from rank 1.
    for word in ("w10", "v10"):
        neighbours = undisturbed.keyed_vectors().most_similar(word, topn=5)
        assert {neighbour[0] for neighbour, _ in neighbours} == {word[0]}


def test_a_worker_killed_midway_changes_nothing(
    cluster, undisturbed, monkeypatch, tmp_path, caplog
):
    save, killed_at, seen = checkpoint.Checkpoint.save, [], set()

    def save_and_kill(self, state):
        save(self, state)
        if state.step and not killed_at:
            workers = processes(cluster, "ray::RayTrainWorker")
            workers[0].suspend()  # The run must not end while the sockets are listed.
            seen.update(addresses(cluster))
            workers[0].kill()
            killed_at.append(state.step)

    monkeypatch.setattr(driver, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(checkpoint.Checkpoint, "save", save_and_kill)
    model = fit(distributed=True, actors=2, checkpoint=tmp_path)
    resumed_at = next(r.args[0] for r in caplog.records if "Ray worker died" in r.getMessage())
    assert 0 < killed_at[0] <= resumed_at < model.history[-1]["step"]
    assert model.to_bundle().to_bytes() == undisturbed.to_bundle().to_bytes()
    assert "127.0.0.1" in seen and seen <= {"127.0.0.1", "::1"}
