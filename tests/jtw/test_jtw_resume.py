"""Checkpoints, with a real process that is killed."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from jtw_corpus import OPTIONS, assert_same_model

from spacy_sensetopic import JTWModel
from spacy_sensetopic.jtw.batches import BatchSource

# The child also shows that JTW needs neither spaCy nor torch.
CHILD = """
import sys
sys.modules["spacy"] = sys.modules["thinc"] = None
from jtw_corpus import OPTIONS, make_texts
from gensim_ext import HCTModel
from spacy_sensetopic.jtw import JTWModel, batches, checkpoint

hct = HCTModel.load(sys.argv[1] + "/hct")
draw, steps = batches.BatchSource.batch, []

def batch(self, step):
    steps.append(step)
    if step == 40:
        assert "torch" not in sys.modules
        print("midway", flush=True)
        sys.stdin.read()
    return draw(self, step)

batches.BatchSource.batch = batch
checkpoint.Checkpoint.due = lambda self: steps[-1] == 30
JTWModel(make_texts(), hct=hct, checkpoint=sys.argv[1] + "/run", **OPTIONS)
"""


def watch_steps(monkeypatch, action):
    draw = BatchSource.batch
    monkeypatch.setattr(
        BatchSource, "batch", lambda self, step: (action(step), draw(self, step))[1]
    )


def test_a_killed_run_resumes_to_the_same_model(
    jtw_model, jtw_texts, jtw_hct, tmp_path, monkeypatch
):
    jtw_hct.save(tmp_path / "hct")
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    with subprocess.Popen(
        [sys.executable, "-c", CHILD, str(tmp_path)],
        env={**os.environ, "PYTHONPATH": path},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as child:
        line = child.stdout.readline()
        child.kill()
    assert line == "midway\n"
    steps = []
    watch_steps(monkeypatch, steps.append)
    resumed = JTWModel(jtw_texts, hct=jtw_hct, checkpoint=tmp_path / "run", **OPTIONS)
    assert steps[0] == 31
    assert_same_model(resumed, jtw_model)


def test_ctrl_c_stops_after_the_step_and_loses_nothing(
    jtw_model, jtw_texts, jtw_hct, tmp_path, monkeypatch
):
    steps, options = [], {"hct": jtw_hct, "checkpoint": tmp_path, **OPTIONS}

    def interrupt_once(step):
        steps.append(step)
        if len(steps) == 7:
            signal.raise_signal(signal.SIGINT)

    watch_steps(monkeypatch, interrupt_once)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job has none.
    try:
        with pytest.raises(KeyboardInterrupt):
            JTWModel(jtw_texts, **options)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(steps) == 7
    assert_same_model(JTWModel(jtw_texts, **options), jtw_model)
    assert steps == list(range(jtw_model.history[-1]["step"]))


def test_an_unfinished_run_and_other_files_are_left_alone(
    jtw_texts, jtw_hct, tmp_path, monkeypatch
):
    options = {"hct": jtw_hct, **OPTIONS}
    watch_steps(monkeypatch, lambda *_: sys.exit())
    with pytest.raises(SystemExit):
        JTWModel(jtw_texts, checkpoint=tmp_path / "run", **options)
    with pytest.raises(ValueError, match="another corpus or with other settings"):
        JTWModel(jtw_texts[::-1], checkpoint=tmp_path / "run", **options)
    (tmp_path / "jtw").mkdir()
    (tmp_path / "jtw" / "notes.txt").write_text("mine")
    with pytest.raises(FileExistsError):
        JTWModel(jtw_texts, checkpoint=tmp_path, **options)


def test_another_encoders_checkpoint_is_a_fresh_start(jtw_texts, jtw_hct, tmp_path):
    def fit(seed, **options):
        table = np.random.default_rng(seed).normal(size=(jtw_hct.num_terms, 6))

        def inputs(first, end):
            return table[jtw_hct.encode(jtw_texts[first:end]).tokens]

        inputs.identity = f"encoder {seed}"
        return JTWModel(jtw_texts, hct=jtw_hct, inputs=inputs, max_steps=3, **OPTIONS | options)

    fit(0, checkpoint=tmp_path)
    assert_same_model(fit(1, checkpoint=tmp_path), fit(1))
