"""Saved models and checkpoints: nothing is lost, and nothing damaged is used."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from hct_reference import planted
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim_ext import Bundle, HCTModel, ModelFileError
from gensim_ext.hct import model as model_module
from gensim_ext.hct import training
from gensim_ext.hct.rule import CONTEXTS
from gensim_ext.storage import checkpoints

TEXTS = planted(40)


@pytest.fixture(scope="module")
def model():
    return HCTModel(TEXTS, 4, iterations=20, alpha="auto")


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    model.save(folder)
    return folder


def same(first, second):
    return first.to_bundle().to_bytes() == second.to_bundle().to_bytes()


@pytest.mark.parametrize("mmap", [None, "r"])
def test_a_loaded_model_gives_the_same_answers_after_the_defaults_change(
    model, saved, mmap, monkeypatch
):
    monkeypatch.setattr(model_module, "HYBRID_STRENGTH", 50.0)
    loaded = HCTModel.load(saved, mmap=mmap)
    assert isinstance(loaded.word_topic_counts, np.memmap) == (mmap == "r")
    assert same(loaded, model)
    for ours, theirs in zip(*(m.analyze(TEXTS) for m in (loaded, model)), strict=True):
        assert (ours == theirs).all()


def test_a_mapped_model_can_be_updated_and_saved_over_itself(model, tmp_path):
    model.save(tmp_path)
    loaded = HCTModel.load(tmp_path, mmap="r")
    loaded.save(tmp_path)
    loaded.update([["bank", "fresh"]])
    loaded.save(tmp_path)
    assert same(HCTModel.load(tmp_path), loaded)
    assert len(os.listdir(tmp_path)) == 6


@settings(max_examples=120, deadline=None, derandomize=True)
@given(st.integers(0, 6), st.floats(0, 0.999), st.sampled_from(["cut", "flip", "delete"]))
def test_a_damaged_file_is_refused_or_harmless(model, saved, which, place, damage):
    def spoil(data):
        at = int(place * len(data))
        flipped = data[:at] + bytes([data[at] ^ 0x11]) + data[at + 1 :]
        return {"cut": data[:at], "flip": flipped, "delete": b""}[damage]

    folder = saved.with_name("damaged")
    shutil.copytree(saved, folder, dirs_exist_ok=True)
    try:
        if which == 6:
            data = spoil(model.to_bundle().to_bytes())
            loaded = HCTModel.from_bundle(Bundle.from_bytes(data, "hct"))
        else:
            path = sorted(folder.iterdir())[which]
            path.unlink() if damage == "delete" else path.write_bytes(spoil(path.read_bytes()))
            loaded = HCTModel.load(folder)
    except ModelFileError:
        return
    assert damage == "flip"
    assert same(loaded, model)


@pytest.mark.parametrize(
    "edit",
    [
        lambda b: b.arrays.update(counts=b.arrays["counts"][:-1]),
        lambda b: b.arrays.update(counts=-b.arrays["counts"]),
        lambda b: b.arrays.update(counts=b.arrays["counts"] * np.nan),
        lambda b: b.arrays.update(counts=b.arrays["counts"].astype(np.int8)),
        lambda b: b.arrays.update(alpha=np.zeros(4)),
        lambda b: b.arrays.pop("word_weights"),
        lambda b: b.meta["rule"].update(window=-3),
        lambda b: b.meta["rule"].update(unknown=1),
        lambda b: b.meta["rule"].pop("inference_steps"),
        lambda b: b.meta.update(words=["a"] * len(b.meta["words"])),
        lambda b: b.meta.update(trace=[1]),
    ],
)
def test_wrong_content_with_right_checksums_is_refused(model, tmp_path, edit):
    bundle = model.to_bundle()
    edit(bundle)
    bundle.save(tmp_path)
    with pytest.raises(ModelFileError, match="damaged"):
        HCTModel.load(tmp_path)


def test_a_newer_format_asks_for_an_upgrade(model, tmp_path):
    model.save(tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps({**manifest, "format_version": 99}))
    with pytest.raises(ModelFileError, match="Upgrade"):
        HCTModel.load(tmp_path)


def test_a_pickled_array_is_never_read(model, tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    model.save(tmp_path)
    np.save(next(tmp_path.glob("counts-*")), np.array([Marker()]), allow_pickle=True)
    with pytest.raises(ModelFileError):
        HCTModel.load(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["thesis.txt", "model.json"])
def test_something_else_is_never_overwritten(model, tmp_path, name):
    (tmp_path / name).write_text("{}")
    for target in (tmp_path, tmp_path / name):
        with pytest.raises(FileExistsError):
            model.save(target)
        with pytest.raises(FileExistsError):
            HCTModel(TEXTS, 2, checkpoint=target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["{}"]


@pytest.mark.parametrize("files_that_fit", range(6))
def test_a_full_disk_leaves_the_earlier_model(model, tmp_path, monkeypatch, files_that_fit):
    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    model.save(tmp_path)
    before, room = sorted(os.listdir(tmp_path)), iter(range(files_that_fit))
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space"):
        HCTModel(TEXTS, 3, iterations=2).save(tmp_path)
    assert sorted(os.listdir(tmp_path)) == before
    assert same(HCTModel.load(tmp_path), model)


SAVER = """
import os, signal, sys
import numpy as np
from gensim_ext import Bundle
replace, left = os.replace, int(sys.argv[2])
def dying(*paths):
    global left
    left -= 1
    if left < 0:
        os.kill(os.getpid(), signal.SIGKILL)
    replace(*paths)
