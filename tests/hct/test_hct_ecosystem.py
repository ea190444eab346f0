"""HCTModel with Gensim, pyLDAvis and scikit-learn themselves."""

import pickle

import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel, EnsembleLda, LdaModel
from gensim.models.callbacks import CoherenceMetric, ConvergenceMetric, DiffMetric, PerplexityMetric
from gensim.similarities import MatrixSimilarity
from hct_reference import planted
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from gensim_ext import HCTModel, HCTTransformer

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
