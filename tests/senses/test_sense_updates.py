import copy
from types import SimpleNamespace

import numpy as np
import pytest
from sense_corpus import encode, encoder_of, examples_of, senses_by_subject, write
from sklearn.metrics import adjusted_rand_score

from gensim_ext import HCTModel
from spacy_sensetopic.jtw import JTWModel
from spacy_sensetopic.senses import SenseInventory

LATER = {
    "bank": {0: 0.9, 8: 0.95},
    "control": {7: 0.5, 9: 0.6},
    "seal": {2: 0.5},
    "rare": {0: 0.3, 9: 0.7},
    "newcomer": {2: 0.3, 8: 0.6},
    "thing": dict.fromkeys(range(10), 0.5),
}


@pytest.fixture(scope="module")
def later(planted):
    """More text, two of its subjects wholly new, with both models updated on it."""
    texts, labels = write([0, 2, 7, 8, 9], 150, seed=5, planted=LATER)
    hct = HCTModel.from_bundle(copy.deepcopy(planted.hct.to_bundle()))
    jtw = JTWModel.from_bundle(copy.deepcopy(planted.jtw.to_bundle()))
    hct.update(texts)
    corpus = encode(texts, hct)
    jtw.update(corpus, hct)
    inventory = copy.copy(planted.inventory)
    inventory.update(corpus, hct, jtw, example=examples_of(texts), workers=1)
    return SimpleNamespace(
        texts=texts, labels=labels, hct=hct, jtw=jtw, corpus=corpus, inventory=inventory
    )


def test_old_text_keeps_its_labels(planted, later):
    before, after = planted.inventory.assign(planted.corpus), later.inventory.assign(planted.corpus)
    clustered = planted.inventory.num_senses[planted.corpus.tokens] > 1
    np.testing.assert_array_equal(after[clustered], before[clustered])
    assert (
        later.inventory.senses("seal")[1].examples == planted.inventory.senses("seal")[1].examples
    )


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("bank", {0: 1, 8: 2}),  # Sense 1 is now the most frequent, and is still sense 1.
        ("control", {7: 0, 9: 1}),
        ("seal", {2: 0}),
        ("rare", {0: 0, 9: 1}),
        ("newcomer", {8: 0, 2: 1}),
    ],
)
def test_new_senses_are_appended(later, word, expected):
    numbers = later.inventory.assign(later.corpus)
    subjects, found = senses_by_subject(word, later.texts, later.labels, numbers)
    assert np.mean(found == [expected[subject] for subject in subjects]) > 0.97


def test_only_the_planted_words_gain_senses(later):
    inventory = SenseInventory.from_bundle(later.inventory.to_bundle())
    sizes = {word: len(inventory.senses(word)) for word, _ in inventory.ambiguous_words()}
    assert sizes == {"bank": 3, "seal": 3, "skewed": 2, "control": 2, "rare": 2, "newcomer": 2}
    newest = inventory.senses("bank")[2]
    assert "s8w" in newest.context_words[1] and "s8w" in newest.examples[0]
    assert inventory.portrait("bank").topics.shape == (3, 10)
    assert "bank#2" in inventory.keyed_vectors()


def test_counts_cover_both_texts(planted, later):
    words = later.inventory.words
    expected = planted.corpus.word_counts(len(words)) + later.corpus.word_counts(len(words))
    found = [sum(sense.count for sense in later.inventory.senses(word)) for word in words]
    assert found == expected.tolist()


@pytest.mark.parametrize("method", ["auto", "silhouette"])
def test_more_of_the_same_or_nothing_adds_no_sense(planted, method):
    models = planted.hct, planted.jtw
    inventory = SenseInventory.induce(planted.corpus, *models, method=method, max_samples=100)
    before = [len(inventory.senses(word)) for word in ("bank", "seal", "thing")]
    for texts in (write(range(8), 60, seed=6)[0], [], [["unheard"]]):
        inventory.update(encode(texts, planted.hct), *models)
        assert [len(inventory.senses(word)) for word in ("bank", "seal", "thing")] == before


def test_a_failed_update_changes_nothing(planted, later):
    def broken(position):
        raise OSError("The disk went away.")

    inventory = SenseInventory.from_bundle(copy.deepcopy(planted.inventory.to_bundle()))
    with pytest.raises(OSError, match="disk"):
        inventory.update(later.corpus, later.hct, later.jtw, example=broken)
    assert inventory.to_bundle().to_bytes() == planted.inventory.to_bundle().to_bytes()
    with pytest.raises(ValueError, match=r"update\(\)"):
        inventory.keyed_vectors(later.jtw)


def test_an_update_without_examples_keeps_none_of_the_earlier_text(planted, later):
    inventory = copy.copy(planted.inventory)
    assert inventory.has_text and inventory.senses("seal")[0].examples
    inventory.update(later.corpus, later.hct, later.jtw, workers=1)
    assert not inventory.has_text and not inventory.to_bundle().split()[1].arrays
    assert not any(sense.examples for word in inventory.words for sense in inventory.senses(word))


def test_without_the_earlier_text_an_update_keeps_the_labels_and_adds_senses(planted, later):
    inventory = SenseInventory.from_bundle(planted.inventory.to_bundle().split()[0])
    inventory.update(later.corpus, later.hct, later.jtw, workers=1)
    for word, expected in {"bank": {0: 1, 8: 2}, "control": {7: 0, 9: 1}, "seal": {2: 0}}.items():
        numbers = inventory.assign(later.corpus)
        subjects, found = senses_by_subject(word, later.texts, later.labels, numbers)
        assert np.mean(found == [expected[subject] for subject in subjects]) > 0.97
    before, after = (one.senses("bank")[0] for one in (planted.inventory, inventory))
    assert (after.name, after.substitutes) == (before.name, before.substitutes)


def test_senses_over_an_encoder_use_it(planted):
    # Only the encoder can tell these apart: the words of the two halves are alike.
    labels = np.where(
        (planted.labels == 7) & (np.arange(len(planted.labels)) % 2 == 0), 8, planted.labels
    )
    corpus, inputs = planted.corpus, encoder_of(planted.texts, labels)
    jtw = JTWModel(corpus, hct=planted.hct, inputs=inputs, vector_size=16, epochs=0, workers=1)
    with pytest.raises(ValueError, match="inputs="):
        SenseInventory.induce(corpus, planted.hct, jtw)
    inventory = SenseInventory.induce(corpus, planted.hct, jtw, inputs=inputs)
    inventory = SenseInventory.from_bundle(inventory.to_bundle())

    def assign(model):
        numbers = inventory.assign(corpus, encoding=model.encode(corpus, inputs(0, len(corpus))))
        return senses_by_subject("control", planted.texts, labels, numbers)

    subjects, before = assign(jtw)
    assert adjusted_rand_score(subjects, before) > 0.95
    inventory.update(corpus, planted.hct, jtw, inputs=inputs)
    np.testing.assert_array_equal(assign(jtw)[1], before)
    assert [sense.count for sense in inventory.senses("control")] == list(2 * np.bincount(before))
