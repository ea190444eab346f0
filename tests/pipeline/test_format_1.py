"""Files saved with format version 1 must load, and give the same outputs, in every release."""

import json
from pathlib import Path

import numpy as np
import pytest
import spacy
from fixtures.make_format_1 import PROBES, doc_outputs, model_outputs
from spacy.tokens import DocBin
from spacy.vocab import Vocab

from spacy_sensetopic import register_extensions

FOLDER = Path(__file__).parents[1] / "fixtures" / "format_1"


@pytest.fixture(scope="module")
def expected():
    return json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    assert found["senses"] == expected["senses"]
    for name in found.keys() - {"senses"}:
        # Another processor may add the same float32 numbers in another order.
        np.testing.assert_allclose(found[name], expected[name], 1e-3, 1e-4, err_msg=name)


def test_the_saved_pipeline_gives_the_same_outputs(expected):
    nlp = spacy.load(FOLDER / "model")
    assert_same(model_outputs(nlp), expected["model"])
    for doc, outputs in zip(nlp.pipe(PROBES), expected["docs"], strict=True):
        assert_same(doc_outputs(doc), outputs)
    labels = {sense for outputs in expected["docs"] for sense in outputs["senses"]}
    assert {"bank#0", "bank#1", "heavy_metal#0"} <= labels


def test_the_saved_pipeline_can_learn_more():
    pipe = spacy.load(FOLDER / "model").get_pipe("sense_topics")
    assert pipe.partial_fit([f"rose hedge lawn {n}" for n in range(5)]).senses("rose")[0].count == 5


def test_the_saved_docs_give_the_same_outputs(expected):
    register_extensions()
    docs = DocBin().from_disk(FOLDER / "annotated.spacy").get_docs(Vocab())
    for doc, outputs in zip(docs, expected["docs"], strict=True):
        assert_same(doc_outputs(doc), outputs)
