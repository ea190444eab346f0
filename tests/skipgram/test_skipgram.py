"""HCT-S, against its objective and on planted topics."""

import copy

import numpy as np
import pytest
from gensim.corpora import Dictionary
from hct_reference import planted
from scipy.special import log_expit

from gensim_ext import Bundle, HCTModel, HCTSkipGram, ModelFileError
from gensim_ext.skipgram import documents as skipgram_documents
from gensim_ext.skipgram.kernels import draw_topics, predict
from gensim_ext.skipgram.training import keep_probabilities, noise_table

DOCUMENTS = planted()
SMALL = {"vector_size": 12, "window": 4, "epochs": 4, "sample": 0, "workers": 1}


def topic(number, length=6):
    return [f"t{number}w{i}" for i in range(length)]


def cosine(left, right):
    return left @ right / np.linalg.norm(left) / np.linalg.norm(right)


@pytest.fixture(scope="module")
def hct():
    return HCTModel(DOCUMENTS, 4, iterations=60, workers=1)


@pytest.fixture(scope="module")
def model(hct):
    return HCTSkipGram(iter(DOCUMENTS), hct=hct, **SMALL)


@pytest.mark.parametrize("label", [0.0, 1.0])
def test_a_step_follows_the_gradient_of_the_objective(label):
    hidden, output = np.random.default_rng(0).normal(size=(2, 5)).astype(np.float32)

    def objective(hidden, output):
        return log_expit((2 * label - 1) * (hidden @ output))

    def slope(function, point):
        return (
            np.array([function(point + s) - function(point - s) for s in np.eye(5) * 1e-5]) / 2e-5
        )

    moved, error = output.copy(), np.zeros(5, np.float32)
    probability = predict(hidden, moved, label, np.float32(0.1), error)
    assert probability == pytest.approx(np.exp(objective(hidden, output)), abs=1e-6)
    assert error == pytest.approx(0.1 * slope(lambda h: objective(h, output), hidden), abs=1e-5)
    assert moved - output == pytest.approx(
        0.1 * slope(lambda o: objective(hidden, o), output), abs=1e-5
    )


def test_the_drawn_topics_average_to_the_sense_vector():
    sense, topics = np.array([0, 0.55, 0.05, 0, 0.4, 0], np.float32), np.empty(4, np.int64)
    shares = np.zeros(6)
    for random in (np.arange(500) + 0.5) / 500:
        draw_topics(sense, random, topics)
        shares += np.bincount(topics, minlength=6) / 2000
    assert shares == pytest.approx(sense, abs=1e-3)


def test_noise_and_subsampling_follow_word2vec():
    counts = np.array([16, 0, 81])
    table = noise_table(counts)
    assert np.bincount(table) / len(table) == pytest.approx([8 / 35, 0, 27 / 35], abs=1e-3)
    assert keep_probabilities(np.array([1, 99, 900]), 0.009) == pytest.approx(
        [1, 0.392, 0.11], abs=1e-3
    )


def test_words_of_one_topic_are_nearest(model):
    assert model.losses[-1] < model.losses[0] < np.log(2)
    for word in ("t0w0", "t1w3", "t2w5", "t3w7"):
        assert {other[:2] for other, _ in model.wv.most_similar(word, topn=8)} <= {word[:2], "ba"}


def test_a_token_is_its_word_plus_its_sense(model, hct):
    tokens = [*topic(0), "bank", "unheard"]
    vectors, senses = model.token_vectors(tokens), hct.sense_vectors(tokens)
    word = model.word_vectors[hct.id2word.token2id["bank"]]
    assert vectors[-2] == pytest.approx(word + senses[-2] @ model.topic_vectors, abs=1e-6)
    assert vectors[-1] == pytest.approx(senses[-1] @ model.topic_vectors, abs=1e-6)
    shift = vectors[-2] - model.token_vectors([*topic(1), "bank"])[-1]
    assert cosine(shift, model.wv["t0w8"] - model.wv["t1w8"]) > 0.5


@pytest.mark.parametrize("refinements", [0, 2])
def test_documents_with_no_word_in_common_are_near_if_their_topic_is(hct, refinements):
    model = HCTSkipGram(DOCUMENTS, hct=hct, refinements=refinements, **SMALL | {"vector_size": 4})
    first = model.document_vectors([topic(k) for k in range(4)])
    second = model.document_vectors([topic(k, 12)[6:] for k in range(4)])
    assert (first @ second.T).argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_a_document_does_not_depend_on_its_batch(model, monkeypatch):
    corpus = [[], *DOCUMENTS[:9], ["unheard"]]
    vectors = model.document_vectors(corpus)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([0, *[1] * 9, 0], abs=1e-5)
    assert np.array_equal(vectors, [model.infer_vector(document) for document in corpus])
    monkeypatch.setattr(skipgram_documents, "BATCH_TOKENS", 50)
    assert np.array_equal(vectors, model.document_vectors(iter(corpus)))
    assert model.document_vectors([]).shape == model.token_vectors([]).shape == (0, 12)


