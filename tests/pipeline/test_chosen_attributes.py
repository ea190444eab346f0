"""Choosing attributes, assigning to them, and similarity in context."""

import cProfile
import pickle

import numpy as np
import pytest
from planted_texts import MONEY, RIVER
from scipy.spatial.distance import cosine
from spacy.tokens import DocBin
from spacy.tokens.underscore import Underscore

from gensim_ext import HCTModel
from spacy_sensetopic import JTWModel, register_extensions, serve_vectors
from spacy_sensetopic.model.attributes import ATTRIBUTES

STREAM = "A boat lay on the bank of the stream, in mud left by the flood water."


@pytest.fixture
def configured(make_nlp, pipe):
    def make(**config):
        nlp, other = make_nlp(**config)
        other.from_bytes(pipe.to_bytes())
        return nlp

    return make


def bank(doc):
    return next(token for token in doc if token.text == "bank")


def owners(doc, name):
    items = {"token": bank(doc), "span": doc[2:9], "doc": doc}
    return [items[owner] for owner in ATTRIBUTES[name].owners]


def read(item, name):
    value = item._.get(name)
    return value(item) if callable(value) else value


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_an_attribute_chosen_alone_has_its_usual_value(nlp, configured, name):
    alone, full = configured(attributes=[name])(RIVER), nlp(RIVER)
    for one, other in zip(owners(alone, name), owners(full, name), strict=True):
        np.testing.assert_equal(read(one, name), read(other, name))
    missing = "sense_weight" if name == "context_sigma" else "context_sigma"
    with pytest.raises(ValueError, match=f"`attributes` setting.*leaves '{missing}' out"):
        alone[0]._.get(missing)


def test_document_topics_alone_run_one_model_and_store_little(nlp, configured):
    full, lean = nlp(RIVER * 20), configured(attributes=["doc.topics"])
    with cProfile.Profile() as profile:
        doc = lean(RIVER * 20)
    called = {entry.code for entry in profile.getstats()}
    assert HCTModel.analyze.__code__ in called and JTWModel.encode.__code__ not in called
    assert np.array_equal(doc._.topics, full._.topics)
    (block,) = doc.user_data.values()
    assert block.keys() == {"format", "model", "tokens", "words", "document_topics"}
    with pytest.raises(ValueError, match="'topics'"):
        doc[1]._.topics  # noqa: B018


@pytest.mark.parametrize("attributes", [["sens"], [], "sense"])
def test_wrong_attributes_are_refused(make_nlp, attributes):
    with pytest.raises(ValueError, match="attributes"):
        make_nlp(attributes=attributes)


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_assigning_raises(nlp, name):
    doc = nlp(RIVER)
    for item in owners(doc, name):
        with pytest.raises(AttributeError, match="cannot be assigned"):
            item._.set(name, "bank#1")
    assert len(doc.user_data) == 1


def test_analyze_pipes_lists_every_attribute(nlp):
    register_extensions("listed_")
    defined = {
        f"{owner}._.{name.removeprefix('listed_')}"
        for owner in ("token", "span", "doc")
        for name in getattr(Underscore, f"{owner}_extensions")
        if name.startswith("listed_")
    }
    assert set(nlp.analyze_pipes()["summary"]["sense_topics"]["assigns"]) == defined


def test_a_missing_annotation_mentions_the_order(nlp):
    with pytest.raises(ValueError, match="pipeline's order"):
        nlp.make_doc(RIVER)[0]._.sense  # noqa: B018


def test_similarity_follows_the_word_and_its_context(nlp, pipe):
    def compared(item):
        table, tokens = pipe.keyed_vectors(), [item] if hasattr(item, "i") else item
        words = table.get_mean_vector([token.lower_ for token in tokens], post_normalize=True)
        return 0.6 * words + 0.4 * item._.context_vector / np.linalg.norm(item._.context_vector)

    river, stream, money = nlp.pipe([RIVER, STREAM, MONEY])
    for part in (bank, lambda doc: doc[3:9], lambda doc: doc):
        one, same, other = part(river), part(stream), part(money)
        assert one._.similarity(same) > one._.similarity(other)
        expected = 1 - cosine(compared(one), compared(money))
        # A Doc stores the words' vectors as float16.
        assert one._.similarity(money) == pytest.approx(expected, abs=1e-3)
    assert river._.similarity(nlp("")) == river[2:2]._.similarity(river) == 0


def test_similarity_refuses_what_it_cannot_compare(nlp):
    doc, foreign = nlp(RIVER), nlp(MONEY)
    with pytest.raises(TypeError, match="Token, Span or Doc"):
        doc._.similarity("bank")
    next(iter(foreign.user_data.values()))["model"] += 1
    with pytest.raises(ValueError, match="different sense_topics models"):
        doc[0]._.similarity(foreign)


def test_spacys_own_vectors_are_served_on_request(nlp, configured):
    assert not nlp(RIVER).has_vector
    river, money = configured(spacy_vectors=True, attributes=["sense"]).pipe([RIVER, MONEY])
    (stored,) = DocBin(docs=[nlp(RIVER)], store_user_data=True).get_docs(nlp.vocab)
    for doc in (river, pickle.loads(pickle.dumps(river)), serve_vectors(stored)):
        for item in (bank(doc), doc[1:5], doc):
            assert item.has_vector
            assert np.array_equal(item.vector, item._.context_vector)
            assert item.vector_norm == pytest.approx(np.linalg.norm(item.vector))
            assert item.similarity(bank(money)) == item._.similarity(bank(money)) < 1
