from collections import Counter

import numpy as np
import pytest
from sense_corpus import SUBJECTS, encode, examples_of, senses_by_subject, write
from sklearn.metrics import adjusted_rand_score

from gensim_ext import EncodedCorpus, HCTModel
from spacy_sensetopic.jtw import JTWModel
from spacy_sensetopic.senses import Example, SenseInventory, describing, findings, source


@pytest.mark.parametrize(("word", "size"), [("bank", 2), ("seal", 3), ("skewed", 2)])
def test_planted_senses_are_found_and_assigned_in_new_text(planted, word, size):
    assert len(planted.inventory.senses(word)) == size
    texts, labels = write(range(SUBJECTS), 40, seed=1)
    numbers = planted.inventory.assign(encode(texts, planted.hct))
    assert adjusted_rand_score(*senses_by_subject(word, texts, labels, numbers)) > 0.95


def test_no_other_word_is_split(planted):
    """Not a subject's own words, nor the words found under every subject, nor a rare one."""
    ranked = planted.inventory.ambiguous_words()
    assert {word for word, _ in ranked} == {"bank", "seal", "skewed"}
    assert ranked[-1][0] == "skewed" and 0 < ranked[-1][1] < ranked[0][1] <= 1
    assert planted.inventory.ambiguous_words(1) == ranked[:1]


def test_counts_are_the_whole_corpus_and_order_the_senses(planted):
    texts = [*planted.texts, *[["bank"]] * 7, [], ["unheard", "seal"]]
    corpus = encode(texts, planted.hct)
    inventory = SenseInventory.induce(corpus, planted.hct, planted.jtw, max_samples=80, workers=1)
    tokens = [token for words in texts for token in words]
    numbers = inventory.assign(corpus)
    tally = Counter(f"{token}#{number}" for token, number in zip(tokens, numbers, strict=True))
    assert tally.pop("unheard#-1") == 1 and "bank#1" in tally
    assert tally == {s.label: s.count for w in inventory.words for s in inventory.senses(w)}
    for word in inventory.words:
        counts = [sense.count for sense in inventory.senses(word)]
        assert counts == sorted(counts, reverse=True)


def test_context_words_and_examples_come_from_the_senses_subject(planted):
    for sense, subject in zip(planted.inventory.senses("bank"), ("s1w", "s0w"), strict=True):
        assert len(sense.context_words) == 10 and len(set(sense.examples)) == 3
        assert all(word.startswith(subject) for word in sense.context_words[:5])
        for text, (start, end) in zip(sense.examples, sense.spans, strict=True):
            assert text[start:end] == "bank" and subject in text
    (rare,) = planted.inventory.senses("rare")
    assert rare.label == "rare#0" and "rare" in rare.examples[0]
    assert planted.inventory.senses("unheard") == [] and "unheard" not in planted.inventory


def test_examples_point_at_the_word_among_unknown_tokens(planted):
    texts = [["unheard", *words, "of"] for words in planted.texts]
    corpus, example = encode(texts, planted.hct), examples_of(texts)
    inventory = SenseInventory.induce(corpus, planted.hct, planted.jtw, example=example)
    for sense, before in zip(
        inventory.senses("seal"), planted.inventory.senses("seal"), strict=True
    ):
        assert (sense.count, sense.context_words) == (before.count, before.context_words)
        assert [
            text[slice(*span)] for text, span in zip(sense.examples, sense.spans, strict=True)
        ] == ["seal"] * 3


@pytest.mark.parametrize("kind", ["quoted", "one document"])
def test_repeated_text_makes_no_sense_but_independent_text_does(planted, kind):
    fresh, _ = write([0], 300, seed=2, planted={"control": {0: 1.0}})
    quotation = [*fresh[0][:5], "control", *fresh[1][:5]]
    repeated = {
        "quoted": [
            [*words[:3], *quotation] for words in planted.texts[:300] if "control" not in words
        ],
        "one document": [[token for words in fresh for token in words]],
    }[kind]
    for extra, expected in ((repeated, 1), (fresh, 2)):
        corpus = encode(planted.texts + extra, planted.hct)
        inventory = SenseInventory.induce(corpus, planted.hct, planted.jtw, workers=1)
        assert len(inventory.senses("control")) == expected


def test_a_corpus_that_is_one_long_document_still_has_senses(planted):
    order = np.argsort(planted.labels, kind="stable")
    corpus = encode([[token for index in order for token in planted.texts[index]]], planted.hct)
    inventory = SenseInventory.induce(corpus, planted.hct, planted.jtw, workers=1)
    assert len(inventory.senses("bank")) == 2


def test_workers_do_not_change_the_result(planted, monkeypatch):
    monkeypatch.setattr(findings, "ROWS_AT_ONCE", 1000)
    monkeypatch.setattr(describing, "_WORDS_AT_ONCE", 50)
    monkeypatch.setattr(source, "_BATCH_VALUES", 128 * 2000)
    models = planted.corpus, planted.hct, planted.jtw
    one, three = (SenseInventory.induce(*models, workers=workers) for workers in (1, 3))
    assert one.to_bundle().to_bytes() == three.to_bundle().to_bytes()
    assert [s.count for s in one.senses("seal")] == [
        s.count for s in planted.inventory.senses("seal")
    ]


