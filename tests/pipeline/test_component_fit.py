"""Fitting: settings, bad input, limits, updates, encoders and devices."""

import dataclasses
import random
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import spacy
from planted_texts import CONFIG, GARDEN, GARDENS, MONEY, RIVER, doc_values, sentence, texts, values
from spacy.tokens import Doc

from gensim_ext import HCTModel
from spacy_sensetopic import TokenStore
from spacy_sensetopic.jtw import JTWModel

pytestmark = pytest.mark.filterwarnings("ignore:Nearly all")


def unread():
    raise AssertionError("The corpus was read.")
    yield


def test_an_unfitted_component_says_how_to_fit_it(make_nlp):
    nlp, pipe = make_nlp()
    nlp.initialize()  # Its placeholder text is no corpus.
    _, reloaded = make_nlp()
    reloaded.from_bytes(pipe.to_bytes())
    for use in (
        lambda: nlp(RIVER),
        lambda: list(nlp.pipe([RIVER])),
        lambda: reloaded(nlp.make_doc(RIVER)),
        lambda: pipe.hct,
        lambda: pipe.senses("bank"),
        pipe.keyed_vectors,
    ):
        with pytest.raises(ValueError, match=r"not fitted.*\.fit\(texts\)"):
            use()


def test_strings_docs_a_store_and_any_worker_count_give_one_model(nlp, make_nlp, tmp_path):
    expected = doc_values(nlp(RIVER))
    other, pipe = make_nlp(workers=2)
    pipe.fit(map(other.make_doc, texts()), store=tmp_path)
    assert doc_values(other(RIVER)) == expected
    pipe.fit(TokenStore.open(tmp_path))
    assert doc_values(other(RIVER)) == expected


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"num_topics": 0}, "num_topics"),
        ({"num_topics": 20_000}, "num_topics"),
        ({"window": 0}, "window"),
        ({"vector_size": 10**6}, "vector_size"),
        ({"attr": "ORTH"}, "attr"),
        ({"device": "tpu"}, "device"),
        ({"prefix": "a-b"}, "prefix"),
        ({"max_doc_share": 50}, "max_doc_share"),
        ({"min_count": 0}, "min_count"),
        ({"phrases": {"treshold": 1}}, "treshold"),
        ({"encoder": "bert"}, "registered front end"),
        ({"hct": {"sweeps": 5}}, "sweeps"),
        ({"hct": {"context": "all"}}, "context"),
        ({"hct": {"actors": 2}}, "distributed"),
        ({"jtw": {"num_topics": 5}}, "jtw.num_topics"),
        ({"jtw": {"kl_weight": -1}}, "kl_weight"),
        ({"senses": {"method": "best"}}, "method"),
    ],
)
def test_impossible_settings_are_refused_before_reading(make_nlp, config, message):
    with pytest.raises(ValueError, match=message):
        make_nlp(**config)[1].fit(unread())


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        ([], {}, "0 documents"),
        (["the of and", "", "42 !"], {}, "vocabulary has 0 words"),
        ([RIVER, MONEY], {"metadata": [("a", None, None)]}, "1 rows for 2 documents"),
    ],
)
def test_a_bad_corpus_is_refused_and_the_model_stays(copied, corpus, options, message):
    _, pipe = copied
    before = pipe.to_bytes()
    with pytest.raises(ValueError, match=message):
        pipe.fit(corpus, **options)
    assert pipe.to_bytes() == before


def test_stop_word_settings(make_nlp):
    def words(**config):
        return set(make_nlp(**config)[1].fit(["the river of mud", "the loan"]).hct.id2word.values())

    assert words() == {"river", "mud", "loan"}
    assert words(extra_stop_words=["Mud"]) == {"river", "loan"}
    assert words(stop_words=["of", "mud"]) == {"the", "river", "loan"}
    assert words(stop_words=False) == {"the", "of", "river", "mud", "loan"}


def test_without_examples_a_words_senses_tell_nothing_of_its_only_sentence(make_nlp):
    secret = "The lodger was evicted after his bankruptcy hearing."
    pipe = make_nlp(examples=False, min_count=1)[1].fit([*texts(30), secret])
    shown = repr(pipe.senses("lodger"))
    assert "lodger#0" in shown
    assert not [word for word in ("evicted", "bankruptcy", "hearing") if word in shown]


def test_examples_can_be_left_out(pipe, make_nlp):
    assert pipe.senses("bank")[0].examples
    private = make_nlp(examples=False)[1].fit(texts())
    assert [sense.examples for sense in private.senses("bank")] == [[], []]
    # Only the phrases that name topics stay, and they have at most four words.
    stretches = (" ".join(text.split()[1:7]).encode() for text in texts())
    assert not any(map(private.to_bytes().__contains__, stretches))


