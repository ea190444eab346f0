"""Training, updating and bad input."""

import logging
import subprocess
import sys

import numpy as np
import pytest
from gensim.corpora import Dictionary, MmCorpus
from gensim.models import TfidfModel
from hct_reference import planted, planted_match

from gensim_ext import EncodedCorpus, HCTModel
from gensim_ext.hct import settings
from gensim_ext.hct.rule import CONTEXTS

TEXTS = planted()
DICTIONARY = Dictionary(TEXTS)
BAGS = [DICTIONARY.doc2bow(text) for text in TEXTS]


def fit(corpus=TEXTS, id2word=DICTIONARY, **options):
    return HCTModel(corpus, 4, id2word, **{"iterations": 60, **options})


@pytest.fixture(scope="module")
def model():
    return fit()


@pytest.mark.parametrize("context", CONTEXTS)
def test_planted_topics_are_found(context):
    assert planted_match(fit(context=context, iterations=120))[1] > (
        0.8 if context == "paper" else 0.98
    )


@pytest.mark.parametrize("context", CONTEXTS)
def test_one_seed_gives_one_model_whatever_the_workers(context):
    random = np.random.default_rng(0)
    offsets = np.cumsum([0, *random.integers(0, 200, 1200)])
    corpus = EncodedCorpus(random.integers(0, 300, offsets[-1], dtype=np.int32), offsets)
    options = {"context": context, "iterations": 11, "alpha": "auto"}
    one, two, three = (HCTModel(corpus, 7, workers=n, **options) for n in (1, 2, 3))
    for other in (two, three):
        assert (one.get_topics() == other.get_topics()).all()
        assert (one.alpha == other.alpha).all()
        assert one.trace == other.trace
        assert (one.document_vectors(corpus) == other.document_vectors(corpus)).all()
    assert (one.get_topics() != HCTModel(corpus, 7, random_state=1, **options).get_topics()).any()


def test_every_ordered_form_gives_the_same_model(model):
    class Once:
        def __init__(self):
            self.texts = iter(TEXTS)

        def __iter__(self):
            return self

        def __next__(self):
            return next(self.texts)

    ids = [DICTIONARY.doc2idx(["unseen", *text]) for text in TEXTS]
    for corpus in (ids, np.array(ids), (text for text in TEXTS), Once(), np.array(TEXTS)):
        assert (fit(corpus).get_topics() == model.get_topics()).all()


def test_bags_have_no_order(tmp_path, caplog):
    MmCorpus.serialize(str(tmp_path / "bags.mm"), BAGS)
    with caplog.at_level(logging.INFO, "gensim_ext"):
        model = fit(MmCorpus(str(tmp_path / "bags.mm")))
        forwards, backwards = model.document_vectors([BAGS[0], BAGS[0][::-1]])
    assert caplog.text.count("no order") == 1
    assert planted_match(model)[1] > 0.98
    assert (forwards == backwards).all()
    assert (fit(BAGS).get_topics() == model.get_topics()).all()


def test_token_lists_that_look_like_bags_stay_token_lists():
    assert list(HCTModel([[], ["10", "x"], ["中"]], 2).id2word.values()) == ["10", "x", "中"]


def test_the_vocabularys_order_does_not_spell_out_a_document():
    model = HCTModel([["my", "pin", "is", "abc"], ["pin"]], 2, iterations=1)
    model.update([["zoe", "is", "ill", "and", "ill"]])
    assert model.words == ["pin", "abc", "is", "my", "ill", "and", "zoe"]
    assert model.word_topic_counts.sum(axis=1).tolist() == [2, 1, 2, 1, 2, 1, 1]


def test_context_decides_the_sense(model):
    topics, _ = planted_match(model)
    for planted_topic in (0, 1):
        words = [f"t{planted_topic}w{i}" for i in range(4)]
        vectors = model.sense_vectors([*words, "bank", "unseen"])
        assert vectors.shape == (6, 4)
        assert (vectors[:, topics[planted_topic]] > 0.7).all()


def test_the_sense_vector_mixes_the_public_local_and_global_vectors(model):
    tokens = [*TEXTS[0][:9], "unseen", *TEXTS[1]]
    mu = model.sense_weights(tokens)[:, None]
    own = [model.global_vector(t) if t != "unseen" else np.zeros(4) for t in tokens]
    mixed = mu * model.local_vectors(tokens) + (1 - mu) * own
    np.testing.assert_allclose(model.sense_vectors(tokens), mixed, atol=1e-5)