os.replace = dying
Bundle("hct", {}, {"counts": np.ones(3), "alpha": np.ones(2)}).save(sys.argv[1])
"""


@pytest.mark.parametrize("renames", range(3))
def test_a_kill_during_a_save_leaves_the_earlier_model(model, tmp_path, renames):
    model.save(tmp_path)
    killed = subprocess.run([sys.executable, "-c", SAVER, tmp_path, str(renames)])
    assert killed.returncode == -signal.SIGKILL
    assert same(HCTModel.load(tmp_path), model)
    model.save(tmp_path)
    assert len(os.listdir(tmp_path)) == 6


class Interrupt:
    logger = None

    def __init__(self, sweep):
        self.sweep = sweep

    def get_value(self, model, **_):
        if model.trace[-1][0] == self.sweep:
            raise KeyboardInterrupt


@pytest.mark.parametrize("context", CONTEXTS)
def test_a_resumed_run_is_the_unbroken_one(tmp_path, monkeypatch, caplog, context):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "_PAUSE", 0)
    options = {"iterations": 44, "context": context, "alpha": "auto"}
    for sweep in (20, 40):  # The second falls among the averaged sweeps.
        with pytest.raises(KeyboardInterrupt):
            HCTModel(TEXTS, 9, checkpoint=tmp_path, callbacks=[Interrupt(sweep)], **options)
    with pytest.raises(ValueError, match="unfinished run"):
        HCTModel(TEXTS[1:], 9, checkpoint=tmp_path, **options)
    with caplog.at_level("INFO", "gensim_ext"):
        resumed = HCTModel(TEXTS, 9, checkpoint=tmp_path, **options)
    assert "after sweep 39" in caplog.text
    assert same(resumed, HCTModel(TEXTS, 9, **options))
    resumed.update([["fresh"]])  # A finished run's folder is free for the next.


TRAINER = """
import signal, sys
from hct_reference import planted
from gensim_ext import HCTModel
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job has none.
HCTModel(planted(), 9, iterations=1500, checkpoint=sys.argv[1])
"""


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_process_resumes_to_the_same_model(tmp_path, stop, caplog):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", TRAINER, tmp_path], env=environment) as process:
        while process.poll() is None and not (tmp_path / "model.json").exists():
            time.sleep(0.005)
        process.send_signal(stop)
    assert process.returncode == -stop
    with caplog.at_level("INFO", "gensim_ext"):
        resumed = HCTModel(planted(), 9, iterations=1500, checkpoint=tmp_path)
    assert "Resuming" in caplog.text
    assert "Sweep 1500" in caplog.text
    assert same(resumed, HCTModel(planted(), 9, iterations=1500))
