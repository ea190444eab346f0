"""JTW on torch's `meta` device, which holds no values and so shows any step that needs the host."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from jtw_corpus import SIZES
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from gensim_ext import EncodedCorpus
from gensim_ext.runtime import devices
from spacy_sensetopic.jtw import JTWModel, JTWSettings, torch_encoder
from spacy_sensetopic.jtw.batches import BatchSource
from spacy_sensetopic.jtw.encoder import Encoding
from spacy_sensetopic.jtw.network import negative_elbo
from spacy_sensetopic.jtw.parameters import Sizes, random_weights
from spacy_sensetopic.jtw.sample import draw_sample
from spacy_sensetopic.jtw.windows import find_windows

WORDS, FILLERS, TOPICS, WIDTH = 20, 3, 4, 6
TEXT = EncodedCorpus(np.arange(90, dtype=np.int32) % (WORDS + FILLERS), np.int64([0, 40, 40, 90]))
MODELS = pytest.mark.parametrize(
    ("recipe", "width"), [("slot", None), ("bag", None), ("paper", None), ("bag", WIDTH)]
)


class MixedOperations(TorchDispatchMode):
    """Records the operations that get tensors from two devices, most of which `meta` allows."""

    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, operation, _types, args=(), kwargs=None):
        tensors = [each for each in tree_leaves([args, kwargs]) if torch.is_tensor(each)]
        if len({tensor.device for tensor in tensors if tensor.ndim}) > 1:
            self.names.append(str(operation))
        return operation(*args, **kwargs or {})


def model_of(recipe, width):
    settings = JTWSettings.of(recipe=recipe, **SIZES)
    fillers = FILLERS if recipe == "slot" else 0
    inputs = None if width is None else np.ones((len(TEXT.tokens), width), np.float32)
    return settings, random_weights(settings, Sizes(WORDS, TOPICS, width, fillers), 0), inputs


def test_the_recorder_notices_a_tensor_left_on_the_host():
    with MixedOperations() as mixed:
        torch.ones(3, device="meta")[torch.tensor([0, 1])]
    assert mixed.names == ["aten.index.Tensor"]


@MODELS
def test_encoding_stays_on_the_device(recipe, width):
    settings, weights, inputs = model_of(recipe, width)
    encoder = torch_encoder.TorchEncoder(weights, settings, "meta")
    with MixedOperations() as mixed:
        ((_, results),) = encoder.on_device(find_windows(weights, TEXT, inputs))
    wanted = Encoding.empty(len(TEXT.tokens), weights).arrays()
    assert [(r.device.type, r.shape) for r in results] == [("meta", w.shape) for w in wanted]
    assert not mixed.names


@MODELS
def test_the_loss_and_its_gradient_stay_on_the_device(recipe, width):
    settings, weights, inputs = model_of(recipe, width)
    sample = draw_sample(TEXT, WORDS, 100, 0, num_fillers=FILLERS, side=settings.neighbours)
    if inputs is not None:
        sample = replace(sample, inputs=inputs[: len(sample.corpus.tokens)])
    source = BatchSource(sample, np.ones(WORDS), settings, 0, weights.get("input_mean"))
    batch, meta = source.batch(0), {"device": "meta"}
    arrays = {k: torch.tensor(a, **meta).requires_grad_() for k, a in batch.gather(weights).items()}
    windows = [torch.tensor(each, **meta) for each in batch.windows(weights["distance"], settings)]
    with MixedOperations() as mixed:
        negative_elbo(arrays, batch, *windows, settings).sum().backward()
    assert arrays["beta"].grad.device.type == "meta"
    assert not mixed.names


def test_a_forked_child_encodes_on_the_cpu(jtw_model, jtw_texts, monkeypatch):
    model = JTWModel.from_bundle(jtw_model.to_bundle())
    model.device = "meta"
    with pytest.raises(NotImplementedError, match="meta"):  # Its results cannot reach the host.
        model.encode(jtw_texts[:2])
    monkeypatch.setattr(devices, "_gpu_process", -1)
    found, wanted = model.encode(jtw_texts[:2]), jtw_model.encode(jtw_texts[:2])
    np.testing.assert_array_equal(found.mean, wanted.mean)


def test_chunks_do_not_change_the_result(jtw_model, jtw_texts, monkeypatch):
    monkeypatch.setattr(torch_encoder, "_CHUNK", 5000)
    encoder = torch_encoder.TorchEncoder(jtw_model._weights, jtw_model.settings, "cpu")
    found = encoder(find_windows(jtw_model._weights, jtw_model.read(jtw_texts[:3]), None))
    for rows, wanted in zip(found.arrays(), jtw_model.encode(jtw_texts[:3]).arrays(), strict=True):
        np.testing.assert_allclose(rows, wanted, rtol=1e-3, atol=1e-4)