def test_one_seed_gives_one_model(model, hct):
    ids = [hct.id2word.doc2idx(document) for document in DOCUMENTS]
    again = HCTSkipGram(ids, hct=hct, **SMALL | {"workers": 3})
    assert again.to_bundle().to_bytes() == model.to_bundle().to_bytes()
    other = HCTSkipGram(DOCUMENTS, hct=hct, random_state=1, **SMALL)
    assert not np.allclose(other.word_vectors, model.word_vectors)


def test_bags_and_tiny_corpora_train_their_own_hct():
    dictionary = Dictionary(DOCUMENTS)
    bags = [dictionary.doc2bow(document) for document in DOCUMENTS]
    model = HCTSkipGram(bags, 4, dictionary, **SMALL)
    assert model.wv.similarity("t2w0", "t2w1") > model.wv.similarity("t2w0", "t3w1")
    for corpus in ([["a"]], [["a", "b"], [], ["b", "c"]]):
        assert np.isfinite(HCTSkipGram(corpus, 2, workers=1).document_vectors(corpus)).all()


def test_updating_the_given_hct_leaves_the_model_alone(hct):
    own = copy.copy(hct)
    model = HCTSkipGram(DOCUMENTS[:30], hct=own, **SMALL)
    before = model.infer_vector(topic(0))
    own.update([["new", *topic(0)]], iterations=2)
    assert np.array_equal(model.infer_vector(topic(0)), before)
    model.hct.update([["new"]], iterations=2)
    with pytest.raises(ValueError, match="gained words"):
        model.infer_vector(["new"])


@pytest.mark.parametrize("mmap", [None, "r"])
def test_a_saved_model_answers_the_same(model, tmp_path, mmap, monkeypatch):
    model.save(tmp_path / "model")
    monkeypatch.setattr(skipgram_documents, "COUNT_POWER", 1.0)
    loaded = HCTSkipGram.load(tmp_path / "model", mmap=mmap)
    assert np.array_equal(loaded.document_vectors(DOCUMENTS), model.document_vectors(DOCUMENTS))
    assert np.array_equal(loaded.token_vectors(topic(1)), model.token_vectors(topic(1)))
    assert (loaded.settings, loaded.losses) == (model.settings, model.losses)
    with pytest.raises(ModelFileError, match="hct-skipgram"):
        HCTModel.load(tmp_path / "model")


@pytest.mark.parametrize("name", ["vectors", "table", "word_weights", "mean", "whitening"])
def test_a_damaged_array_is_refused(model, name):
    good = model.to_bundle()
    for array in (good.arrays[name][1:], good.arrays[name] * np.float32("nan")):
        with pytest.raises(ModelFileError, match=name):
            HCTSkipGram.from_bundle(Bundle(good.kind, good.meta, good.arrays | {name: array}))


@pytest.mark.parametrize(
    ("corpus", "options", "error", "message"),
    [
        ([], {}, ValueError, "corpus is empty"),
        (["a sentence"], {}, TypeError, "not a list of tokens"),
        ([[999]], {}, ValueError, "word id 999"),
        ([[(0, 0.5)]], {}, ValueError, "TF-IDF"),
        (DOCUMENTS, {"num_topics": 5}, ValueError, "hct has 4"),
        (DOCUMENTS, {"id2word": {0: "a"}}, ValueError, "differs from hct's"),
        (DOCUMENTS, {"hct": HCTModel()}, ValueError, "not trained"),
        (DOCUMENTS, {"hct": "folder"}, TypeError, "trained HCTModel"),
        (DOCUMENTS, {"vector_size": 0}, ValueError, "vector_size is 0"),
        (DOCUMENTS, {"learning_rate": 0}, ValueError, "learning_rate is 0"),
    ],
)
def test_mistakes_are_named(hct, corpus, options, error, message):
    with pytest.raises(error, match=message):
        HCTSkipGram(corpus, **{"hct": hct, **options})


def test_it_takes_a_generator_as_its_seed_and_refuses_a_late_setting():
    texts = [["river", "bank", "fish"], ["money", "bank", "loan"]] * 5
    first, second = (
        HCTSkipGram(texts, 2, vector_size=4, workers=1, random_state=np.random.default_rng(1))
        for _ in range(2)
    )
    np.testing.assert_array_equal(first.word_vectors, second.word_vectors)
    with pytest.raises(AttributeError, match="no effect"):
        first.window = 3
