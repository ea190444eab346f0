"""Commands keep the text apart, and lose nobody's work."""

import gzip
import shutil
import subprocess
import sys

import pytest
import spacy
from cli_support import QUICK, rows, run

from spacy_sensetopic import SenseTopicModel


@pytest.fixture
def model(model_dir, tmp_path):
    shutil.copytree(model_dir.with_name("my model.text"), tmp_path / "m.text")
    return shutil.copytree(model_dir, tmp_path / "m")


def examples(model):
    return [sense["examples"] for sense in run("senses", model, "bank", "--json").json["senses"]]


def test_commands_find_the_text_beside_the_model_and_do_without_it(model, corpus_file, tmp_path):
    saved = b"".join(path.read_bytes() for path in model.rglob("*") if path.is_file())
    assert not any(text[:40].encode() in saved for *_, text in rows())
    before = examples(model)
    assert all(before)
    assert run("edit", model, "--rename-topic", "0=A", "-o", tmp_path / "copy").code == 0
    assert run("edit", model, "--rename-topic", "0=A").code == 0
    assert examples(model) == examples(tmp_path / "copy") == before

    sent = shutil.copytree(model, tmp_path / "sent")
    assert not any(examples(sent)) and "sent.text" not in run("topics", sent).err
    assert "load_text" in run("senses", sent, "bank").err
    for command in (["themes"], ["report", "-o", tmp_path / "r.html"], ["edit", "--undo"]):
        assert run(command[0], sent, *command[1:]).code == 0

    flags = [corpus_file, "-k", 2, *QUICK, "--overwrite", "-o"]
    assert run("train", *flags, tmp_path / "copy", "--no-examples").code == 0
    assert not (tmp_path / "copy.text").exists()
    (tmp_path / "m.text").rename(tmp_path / "copy.text")
    assert "another fit" in run("senses", tmp_path / "copy", "bank").err


def test_a_model_with_edits_is_replaced_only_when_told(model, model_dir, corpus_file):
    assert run("edit", model, "--rename-topic", "0=Hours of work").code == 0
    for command in (["train", corpus_file, *QUICK], ["edit", model_dir]):
        result = run(*command, "--output", model)
        assert result.code == 1 and "--overwrite" in result.err and "Training" not in result.err
        assert SenseTopicModel.load(model).edits
    assert run("edit", model_dir, "--output", model, "--overwrite").code == 0
    assert not SenseTopicModel.load(model).edits


def test_a_copy_does_not_replace_a_model_with_codes(model, model_dir):
    with SenseTopicModel.changing(model) as coded:
        coded.define_codes({"Money": ["loan"]})
    assert "--overwrite" in run("edit", model_dir, "--output", model).err
    assert SenseTopicModel.load(model).codes


def test_commands_that_edit_one_model_at_once_all_keep_their_edits(model):
    words = SenseTopicModel.load(model).vocabulary.words[:4]
    command = [sys.executable, "-m", "spacy_sensetopic", "edit", model, "--rename-sense"]
    processes = [subprocess.Popen([*command, f"{word}#0={word} now"]) for word in words]
    assert [process.wait() for process in processes] == [0] * 4
    edits = spacy.load(model).get_pipe("sense_topics").edits
    assert sorted(edit["name"] for edit in edits) == sorted(f"{word} now" for word in words)
    assert all(examples(model))


@pytest.mark.parametrize(
    "command, name",
    [
        ("edit MODEL --export", "out.json"),
        ("vectors MODEL -o", "out.txt"),
        ("report MODEL -o", "out.html"),
        ("prepare TEXTS -o", "out.jsonl"),
        ("contrast MODEL TEXTS --by label -o", "out.csv"),
        ("concordance MODEL TEXTS bank -o", "out.csv"),
        ("collocations MODEL TEXTS bank -o", "out.csv"),
        ("frequencies MODEL TEXTS bank --by label -o", "out.csv"),
        *(
            ("annotate MODEL TEXTS -o", f"out.{kind}")
            for kind in ("csv", "jsonl.gz", "xlsx", "parquet", "spacy")
        ),
    ],
)
def test_an_output_replaces_only_an_earlier_output(model, corpus_file, tmp_path, command, name):
    words = [{"MODEL": model, "TEXTS": corpus_file}.get(word, word) for word in command.split()]
    assert run(*words, tmp_path / name).code == run(*words, tmp_path / name).code == 0
    table = b"id,text\n1,My only copy of this answer.\n"
    (tmp_path / name).write_bytes(gzip.compress(table) if name.endswith("gz") else table)
    for path in (tmp_path / name, model / "meta.json", model / "sense_topics" / "model.json"):
        before = path.read_bytes()
        assert run(*words, path).code != 0 and path.read_bytes() == before


def test_json_shows_no_control_character(tmp_path):
    (tmp_path / "t.txt").write_text("The speaker \x9b2J sounds great.\nIt was easy.\n", "utf-8")
    result = run("inspect", tmp_path / "t.txt", "--json")
    assert "\x9b" not in result.out and "\\x9b" in repr(result.json)
