"""The word rules, the warnings and `distinct`, through one fit of the component."""

import warnings

import numpy as np
import pytest
import spacy

CONFIG = {
    "num_topics": 2,
    "vector_size": 8,
    "workers": 1,
    "hct": {"iterations": 10},
    "jtw": {"max_steps": 2},
    "phrases": True,
    "distinct": True,
}
ROWS = [
    "<p>My Wi-Fi isn't working in room{} of the Straße office.</p>",
    "I won't top up card{} for C# &amp; a refund",
]
TEXTS = [row.format(number) for number in range(12) for row in ROWS]


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.vocab["refund"].is_stop = True
    pipe = nlp.add_pipe("sense_topics", config=CONFIG)
    with pytest.warns(UserWarning, match="HTML"):
        pipe.fit(TEXTS * 2, metadata=[(None, "label", None)] * 48)
    return nlp


def test_the_vocabulary_has_the_words_and_nothing_else(nlp):
    pipe = nlp.get_pipe("sense_topics")
    words = {word for word in pipe.vocabulary.words if not word[-1].isdigit()}
    single = {"wi-fi", "working", "straße", "office", "top", "c#"}
    assert words == single | {"not_working", "top_up", "straße_office"}
    assert sum(sense.count for sense in pipe.senses("WI-FI")) == 12


def test_every_token_of_a_term_or_phrase_has_its_values(nlp):
    doc = nlp("Wi-Fi doesn't like C#, or top up in STRASSE")
    assert [token._.sense.rpartition("#")[0] for token in doc] == [
        *["wi-fi"] * 3,
        *["", "", "", "c#", "c#", "", "", "top_up", "top_up", "", "straße"],
    ]
    assert (doc._.context_vectors[:3] == doc._.context_vectors[0]).all()
    np.testing.assert_allclose(doc[:]._.sense_vector, doc._.sense_vector, atol=1e-5)


def test_annotation_leaves_markup_out_and_warns(nlp):
    with pytest.warns(UserWarning, match="HTML"):
        marked = nlp('<div class="office">C# top</div>')
    with warnings.catch_warnings(action="error"):
        assert (marked._.topics == nlp("C# top")._.topics).all()


def test_a_loaded_model_keeps_its_stop_words(nlp):
    saved = nlp.get_pipe("sense_topics").to_bytes()
    pipe = spacy.blank("en").add_pipe("sense_topics", config=CONFIG).from_bytes(saved)
    pipe.partial_fit(["a refund for the 5G mast", "no refund for the office 5G mast"])
    assert pipe.vocabulary.words[-2:] == ["5g", "mast"] and not pipe.senses("refund")


@pytest.mark.parametrize("name", ["seed_words", "num_topics", "stop_words"])
def test_a_late_setting_is_refused(nlp, name):
    with pytest.raises(AttributeError, match=f"{name} would have no effect.*add_pipe"):
        setattr(nlp.get_pipe("sense_topics"), name, 3)