def test_two_sentences_with_the_default_sizes():
    nlp = spacy.blank("en")
    nlp.add_pipe("sense_topics").fit([RIVER, MONEY])
    doc = nlp(RIVER)
    assert doc._.context_vectors.shape == (len(doc), 100) and doc[5]._.sense == "bank#0"
    assert np.isfinite(doc._.context_vectors).all() and doc._.topics.sum() == pytest.approx(1)


def test_a_million_empty_documents(make_nlp):
    nlp, pipe = make_nlp(hct={"iterations": 2})
    pipe.fit([""] * 1_000_000 + texts(60))
    assert nlp(RIVER)[1]._.sense == "otter#0"


def test_a_document_of_a_million_tokens(make_nlp):
    nlp, pipe = make_nlp(hct={"iterations": 2})
    doc = nlp.tokenizer("river bank water , , loan bank cash , , " * 100_000)
    pipe.fit([doc])
    assert sum(sense.count for sense in pipe.senses("bank")) == 200_000
    assert pipe(doc)._.sense_vectors.shape == (1_000_000, 3)
    assert doc[-3]._.sense.startswith("cash#") and doc._.topics.sum() == pytest.approx(1, abs=1e-4)


def test_one_character_chinese_words_reach_the_topics():
    nlp = spacy.blank("zh")
    pipe = nlp.add_pipe("sense_topics", config=CONFIG | {"num_topics": 2})
    pipe.fit(["山水河鱼船。", "钱银贷款债。"] * 30)
    tops = [{word for word, _ in pipe.hct.show_topic(topic, 5)} for topic in range(2)]
    assert set("山水河鱼船") in tops
    assert nlp("水。")[0]._.sense == "水#0"


def test_lemmas_after_a_trained_pipeline():
    nlp = pytest.importorskip("en_core_web_sm").load()
    pipe = nlp.add_pipe("sense_topics", config=CONFIG | {"attr": "LEMMA"})
    pipe.fit(
        ["The children were swimming past the banks of Paris.", "Tellers were counting loans."]
    )
    doc = nlp("The child is swimming in Paris.")
    assert [token._.sense for token in doc] == ["", "child#0", "", "swim#0", "", "paris#0", ""]
    assert doc.tensor.shape == (7, 96)
    with pytest.raises(ValueError, match="has no lemmas"):
        pipe(nlp.make_doc("A goose swims."))


def test_phrases_apply_at_annotation_and_each_token_keeps_a_row(make_nlp):
    _, pipe = make_nlp(phrases=True)
    pipe.fit([text.replace("otter", "sea lion") for text in texts()])
    nlp, reloaded = make_nlp()
    reloaded.from_bytes(pipe.to_bytes())
    doc, lone = nlp.pipe(["The Sea Lion ate fish by the sea", "lion"])
    assert [token._.sense for token in doc[:3]] == ["", "sea_lion#0", "sea_lion#0"]
    assert (doc[-1]._.sense, lone[0]._.sense) == ("sea#0", "lion#0")
    assert values(doc[1]) == values(doc[2]) and len(doc._.context_vectors) == len(doc)
    assert np.allclose(doc[:]._.sense_vector, doc._.sense_vector, atol=1e-6)
    assert pipe.senses("Sea Lion")[0].label == "sea_lion#0"
    assert pipe.substitutes(doc[1]) == pipe.substitutes(doc[2])


@pytest.mark.parametrize("method", ["partial_fit", "update"])
def test_an_update_keeps_numbers_and_labels_and_learns_words(copied, method):
    nlp, pipe = copied
    before = [nlp(RIVER), nlp(MONEY)]
    words = dict(pipe.hct.id2word)
    getattr(pipe, method)(iter(GARDENS + texts(30, seed=5)))
    assert words.items() < dict(pipe.hct.id2word).items()
    for old in before:
        new = nlp(old.text)
        assert [token._.sense for token in new] == [token._.sense for token in old]
        assert new._.topics.argmax() == old._.topics.argmax() == new._.context_topics.argmax()
    assert nlp("a rose")[1]._.sense == "rose#0" and "rose" in pipe.keyed_vectors()
    assert [sense.count for sense in pipe.senses("bank")] == [180, 180]


def test_a_failed_update_changes_nothing(copied):
    _, pipe = copied
    before = pipe.to_bytes()
    with pytest.raises(ValueError, match="no word of the vocabulary"):
        pipe.partial_fit(["the of", "42"])
    with pytest.raises(TypeError, match="single str"):
        pipe.update(RIVER)

    def interrupt(requests):
        raise KeyboardInterrupt

    # New themes are named last, so every stage has learned by then.
    pipe.model.settings = dataclasses.replace(pipe.settings, namer=interrupt)
    rng = random.Random(0)
    with pytest.raises(KeyboardInterrupt):
        pipe.partial_fit([sentence(rng, GARDEN, False) for _ in range(60)])
    assert pipe.to_bytes() == before


