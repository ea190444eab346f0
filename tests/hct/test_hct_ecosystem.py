"""HCTModel with Gensim, pyLDAvis and scikit-learn themselves."""

import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel, EnsembleLda, LdaModel
from gensim.models.callbacks import CoherenceMetric, ConvergenceMetric, DiffMetric, PerplexityMetric
from gensim.similarities import MatrixSimilarity
from hct_reference import planted
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from gensim_ext import HCTModel, HCTTransformer
from gensim_ext.hct.ldavis import principal_coordinates

TEXTS = planted()
DICTIONARY = Dictionary(TEXTS)
BAGS = [DICTIONARY.doc2bow(text) for text in TEXTS]


@pytest.fixture(scope="module")
def model():
    return HCTModel(TEXTS, 4, DICTIONARY)


@pytest.mark.parametrize("measure", ["u_mass", "c_v", "c_uci", "c_npmi"])
def test_coherence_beats_shuffled_topics(model, measure):
    options = {"texts": TEXTS, "dictionary": DICTIONARY, "coherence": measure, "topn": 8}
    shuffled = np.random.default_rng(0).permutation(list(DICTIONARY.token2id))[:32].reshape(4, 8)
    ours = CoherenceModel(model=model, processes=1, **options).get_coherence()
    assert ours > CoherenceModel(topics=shuffled.tolist(), processes=1, **options).get_coherence()


def test_a_corpus_streams_into_a_similarity_index(model):
    similarities = MatrixSimilarity(model[BAGS])[model[BAGS[7]]]
    assert len(similarities) == len(model[BAGS]) == len(BAGS)
    assert similarities[7] == pytest.approx(1, abs=1e-5)
    assert similarities.min() < 0.1
    assert list(model[iter(BAGS)])[7] == model[BAGS][7] == model[BAGS[7]]


def test_one_document_is_told_from_a_corpus(model):
    for document in ([], ["bank"], [0, 1], [(0, 2)], np.array([0, 1])):
        assert sum(p for _, p in model[document]) == pytest.approx(1)
    assert len(list(model[[[], ["bank"]]])) == len(list(model[[[0, 1], [2, 3]]])) == 2
    with pytest.raises(TypeError, match="is a string"):
        model["river bank"]


def test_per_word_topics_account_for_every_occurrence(model):
    topics, ranked, counts = model.get_document_topics(BAGS[0], per_word_topics=True)
    assert topics == model[BAGS[0]]
    assert [(w, round(sum(n for _, n in pairs))) for w, pairs in counts] == BAGS[0]
    for (word, order), (_, pairs) in zip(ranked, counts, strict=True):
        assert order[0] == max(pairs, key=lambda pair: pair[1])[0]
        assert model.global_vector(word)[order[0]] > 0.3


def test_topic_methods_agree_with_get_topics(model):
    phi, bank = model.get_topics(), DICTIONARY.token2id["bank"]
    expected = [(k, pytest.approx(phi[k, bank])) for k in range(4) if phi[k, bank] > 0.01]
    assert model.get_term_topics("bank", 0.01) == model.get_term_topics(bank, 0.01) == expected
    assert model.show_topic(2, 1) == [(DICTIONARY[phi[2].argmax()], pytest.approx(phi[2].max()))]
    assert [k for k, _ in model.print_topics(-1)] == [0, 1, 2, 3]
    scores = [score for _, score in model.top_topics(BAGS, topn=5)]
    theirs = CoherenceModel(model=model, corpus=BAGS, coherence="u_mass", topn=5)
    assert scores == sorted(theirs.get_coherence_per_topic(), reverse=True)


@pytest.mark.parametrize("distance", ["kullback_leibler", "hellinger", "jaccard", "jensen_shannon"])
def test_diff_is_gensims(model, distance):
    other = LdaModel(BAGS[:30], 3, DICTIONARY, random_state=0, dtype=np.float64)
    twin = LdaModel(None, 4, DICTIONARY, dtype=np.float64)
    twin.state.sstats = model.state.get_lambda() - twin.state.eta
    ours, words = model.diff(other, distance, 10)
    theirs, their_words = twin.diff(other, distance, 10)
    np.testing.assert_allclose(ours, theirs, atol=1e-4)
    assert set(words[0, 0][0]) == set(their_words[0, 0][0])


