"""What a fitted component puts on Docs, against the models that it holds."""

import gc
import warnings
import weakref
from itertools import islice

import numpy as np
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from planted_texts import MONEY, RIVER, SUBJECTS, doc_values, labelled, texts, values
from scipy.optimize import linear_sum_assignment
from spacy.matcher import Matcher
from spacy.tokens import Doc, Token

from spacy_sensetopic.model.batch import BATCH_TOKENS


def test_the_planted_senses_are_found(nlp, pipe):
    found = {"river": set(), "money": set(), "music": set()}
    for text, subject in labelled(30, seed=1):
        found[subject].update(token._.sense for token in nlp(text) if token.text == "bank")
    assert sorted(map(sorted, found.values())) == [[], ["bank#0"], ["bank#1"]]
    senses = pipe.senses("Bank")
    assert [sense.count for sense in senses] == [160, 160]
    for sense in senses:
        (subject,) = (name for name, labels in found.items() if sense.label in labels)
        assert set(sense.context_words[:5]) <= set(SUBJECTS[subject].split())
        assert sense.examples and all(any(e in text for text in texts()) for e in sense.examples)
    assert [token._.sense for token in nlp("The Guitar zzz .")] == ["", "guitar#0", "", ""]
    assert pipe.senses("zzz") == []


def test_attributes_are_the_models_own_answers(nlp, pipe):
    doc = nlp(RIVER)
    words = [token.lower_ for token in doc]
    encoding, analysis = pipe.jtw.encode([words]), pipe.hct.analyze([words])
    for name, expected in {
        "context_vector": encoding.mean,
        "context_sigma": encoding.sigma,
        "context_topics": encoding.topics,
        "sense_vector": pipe.hct.sense_vectors(words),
        "sense_weight": pipe.hct.sense_weights(words),
        "topics": analysis.token_topics,
    }.items():
        assert np.array_equal([token._.get(name) for token in doc], expected), name
    assert np.array_equal(doc._.context_vectors, encoding.mean)
    assert np.array_equal(doc[2:7]._.sense_vectors, analysis.sense_vectors[2:7])
    assert np.array_equal(doc._.topics, pipe.hct.document_topics([words])[0])
    assert np.array_equal(doc._.sense_vector, pipe.hct.document_vectors([words])[0])
    assert np.allclose(doc[:]._.sense_vector, doc._.sense_vector, atol=1e-6)
    assert np.allclose(doc._.context_vector, encoding.mean.mean(axis=0), atol=1e-6)
    assert np.allclose(doc[1:4]._.context_topics, encoding.topics[1:4].mean(axis=0), atol=1e-6)
    # Of "otter swam to the bank", only the first and the last are in the vocabulary.
    assert np.allclose(doc[1:6]._.topics, analysis.token_topics[[1, 5]].mean(axis=0), atol=1e-6)
    assert type(doc[0]._.sense_weight) is float
    assert np.array_equal(pipe.keyed_vectors()["bank"], pipe.jtw.keyed_vectors()["bank"])


def test_both_models_number_their_topics_alike(make_nlp):
    _, pipe = make_nlp(jtw={"max_steps": 60, "batch_size": 128})
    pipe.fit(texts())
    assert pipe.jtw.history
    assert pipe.hct.id2word.token2id == pipe.jtw.id2word.token2id
    overlap = np.sqrt(pipe.hct.get_topics()) @ np.sqrt(pipe.jtw.get_topics()).T
    assert linear_sum_assignment(overlap, maximize=True)[1].tolist() == [0, 1, 2]
    doc = pipe(spacy.blank("en")(MONEY))
    assert doc._.topics.argmax() == doc._.context_topics.argmax()


def test_documents_without_known_words_keep_their_rows(nlp):
    inputs = ["", "the of", RIVER, "zzz qqq", " ", MONEY]
    docs = list(nlp.pipe(inputs))
    assert [doc.text for doc in docs] == inputs
    for doc in docs:
        assert doc._.context_vectors.shape == (len(doc), 8)
        for tokens in (doc, doc[:], doc[:0], *doc):
            assert np.isfinite(tokens._.context_vector).all()
            for name in ("topics", "sense_vector", "context_topics"):
                assert tokens._.get(name).sum() == pytest.approx(1, abs=1e-4)


def test_a_stop_word_takes_its_vectors_from_its_context(nlp):
    river, money = nlp(RIVER), nlp(MONEY)
    assert river[0]._.sense_vector.argmax() == river._.topics.argmax() != money._.topics.argmax()
    assert not np.allclose(river[0]._.context_vector, money[0]._.context_vector)


WORDS = st.sampled_from(["bank", "river", "loan", "guitar", "cash", "the", "zzz", ","])