def test_word_order_changes_the_bag_of_senses(model):
    text = ["t0w1"] * 8 + ["bank"] + ["t1w1"] * 3 + ["t2w1"] * 8
    first, second = model.document_vectors([text, text[::2] + text[1::2]])
    assert np.abs(first - second).max() > 1e-3


def test_empty_and_unknown_documents_keep_their_rows(model):
    for method in (model.document_vectors, model.document_topics):
        rows = method([[], TEXTS[0], ["unseen"], []])
        np.testing.assert_allclose(rows.sum(axis=1), 1, rtol=1e-5)
        np.testing.assert_allclose(
            rows[[0, 2, 3]], [model.alpha / model.alpha.sum()] * 3, rtol=1e-5
        )
        assert (rows[1] == method([TEXTS[0]])[0]).all()
        assert method([]).shape == (0, 4)
    assert model.sense_vectors([]).shape == (0, 4)


@pytest.mark.parametrize(
    ("corpus", "id2word", "message"),
    [
        ([], None, "corpus is empty"),
        ([[], []], None, "empty or hold no word"),
        ([["unseen"]], DICTIONARY, "hold no word"),
        (TEXTS, Dictionary(), "vocabulary .* is empty"),
        (TEXTS, {0: "a", 2: "b"}, "without gaps"),
        ([[0, 999]], DICTIONARY, "id 999.*filtered or grown"),
        ([[0, -2]], DICTIONARY, "id -2"),
        ([[0, 2**40]], None, "id 1099511627776"),
        ([[(999, 1)]], DICTIONARY, "id 999"),
        ([[(0, -1)]], DICTIONARY, "non-negative"),
        (TfidfModel(BAGS)[BAGS], DICTIONARY, "TF-IDF"),
        (["river bank", "bank loan"], None, "is a string"),
        ("river bank", None, "corpus is a str"),
        ([["a"], [0]], None, "same form"),
        ([["a", None]], None, "holds None"),
        ([[0.5]], None, "holds 0.5"),
        ([None], None, "NoneType"),
    ],
)
def test_a_bad_corpus_is_refused(corpus, id2word, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(corpus, id2word)


@pytest.mark.parametrize(
    "option",
    [
        *({"num_topics": value} for value in (0, 2.5, True, 40_000)),
        *({"alpha": value} for value in (0, -1, np.nan, "best", [0.1])),
        *({"window": value} for value in (0, 10**6)),
        *({name: 0} for name in ("eta", "gamma", "iterations", "workers", "tolerance", "actors")),
        {"context": "local"},
        {"device": "tpu"},
        {"random_state": -1},
        {"actors": 2},
        {"callbacks": [print]},
    ],
)
def test_an_impossible_setting_is_refused_before_the_corpus_is_read(option):
    corpus = iter(TEXTS)
    with pytest.raises((ValueError, TypeError), match=next(iter(option))):
        HCTModel(corpus, **option)
    assert next(corpus) is TEXTS[0]


def test_an_untrained_model_says_how_to_train_it(tmp_path, model):
    untrained = fit(None)
    for use in (untrained.get_topics, lambda: untrained[BAGS], lambda: untrained.save(tmp_path)):
        with pytest.raises(ValueError, match="not trained"):
            use()
    untrained.update(TEXTS)
    assert (untrained.get_topics() == model.get_topics()).all()


def test_later_changes_to_the_dictionary_do_not_reach_the_model():
    dictionary = Dictionary(TEXTS)
    model = fit(id2word=dictionary, iterations=2)
    before = model[TEXTS[0]]
    dictionary.filter_tokens([0, 1, 2])
    assert model[TEXTS[0]] == before
    model.id2word.add_documents([["added"]])
    with pytest.raises(ValueError, match="filtered or grown"):
        model[["added"]]


def test_an_update_keeps_topic_numbers_and_learns_new_words():
    model = fit()
    topics, _ = planted_match(model)
    more = [[w.replace("t2w0", "t2wnew") for w in text] for text in planted(900, seed=1)]
    model.update(more)
    assert planted_match(model)[0] == topics
    assert model.id2word.token2id == {**DICTIONARY.token2id, "t2wnew": len(DICTIONARY)}
    assert model.global_vector("t2wnew").argmax() == topics[2]
    assert model.word_topic_counts.sum() == pytest.approx((240 + 900) * 30)


def test_an_update_with_bags_takes_the_grown_dictionary():
    model, grown = fit(iterations=5), Dictionary(TEXTS)
    bag = grown.doc2bow(["fresh", "bank"], allow_update=True)
    with pytest.raises(ValueError, match="renumbers"):
        model.update([bag], Dictionary([["fresh", "bank"]]))
    model.update([bag], grown)
    assert model.word_topic_counts[grown.token2id["fresh"]].sum() == pytest.approx(1)


def test_a_failed_update_changes_nothing():
    class Failing:
        logger = None

        def get_value(self, **_):
            raise KeyboardInterrupt

    model = fit(iterations=12)
    before = model.to_bundle().to_bytes()
    with pytest.raises(TypeError):
        model.update([["fresh"], "a string"])
    model.callbacks = [Failing()]
    with pytest.raises(KeyboardInterrupt):
        model.update([["fresh", "bank"]])
    assert model.to_bundle().to_bytes() == before


@pytest.mark.parametrize("order", [[2, 0, 3, 1], [1, 3, 0, 2]])
def test_seed_words_choose_the_topic_numbers(order):
    seeds = {topic: [f"t{k}w0", f"t{k}w1"] for k, topic in enumerate(order)}
    assert planted_match(fit(seed_words=seeds))[0] == order


@pytest.mark.parametrize(
    ("seeds", "message"),
    [({0: ["unseen"]}, "'unseen'"), ({4: ["bank"]}, "topic number"), ({0: "bank"}, "list of")],
)
def test_bad_seed_words_are_refused(seeds, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(seed_words=seeds)


def test_early_stopping_follows_the_trace():
    model = fit(iterations=400, tolerance=1e-3)
    assert model.trace[-1][0] < 200
    assert model.trace[-1][1] > fit(iterations=1).trace[-1][1]
    assert planted_match(model)[1] > 0.98


def test_tables_that_cannot_fit_are_refused_with_an_estimate():
    with pytest.raises(MemoryError, match=r"about [\d,.]+ GB.*Lower num_topics"):
        HCTModel([[0, 999_999]], 32_000)


@pytest.mark.parametrize("limit", ["MAX_DOCUMENT_TOKENS", "MAX_WORD_COUNT"])
def test_a_passed_limit_is_named(monkeypatch, limit):
    monkeypatch.setattr(settings, limit, 20)
    with pytest.raises(ValueError, match="the limit is 20"):
        fit()


@pytest.mark.parametrize("context", CONTEXTS)
@pytest.mark.parametrize("texts", [[["a", "b"], ["b", "c"]], [["a"]]])
def test_a_tiny_corpus(texts, context):
    model = HCTModel(texts, 20, context=context, alpha="auto")
    np.testing.assert_allclose(model.get_topics().sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(model.document_vectors(texts).sum(axis=1), 1, rtol=1e-5)


def test_a_million_token_document_and_a_million_empty_ones():
    tokens = np.random.default_rng(0).integers(0, 50, 10**6, dtype=np.int32)
    corpus = EncodedCorpus(tokens, np.array([0] * 10**6 + [10**6]))
    model = HCTModel(corpus, 3, iterations=2)
    analysis = model.analyze(corpus)
    assert analysis.document_topics.shape == (10**6, 3)
    np.testing.assert_allclose(analysis.sense_vectors.sum(axis=1), 1, rtol=1e-4)
    np.testing.assert_allclose(analysis.document_vectors.sum(axis=1), 1, rtol=1e-5)


def test_counts_keep_adding_past_the_precision_of_float32():
    occurrences = 2**24 + 1000
    model = HCTModel([[(0, occurrences), (1, 1)]], 1, iterations=1)
    assert model.word_topic_counts[:, 0].tolist() == [occurrences, 1]


def test_saved_topics_are_listed_without_the_heavy_libraries(model, tmp_path):
    script = """
import sys
from gensim_ext import Bundle, HCTTopics

topics = HCTTopics.from_bundle(Bundle.load(sys.argv[1], "hct"))
print(topics.show_topic(1), topics.words, topics.topic_sizes.tolist(), topics.get_topics()[2, 3])
assert not {"gensim", "numba", "scipy"} & set(sys.modules)
"""
    model.save(tmp_path)
    found = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    listed = model.show_topic(1), model.words, model.topic_sizes.tolist(), model.get_topics()[2, 3]
    assert found == " ".join(map(str, listed)) + "\n"