def test_assignment_ignores_the_batch(planted):
    texts, _ = write(range(SUBJECTS), 15, seed=3)
    texts += [[], ["bank"], ["unheard"]]

    def assign(texts):
        return planted.inventory.assign(encode(texts, planted.hct))

    together = assign(texts)
    assert together.dtype == np.int16 and together[-2:].tolist() == [0, -1] and together.max() == 2
    np.testing.assert_array_equal(together, np.concatenate([assign([words]) for words in texts]))
    assert len(assign([])) == 0


def test_portrait_and_vectors_match_the_models_own_outputs(planted):
    inventory, corpus = planted.inventory, planted.corpus
    analysis, encoding = planted.hct.analyze(corpus), planted.jtw.encode(corpus)
    numbers, own = inventory.assign(corpus), corpus.tokens == planted.hct.id2word.token2id["bank"]
    portrait, vectors = inventory.portrait("bank"), inventory.keyed_vectors()
    for sense in range(2):
        rows = own & (numbers == sense)
        for found, outputs in (
            (portrait.topics[sense], analysis.token_topics),
            (portrait.context_topics[sense], encoding.topics),
            (vectors[f"bank#{sense}"], encoding.mean),
        ):
            np.testing.assert_allclose(found, outputs[rows].mean(axis=0), atol=0.02)
        weights = portrait.point_weights[portrait.point_senses == sense]
        assert weights.mean() == pytest.approx(analysis.sense_weights[rows].mean(), abs=0.01)
    np.testing.assert_allclose(portrait.word_topics, analysis.token_topics[own].mean(0), atol=0.02)
    across = portrait.points[:, 0]
    assert abs(np.corrcoef(across, portrait.point_senses)[0, 1]) > 0.9
    assert portrait.points[:, 1].std() > 0 and inventory.portrait("control") is None

    everything = inventory.keyed_vectors(planted.jtw)
    assert len(vectors) == 7 and len(everything) == inventory.num_senses.sum()
    np.testing.assert_allclose(everything["control#0"], planted.jtw.keyed_vectors()["control"])
    assert everything.get_vecattr("bank#1", "count") == inventory.senses("bank")[1].count


def test_the_papers_method_splits_every_frequent_word(planted):
    models = planted.corpus, planted.hct, planted.jtw
    inventory = SenseInventory.induce(*models, method="silhouette", max_samples=100, workers=1)
    assert 2 <= len(inventory.senses("control")) <= 10 and len(inventory.senses("rare")) == 1
    numbers = inventory.assign(planted.corpus, planted.hct.analyze(planted.corpus))
    subjects, found = senses_by_subject("bank", planted.texts, planted.labels, numbers)
    assert adjusted_rand_score(subjects, found) > 0.9
    assert np.bincount(found).tolist() == [sense.count for sense in inventory.senses("bank")]
    np.testing.assert_array_equal(inventory.assign(planted.corpus), numbers)


def test_limits_are_kept(planted):
    models = planted.corpus, planted.hct, planted.jtw
    options = {"example": planted.example, "workers": 1}
    two = SenseInventory.induce(*models, max_senses=2, num_examples=0, **options)
    assert [sense.examples for sense in two.senses("seal")] == [[], []]
    assert {word for word, _ in two.ambiguous_words()} == {"bank", "seal", "skewed"}
    none = SenseInventory.induce(*models, min_count=10_000, **options)
    assert none.ambiguous_words() == [] and len(none.keyed_vectors()) == 0
    assert SenseInventory.from_bundle(none.to_bundle()).senses("bank") == none.senses("bank")


@pytest.mark.parametrize("method", ["auto", "silhouette"])
@pytest.mark.parametrize("texts", [[["one", "two"], ["two", "three"]], [["same"] * 500]])
def test_tiny_corpora_get_one_sense_a_word(texts, method):
    hct = HCTModel(texts, 2, iterations=2, workers=1)
    jtw = JTWModel(texts, hct=hct, vector_size=4, epochs=0, workers=1)
    inventory = SenseInventory.induce(encode(texts, hct), hct, jtw, method=method)
    counts = {word: [sense.count for sense in inventory.senses(word)] for word in inventory.words}
    tally = Counter(token for words in texts for token in words)
    assert counts == {word: [count] for word, count in tally.items()}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "kmeans"}, "'auto', 'silhouette'"),
        ({"max_senses": 0}, "max_senses is 0"),
        ({"min_count": 2.5}, "min_count is 2.5"),
        ({"granularity": float("nan")}, "granularity is nan"),
        ({"mincount": 5}, "'mincount'.*min_count"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        SenseInventory.check_options(**options)


def test_bad_input_is_refused(planted):
    hct, jtw, corpus = planted.hct, planted.jtw, planted.corpus
    beyond = EncodedCorpus(np.array([len(hct.id2word)], np.int32), np.array([0, 1]))
    with pytest.raises(ValueError, match="word id"):
        planted.inventory.assign(beyond)
    with pytest.raises(TypeError, match=r"jtw\.read"):
        SenseInventory.induce(planted.texts, hct, jtw)
    with pytest.raises(ValueError, match="word order"):
        SenseInventory.induce(EncodedCorpus(corpus.tokens, corpus.offsets, False), hct, jtw)
    with pytest.raises(ValueError, match="no word of the vocabulary"):
        SenseInventory.induce(encode([["unheard"]], hct), hct, jtw)
    with pytest.raises(ValueError, match="vocabulary"):
        SenseInventory.induce(corpus, HCTModel([["a", "b"]], 2, iterations=1), jtw)
    with pytest.raises(ValueError, match="characters 5 to 9"):
        SenseInventory.induce(corpus, hct, jtw, example=lambda _: Example("abc", 5, 9))
