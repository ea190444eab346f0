"""JTWModel as a user meets it, on a corpus with planted topics."""

import copy
import logging
import math
import pickle
import warnings

import numpy as np
import pytest
import torch
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel, KeyedVectors
from jtw_corpus import OPTIONS, THEMES, about, assert_same_model, cosine, make_texts
from scipy.optimize import linear_sum_assignment

from gensim_ext import Bundle, EncodedCorpus, ModelFileError
from spacy_sensetopic import JTWModel
from spacy_sensetopic.encoders import devices
from spacy_sensetopic.jtw import JTWSettings, PosteriorCollapseWarning


def test_context_decides_a_tokens_vector_and_topic(jtw_model):
    vectors = jtw_model.keyed_vectors()
    for word in ("bank", "unheard"):
        for theme, other in (("river", "money"), ("money", "river")):
            found = jtw_model.encode([about(theme, word)])
            own, far = (cosine(found.mean[3], vectors[f"{name}9"]) for name in (theme, other))
            assert own > far + 0.1
            assert jtw_model.show_topic(int(found.topics[3].argmax()))[0][0].startswith(theme)


def test_the_best_matching_of_topics_to_hct_is_the_identity(jtw_model, jtw_hct):
    overlap = np.sqrt(jtw_model.get_topics()) @ np.sqrt(jtw_hct.get_topics()).T
    assert linear_sum_assignment(-overlap)[1].tolist() == [0, 1, 2, 3]
    for theme in THEMES:
        sentence = about(theme, "the")
        topic = jtw_hct.document_topics([sentence]).argmax()
        assert jtw_model.sentence_topics(sentence).argmax() == topic
        assert max(jtw_model.get_term_topics(f"{theme}0"), key=lambda pair: pair[1])[0] == topic


def test_coherence_model_scores_the_topics(jtw_model, jtw_texts):
    np.testing.assert_allclose(jtw_model.get_topics().sum(axis=1), 1, rtol=1e-5)
    coherence = CoherenceModel(
        jtw_model, texts=jtw_texts, dictionary=jtw_model.id2word, topn=10, processes=1
    )
    assert coherence.get_coherence() > 0.8
    assert len(jtw_model.print_topics()) == 4


def test_word_vectors_are_the_mean_over_occurrences(jtw_model, jtw_texts, tmp_path):
    found = jtw_model.encode(jtw_texts)
    rows, index = np.concatenate(jtw_texts) == "bank", jtw_model.id2word.token2id["bank"]
    tables = jtw_model.word_means, jtw_model.word_sigmas, jtw_model.word_topics
    for table, values in zip(tables, (found.mean, found.sigma, found.topics), strict=True):
        np.testing.assert_allclose(table[index], values[rows].mean(axis=0), atol=1e-4)
    jtw_model.keyed_vectors().save_word2vec_format(tmp_path / "vectors.txt")
    vectors = KeyedVectors.load_word2vec_format(tmp_path / "vectors.txt")
    assert vectors.most_similar("music0")[0][0].startswith("music")
    assert jtw_model.similarity("bank", "river1") == pytest.approx(
        vectors.similarity("bank", "river1"), abs=1e-5
    )
    near, far = (jtw_model.similarity("music0", w, measure="kl") for w in ("music1", "sport1"))
    assert far < near < jtw_model.similarity("music0", "music0", measure="kl") == 0


def test_training_raises_the_elbo_and_changes_every_trained_array(jtw_model, jtw_texts, jtw_hct):
    start = JTWModel(jtw_texts, hct=jtw_hct, epochs=0, **OPTIONS)
    assert start.history == []
    losses = [record["loss"] for record in jtw_model.history]
    assert np.mean(losses[-10:]) < np.mean(losses[:10])
    before, after = start.to_bundle().arrays, jtw_model.to_bundle().arrays
    for name in (
        "neighbours",
        "slot_hidden",
        "slot_output",
        "output",
        "beta",
        "posterior",
        "topic",
    ):
        assert not np.array_equal(before[f"weights.{name}"], after[f"weights.{name}"]), name
    start.train(jtw_texts, steps=3)
    start.train(jtw_texts, steps=2)
    assert start.history[-1]["step"] == 5
    assert not np.array_equal(start.word_means, before["statistics.means"])


def test_the_papers_setting_trains_and_reports_its_kl(jtw_texts, caplog):
    with caplog.at_level(logging.INFO), warnings.catch_warnings():
        warnings.simplefilter("error", PosteriorCollapseWarning)
        model = JTWModel(jtw_texts, 4, init="random", softmax="full", kl_weight=1, **OPTIONS)
    assert model.history[-1]["loss"] < model.history[0]["loss"] - 1
    assert f"KL {model.history[-1]['kl']:.2f}" in caplog.text


