"""Files saved with format version 3 must load, and give the same outputs, in every release."""

import json
import pickle

import spacy
from fixtures.make_format_3 import FOLDER, PROBES, doc_outputs, model_outputs
from spacy.tokens import DocBin
from spacy.vocab import Vocab
from test_format_1 import assert_same

from spacy_sensetopic import register_extensions

EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


def test_the_saved_pipeline_its_text_and_its_index_give_the_same_outputs():
    nlp = spacy.load(FOLDER / "model")
    pipe = nlp.get_pipe("sense_topics").load_text(FOLDER / "model.text")
    assert_same(model_outputs(nlp, pipe.load_index(FOLDER / "index")), EXPECTED["model"])


def test_the_saved_and_the_pickled_pipeline_and_the_saved_docs_give_the_same_outputs():
    register_extensions()
    for docs in (
        spacy.load(FOLDER / "model").pipe(PROBES),
        pickle.loads((FOLDER / "pipeline.pickle").read_bytes()).pipe(PROBES),
        DocBin().from_disk(FOLDER / "annotated.spacy").get_docs(Vocab()),
    ):
        for doc, outputs in zip(docs, EXPECTED["docs"], strict=True):
            assert_same(doc_outputs(doc), outputs)
