"""The commands lose nothing that they are given, and explain each failure without a traceback."""

import csv
import json
import os
import shutil
import subprocess
import sys
import unicodedata

import openpyxl
import pyarrow.parquet as pq
import pytest
import spacy
import torch
from cli_support import QUICK, run
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc, DocBin, Span

from spacy_sensetopic.cli.annotator import annotated
from spacy_sensetopic.cli.failures import describe
from spacy_sensetopic.readers import Record

RIVER = "The otter swam to the bank of the river."


def gold(vocab, first):
    words = [first, "river", "bank", "\r\n", "Otter", " "]
    doc = Doc(
        vocab,
        words=words,
        tags=list("ABCDEF"),
        lemmas=list("abcdef"),
        heads=[2, 2, 2, 4, 4, 4],
        deps=["x", "y", "ROOT", "z", "ROOT", "w"],
        ents=["O", "B-LOC", "I-LOC", "O", "B-PET", "O"],
    )
    doc.cats = {"nature": 1.0, "money": 0.0}
    doc.spans["places"] = [Span(doc, 1, 3, "PLACE")]
    doc.user_data.update(id=7, date="1 Feb 2024")
    return doc


def annotation(doc):
    return doc.to_json(), [doc.user_data.get(name) for name in ("id", "date")]


def test_a_docbin_keeps_everything_whatever_its_line_ends_and_accents(model_dir, tmp_path):
    vocab = spacy.blank("en").vocab
    given = [gold(vocab, first) for first in ("The", " ", unicodedata.normalize("NFD", "Café"))]
    given.append(gold(vocab, "<b>&amp;"))
    DocBin(docs=given, store_user_data=True).to_disk(tmp_path / "in.spacy")
    for name in ("out.spacy", "out.jsonl"):
        assert run("annotate", model_dir, tmp_path / "in.spacy", "-o", tmp_path / name).code == 0
    found = list(DocBin().from_disk(tmp_path / "out.spacy").get_docs(vocab))
    assert list(map(annotation, found)) == list(map(annotation, given))
    assert all(doc[2]._.sense.startswith("bank#") for doc in found)
    for line in (tmp_path / "out.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        assert "bank" in [row["text"][use["start"] : use["end"]] for use in row["senses"]]


@Language.component("tests_overwriter")
def overwriter(doc):
    for token in doc:
        token.tag_, token.pos_, token.head, token.dep_ = "Z", "X", doc[0], "dep"
    doc.ents, doc.spans["places"], doc.cats = [], [], {"nature": 0.2, "new": 0.5}
    return doc


def test_other_components_add_to_a_docbins_annotations_but_replace_none():
    nlp = spacy.blank("en")
    nlp.add_pipe("tests_overwriter")
    given = gold(spacy.vocab.Vocab(), "The")
    (doc,) = annotated([Record(given.text, doc=given)], nlp)
    expected = given.to_json()
    expected["cats"] = expected["cats"] | {"new": 0.5}
    for token in expected["tokens"]:
        token["pos"] = "X"
    assert doc.to_json() == expected


def test_annotate_keeps_the_other_columns_in_every_format(model_dir, tmp_path):
    header = ["Stars", "Zip, code", "line", "=Note", "text"]
    rows = [["5", "00123", "\x1b", "=1+1", f"={RIVER}"], ["4", "10115", "", "<r>&</r>", RIVER]]
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    (tmp_path / "b.jsonl").write_text(json.dumps({"text": RIVER, "price": 2.5, "Stars": 3}))
    inputs = [tmp_path / "a.csv", tmp_path / "b.jsonl"]
    for kind in ("jsonl", "parquet", "csv", "xlsx"):
        output = tmp_path / f"out.{kind}"
        assert run("annotate", model_dir, *inputs, "--keep-columns", "-o", output).code == 0
    expected = {
        "line": [2, 3, 1],
        "text": [f"={RIVER}", RIVER, RIVER],
        "Stars": ["5", "4", "3"],
        "Zip, code": ["00123", "10115", None],
        "input_line": ["\x1b", None, None],
        "=Note": ["=1+1", "<r>&</r>", None],
        "price": [None, None, 2.5],
    }
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    for table in (lines, pq.read_table(tmp_path / "out.parquet").to_pylist()):
        assert {name: [row[name] for row in table] for name in expected} == expected
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        first = next(csv.DictReader(file))
    assert (first["Zip, code"], first["'=Note"]) == ("00123", "'=1+1")
    columns = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_cols())
    sheet = {column[0].value: [cell.value for cell in column[1:]] for column in columns}
    # A workbook spells a control character so, and Excel reads it back.
    expected |= {"Stars": [5, 4, 3], "input_line": ["_x001B_", None, None]}
    assert {name: sheet[name] for name in expected} == expected
    assert sheet["topic_1"] == [row["topics"][1] for row in lines]
    assert all(cell.data_type != "f" for column in columns for cell in column)


def test_no_field_of_the_results_replaces_a_kept_column(model_dir, tmp_path):
    def annotate(record, *flags):
        (tmp_path / "a.jsonl").write_text(json.dumps(record))
        flags += ("--vectors", "--text-column", "body", "--label-column", "none", "-o", "-")
        return run("annotate", model_dir, tmp_path / "a.jsonl", *flags).json

    names = annotate({"body": RIVER}).keys() - {"id"}
    row = annotate({"body": RIVER, **dict.fromkeys(names, "mine")}, "--keep-columns")
    assert {name for name in names if row.get(f"input_{name}") != "mine"} == set()


