"""A model and a checkpoint know their encoder, be it spaCy's or the user's own."""

import pickle

import numpy as np
import pytest
import spacy

from spacy_sensetopic.encoders import EncoderMismatchError, resolve_front_end

GROUPS = [
    ["river", "bank", "water", "fish", "boat", "shore"],
    ["money", "bank", "loan", "cash", "rate", "fund"],
]
TEXTS = [" ".join(np.random.default_rng(n).choice(GROUPS[n % 2], 12)) for n in range(30)]
CONFIG = {"num_topics": 2, "vector_size": 4, "workers": 1, "jtw": {"max_steps": 2}}
WEIGHTS = {}  # What the user's encoder would read from its files.


def users_encoder(docs):
    rows = [
        [np.random.default_rng([WEIGHTS["seed"], t.lower]).normal(size=6) for t in d] for d in docs
    ]
    return [np.reshape(each, (-1, 6)) * WEIGHTS["scale"]() for each in rows]


spacy.registry.misc("tests.UsersEncoder.v1", func=lambda: users_encoder)


@pytest.fixture(autouse=True)
def weights():
    WEIGHTS.update(seed=1, scale=lambda: 1)


def pipeline():
    nlp = spacy.blank("en")
    config = CONFIG | {"encoder": {"@misc": "tests.UsersEncoder.v1"}}
    return nlp, nlp.add_pipe("sense_topics", config=config)


def test_changed_weights_are_refused_on_loading_and_on_update(tmp_path):
    nlp, pipe = pipeline()
    saved = pipe.fit(TEXTS).partial_fit(TEXTS[:9]).to_bytes()
    nlp.to_disk(tmp_path)
    pickled = pickle.dumps(nlp)
    WEIGHTS["scale"] = lambda: 1.001  # As another device might round.
    assert spacy.load(tmp_path)("river bank")._.context_vectors.shape == (2, 4)
    WEIGHTS["seed"] = 2
    for action in (
        lambda: spacy.load(tmp_path),
        lambda: pipe.partial_fit(TEXTS),
        lambda: pickle.loads(pickled)("river bank"),
    ):
        with pytest.raises(EncoderMismatchError, match=r"different encoder.*fit a new model"):
            action()
    assert pipe.to_bytes() == saved


def test_a_model_opens_without_its_encoder_and_checks_it_when_it_comes():
    saved = pipeline()[1].fit(TEXTS).to_bytes()
    del WEIGHTS["seed"]
    nlp, pipe = pipeline()
    assert pipe.from_bytes(saved).senses("bank")
    WEIGHTS["seed"] = 2
    for _ in range(2):
        with pytest.raises(EncoderMismatchError):
            nlp("river bank")
    WEIGHTS["seed"] = 1
    assert nlp("river bank")._.context_vectors.any()


def test_an_encoder_that_never_repeats_itself_still_works(caplog):
    rng = np.random.default_rng(0)
    WEIGHTS["scale"] = lambda: rng.uniform(0.5, 2)
    pipeline()[1].from_bytes(pipeline()[1].fit(TEXTS).to_bytes())
    assert "cannot tell it from another" in caplog.text


def test_a_pipelines_own_vectors_are_checked_too(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("tok2vec")
    nlp.initialize()
    encoder = {"@misc": "sensetopic.SpacyEncoder.v1"}
    nlp.add_pipe("sense_topics", config=CONFIG | {"encoder": encoder}).fit(TEXTS)
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path)("bank")._.context_vectors.any()
    assert spacy.load(tmp_path, exclude=["tok2vec"]).get_pipe("sense_topics").is_fitted
    for node in nlp.get_pipe("tok2vec").model.walk():
        if node.has_param("E"):
            node.set_param("E", node.get_param("E")[::-1].copy())
    nlp.to_disk(tmp_path)
    with pytest.raises(EncoderMismatchError):
        spacy.load(tmp_path)


def test_the_spacy_front_end_reads_vectors_or_the_tensor():
    nlp = spacy.blank("en")
    tensor, vectors = (
        resolve_front_end({"@misc": "sensetopic.SpacyEncoder.v1", "source": source})
        for source in ("tensor", "vectors")
    )
    doc = nlp("Bank holiday")
    with pytest.raises(ValueError, match="tok2vec"):
        tensor([doc])
    with pytest.raises(ValueError, match="no word vectors"):
        vectors([doc])
    nlp.vocab.set_vector("bank", np.array([1, 2], "f"))
    doc.tensor = np.arange(6, dtype="f").reshape(2, 3)
    assert vectors([doc])[0].tolist() == [[1, 2], [0, 0]]
    assert tensor([doc, nlp("")])[0].tolist() == doc.tensor.tolist()


def test_a_checkpoint_of_another_encoder_starts_afresh(tmp_path):
    first = pipeline()[1].fit(TEXTS, checkpoint=tmp_path).jtw.word_means
    WEIGHTS["seed"] = 2
    second = pipeline()[1].fit(TEXTS, checkpoint=tmp_path).jtw.word_means
    np.testing.assert_array_equal(second, pipeline()[1].fit(TEXTS).jtw.word_means)
    assert not np.allclose(first, second)
