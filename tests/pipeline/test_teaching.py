"""A taught sense takes the uses that are like its sentences, and leaves the others."""

import pickle
import random
from pathlib import Path

import numpy as np
import planted_texts
import pytest
import spacy
from planted_texts import MONEY, RIVER, SUBJECTS

from spacy_sensetopic.senses import SenseInventory
from spacy_sensetopic.senses.teaching import lesson_row


def sentences(subject, count, seed=0):
    rng = random.Random(seed)
    return [planted_texts.sentence(rng, SUBJECTS[subject], True) for _ in range(count)]


def banks(nlp, texts):
    return [next(token for token in doc if token.text == "bank") for doc in nlp.pipe(texts)]


def labels(nlp, subject):
    return [token._.sense for token in banks(nlp, sentences(subject, 20, seed=1))]


@pytest.mark.parametrize("config", [{}, {"senses": {"method": "silhouette"}}, {"examples": False}])
def test_a_new_sense_leaves_the_others_alone_and_can_be_undone(make_nlp, config):
    nlp, pipe = make_nlp(**config)
    pipe.fit(planted_texts.texts())
    saved, before = pipe.to_bytes(), {subject: labels(nlp, subject) for subject in SUBJECTS}
    assert pipe.teach_sense("Bank", "keyboards", iter(sentences("music", 3))) == "bank#2"
    assert labels(nlp, "music").count("bank#2") >= 15
    for subject in ("river", "money"):
        assert np.mean(np.array(labels(nlp, subject)) == before[subject]) >= 0.9
    for token in banks(nlp, sentences("music", 3)):
        assert (token._.sense, token._.sense_name) == ("bank#2", "keyboards")
        assert 0.5 < token._.sense_confidence <= 1
    taught = pipe.senses("bank")[2]
    assert (taught.name, taught.examples) == ("keyboards", sentences("music", 3))
    assert {
        text[slice(*span)] for text, span in zip(taught.examples, taught.spans, strict=True)
    } == {"bank"}
    assert set(taught.context_words) <= set(SUBJECTS["music"].split())
    assert pipe.index([RIVER, *taught.examples]).concordance("bank#2")[0].document == 1
    pipe.undo_edit()
    assert pipe.to_bytes() == saved


def test_a_word_with_one_sense_is_split(make_nlp):
    nlp, pipe = make_nlp(senses={"max_senses": 1})
    pipe.fit(planted_texts.texts())
    (whole,) = pipe.senses("bank")
    assert pipe.teach_sense("bank", "river", sentences("river", 3)) == "bank#1"
    assert labels(nlp, "river").count("bank#1") >= 15 and set(labels(nlp, "money")) == {"bank#0"}
    counts = [sense.count for sense in pipe.senses("bank")]
    assert sum(counts) == whole.count and counts[1] == pytest.approx(whole.count / 2, rel=0.2)
    assert pipe.inventory.ambiguous_words(1) == [("bank", 1.0)]
    vectors = pipe.inventory.keyed_vectors()
    assert (
        vectors.cosine_similarities(
            banks(nlp, [RIVER])[0]._.context_vector, vectors[["bank#0", "bank#1"]]
        ).argmax()
        == 1
    )
    found = pipe.contrast(sentences("river", 30) + sentences("money", 30), ["r"] * 30 + ["m"] * 30)
    assert found.senses[0].word == "bank" and found.senses[0].q_value < 0.001
    assert pipe.inventory.portrait("bank").shares == pytest.approx(np.array(counts) / whole.count)


def test_a_lesson_outlasts_saving_an_update_and_a_file(copied, tmp_path):
    nlp, pipe = copied
    label = pipe.teach_sense("bank", "keyboards", sentences("music", 3))
    before, senses = labels(nlp, "music"), pipe.senses("bank")
    pipe.export_edits(tmp_path / "edits.json")
    assert pipe.apply_edits(tmp_path / "edits.json") == 0
    unpickled = pickle.loads(pickle.dumps(pipe)).senses("bank")
    assert [(s.name, s.count) for s in unpickled] == [(s.name, s.count) for s in senses]
    assert labels(nlp, "music") == before
    pipe.clear_edits()
    assert pipe.apply_edits(tmp_path / "edits.json") == 1 and labels(nlp, "music") == before
    pipe.partial_fit(planted_texts.texts(60, seed=3))
    assert labels(nlp, "music").count(label) >= 15 and label not in labels(nlp, "money")