def test_our_own_files_in_an_input_folder_are_not_input(model_dir, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(f"id,text\n1,{RIVER}\n2,{RIVER}\n")
    shutil.copytree(model_dir, "model")
    for name in ("out.csv", "out.xlsx", "out.jsonl", "out.parquet", "out.spacy", "out.csv"):
        assert run("annotate", "model", ".", "-o", name, "--json").json["documents"] == 2
    assert run("vectors", "model", "-o", "vectors.txt").code == 0
    (tmp_path / "edits.json").write_text('{"model": "1f", "edits": [{"hide_topic": 1}]}')
    for _ in range(2):
        assert run("prepare", ".", "-o", "all.jsonl", "--json").json["documents"] == 2
    assert run("inspect", "out.csv", "--json").json["documents"] == 2
    (tmp_path / "mine.jsonl").write_text('{"text": "not written by prepare"}')
    assert "did not write it" in run("prepare", ".", "-o", "mine.jsonl").err


def test_training_on_the_working_folder_resumes(corpus_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(corpus_file, "a.csv")
    command = ["train", ".", "--output", "model", "--topics", 3, "--store", "tokens", *QUICK]

    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Language, "to_disk", interrupted)
        assert run(*command).code == 130
    result = run(*command, "--json")
    assert result.json["documents"] == 240 and "Resuming" in result.err
    assert sorted(os.listdir()) == ["a.csv", "model", "model.text", "tokens"]
    assert run(*command, "--json").json["documents"] == 240


class Choosy(Tokenizer):
    def __call__(self, text):
        if "refuse" in text:
            raise RuntimeError("Input is too long")
        return super().__call__(text)


@spacy.registry.tokenizers("tests_choosy")
def make_choosy():
    return lambda nlp: Choosy(nlp.vocab)


@pytest.mark.parametrize(
    "command", ["train a.txt --base model -o out", "annotate model a.txt -o out.csv"]
)
def test_a_document_that_the_tokenizer_refuses_is_named(model_dir, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    config = shutil.copytree(model_dir, tmp_path / "model") / "config.cfg"
    config.write_text(config.read_text().replace("spacy.Tokenizer.v1", "tests_choosy"))
    (tmp_path / "a.txt").write_text(f"{RIVER}\n\nrefuse this\n")
    result = run(*command.split())
    assert result.code == 1 and "a.txt, line 3: " in result.err and "too long" in result.err
    assert sorted(os.listdir()) == ["a.txt", "model"]


def test_annotate_refuses_a_long_run_of_signs_before_it_loads_the_model(tmp_path):
    (tmp_path / "a.txt").write_text(f"{RIVER}\nSo bad{'?' * 20_000}")
    result = run("annotate", "no model", tmp_path / "a.txt", "-o", "-")
    assert result.code == 1 and "a.txt, line 2: 20,000 signs" in result.err


@pytest.mark.parametrize(
    "setting",
    [
        "hct=3",
        "device=7",
        "jtw.epochs=many",
        "seed_words=7",
        "encoder=3",
        "senses.max_senses=[1]",
        "=3",
    ],
)
def test_a_wrong_setting_is_named(corpus_file, tmp_path, setting):
    result = run("train", corpus_file, "-o", tmp_path / "model", "--set", setting)
    assert result.code == 1 and "SENSETOPIC_DEBUG" not in result.err and "<" not in result.err
    assert setting.partition("=")[0].rpartition(".")[2] in result.err.partition("Error: ")[2]


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_asking_for_a_missing_gpu_gives_the_remedy(corpus_file, tmp_path):
    result = run("train", corpus_file, "-o", tmp_path / "model", "--set", "device=cuda")
    assert result.code == 1 and "'cpu'" in result.err and "SENSETOPIC_DEBUG" not in result.err


def test_a_diverging_loss_names_the_learning_rate(corpus_file, tmp_path):
    diverging = ["--set", "jtw.learning_rate=1e30", "--topics", 3, *QUICK]
    result = run("train", corpus_file, "-o", tmp_path / "model", *diverging)
    assert result.code == 1 and "learning_rate" in result.err
    assert "SENSETOPIC_DEBUG" not in result.err


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("kind", ["jsonl", "csv", "xlsx", "parquet", "docbin"])
def test_a_full_disk_is_named(model_dir, tmp_path, kind):
    (tmp_path / "a.txt").write_text(RIVER)
    flags = ["-o", "/dev/full", "--output-format", kind]
    result = run("annotate", model_dir, tmp_path / "a.txt", *flags)
    assert result.code == 1 and "the disk is full while writing /dev/full" in result.err


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_behind_standard_output_is_named_once():
    command = [sys.executable, "-m", "spacy_sensetopic", "inspect", "-"]
    with open("/dev/full", "wb") as full:
        done = subprocess.run(command, input=b"one", stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1 and done.stderr.startswith(b"Error: the disk is full")
    assert done.stderr.count(b"\n") == 1


def test_an_unforeseen_error_says_how_to_see_more():
    assert "SENSETOPIC_DEBUG=1" in describe(KeyError("colour"))