def test_a_collapse_is_warned_of(jtw_texts):
    options = {**OPTIONS, "vector_size": 2, "learning_rate": 0.1, "max_steps": 150}
    with pytest.warns(PosteriorCollapseWarning, match="lower kl_weight"):
        JTWModel(jtw_texts, 4, init="random", kl_weight=1000, **options)


def test_one_seed_gives_one_model_from_memory_or_disk(jtw_model, jtw_texts, jtw_hct, tmp_path):
    corpus = jtw_hct.encode(jtw_texts)
    np.save(tmp_path / "tokens.npy", corpus.tokens)
    mapped = EncodedCorpus(np.load(tmp_path / "tokens.npy", mmap_mode="r"), corpus.offsets)
    with torch.no_grad():
        assert_same_model(JTWModel(mapped, hct=jtw_hct, **{**OPTIONS, "workers": 3}), jtw_model)
    other = JTWModel(iter(jtw_texts), hct=jtw_hct, random_state=1, **OPTIONS)
    assert not np.array_equal(other.word_means, jtw_model.word_means)


@pytest.mark.parametrize("recipe", ["slot", "bag"])
def test_threads_share_a_step_and_change_nothing(jtw_texts, jtw_hct, recipe):
    options = OPTIONS | {"hct": jtw_hct, "recipe": recipe, "batch_size": 2048, "max_steps": 4}
    assert_same_model(*(JTWModel(jtw_texts, **options | {"workers": n}) for n in (1, 5)))


def test_a_saved_model_holds_no_sequence_of_tokens(jtw_model, jtw_texts):
    ids = jtw_model.read(jtw_texts).tokens[:8]
    for saved in pickle.dumps(jtw_model), jtw_model.to_bundle().to_bytes():
        assert " ".join(jtw_texts[5][:3]).encode() not in saved
        assert not any(ids.astype(kind).tobytes() in saved for kind in ("i2", "i4", "i8"))


def test_time_is_capped_on_a_huge_corpus_unless_epochs_are_given():
    most = math.ceil(6_000_000 / 1024)  # The budget that the docs give, in the default batches.
    assert JTWSettings().steps(10**8) == JTWSettings().steps(10**10) == most
    assert JTWSettings(epochs=2, batch_size=100).steps(10**6) == 20_000
    assert JTWSettings(epochs=2, max_steps=7).steps(10**6) == 7


def test_words_outside_the_sample_still_get_vectors(jtw_texts, jtw_hct, monkeypatch):
    monkeypatch.setattr("spacy_sensetopic.jtw.model.SAMPLE_TOKENS", 100)
    model = JTWModel(jtw_texts, hct=jtw_hct, max_steps=2, **OPTIONS)
    assert (model.to_bundle().arrays["statistics.seen"] == 0).any()
    np.testing.assert_allclose(model.word_topics.sum(axis=1), 1, rtol=1e-5)


def test_bags_of_words_take_their_context_from_the_document(jtw_texts):
    dictionary = Dictionary(jtw_texts)
    model = JTWModel(map(dictionary.doc2bow, jtw_texts), 4, dictionary, max_steps=5, **OPTIONS)
    assert model.similarity("music0", "music9") > model.similarity("music0", "sport0") + 0.1


