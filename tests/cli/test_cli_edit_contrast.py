import csv
import json
import shutil

import numpy as np
import pytest
import spacy
from cli_support import rows, run


@pytest.fixture
def folder(model_dir, tmp_path):
    return shutil.copytree(model_dir, tmp_path / "model")


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def annotated(folder, corpus_file):
    lines = run("annotate", folder, corpus_file, "-o", "-").out.splitlines()
    return list(map(json.loads, lines))


def test_edits_show_in_the_results(folder, corpus_file):
    before = annotated(folder, corpus_file)
    flags = ["--merge-topics", "2,0", "--hide-topic", 1, "--rename-topic", "2=A=B, C"]
    assert (
        len(run("edit", folder, *flags, "--merge-senses", "bank#1,bank#0", "--json").json["edits"])
        == 4
    )
    for old, new in zip(before, annotated(folder, corpus_file), strict=True):
        share = 1 - old["topics"][1]
        assert new["topics"] == old["topics"]
        assert new["merged_topic_2"] == pytest.approx(share, abs=1e-5)
        if share > 0.5:
            assert (new["topic"], new["topic_name"]) == (2, "A=B, C")
            assert new["topic_share"] == pytest.approx(share, abs=1e-5)
        else:  # Its largest topic is the hidden one.
            assert new["topic"] is new["topic_name"] is new["topic_share"] is None
        assert not any(use["sense"].startswith("bank") for use in new["senses"])
    found = run("contrast", folder, corpus_file, "--by", "label", "--json").json["contrasts"][0]
    assert [(topic["id"], topic["name"]) for topic in found["topics"]] == [(2, "A=B, C")]
    assert [sense["label"] for sense in run("senses", folder, "bank", "--json").json["senses"]] == [
        "bank#1"
    ]
    assert "has 3 edits" in run("edit", folder, "--remove", 1).out
    assert "has 2 edits" in run("edit", folder, "--undo").out
    assert "has 0 edits" in run("edit", folder, "--clear").out
    assert annotated(folder, corpus_file) == before


def test_edited_themes_show_in_the_results(folder, corpus_file):
    before = annotated(folder, corpus_file)
    flags = ["--rename-theme", "1=Both", "--merge-themes", "1,0", "--hide-theme", 2]
    assert run("edit", folder, *flags).code == 0
    shown = {0: (1, "Both"), 1: (1, "Both"), 2: (-1, "")}
    after = [(row["theme"], row["theme_name"]) for row in annotated(folder, corpus_file)]
    assert after == [shown.get(row["theme"], (row["theme"], row["theme_name"])) for row in before]
    found = run("contrast", folder, corpus_file, "--by", "label", "--json").json["contrasts"][0]
    themes = {theme["id"]: theme for theme in found["themes"]}
    assert not {0, 2} & themes.keys() and themes[1]["name"] == "Both"
    assert sum(themes[1]["counts"].values()) == after.count((1, "Both")) > 0


def test_a_taught_sense_shows_in_the_listing(folder):
    examples = ["Piano and violin at the bank concert.", "The choir sang a bank song with a drum."]
    flags = [part for text in examples for part in ("--sentence", text)]
    assert run("edit", folder, "--teach-sense", "bank=stage", *flags).code == 0
    listed = run("senses", folder, "bank").out
    assert "bank#2" in listed and "stage" in listed and "concert" in listed


def test_a_file_carries_edits_to_a_copy(folder, tmp_path):
    before, file = files(folder), tmp_path / "edits.json"
    made = run("edit", folder, "--hide-topic", 0, "-o", tmp_path / "a", "--export", file, "--json")
    assert files(folder) == before
    assert run("edit", folder, "--file", file, "--json").json == made.json
    assert spacy.load(tmp_path / "a").get_pipe("sense_topics").edits == [{"hide_topic": 0}]


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        (["--rename-topic", "0=Fine", "--hide-topic", "3"], 1, "Topic 3 does not exist"),
        (["--merge-topics", "0,x"], 1, "not a topic's number"),
        (["--rename-topic", "0"], 2, "0=NAME"),
        (["--teach-sense", "bank=river"], 2, "--sentence"),
        (["--remove", "1"], 1, "has 0 edits"),
    ],
)
def test_a_wrong_edit_leaves_the_folder_alone(folder, flags, code, message):
    before, result = files(folder), run("edit", folder, *flags)
    assert result.code == code and message in result.err
    assert files(folder) == before


def test_contrast_agrees_with_a_pivot_over_annotate(model_dir, corpus_file, tmp_path):
    table, options = tmp_path / "found.csv", ["--by", "label", "--where", "label!=music"]
    printed = run("contrast", model_dir, corpus_file, *options, "-o", table)
    assert "160 documents; 80 left out" in printed.out and "bank#0" in printed.out
    with table.open(encoding="utf-8-sig", newline="") as file:
        found = list(csv.DictReader(file))
    results = annotated(model_dir, corpus_file)
    for row in found:
        own = [result for result in results if result["label"] == row["group"]]
        if row["kind"] == "topic":
            topic = int(row["item"])
            assert float(row["share"]) == pytest.approx(np.mean([r["topics"][topic] for r in own]))
            assert int(row["count"]) == sum(result["topic"] == topic for result in own)
        elif row["kind"] == "theme":
            themes = [result["theme"] == int(row["item"]) for result in own]
            assert float(row["share"]) == pytest.approx(np.mean(themes))
        else:
            uses = [[use["sense"] for use in result["senses"]] for result in own]
            assert int(row["count"]) == sum(row["item"] in senses for senses in uses)
    assert {row["kind"] for row in found} == {"topic", "theme", "sense"}


def test_the_command_and_the_method_agree(model_dir, corpus_file):
    flags = ["--by", "label", "--by", "date", "--period", "quarter", "--adjust", "label"]
    printed = run("contrast", model_dir, corpus_file, *flags, "--json").json["contrasts"]
    _, labels, dates, texts = zip(*rows(), strict=True)
    pipe = spacy.load(model_dir).get_pipe("sense_topics")
    by_label = pipe.contrast(iter(texts), labels)
    by_date = pipe.contrast(texts, dates, period="quarter", adjust=labels)
    for found, expected in zip(printed, (by_label, by_date), strict=True):
        assert [topic["q_value"] for topic in found["topics"]] == [
            t.q_value for t in expected.topics
        ]
    bank = by_label.senses[0]
    assert bank.word == "bank" and bank.effect > 0.7 and bank.q_value < 1e-20
    assert bank.counts == {"money": 80, "music": 0, "river": 80}
    assert by_date.groups == ["2024-Q1", "2024-Q2", "2024-Q3", "2024-Q4"]
    assert not by_date.findings(0.01)
    for wrong in (texts[1:], iter(texts[1:])):
        with pytest.raises(ValueError, match="239 texts, and 240 values"):
            pipe.contrast(wrong, labels)


def test_cuts_can_name_their_column(model_dir, corpus_file):
    flags = ["contrast", model_dir, corpus_file, "--by", "label", "--by", "date", "--json"]
    found = run(*flags, "--cut", "date=2024-07").json
    assert found == run(*flags, "--cut", "2024-07").json
    assert list(found["contrasts"][1]["documents"]) == ["before 2024-07", "from 2024-07"]
    assert run(*flags, "--cut", "date=2024-07", "--cut", "3").code == 2