def test_a_lesson_works_and_outlasts_an_update_without_the_text(copied, make_nlp):
    nlp, pipe = copied
    label = pipe.teach_sense("bank", "keyboards", sentences("music", 3))
    other, shared = make_nlp()
    shared.from_bytes(pipe.to_bytes())
    assert labels(other, "music") == labels(nlp, "music")
    assert shared.senses("bank")[2].examples == shared.senses("bank")[2].context_words == []
    shared.partial_fit([f"{text} {planted_texts.GARDEN}" for text in planted_texts.texts(60, 3)])
    assert labels(other, "music").count(label) >= 15 and label not in labels(other, "money")


def test_a_saved_or_pickled_inventory_keeps_its_edits(copied, tmp_path):
    nlp, pipe = copied
    pipe.teach_sense("bank", "keyboards", sentences("music", 3))
    pipe.merge_senses(["bank#1", "bank#0"])
    pipe.rename_sense("bank#1", "place")
    pipe.inventory.save(tmp_path)
    texts = [RIVER, MONEY, *sentences("music", 3)]
    batch = pipe.jtw.read([[token.lower_ for token in nlp.make_doc(text)] for text in texts])
    for loaded in (SenseInventory.load(tmp_path), pickle.loads(pickle.dumps(pipe.inventory))):
        found = [(sense.label, sense.name, sense.examples) for sense in loaded.senses("bank")]
        assert found == [("bank#1", "place", []), ("bank#2", "keyboards", [])]
        uses = batch.tokens == loaded.words.index("bank")
        assert loaded.assign(batch)[uses].tolist() == [1, 1, 2, 2, 2]


def test_more_sentences_renaming_and_merging(copied):
    nlp, pipe = copied
    river, money = (token._.sense for token in banks(nlp, [RIVER, MONEY]))
    first, second, third = sentences("music", 3)
    label = pipe.teach_sense("bank", "keyboards", [first])
    assert pipe.teach_sense("bank", "keyboards", [second]) == label
    assert pipe.teach_sense(label, "keys", [third]) == label
    assert set(pipe.senses("bank")[2].examples) == {first, second, third}
    pipe.rename_sense(money, "lender")
    pipe.merge_senses([river, label])
    found = [(token._.sense, token._.sense_name) for token in banks(nlp, [first, RIVER, MONEY])]
    assert found == [(river, "keys"), (river, "keys"), (money, "lender")]
    assert {sense.name for sense in pipe.senses("bank")} == {"keys", "lender"}
    assert pipe.teach_sense("bank", "new", [first]) == "bank#3"  # 2 is never used again.


def test_a_use_does_not_depend_on_its_batch(copied):
    nlp, pipe = copied
    pipe.teach_sense("bank", "keyboards", sentences("music", 3))
    texts = [*sentences("music", 5, seed=2), RIVER, "bank"]
    together, alone = banks(nlp, texts), [banks(nlp, [text])[0] for text in texts]
    assert [(t._.sense, t._.sense_confidence) for t in together] == [
        (t._.sense, t._.sense_confidence) for t in alone
    ]
    assert together[-1]._.sense == "bank#0"


@pytest.mark.parametrize(
    ("word", "examples", "message"),
    [
        ("bank", [RIVER, "The river has fish."], "does not use 'bank'"),
        ("bank", [RIVER, ""], "does not use 'bank'"),
        ("bank", ["The bank."], "no other word"),
        ("bank", RIVER, "list of two or three"),
        ("bank", [], "list of two or three"),
        ("bank#5", [RIVER], "does not exist"),
        ("zebra", ["A zebra swam the river."], "not in the model's vocabulary"),
    ],
)
def test_a_wrong_lesson_changes_nothing(copied, word, examples, message):
    _, pipe = copied
    with pytest.raises(ValueError, match=message):
        pipe.teach_sense(word, "name", examples)
    assert pipe.edits == []


def test_a_format_1_model_can_be_taught(tmp_path):
    nlp = spacy.load(Path(__file__).parents[1] / "fixtures" / "format_1" / "model")
    before = banks(nlp, [MONEY])[0]._.sense
    label = nlp.get_pipe("sense_topics").teach_sense("bank", "shore", [RIVER])
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert [token._.sense for token in banks(nlp, [RIVER, MONEY])] == [label, before]
    assert nlp.get_pipe("sense_topics").inventory.portrait("bank").shares.sum() == pytest.approx(1)


def test_three_noisy_examples_find_a_rare_sense_and_take_few_of_the_other_uses():
    rng = np.random.default_rng(0)
    common, rare = (0.5 * axis + rng.normal(0, 0.087, (1000, 100)) for axis in np.eye(2, 100))
    row = lesson_row(rare[:3].mean(axis=0), 1.0, common.mean(axis=0)[None], np.array([1000]))
    taken = [np.mean(uses @ row[:-1] + row[-1] > 0) for uses in (rare, common)]
    assert taken[0] > 0.95 and taken[1] < 0.03
