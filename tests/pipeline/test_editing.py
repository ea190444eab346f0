"""Edits show in the component's answers, last, can be undone, and fail without harm."""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import planted_texts
import pytest
import spacy
from planted_texts import MONEY, RIVER

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format_1" / "model"


def bank(nlp, text):
    return next(token for token in nlp(text) if token.text == "bank")


def test_merged_senses_share_the_first_label(copied, pipe, tmp_path):
    pipe.save_text(tmp_path)
    nlp, pipe = copied
    pipe.load_text(tmp_path)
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
    ("show_topic", (1,), "merged into topic 0"),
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
    ("apply_edits", ([{"teach_sense": "bank", "name": "x"}],), "no sentences"),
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


def test_a_hidden_topics_documents_have_no_topic_and_a_merge_has_its_column(copied):
    nlp, pipe = copied
    (before,) = pipe.results([RIVER])
    river, others = before["topic"], [one for one in range(3) if one != before["topic"]]
    pipe.merge_topics(others)
    pipe.hide_topic(river)
    (row,) = pipe.results([RIVER])
    assert (row["topic"], row["topic_name"], row["topic_share"]) == (None, None, None)
    assert row[f"merged_topic_{others[0]}"] == pytest.approx(nlp(RIVER)._.topics[others].sum())
    pipe.show_topic(river)
    assert next(pipe.results([RIVER]))["topic_share"] == before["topic_share"]


def test_a_hidden_theme_is_shown_again_with_its_name(copied):
    nlp, pipe = copied
    theme = nlp(RIVER)._.theme
    pipe.rename_theme(theme, "Rivers")
    pipe.hide_theme(theme)
    assert nlp(RIVER)._.theme == -1
    pipe.show_theme(theme)
    pipe.show_theme(theme)
    assert (nlp(RIVER)._.theme_name, len(pipe.edits)) == ("Rivers", 3)


def test_two_of_a_kind_cannot_have_one_name(copied):
    _, pipe = copied
    pipe.rename_theme(0, "Wi-Fi")
    pipe.hide_theme(0)
    pipe.rename_topic(0, "Wi-Fi")
    for method, arguments in [
        (pipe.rename_theme, (1, "wi-fi")),
        (pipe.rename_topic, (0, pipe.topic_names[1])),
        (pipe.rename_sense, ("bank#0", pipe.senses("bank")[1].name)),
    ]:
        with pytest.raises(ValueError, match="would be named"):
            method(*arguments)
    assert len(pipe.edits) == 3
    pipe.rename_topic(0, "Other")
    pipe.rename_topic(1, "Wi-Fi")
    with pytest.raises(ValueError, match="would be named"):
        pipe.undo_edit(3)
    # A list counts by its end, so it can swap names, or give one name and then merge.
    pipe.apply_edits([{"rename_topic": 2, "name": "Wi-Fi"}, {"merge_topics": [2, 1]}])
    assert pipe.topic_names == ["Other", "Wi-Fi", "Wi-Fi"]


def apply_file(pipe, path, edits, **more):
    path.write_text(json.dumps({"model": pipe.model_id, "edits": edits} | more))
    return pipe.apply_edits(path)


def test_a_file_that_repeats_a_name_applies_with_the_names_numbered(copied, tmp_path):
    _, pipe = copied
    edits = [{"rename_topic": number, "name": "Same"} for number in range(3)]
    for changes in (5, 0):
        with pytest.warns(UserWarning, match="had one name"):
            assert apply_file(pipe, tmp_path / "edits.json", edits) == changes
        assert pipe.topic_names == ["Same", "Same (2)", "Same (3)"]


def test_a_reports_download_replaces_its_earlier_ones_and_no_other_edit(copied, tmp_path):
    (_, pipe), path = copied, tmp_path / "edits.json"
    first, second = ({"rename_topic": 0, "name": name} for name in "AB")
    merge, own = {"merge_topics": [0, 1]}, {"hide_topic": 2}
    assert apply_file(pipe, path, [first, merge], source="page") == 2
    pipe.hide_topic(2)
    pipe.from_bytes(pipe.to_bytes())
    assert apply_file(pipe, path, [first, merge], source="page") == 0
    assert apply_file(pipe, path, [], source="another page") == 0
    assert apply_file(pipe, path, [first, second], source="page") == 2
    assert pipe.edits == [first, own, second]
    apply_file(pipe, path, [second, first], source="page")
    assert pipe.topic_names[0] == "A"
    apply_file(pipe, path, [], source="page")
    assert pipe.edits == [own]


def test_taught_sentences_are_saved_with_the_text_and_the_edit_with_the_model(copied, tmp_path):
    nlp, pipe = copied
    sentence = f"{RIVER} Quillfeather"
    pipe.rename_topic(0, "First")
    label = pipe.teach_sense("bank", "shore", [sentence])
    for saved in (pipe.to_bytes(), pickle.dumps(pipe.current.log)):
        assert b"Quillfeather" not in saved
    pipe.save_text(tmp_path / "text")
    pipe.undo_edit(0)  # The lesson's place in the log is no longer that in the saved text.
    edits = pipe.edits
    pipe.from_bytes(pipe.to_bytes())
    assert pipe.edits == [{"teach_sense": "bank", "name": "shore", "number": 2}]
    assert bank(nlp, sentence)._.sense == label
    assert pipe.apply_edits(pipe.edits) == pipe.apply_edits(edits) == 0
    assert pipe.load_text(tmp_path / "text").edits == edits


def test_edits_take_work_in_proportion_to_their_number(copied):
    _, pipe = copied
    words = pipe.vocabulary.words

    def calls(size):
        pipe.clear_edits()
        edits = [{"rename_sense": f"{words[n % 30]}#0", "name": f"x{n}"} for n in range(size)]
        counted = []
        sys.setprofile(lambda *_: counted.append(None))
        try:
            assert pipe.apply_edits(edits) == size
        finally:
            sys.setprofile(None)
        return len(counted)

    assert calls(1000) < 10 * calls(100)


def test_a_format_1_model_can_be_edited(tmp_path):
    nlp = spacy.load(FORMAT_1)
    pipe = nlp.get_pipe("sense_topics")
    model_id = pipe.model_id
    pipe.merge_senses(["bank#1", "bank#0"])
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert bank(nlp, RIVER)._.sense == bank(nlp, MONEY)._.sense == "bank#1"
    assert nlp.get_pipe("sense_topics").model_id == model_id