@pytest.mark.parametrize(
    "texts", [[["a"]], [["a"] * 50], [["a", "b"], [], ["c"]], [["cats", "purr"], ["dogs", "bark"]]]
)
def test_tiny_corpora_give_finite_results(texts):
    model = JTWModel(texts, 3, workers=1, batch_size=32)
    found = JTWModel.from_bundle(model.to_bundle()).encode([*texts, [], ["?", "?"]])
    assert found.mean.shape == (sum(map(len, texts)) + 2, 100)
    assert np.isfinite(found.mean).all() and (found.sigma > 0).all()
    np.testing.assert_allclose(found.topics.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(model.sentence_topics([]), 1 / 3, rtol=1e-6)
    assert model.encode([]).mean.shape == (0, 100)


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        ([], {}, "corpus is empty"),
        (["a string"], {}, "is a string"),
        ([[5]], {"id2word": {0: "a"}}, "word id 5"),
        ([["a"]], {"num_topics": 0}, "num_topics is 0"),
        ([["a"]], {"vector_size": 0}, "vector_size is 0"),
        ([["a"]], {"epochs": -1}, "epochs is -1"),
        ([["a"]], {"kl_weight": float("nan")}, "kl_weight is nan"),
        ([["a"]], {"init": "hot"}, "'warm', 'random'"),
        ([["a"]], {"epoch": 1}, "no setting 'epoch'"),
        ([["a"]], {"device": "tpu"}, "device is 'tpu'"),
        ([["a"]], {"workers": 0}, "workers is 0"),
        ([["a"]], {"inputs": np.ones((1, 3))}, "Pass a function"),
    ],
)
def test_bad_input_is_refused(corpus, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        JTWModel(corpus, **options)


def test_mismatches_are_refused(jtw_model, jtw_texts, jtw_hct):
    with pytest.raises(ValueError, match="same num_topics"):
        JTWModel(jtw_texts, 5, hct=jtw_hct)
    with pytest.raises(ValueError, match="one vocabulary"):
        JTWModel(jtw_texts, id2word=["bank"], hct=jtw_hct)
    with pytest.raises(ValueError, match="word id 9999"):
        jtw_model.encode([[9999]])
    with pytest.raises(ValueError, match="Leave inputs out"):
        jtw_model.encode([["bank"]], np.ones((1, 3)))
    with pytest.raises(KeyError, match="not in the model's vocabulary"):
        jtw_model.similarity("bank", "Bank")


def test_a_missing_gpu_is_an_error_or_a_logged_choice(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(RuntimeError, match="set device to 'cpu'"):
        JTWModel([["a"]], device="cuda")
    with caplog.at_level(logging.INFO):
        assert devices.resolve_device("auto") == "cpu"
    assert "JTW runs on the CPU" in caplog.text


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_gpu_agrees_with_the_cpu(jtw_model, jtw_texts, jtw_hct):
    model = JTWModel(jtw_texts, hct=jtw_hct, **{**OPTIONS, "device": "cuda"})
    assert model.history[-1]["loss"] == pytest.approx(jtw_model.history[-1]["loss"], rel=1e-2)
    on_cpu = JTWModel.from_bundle(model.to_bundle()).encode(jtw_texts)
    np.testing.assert_allclose(model.encode(jtw_texts).mean, on_cpu.mean, atol=1e-3)


def test_a_word_that_stands_nearby_is_no_likely_substitute(jtw_model):
    tokens = about("river", "bank")
    best = jtw_model.substitutes(tokens, 3)[0][0]
    assert best not in tokens
    assert jtw_model.substitutes([*tokens[:4], best, *tokens[4:]], 3)[0][0] != best


def test_substitutes_follow_the_context(jtw_model):
    for theme in ("river", "money"):
        found = jtw_model.substitutes(about(theme, "bank"), 3, topn=5)
        assert [word[:5] for word, _ in found] == [theme] * 5
        assert [score for _, score in found] == sorted((s for _, s in found), reverse=True)
        given = ["money9", "river9", "bank", "nonesuch", "river9"]
        ranked = [word for word, _ in jtw_model.substitutes(about(theme, "bank"), 3, given)]
        assert ranked[0] == f"{theme}9" and len(ranked) == 2
    assert jtw_model.substitutes(["bank"], 0, []) == []
    with pytest.raises(ValueError, match="position is 1"):
        jtw_model.substitutes(["bank"], 1)


def test_an_update_places_new_words_and_keeps_old_vectors(jtw_model, jtw_hct):
    texts = [[w.replace("music3", "oboe") for w in text] for text in make_texts(40, seed=1)]
    texts += make_texts(30, themes=["chess"])
    hct = copy.deepcopy(jtw_hct)
    hct.update(texts)
    for partner in (hct, None):
        model = copy.copy(jtw_model)
        model.update(texts, partner)
        assert model.num_terms == jtw_model.num_terms + 16
        vectors = model.keyed_vectors()
        assert vectors.most_similar("oboe")[0][0].startswith("music")
        assert all(word[:5] == "chess" for word, _ in vectors.most_similar("chess0", topn=5))
        assert model.similarity("chess0", "chess1") < 0.999
        old = [about("river", "bank")]
        np.testing.assert_array_equal(model.encode(old).mean, jtw_model.encode(old).mean)
        assert cosine(vectors["bank"], jtw_model.keyed_vectors()["bank"]) > 0.99
        assert_same_model(JTWModel.from_bundle(model.to_bundle()), model)


def test_a_failed_update_changes_nothing(jtw_texts, jtw_hct):
    bundle = JTWModel(jtw_texts, hct=jtw_hct, epochs=0, **OPTIONS).to_bundle()
    bundle.meta["settings"] |= {"kl_weight": 1e308, "epochs": 1.0}
    model = JTWModel.from_bundle(bundle)
    with pytest.raises(FloatingPointError, match="Lower learning_rate"):
        model.update([["new", "river1", "river2"]])
    assert_same_model(model, JTWModel.from_bundle(bundle))
    assert "new" not in model.id2word.token2id


def test_saving_and_pickling_keep_every_answer(jtw_model, jtw_texts, tmp_path):
    expected = jtw_model.encode(jtw_texts[:3])
    jtw_model.save(tmp_path / "jtw")
    for model in JTWModel.load(tmp_path / "jtw"), pickle.loads(pickle.dumps(jtw_model)):
        assert_same_model(model, jtw_model)
        np.testing.assert_equal(vars(model.encode(jtw_texts[:3])), vars(expected))


def test_loading_checks_every_array_and_value(jtw_model):
    good = jtw_model.to_bundle()
    edits = [({}, {name: array[:-1]}) for name, array in good.arrays.items()]
    edits += [({name: "x"}, {}) for name in good.meta]
    edits += [
        ({}, {"weights.context": good.arrays["weights.context"] * np.float32("nan")}),
        ({"words": ["same"] * jtw_model.num_terms}, {}),
        ({"settings": {**good.meta["settings"], "window": 9}}, {}),
        ({"settings": {**good.meta["settings"], "colour": 1}}, {}),
        ({"history": [{"step": 1}]}, {}),
        ({"input_width": 3}, {}),
    ]
    for meta, arrays in edits:
        with pytest.raises(ModelFileError, match="damaged"):
            JTWModel.from_bundle(Bundle("jtw", good.meta | meta, good.arrays | arrays))


def slot_texts():
    """Verbs follow "to" and nouns follow "the". They share one subject, and the word "lead"."""
    rng = np.random.default_rng(0)
    verbs, nouns = ([f"{kind}{n}" for n in range(8)] + ["lead"] for kind in ("verb", "noun"))
    pairs = [("to", word) for word in verbs] + [("the", word) for word in nouns]
    texts = [[token for n in rng.integers(18, size=10) for token in pairs[n]] for _ in range(300)]
    return texts, sorted({*verbs, *nouns})


def test_stop_words_in_order_tell_a_verb_from_a_noun_and_choose_the_substitutes(tmp_path):
    texts, words = slot_texts()
    model = JTWModel(texts, 2, words, **OPTIONS | {"epochs": 10})
    assert sorted(model.fillers) == ["the", "to"] and model.get_topics().shape == (2, len(words))
    model.save(tmp_path)
    for each in (model, JTWModel.load(tmp_path)):
        # The two sentences hold the same tokens, so only their order differs.
        for kind, tokens in [("verb", ["To", "lead", "the"]), ("noun", ["the", "lead", "to"])]:
            assert [word[:4] for word, _ in each.substitutes(tokens, 1, words, 8)] == [kind] * 8
            assert each.substitutes(tokens, 1)[0][0].startswith(kind)
    shown, other = (model.encode([["to", word, "the"]]) for word in ("lead", "noun1"))
    np.testing.assert_array_equal(shown.slot[1], other.slot[1])
    assert not np.allclose(shown.mean[1], other.mean[1])


def test_encode_at_gives_the_rows_of_encode(jtw_model, jtw_texts):
    positions = [700, 3, 3, 241]
    whole, some = jtw_model.encode(jtw_texts), jtw_model.encode_at(jtw_texts, positions)
    np.testing.assert_equal(some.arrays(), [array[positions] for array in whole.arrays()])
    with pytest.raises(ValueError, match="A position is"):
        jtw_model.encode_at([["bank"]], [1])


def test_the_papers_recipe_reads_its_window_as_a_bag(jtw_texts, tmp_path):
    options = OPTIONS | {"learning_rate": 0.01, "epochs": 4}
    model = JTWModel(jtw_texts, 4, recipe="paper", **options)
    assert model.history[-1]["loss"] < model.history[0]["loss"] - 3
    assert (model.settings.init, model.settings.kl_weight) == ("random", 1)
    assert JTWSettings.of(recipe="paper", batch_size=1000).steps(10**9) == 2 * 10**6
    model.save(tmp_path)
    text = about("river", "bank")
    found = JTWModel.load(tmp_path).encode([text, text[::-1], [*text, "money1", "money2"]]).mean
    np.testing.assert_allclose(found[3], found[8], atol=1e-5)
    near = model.encode([[*text, "money1"]]).mean[3]  # The window of three ends at "money1".
    np.testing.assert_allclose(found[15], near, atol=1e-5)
    assert not np.allclose(found[3], near, atol=1e-3)


def test_a_late_setting_is_refused(jtw_model):
    with pytest.raises(AttributeError, match="no effect"):
        jtw_model.window = 3


@pytest.mark.parametrize("source", [np.random.RandomState, np.random.default_rng])
def test_a_random_state_draws_the_seed(source, jtw_texts, jtw_hct):
    first, again, other = (
        JTWModel(jtw_texts, hct=jtw_hct, random_state=source(seed), epochs=0).random_state
        for seed in (1, 1, 2)
    )
    assert first == again != other
