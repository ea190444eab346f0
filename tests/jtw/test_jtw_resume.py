"""Checkpoints, with a real process that is killed."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from jtw_corpus import OPTIONS, assert_same_model
from training_hooks import after_each_step

from spacy_sensetopic import JTWModel

# The child also shows that JTW needs neither spaCy nor torch.
CHILD = """
import sys
sys.modules["spacy"] = sys.modules["thinc"] = None
from jtw_corpus import OPTIONS, make_texts
from gensim_ext import HCTModel
from training_hooks import after_each_step
from spacy_sensetopic.jtw import JTWModel, checkpoint
from gensim_ext.storage import checkpoints

def wait_midway(step):
    if step == 31:
        assert "torch" not in sys.modules
        print("midway", flush=True)
        sys.stdin.read()

checkpoint.SECONDS_BETWEEN_SAVES = checkpoints._PAUSE = 0
hct = HCTModel.load(sys.argv[1] + "/hct")
with after_each_step(wait_midway):
    JTWModel(make_texts(), hct=hct, checkpoint=sys.argv[1] + "/run", **OPTIONS)
"""


def test_a_killed_run_resumes_to_the_same_model(jtw_model, jtw_texts, jtw_hct, tmp_path):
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
    with after_each_step(steps.append):
        resumed = JTWModel(jtw_texts, hct=jtw_hct, checkpoint=tmp_path / "run", **OPTIONS)
    assert steps[0] == 31
    assert_same_model(resumed, jtw_model)


def test_ctrl_c_stops_after_the_step_and_loses_nothing(jtw_model, jtw_texts, jtw_hct, tmp_path):
    steps, options = [], {"hct": jtw_hct, "checkpoint": tmp_path, **OPTIONS}

    def interrupt_once(step):
        steps.append(step)
        if len(steps) == 7:
            signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job has none.
    try:
        with after_each_step(interrupt_once), pytest.raises(KeyboardInterrupt):
            JTWModel(jtw_texts, **options)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(steps) == 7
    with after_each_step(steps.append):
        assert_same_model(JTWModel(jtw_texts, **options), jtw_model)
    assert steps == list(range(1, jtw_model.history[-1]["step"] + 1))


def test_an_unfinished_run_and_other_files_are_left_alone(jtw_texts, jtw_hct, tmp_path):
    options = {"hct": jtw_hct, **OPTIONS}
    with after_each_step(sys.exit), pytest.raises(SystemExit):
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