def test_held_out_perplexity_is_near_the_planted_one(model):
    held_out = planted(60, seed=5)
    # Twelve or thirteen words a topic, and one or two topics a document.
    assert 19 < np.exp(-model.log_perplexity(held_out)) < 24
    assert model.bound(held_out) == pytest.approx(model.log_perplexity(held_out) * 60 * 30)
    assert np.exp(-HCTModel(TEXTS, 1).log_perplexity(held_out)) > 45


def test_gensims_callbacks_watch_without_changing_the_model():
    callbacks = [
        CoherenceMetric(corpus=BAGS, coherence="u_mass", title="coherence", logger="shell"),
        PerplexityMetric(corpus=BAGS, title="perplexity"),
        DiffMetric(title="diff"),
        ConvergenceMetric(title="convergence"),
    ]
    model = HCTModel(TEXTS, 4, DICTIONARY, iterations=30, callbacks=callbacks)
    assert [len(values) for values in model.metrics.values()] == [3] * 4
    assert model.metrics["diff"][0].shape == (4,)
    assert model.metrics["perplexity"][-1] < 2 ** -HCTModel(BAGS, 1).log_perplexity(BAGS)
    assert (model.get_topics() == HCTModel(TEXTS, 4, DICTIONARY, iterations=30).get_topics()).all()


def test_an_ensemble_finds_the_stable_topics():
    ensemble = EnsembleLda(corpus=BAGS, id2word=DICTIONARY, num_models=0, num_topics=4)
    ensemble.add_model([HCTModel(TEXTS, 4, DICTIONARY, random_state=seed) for seed in range(5)])
    ensemble.recluster()
    assert ensemble.get_topics().shape == (4, len(DICTIONARY))


def test_pyldavis_keeps_our_topic_numbers(model):
    gensim_models = pytest.importorskip("pyLDAvis.gensim_models")
    ours = model.prepare_ldavis(TEXTS, n_jobs=1)
    theirs = gensim_models.prepare(model, BAGS, DICTIONARY, n_jobs=1)
    assert ours.topic_coordinates["topics"].tolist() == [0, 1, 2, 3]
    assert sorted(theirs.topic_order) == [1, 2, 3, 4]
    for topic in range(4):
        terms = ours.topic_info.query(f"Category == 'Topic{topic}'")
        assert terms.loc[terms["logprob"].idxmax(), "Term"] == model.show_topic(topic, 1)[0][0]


@pytest.mark.parametrize("options", [{}, {"start_index": 1}])
def test_a_word_in_pyldavis_points_at_its_topics_circle(model, options):
    pytest.importorskip("pyLDAvis")
    table = model.prepare_ldavis(TEXTS, n_jobs=1, lambda_step=0.5, **options).token_table
    for topic in range(4):
        word = next(w for w, _ in model.show_topic(topic) if w != "bank")
        rows = table[table["Term"] == word]
        # LDAvis's page enlarges the circle at the index Topic - 1.
        assert rows["Topic"].iloc[rows["Freq"].argmax()] - 1 == topic


@pytest.mark.parametrize("num_topics", [1, 2, 40])
def test_pyldavis_exports_any_number_of_topics(num_topics):
    pytest.importorskip("pyLDAvis")
    texts = [["river", "bank", "mud"], [], ["loan", "bank"]]
    model = HCTModel(texts, num_topics, iterations=5, workers=1)
    exported = model.prepare_ldavis(texts, n_jobs=1, lambda_step=0.5).to_json()
    assert len(json.loads(exported, parse_constant=pytest.fail)["mdsDat"]["x"]) == num_topics


def test_the_map_is_pyldavis_own(model):
    theirs = pytest.importorskip("pyLDAvis").js_PCoA(model.get_topics()[:3].astype(float))
    ours = principal_coordinates(model.get_topics()[:3].astype(float))
    np.testing.assert_allclose(pdist(ours), pdist(theirs.real), 1e-4)


