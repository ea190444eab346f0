"""Lone models, token stores and pickles of both releases answer as they did."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import spacy
from fixtures import make_format_1, make_format_2, make_format_2_edited, make_format_2_parts
from fixtures import make_format_1_parts as parts
from fixtures.make_format_1 import CONFIG, corpus

from gensim_ext import HCTModel, HCTSkipGram
from spacy_sensetopic import JTWModel, SenseTopicModel, TokenStore, register_extensions
from spacy_sensetopic.senses import SenseInventory

FIXTURES = Path(__file__).parents[1] / "fixtures"
EDITED = FIXTURES / "format_2_edited"
MODELS = {"hct": HCTModel, "skipgram": HCTSkipGram, "jtw": JTWModel}


class Release:
    def __init__(self, number):
        self.folder = FIXTURES / f"format_{number}_parts"
        self.expected = json.loads((self.folder / "expected.json").read_text(encoding="utf-8"))
        self._maker = (make_format_1, make_format_2)[number - 1]

    def unpickled(self, name):
        return pickle.loads((self.folder / f"{name}.pickle").read_bytes())

    def check_docs(self, nlp, name):
        for text, expected in zip(self._maker.PROBES, self.expected[name], strict=True):
            assert_same(self._maker.doc_outputs(nlp(text)), expected)


@pytest.fixture(params=[1, 2])
def release(request):
    return Release(request.param)


def assert_same(found, expected):
    assert found.get("senses") == expected.get("senses")
    for name in expected.keys() - {"senses"}:
        # Another processor may add the same float32 numbers in another order.
        np.testing.assert_allclose(found[name], expected[name], 1e-3, 1e-4, err_msg=name)


@pytest.mark.parametrize("name", MODELS)
def test_a_lone_model_answers_as_it_did_and_after_saving_again(release, name, tmp_path):
    outputs = getattr(parts, f"{name}_outputs")
    model = MODELS[name].load(release.folder / name)
    assert_same(outputs(model), release.expected[name])
    model.save(tmp_path)
    assert_same(outputs(MODELS[name].load(tmp_path)), release.expected[name])


@pytest.mark.parametrize("name", [*MODELS, "transformer"])
def test_a_pickled_model_answers_as_it_did(release, name):
    outputs = getattr(parts, f"{name}_outputs")
    assert_same(outputs(release.unpickled(name)), release.expected[name])


@pytest.mark.parametrize("name", ["hct", "jtw"])
def test_a_pickled_model_can_learn_more(release, name):
    model = release.unpickled(name)
    model.update([["rose", "hedge", "river"]] * 5)
    assert "rose" in model.id2word.token2id


def test_a_pickled_pipeline_answers_as_it_did_and_can_be_fitted_again(release):
    nlp = release.unpickled("pipeline")
    release.check_docs(nlp, "pipeline")
    release.check_docs(pickle.loads(pickle.dumps(nlp)), "pipeline")
    assert nlp.get_pipe("sense_topics").fit(corpus()).senses("river")


def test_a_lone_inventory_keeps_its_senses():
    first, second = Release(1), Release(2)
    senses = first.unpickled("pipeline").get_pipe("sense_topics").senses("bank")
    assert len(senses) == 2 and first.unpickled("inventory").senses("bank") == senses
    for inventory in (
        second.unpickled("inventory"),
        SenseInventory.load(second.folder / "inventory"),
    ):
        assert make_format_2_parts.sense_outputs(inventory) == second.expected["inventory"]


def test_a_pickled_inventory_keeps_its_renamed_merged_and_taught_senses():
    expected = json.loads((EDITED / "expected.json").read_bytes())["inventory"]
    jtw = SenseTopicModel.load(make_format_2_edited.MODEL).jtw
    inventory = pickle.loads((EDITED / "inventory.pickle").read_bytes())
    assert_same(make_format_2_edited.inventory_outputs(inventory, jtw), expected)
    again = make_format_2_edited.inventory_outputs(pickle.loads(pickle.dumps(inventory)), jtw)
    assert again["senses"][1:] == expected["senses"][1:]  # All but what quotes the text.


def test_a_pickled_inventory_opens_before_anything_is_imported():
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).senses('otter')[0].name)"
    data = (EDITED / "inventory.pickle").read_bytes()
    assert subprocess.check_output([sys.executable, "-c", script], input=data).strip() == b"animal"


def test_a_pickled_doc_keeps_its_values_and_its_vector_hooks():
    register_extensions()
    doc = pickle.loads((EDITED / "doc.pickle").read_bytes())
    expected = json.loads((EDITED / "expected.json").read_bytes())["doc"]
    assert_same(make_format_2_edited.hook_outputs(doc), expected)


def test_a_model_with_labels_lists_what_it_did_and_takes_its_edits_file(tmp_path):
    release = Release(2)
    model = SenseTopicModel.load(release.folder / "model")
    model.to_disk(tmp_path / "again")
    model.save_text(tmp_path / "text")
    again = SenseTopicModel.load(tmp_path / "again").load_text(tmp_path / "text")
    for one in (model, again):
        assert make_format_2_parts.listings(one) == release.expected["listings"]
    model.clear_edits()
    model.apply_edits(release.folder / "edits.json")
    assert model.edits == release.expected["listings"]["edits"]


def test_a_component_over_an_encoder_answers_as_it_did(release):
    nlp = spacy.blank("xx")
    pipe = nlp.add_pipe("sense_topics", config=CONFIG | make_format_2_parts.ENCODER)
    pipe.from_bytes((release.folder / "over_encoder.bytes").read_bytes())
    release.check_docs(nlp, "over_encoder")
    pipe.from_bytes(pipe.to_bytes())
    release.check_docs(nlp, "over_encoder")


def test_a_token_store_opens_whole_and_can_be_fitted_on(release):
    store = TokenStore.open(release.folder / "tokens")
    assert [store.text(number) for number in range(len(store))] == release.expected["tokens"]
    pipe = spacy.blank("xx").add_pipe("sense_topics", config=CONFIG).fit(store)
    assert sum(sense.count for sense in pipe.senses("bank")) == 40