@pytest.mark.filterwarnings("ignore:Nearly all")
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(WORDS, max_size=25).map(" ".join), max_size=6), st.integers(1, 6))
def test_a_document_does_not_depend_on_its_batch(nlp, batch, batch_size):
    alone = [doc_values(nlp(text)) for text in batch]
    assert [doc_values(doc) for doc in nlp.pipe(batch, batch_size=batch_size)] == alone


def test_annotation_streams_and_a_kept_doc_holds_only_its_own_rows(nlp):
    read = []
    stream = nlp.pipe((read.append(1) or RIVER * 20 for _ in range(10**9)), batch_size=10**6)
    kept = next(stream)
    assert len(read) * len(kept) < 2 * BATCH_TOKENS
    assert kept._.context_vectors.base is kept[0]._.context_vector.base is None
    finished = [weakref.ref(doc) for doc in islice(stream, 500) if doc._.sense_vectors.any()]
    gc.collect()
    assert sum(doc() is not None for doc in finished) * len(kept) < 2 * BATCH_TOKENS


def test_stored_values_cannot_be_changed_by_accident(nlp):
    doc = nlp(RIVER)
    for array in (doc._.context_vectors, doc[1:3]._.sense_vectors, doc._.topics):
        with pytest.raises(ValueError, match="read-only"):
            array *= 2


@pytest.mark.parametrize("kind", ["equal", "IN", "REGEX"])
def test_matcher(nlp, kind):
    label = nlp(RIVER)[5]._.sense
    patterns = {"equal": label, "IN": {"IN": [label, "x#9"]}, "REGEX": {"REGEX": f"^{label}$"}}
    matcher = Matcher(nlp.vocab, validate=True)
    matcher.add("RIVER_BANK", [[{"_": {"sense": patterns[kind]}}]])
    assert [start for _, start, _ in matcher(nlp(RIVER))] == [5]
    assert not matcher(nlp(MONEY))


def test_json_export_is_undisturbed(nlp):
    assert nlp(RIVER).to_json()["text"] == RIVER


def test_substitutes_follow_the_context(nlp, pipe):
    river, money = nlp(RIVER)[5], nlp(MONEY)[4]
    ranked = pipe.substitutes(river)
    assert len(ranked) == 10 and ranked == sorted(ranked, key=lambda pair: -pair[1])
    assert ranked[0][0] in SUBJECTS["river"].split()
    candidates = ["Credit", "Shore", "zzz"]
    assert [word for word, _ in pipe.substitutes(river, candidates)] == ["Shore", "Credit"]
    assert [word for word, _ in pipe.substitutes(money, candidates)] == ["Credit", "Shore"]
    with pytest.raises(TypeError, match="list of words"):
        pipe.substitutes(river, "shore")


def test_text_that_is_nearly_all_unknown_gets_a_warning(nlp):
    with pytest.warns(UserWarning, match="Nearly all of this text is unknown"):
        nlp("Der Fluss trat gestern über seine Ufer und flutete die Wiesen.")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        list(map(nlp, [RIVER, "and so it was, as it had been before", "1 2 3 4 5 6", ""]))


def test_a_doc_over_a_bare_vocabulary(nlp, pipe):
    expected = nlp(RIVER)
    doc = pipe(Doc(spacy.vocab.Vocab(), words=[token.text for token in expected]))
    assert list(map(values, doc)) == list(map(values, expected))


def test_two_components_in_one_pipeline(copied, nlp):
    both, _ = copied
    with pytest.raises(ValueError, match="prefix"):
        both.add_pipe("sense_topics", name="clash")
    config = {**both.config["components"]["sense_topics"], "prefix": "b_", "num_topics": 2}
    del config["factory"]
    both.add_pipe("sense_topics", name="second", config=config).fit(texts(60))
    doc = both(RIVER)
    assert doc_values(doc) == doc_values(nlp(RIVER))
    assert (doc._.topics.shape, doc._.b_topics.shape) == ((3,), (2,))


def test_two_pipelines_in_one_process(nlp, make_nlp):
    before = nlp(RIVER)
    expected = doc_values(before)
    other, pipe = make_nlp(num_topics=2)
    pipe.fit(texts(60))
    assert other(RIVER)._.topics.shape == (2,)
    assert doc_values(before) == doc_values(nlp(RIVER)) == expected
    with pytest.warns(UserWarning, match="its own prefix"):
        assert pipe(before)[0]._.topics.shape == (2,)


def test_someone_elses_extension_is_not_replaced(make_nlp):
    Token.set_extension("taken_sense", default=7)
    try:
        with pytest.raises(ValueError, match=r"Token\._\.taken_sense is already defined"):
            make_nlp(prefix="taken_")
        assert not Doc.has_extension("taken_topics")
    finally:
        Token.remove_extension("taken_sense")
