"""Files saved with format version 2 must load, and give the same outputs, in every release."""

import json

import spacy
from fixtures.make_format_2 import FOLDER, PROBES, doc_outputs, model_outputs
from spacy.tokens import DocBin
from spacy.vocab import Vocab
from test_format_1 import assert_same

from spacy_sensetopic import register_extensions

EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


def test_the_saved_pipeline_its_edits_and_its_index_give_the_same_outputs():
    nlp = spacy.load(FOLDER / "model")
    index = nlp.get_pipe("sense_topics").load_index(FOLDER / "index")
    assert_same(model_outputs(nlp, index), EXPECTED["model"])
    for doc, outputs in zip(nlp.pipe(PROBES), EXPECTED["docs"], strict=True):
        assert_same(doc_outputs(doc), outputs)


def test_the_saved_pipeline_can_learn_more_and_keeps_its_edits():
    pipe = spacy.load(FOLDER / "model").get_pipe("sense_topics")
    assert pipe.partial_fit([f"rose hedge lawn {n}" for n in range(5)]).senses("rose")[0].count == 5
    assert len(pipe.edits) == 5


def test_the_saved_docs_give_the_same_outputs():
    register_extensions()
    docs = DocBin().from_disk(FOLDER / "annotated.spacy").get_docs(Vocab())
    for doc, outputs in zip(docs, EXPECTED["docs"], strict=True):
        assert_same(doc_outputs(doc), outputs)
