"""Edits show in the component's answers, last, can be undone, and fail without harm."""

import json
import pickle
from pathlib import Path

import numpy as np
import planted_texts
import pytest
import spacy
from planted_texts import MONEY, RIVER

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format_1" / "model"


def bank(nlp, text):
    return next(token for token in nlp(text) if token.text == "bank")


def test_merged_senses_share_the_first_label(copied):
    nlp, pipe = copied
    before, vectors = pipe.senses("bank"), pipe.inventory.keyed_vectors(pipe.jtw)
    assert {bank(nlp, text)._.sense for text in (RIVER, MONEY)} == {"bank#0", "bank#1"}
    pipe.merge_senses(["Bank#1", "bank#0"])
    assert {bank(nlp, text)._.sense for text in (RIVER, MONEY)} == {"bank#1"}
    (merged,) = pipe.senses("bank")
    assert (merged.label, merged.count) == ("bank#1", before[0].count + before[1].count)
    assert merged.examples[:2] == [before[1].examples[0], before[0].examples[0]]
    assert "bank" not in dict(pipe.inventory.ambiguous_words())
    assert pipe.inventory.portrait("bank") is None
    pooled = pipe.inventory.keyed_vectors(pipe.jtw)
    expected = np.average(vectors[["bank#0", "bank#1"]], 0, [sense.count for sense in before])
    assert "bank#0" not in pooled and np.allclose(pooled["bank#1"], expected, atol=1e-5)
    assert pipe.undo_edit() == {"merge_senses": ["bank#1", "bank#0"]}
    assert pipe.senses("bank") == before


def test_merged_and_hidden_topics_keep_their_columns(copied):
    nlp, pipe = copied
    before = nlp(RIVER)._.topics
    pipe.merge_topics(np.array([2, 0]))
    pipe.hide_topic(1)
    view = pipe.topic_view
    assert (view.ids, view.members(2), view.survivors.tolist()) == ([2], [2, 0], [2, -1, 2])
    assert np.array_equal(nlp(RIVER)._.topics, before)
    assert view.pool(before) == pytest.approx([before[0] + before[2]])


WRONG = [
    ("rename_topic", (3, "x"), "numbered from 0 to 2"),
    ("rename_topic", (-1, "x"), "does not exist"),
    ("rename_topic", ("1", "x"), "not a topic's number"),
    ("rename_topic", (True, "x"), "not a topic's number"),
    ("rename_topic", (0, " "), "name"),
    ("rename_topic", (0, "a\x1b[2J"), "control"),
    ("rename_topic", (1, "x"), "merged into topic 0"),
    ("merge_topics", ([0],), "at least two"),
    ("merge_topics", ([0, 0],), "twice"),
    ("merge_topics", ([0, 2],), "hidden"),
    ("merge_topics", ([0, 9],), "does not exist"),
    ("hide_topic", (0,), "only one still shown"),
    ("hide_theme", (999,), "does not exist"),
    ("rename_sense", ("bank", "x"), "not a sense's label"),
    ("rename_sense", ("bank#7", "x"), "has bank#0, bank#1"),
    ("rename_sense", ("zebra#0", "x"), "not in the model's vocabulary"),
    ("merge_senses", (["bank#0", "river#0"],), "different words"),
    ("merge_senses", ("bank#0",), "at least two"),
    ("undo_edit", (5,), "position"),
    ("apply_edits", ([{"rename_topic": 0, "name": "x"}, {"hide_topics": 1}],), "Edit 2"),
    ("apply_edits", ([{"hide_topic": 0, "name": "x"}],), "takes no 'name'"),
]


def test_a_wrong_edit_is_an_error_that_changes_nothing(copied):
    _, pipe = copied
    pipe.merge_topics([0, 1])
    pipe.hide_topic(2)
    before = pipe.to_bytes()
    for method, arguments, message in WRONG:
        with pytest.raises(ValueError, match=message):
            getattr(pipe, method)(*arguments)
    assert pipe.to_bytes() == before


def test_undoing_everything_gives_the_same_bytes(copied):
    _, pipe = copied
    before = pipe.to_bytes()
    pipe.rename_topic(1, "One")
    pipe.merge_topics([0, 1])
    pipe.hide_topic(2)
    assert pipe.topic_view.names == {0: "One"}
    pipe.undo_edit(1)
    assert (pipe.topic_view.ids, pipe.topic_view.names) == ([0, 1], {1: "One"})
    pipe.clear_edits()
    assert pipe.to_bytes() == before
    with pytest.raises(ValueError, match="nothing to undo"):
        pipe.undo_edit()


def test_edits_survive_saving_and_an_update_but_not_a_new_fit(copied, tmp_path):
    nlp, pipe = copied
    pipe.rename_topic(0, "Früh")
    pipe.merge_senses(["bank#1", "bank#0"])
    edits = pipe.edits
    pipe.export_edits(tmp_path / "edits.json")
    assert pickle.loads(pickle.dumps(pipe)).edits == edits
    pipe.partial_fit(planted_texts.texts(30, seed=1)).to_disk(tmp_path / "model")
    assert pipe.from_disk(tmp_path / "model").edits == edits
    assert bank(nlp, RIVER)._.sense == bank(nlp, MONEY)._.sense == "bank#1"
    pipe.clear_edits()
    assert pipe.apply_edits(tmp_path / "edits.json") == 2  # It names the model before the update.
    with pytest.warns(UserWarning, match="edits will be dropped"):
        pipe.fit(planted_texts.texts(60, seed=2))
    assert pipe.edits == []
    with pytest.raises(ValueError, match="made for another model"):
        pipe.apply_edits(tmp_path / "edits.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_growing_file_can_be_applied_again(copied, tmp_path, encoding):
    _, pipe = copied
    edits = [{"rename_topic": 1, "name": "Ü"}, {"merge_topics": [0, 1]}, {"hide_topic": 2}]
    path, added = tmp_path / "edits.json", []
    for size in (2, 2, 3):
        content = {"model": pipe.model_id, "edits": edits[:size]}
        path.write_text(json.dumps(content, ensure_ascii=False), encoding)
        added.append(pipe.apply_edits(path))
    assert added == [2, 0, 1] and pipe.edits == edits


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "cannot be read as JSON"),
        ("[]", "not an edits file"),
        ('{"edits": []}', "made for no model"),
        ('{"edits": [{"hide_topic": 1, "hide_topic": 2}]}', "twice"),
    ],
)
def test_a_broken_file_is_refused(pipe, tmp_path, text, message):
    (tmp_path / "edits.json").write_text(text)
    with pytest.raises(ValueError, match=message):
        pipe.apply_edits(tmp_path / "edits.json")


def test_a_format_1_model_can_be_edited(tmp_path):
    nlp = spacy.load(FORMAT_1)
    pipe = nlp.get_pipe("sense_topics")
    model_id = pipe.model_id
    pipe.merge_senses(["bank#1", "bank#0"])
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert bank(nlp, RIVER)._.sense == bank(nlp, MONEY)._.sense == "bank#1"
    assert nlp.get_pipe("sense_topics").model_id == model_id
