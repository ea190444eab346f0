"""What was saved with, or written against, commit 2979f36 works in every later release."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import spacy
from fixtures import make_format_1_parts as parts
from fixtures.make_format_1 import CONFIG, PROBES, corpus, doc_outputs

from gensim_ext import HCTModel, HCTSkipGram
from spacy_sensetopic import JTWModel, TokenStore

FOLDER = Path(__file__).parents[1] / "fixtures" / "format_1_parts"
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))
MODELS = {"hct": HCTModel, "skipgram": HCTSkipGram, "jtw": JTWModel}


def unpickled(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def assert_same(found, expected):
    assert found.get("senses") == expected.get("senses")
    for name in expected.keys() - {"senses"}:
        # Another processor may add the same float32 numbers in another order.
        np.testing.assert_allclose(found[name], expected[name], 1e-3, 1e-4, err_msg=name)


@pytest.mark.parametrize("name", MODELS)
def test_a_lone_model_answers_as_it_did_and_after_saving_again(name, tmp_path):
    outputs = getattr(parts, f"{name}_outputs")
    model = MODELS[name].load(FOLDER / name)
    assert_same(outputs(model), EXPECTED[name])
    model.save(tmp_path)
    assert_same(outputs(MODELS[name].load(tmp_path)), EXPECTED[name])


@pytest.mark.parametrize("name", [*MODELS, "transformer"])
def test_a_pickled_model_answers_as_it_did(name):
    assert_same(getattr(parts, f"{name}_outputs")(unpickled(name)), EXPECTED[name])


@pytest.mark.parametrize("name", ["hct", "jtw"])
def test_a_pickled_model_can_learn_more(name):
    model = unpickled(name)
    model.update([["rose", "hedge", "river"]] * 5)
    assert "rose" in model.id2word.token2id


def test_a_pickled_pipeline_answers_as_it_did_and_can_be_fitted_again():
    nlp = unpickled("pipeline")
    for text, expected in zip(PROBES, EXPECTED["pipeline"], strict=True):
        assert_same(doc_outputs(nlp(text)), expected)
    assert nlp.get_pipe("sense_topics").fit(corpus()).senses("river")


def test_a_pickled_inventory_keeps_its_senses():
    senses = unpickled("pipeline").get_pipe("sense_topics").senses("bank")
    assert len(senses) == 2
    assert unpickled("inventory").senses("bank") == senses


def test_a_component_over_an_encoder_answers_as_it_did():
    nlp = spacy.blank("xx")
    config = CONFIG | {"encoder": {"@misc": "tests.HashEncoder.v1"}}
    pipe = nlp.add_pipe("sense_topics", config=config)
    pipe.from_bytes((FOLDER / "over_encoder.bytes").read_bytes())
    for text, expected in zip(PROBES, EXPECTED["over_encoder"], strict=True):
        assert_same(doc_outputs(nlp(text)), expected)


def test_a_token_store_opens_whole_and_can_be_fitted_on():
    store = TokenStore.open(FOLDER / "tokens")
    assert [store.text(number) for number in range(len(store))] == EXPECTED["tokens"]
    pipe = spacy.blank("xx").add_pipe("sense_topics", config=CONFIG).fit(store)
    assert sum(sense.count for sense in pipe.senses("bank")) == 40
