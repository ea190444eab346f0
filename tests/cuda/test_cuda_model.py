"""`HCTModel` on the CUDA back end, and the choice of a back end."""

import logging
import pickle
import sys

import hct_reference as reference
import pytest
from cuda_cases import SELF_COUNTED, plant

from gensim_ext import HCTModel
from gensim_ext.hct.backends import CPU, select_backend
from gensim_ext.hct.rule import CONTEXTS

TEXTS = [*reference.planted(documents=60, words=8, length=20), [], ["bank"]]


def fit(device, iterations=30, **settings):
    return HCTModel(TEXTS, 4, iterations=iterations, device=device, workers=1, **settings)


@pytest.mark.parametrize("context", CONTEXTS)
def test_a_whole_run_is_as_good_as_the_cpus(cupy, context):
    model = fit("cuda", context=context)
    assert ("apply_moves", 0) in cupy.launches
    peers = [fit("cpu", context=context, random_state=seed) for seed in range(3)]
    assert model.trace[-1][1] > min(peer.trace[-1][1] for peer in peers) - 0.05
    found, *others = (reference.planted_match(each)[1] for each in (model, *peers))
    assert found > min(others) - 0.05
    assert context == "paper" or found > 0.9


def test_a_model_from_the_gpu_loads_without_cupy(cupy, monkeypatch, tmp_path):
    model = fit("cuda", 3)
    vectors = model.document_vectors(TEXTS)
    model.save(tmp_path / "model")
    pickled = pickle.dumps(model.configure(device="auto"))
    monkeypatch.setitem(sys.modules, "cupy", None)
    for loaded in (HCTModel.load(tmp_path / "model"), pickle.loads(pickled)):
        assert (loaded.get_topics() == model.get_topics()).all()
        assert (loaded.document_vectors(TEXTS) == vectors).all()


def test_an_interrupted_run_resumes_to_the_same_model(cupy, tmp_path):
    whole = fit("cuda", 14, context="paper")

    class Interrupt:  # As Gensim's metrics are, it is called after the tenth sweep.
        logger = None

        def get_value(self, **_):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit("cuda", 14, context="paper", checkpoint=tmp_path, callbacks=[Interrupt()])
    cupy.launches.clear()
    resumed = fit("cuda", 14, context="paper", checkpoint=tmp_path)
    assert 0 < cupy.launches.count(("scale_topics", 0)) < 14
    assert (resumed.global_vectors == whole.global_vectors).all()


def test_a_model_trains_on_the_device_that_is_current(cupy):
    cupy.devices, cupy.current = 2, 1
    fit("cuda", 1)
    assert {device for _, device in cupy.launches} == {1}


def test_a_numbered_gpu_is_used_whichever_is_current(cupy):
    cupy.devices = 2
    fit("cuda:1", 1)
    assert cupy.current == 0
    assert {device for _, device in cupy.launches} == {1}


def test_auto_checks_the_gpu_once_and_logs_its_choice(cupy, caplog):
    with caplog.at_level(logging.INFO):
        assert select_backend("auto", 7).name == "cuda"
    assert "HCT runs on the GPU (host shim)" in caplog.text
    assert {"sample_hybrid", "sample_paper"} <= dict(cupy.launches).keys()
    cupy.launches.clear()
    assert select_backend("cuda", 7).name == "cuda"
    assert select_backend("cpu", 7) is CPU
    assert not cupy.launches


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("lack", "num_topics", "message"),
    [
        ("cupy", 7, "pip install"),
        ("gpu", 7, "cudaErrorNoDevice.*nvidia-smi"),
        ("room", 1025, "at most 1,024.*lower num_topics"),
    ],
)
def test_without_a_gpu_auto_uses_the_cpu_and_cuda_gives_the_remedy(
    cupy, monkeypatch, caplog, lack, num_topics, message
):
    cupy.devices = lack != "gpu"
    if lack == "cupy":
        monkeypatch.setitem(sys.modules, "cupy", None)
        monkeypatch.setitem(
            sys.modules, "gensim_ext.hct.backends.cuda.opening", None
        )  # Nor loaded.
    with caplog.at_level(logging.INFO):
        assert select_backend("auto", num_topics) is CPU
    assert "HCT runs on the CPU, because" in caplog.text
    with pytest.raises(RuntimeError, match=f"device is 'cuda', but .*{message}.*'cpu'"):
        HCTModel(None, num_topics, device="cuda")


def refuse_to_compile(_):
    raise RuntimeError("Failed to find CUDA headers.")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (plant(*SELF_COUNTED), "fail their self-check.*drew topic"),
        (plant("in_local / (in_global + in_local)", "in_global"), "'paper'.*has the weight"),
        (plant("moves[3 * i + 1], -1)", "moves[3 * i + 1], 0)"), "counts do not match"),
        (refuse_to_compile, "Failed to find CUDA headers.*ctk"),
    ],
)
def test_after_a_failed_self_check_auto_warns_and_cuda_raises(cupy, edit, message):
    cupy.edit = edit
    with pytest.warns(RuntimeWarning, match=message):
        assert select_backend("auto", 7) is CPU
    with pytest.raises(RuntimeError, match=message):
        select_backend("cuda", 7)
