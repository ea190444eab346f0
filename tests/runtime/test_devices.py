"""The choice of a device, with recording stand-ins for torch's and thinc's GPUs."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import spacy

from gensim_ext import ClusterRequest
from gensim_ext.runtime import devices
from spacy_sensetopic.cli.pipelines import SavedModel
from spacy_sensetopic.encoders.devices import resolve_device
from spacy_sensetopic.model.devices import Devices


@pytest.fixture
def gpus(monkeypatch):
    """Two GPUs. As in torch and thinc, `chosen.number` holds only for the thread that sets it."""
    chosen, used = threading.local(), []

    def current():
        return getattr(chosen, "number", 0)

    def ones(size, device):
        if device not in ("cuda:0", "cuda:1"):
            raise RuntimeError("invalid device ordinal")
        used.append(device)
        return np.ones(size)

    def ops():
        xp = SimpleNamespace(cuda=SimpleNamespace(runtime=SimpleNamespace(getDevice=current)))
        return SimpleNamespace(name="cupy" if hasattr(chosen, "number") else "numpy", xp=xp)

    cuda = SimpleNamespace(is_available=lambda: True, current_device=current)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda, ones=ones))
    monkeypatch.setattr("thinc.api.get_current_ops", ops)
    monkeypatch.setattr(devices, "_gpu_process", None)
    return SimpleNamespace(chosen=chosen, used=used)


def in_another_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


@pytest.mark.parametrize("setting", ["auto", "cuda"])
def test_the_gpu_that_spacy_chose_holds_in_every_thread(gpus, setting):
    gpus.chosen.number = 1
    assert resolve_device(setting) == "cuda:1"
    component = Devices(setting)
    for ask in (component.for_training, component.for_annotation):
        assert in_another_thread(lambda ask=ask: resolve_device(ask())) == "cuda:1"
    assert set(gpus.used) == {"cuda:1"}


@pytest.mark.parametrize(
    ("setting", "spacy_gpu", "training", "annotation", "front_end"),
    [
        ("auto", None, "cpu", "cpu", "auto"),
        ("auto", 1, "auto:1", "auto:1", "auto:1"),
        ("cpu", 1, "cpu", "cpu", "cpu"),
        ("cuda", None, "cuda", "auto", "auto"),
        ("cuda:0", 1, "cuda:0", "auto:0", "auto:0"),
    ],
)
def test_what_the_component_hands_on(gpus, setting, spacy_gpu, training, annotation, front_end):
    if spacy_gpu is not None:
        gpus.chosen.number = spacy_gpu
    component, offered = Devices(setting), []
    component.place(SimpleNamespace(use_device=offered.append))
    assert (component.for_training(), component.for_annotation()) == (training, annotation)
    assert offered == [front_end]


def test_a_forked_child_keeps_off_the_gpu(gpus, monkeypatch):
    device = resolve_device("cuda")
    assert devices.usable_device(device) == "cuda:0"
    monkeypatch.setattr(os, "getpid", lambda parent=os.getpid(): parent + 1)  # noqa: B008
    assert devices.usable_device(device) == resolve_device("auto") == "cpu"
    with pytest.raises(RuntimeError, match=r"forked.*spawn"):
        resolve_device("cuda")
    assert gpus.used == ["cuda:0"]


def test_a_gpu_that_fails_is_a_warning_or_an_error(gpus):
    with pytest.warns(RuntimeWarning, match="JTW runs on the CPU.*invalid device"):
        assert resolve_device("auto:7") == "cpu"
    with pytest.raises(RuntimeError, match="device is 'cuda:7', but torch cannot"):
        resolve_device("cuda:7")


@pytest.mark.parametrize("setting", ["gpu", "cpu:0", "cuda:", "cuda:-1", "cuda\n", 0, None])
def test_other_settings_are_refused(setting):
    with pytest.raises(ValueError, match="auto, cpu or cuda"):
        resolve_device(setting)


def test_ray_numbers_its_own_gpus():
    assert ClusterRequest(device="cuda:1").device == "cuda"


def test_the_command_line_replaces_a_saved_device(tmp_path):
    nlp = spacy.blank("en")
    encoder = {"@misc": "sensetopic.HFEncoder.v1", "name": "unused", "device": "cuda"}
    nlp.add_pipe("sense_topics", "ours", config={"device": "cuda", "encoder": encoder})
    nlp.to_disk(tmp_path)
    assert SavedModel(tmp_path).load(text=False)[1].settings.device == "cuda"
    settings = SavedModel(tmp_path).load("cpu", text=False)[1].settings
    assert (settings.device, settings.encoder.device) == ("cpu", "auto")