@pytest.mark.parametrize("measure", ["u_mass", "c_v", "c_uci", "c_npmi"])
def test_top_topics_scores_the_words_that_occur(model, measure):
    tops = [[word for word, _ in model.show_topic(k, 5)] for k in range(4)]
    absent = {*tops[2], tops[0][1]} - {"bank"}
    texts = [[word for word in text if word not in absent] + ["unseen"] for text in TEXTS[:80]]
    with pytest.warns(UserWarning, match=rf"lacks {len(absent)} .*Topics \[2\]"):
        ranked = model.top_topics(texts=iter(texts), coherence=measure, topn=5, processes=1)
    scores = {tops.index([word for _, word in words]): score for words, score in ranked}
    assert list(scores)[-1] == 2 and all(map(math.isfinite, scores.values()))
    assert list(scores.values()) == sorted(scores.values(), reverse=True)
    rest = [[word for word in tops[0] if word not in absent]]
    options = {"texts": texts, "dictionary": Dictionary(texts), "coherence": measure}
    assert scores[0] == pytest.approx(
        CoherenceModel(topics=rest, processes=1, **options).get_coherence()
    )


def test_a_model_crosses_processes_by_pickle(model):
    assert pickle.loads(pickle.dumps(model))[TEXTS[0]] == model[TEXTS[0]]


@pytest.mark.parametrize("counted", [False, True])
def test_grid_search_prefers_enough_topics(counted):
    texts = [
        " ".join(text[:15]).translate(str.maketrans("0123456789", "abcdefghij")) for text in TEXTS
    ]
    labels = [max(text[:15])[1] for text in TEXTS]
    steps = [CountVectorizer()] * counted + [HCTTransformer(iterations=40), LinearSVC()]
    grid = {"hcttransformer__num_topics": [1, 8]}
    search = GridSearchCV(make_pipeline(*steps), grid, cv=2).fit(texts, labels)
    assert search.best_params_ == {"hcttransformer__num_topics": 8}
    assert search.best_score_ > 0.95


def test_the_transformer_alone(model):
    transformer = HCTTransformer(4, output="topics", id2word=DICTIONARY)
    with pytest.raises(NotFittedError):
        transformer.transform(TEXTS)
    assert (transformer.fit_transform(iter(TEXTS)) == model.document_topics(TEXTS)).all()
    assert transformer.score(TEXTS) == model.log_perplexity(TEXTS)
    assert len(transformer.get_feature_names_out()) == 4


def test_the_transformer_finds_the_components_words():
    texts = ["<b>B2B</b> sales of 3D printers won't use C#", "a 401k on 5G &amp; Node.js"]
    transformer = HCTTransformer(2, iterations=5, workers=1).fit(np.array(texts)[:, None])
    expected = "b2b sales of 3d printers will not use c# 401k on 5g node.js"
    assert set(transformer.vocabulary_) == set(expected.split())
    transformer.partial_fit(["new 4K printers"])
    assert transformer.components_.shape == (2, 15)


@pytest.mark.parametrize("id2word", [None, ["straße", "im", "ort"]])
def test_the_transformer_joins_spellings_and_shows_one(id2word):
    transformer = HCTTransformer(2, iterations=5, workers=1, lang="de", id2word=id2word)
    features = transformer.fit_transform(["Straße im Ort", "STRASSE im Ort", "im Ort"])
    assert set(transformer.vocabulary_) == {"straße", "im", "ort"}
    assert (features[0] == features[1]).all() and (features[0] != features[2]).any()


def test_the_transformer_has_the_attributes_of_scikit_learns_lda():
    counts = sparse.csr_array(CountVectorizer(analyzer=list).fit_transform(TEXTS[:40]))
    table = pd.DataFrame(counts.toarray()).add_prefix("w")
    transformer = HCTTransformer(n_components=3, iterations=5, workers=1)
    assert not hasattr(transformer, "components_")
    features = transformer.fit_transform(table)
    weights = transformer.components_
    assert weights.shape == (3, transformer.n_features_in_) and transformer.n_iter_ == 5
    np.testing.assert_allclose(
        weights / weights.sum(axis=1, keepdims=True), transformer.model_.get_topics(), 1e-4
    )
    assert list(transformer.vocabulary_) == list(table.columns)
    for same in (counts, counts.toarray(), counts.toarray().tolist()):
        assert (transformer.fit_transform(same) == features).all()
    with pytest.raises(ValueError, match="same vectorizer"):
        transformer.transform(["river bank"])


def test_scikit_learns_own_checks():
    """None is expected to fail: the tags ask for whole, non-negative counts, as the model does."""
    results = check_estimator(
        HCTTransformer(2, iterations=2, workers=1), on_fail=None, on_skip=None
    )
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert not failed and len(results) > 40
