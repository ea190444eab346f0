"""`LdaModel`'s arguments, late assignments, and the shapes that a corpus comes in."""

import copy
from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from gensim.corpora import Dictionary
from gensim.matutils import corpus2csc
from hct_reference import planted
from scipy import sparse

from gensim_ext import HCTModel, HCTTransformer

TEXTS = planted(24)
DICTIONARY = Dictionary(TEXTS)
BAGS = [DICTIONARY.doc2bow(text) for text in TEXTS]
COUNTS = corpus2csc(BAGS).T.toarray().astype(int)


def train(corpus=BAGS, id2word=DICTIONARY, **options):
    return HCTModel(corpus, 3, id2word, **{"iterations": 5, "workers": 1} | options)


@pytest.fixture(scope="module")
def model():
    return train()


def test_a_tutorials_call_works_and_its_settings_are_saved(tmp_path):
    usual = {"update_every": 1, "chunksize": 7, "eval_every": None, "minimum_phi_value": 0.5}
    model = train(iterations=None, passes=2, per_word_topics=True, eta="symmetric", **usual)
    assert (model.trace[-1][0], model.eta) == (20, pytest.approx(1 / 3))
    model.save(tmp_path)
    expected = model.get_document_topics(BAGS[9], None, 0.5, True)
    assert model[BAGS[9]] == list(HCTModel.load(tmp_path)[BAGS])[9] == expected
    assert min(count for _, pairs in expected[2] for _, count in pairs) >= 0.5
    model.update(BAGS, passes=1, chunksize=100)
    assert model.trace[-1][0] == 10


@pytest.mark.parametrize(
    ("option", "remedy"),
    [
        ({"decay": 0.7}, "Use iterations"),
        ({"gamma_threshold": 0.1}, "Use tolerance"),
        ({"dtype": np.float64}, "astype"),
        ({"eta": "auto"}, "Set it to a number"),
        ({"eta": np.eye(3, len(DICTIONARY))}, "seed_words"),
        ({"passes": 0}, "whole number"),
        ({"itertions": 5}, "no argument 'itertions'"),
    ],
)
def test_an_argument_without_meaning_says_what_to_use(option, remedy):
    with pytest.raises((TypeError, ValueError), match=remedy):
        train(**option)


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])
def test_a_generator_gives_a_seed_that_repeats_the_model(make):
    first, second, other = (train(random_state=make(seed)) for seed in (1, 1, 2))
    assert first.random_state == second.random_state != other.random_state
    assert (first.get_topics() == train(random_state=first.random_state).get_topics()).all()


def test_no_random_state_is_a_new_seed_each_time():
    transformer = HCTTransformer(2, iterations=1, workers=1, random_state=None)
    assert len({transformer.fit(BAGS).model_.random_state for _ in range(2)}) == 2


def test_settings_assigned_before_training_take_effect():
    seeds = {2: [TEXTS[0][0]]}
    late = train(None)
    late.seed_words, late.iterations, late.random_state, late.workers = seeds, 7, 4, 2
    late.update(BAGS)
    early = train(seed_words=seeds, iterations=7, random_state=4)
    assert (late.get_topics() == early.get_topics()).all() and late._resources.workers == 2


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *{"seed_words": {0: ["bank"]}, "num_topics": 5, "alpha": 1.0, "window": 2}.items(),
        *{"decay": 0.9, "minimum_probability": 7, "workers": 0, "callbacks": [print]}.items(),
    ],
)
def test_an_assignment_that_cannot_work_raises_and_changes_nothing(model, name, value):
    model = copy.copy(model)
    before = dict(vars(model))
    with pytest.raises((AttributeError, TypeError, ValueError), match=name):
        setattr(model, name, value)
    assert all(value is before[key] for key, value in vars(model).items())


SHAPES = {
    "dense": COUNTS,
    "floats": COUNTS.astype(np.float32),
    "csr": sparse.csr_matrix(COUNTS),
    "coo": sparse.coo_array(COUNTS),
    "sparse rows": list(sparse.csr_matrix(COUNTS)),
    "arrays of pairs": [np.array(bag) for bag in BAGS],
    "pairs from JSON": [[list(pair) for pair in bag] for bag in BAGS],
    "series": pd.Series(BAGS, index=range(50, 74)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_counts_in_any_shape_are_the_same_bags(model, shape):
    corpus = SHAPES[shape]
    assert (train(corpus).get_topics() == model.get_topics()).all()
    assert (model.document_topics(corpus) == model.document_topics(BAGS)).all()
    assert list(model[corpus]) == list(model[BAGS])


def test_a_stream_over_a_matrix_can_be_indexed(model):
    assert model[COUNTS][-1] == model[BAGS[-1]] == model[sparse.csr_array(COUNTS)[[23]]][0]


def test_an_array_of_ids_is_still_ids(model):
    ids = [DICTIONARY.doc2idx(text) for text in TEXTS]
    assert (model.document_topics(np.array(ids)) == model.document_topics(TEXTS)).all()
    assert model[np.array(TEXTS[0], object)] == model[TEXTS[0]]
    assert model[set(TEXTS[0])] == model[DICTIONARY.doc2bow(set(TEXTS[0]))]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: train(COUNTS, None), "look like counts"),
        (lambda model: train(COUNTS.tolist()), "look like counts"),
        (lambda model: train(sparse.csr_array(COUNTS), None), "no id2word"),
        (lambda model: train(corpus2csc(BAGS)), "transpose"),
        (lambda model: train(COUNTS.T), "look like counts"),
        (lambda model: train(COUNTS / 3), "TF-IDF"),
        (lambda model: train(pd.DataFrame(COUNTS)), "to_numpy"),
        (lambda model: train(BAGS[0]), "one bag"),
        (lambda model: model.log_perplexity(BAGS[0]), "one bag"),
        (lambda model: model[COUNTS[0]], "look like counts"),
        (lambda model: model[np.array(BAGS[0])], "one bag"),
        (lambda model: model[[list(pair) for pair in BAGS[0]]], "one bag"),
        (lambda model: list(model[iter(BAGS[0])]), "one bag"),
        (lambda model: model[[" ".join(text) for text in TEXTS]], "whole texts"),
        (lambda model: model[Counter(TEXTS[0])], "is a Counter"),
        (lambda model: model[COUNTS[0] > 0], "holds"),
        (lambda model: model[np.arange(len(DICTIONARY))[None]], "could be counts"),
    ],
)
def test_a_shape_that_would_be_misread_is_refused(model, call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(model)


class Rewinding:
    """Its own iterator, which starts again once it has ended."""

    at = 0

    def __iter__(self):
        return self

    def __next__(self):
        self.at = (self.at + 1) % (len(BAGS) + 1)
        if not self.at:
            raise StopIteration
        return BAGS[self.at - 1]


def test_a_corpus_that_rewinds_itself_is_read_once(model):
    stream = model[Rewinding()]
    assert list(islice(stream, 100)) == list(islice(stream, 100)) == list(model[BAGS])
    assert (train(Rewinding()).get_topics() == model.get_topics()).all()