@spacy.registry.misc("test.SubjectEncoder.v1")
def make_subject_encoder():
    return subject_encoder


def subject_encoder(docs):
    """Only the stop word that opens a Doc tells its subject, so the senses must come from here."""
    outputs = []
    for doc in docs:
        rows = [np.random.default_rng(token.lower).normal(size=12) for token in doc]
        shift = np.random.default_rng(doc[0].lower).normal(size=12) if len(doc) else 0
        outputs.append(np.reshape(rows, (len(doc), 12)) + 2 * shift)
    return outputs


def test_an_encoder_serves_fit_annotation_update_and_loading(make_nlp):
    encoder = {"@misc": "test.SubjectEncoder.v1"}
    corpus = [f"{('Here', 'There')[n % 2]} {text}" for n, text in enumerate(texts(120))] + [""]
    nlp, pipe = make_nlp(encoder=encoder)
    pipe.fit(corpus).partial_fit(corpus[:20])
    here, there, empty = nlp.pipe([f"Here {RIVER}", f"There {RIVER}", ""])
    (inputs,) = subject_encoder([here])
    expected = pipe.jtw.encode([[token.lower_ for token in here]], inputs).mean
    assert np.array_equal(here._.context_vectors, expected)
    assert not np.allclose(here[6]._.context_vector, there[6]._.context_vector)
    assert len(empty._.context_vectors) == len(nlp("")._.context_vectors) == 0
    assert len(pipe.substitutes(here[6])) == 10
    other, reloaded = make_nlp(encoder=encoder)
    reloaded.from_bytes(pipe.to_bytes())
    assert doc_values(other(here.text)) == doc_values(here)
    with pytest.raises(ValueError, match="fitted over an encoder"):
        make_nlp()[1].from_bytes(pipe.to_bytes())


def test_a_pipelines_own_tensor_as_the_encoder():
    nlp = spacy.blank("en")
    nlp.add_pipe("tok2vec")
    nlp.initialize()
    encoder = {"@misc": "sensetopic.SpacyEncoder.v1", "source": "tensor"}
    pipe = nlp.add_pipe("sense_topics", config=CONFIG | {"encoder": encoder}).fit(texts(30))
    doc = nlp(RIVER)
    expected = pipe.jtw.encode([[token.lower_ for token in doc]], doc.tensor).mean
    assert np.array_equal(doc._.context_vectors, expected)


@pytest.mark.parametrize(
    ("setting", "gpu", "expected"),
    [("auto", None, "cpu"), ("auto", 1, "auto:1"), ("cpu", 0, "cpu")],
)
def test_the_models_get_the_device_that_spacy_chose(
    make_nlp, monkeypatch, tmp_path, setting, gpu, expected
):
    given, constructors = [], (HCTModel.__init__.__code__, JTWModel.__init__.__code__)

    def watch(frame, event, _):
        if event == "call" and frame.f_code in constructors and frame.f_locals["checkpoint"]:
            given.append(frame.f_locals["device"])

    cupy = SimpleNamespace(cuda=SimpleNamespace(runtime=SimpleNamespace(getDevice=lambda: gpu)))
    ops = SimpleNamespace(name="numpy" if gpu is None else "cupy", xp=cupy)
    with monkeypatch.context() as patch:
        # Only while the component is made, as when another thread goes on to use it.
        patch.setattr("thinc.api.get_current_ops", lambda: ops)
        _, pipe = make_nlp(device=setting)
    sys.setprofile(watch)
    try:
        pipe.fit([RIVER, MONEY], checkpoint=tmp_path)  # Only the two main models get that.
    finally:
        sys.setprofile(None)
    assert given == [expected] * 2  # HCT and JTW.


def test_a_model_saved_with_cuda_or_ray_settings_needs_neither(nlp, pipe, make_nlp):
    import torch

    if torch.cuda.is_available():
        pytest.skip("This machine has a GPU.")
    other, loaded = make_nlp(device="cuda", hct={"distributed": True, "actors": 64})
    loaded.from_bytes(pipe.to_bytes())
    assert doc_values(other(RIVER)) == doc_values(nlp(RIVER))
    with pytest.raises(RuntimeError, match="device is 'cuda'"):
        make_nlp(device="cuda")[1].fit(unread())


def test_a_failing_batch_reaches_the_error_handler(copied):
    nlp, pipe = copied
    failed = []
    nlp.set_error_handler(lambda name, component, docs, error: failed.append(len(docs)))
    broken = Doc(nlp.vocab, words=["bank"])
    broken.user_data["._.", "sense_topics:0", 0, None] = None
    docs = list(pipe.pipe([broken, nlp.make_doc(RIVER)], batch_size=1))
    assert failed == [1] and [doc.text for doc in docs] == [RIVER]
