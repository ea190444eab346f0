"""`search`, `concordance`, `collocations` and `frequencies`."""

import csv
import shutil
from dataclasses import asdict

import pytest
import spacy
from cli_support import rows, run
from openpyxl import load_workbook

ROWS = list(rows())


@pytest.fixture(scope="module")
def saved(model_dir, corpus_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "index"
    assert run("search", model_dir, corpus_file, "--save-index", folder).code == 0
    return folder


def test_search_gives_the_same_hits_and_columns_from_a_saved_index(model_dir, corpus_file, saved):
    flags = ["otter", "--where", "Date>=2024-07", "--json"]
    hits = run("search", model_dir, corpus_file, *flags).json["hits"]
    assert len(hits) == 10
    for hit in hits:
        assert (hit["id"], hit["label"], hit["date"], hit["text"]) == ROWS[hit["document"]]
        assert hit["label"] == "river" and hit["date"] >= "2024-07"
    assert run("search", model_dir, saved, *flags).json["hits"] == hits
    nothing = run("search", model_dir, saved, "zzyzx")
    assert (nothing.code, nothing.out) == (0, "") and "No document" in nothing.err
    assert run("search", model_dir, saved, "otter", "--topic", 0).code == 2


def test_the_index_of_a_folder_can_be_saved_inside_it(model_dir, corpus_file, tmp_path):
    shutil.copy(corpus_file, tmp_path)
    for _ in range(2):
        result = run("search", model_dir, tmp_path, "--save-index", tmp_path / "index")
        assert result.code == 0 and "240 documents" in result.err


def test_the_commands_give_what_python_does(model_dir, saved):
    index = spacy.load(model_dir).get_pipe("sense_topics").index([row[3] for row in ROWS])
    flags = ["--sort", "left", "--sample", 5, "--seed", 3, "--show", "label"]
    lines = run("concordance", model_dir, saved, "Ban*", *flags).out.splitlines()
    expected = index.concordance("ban*", sort="left", sample=5, seed=3)
    assert [[line.split()[0], *line.split()[-2:]] for line in lines] == [
        [str(row.document), row.sense, ROWS[row.document][1]] for row in expected
    ]
    found = run("collocations", model_dir, saved, "bank", "--left", 1, "-n", 3, "--json").json
    assert found["collocations"] == list(map(asdict, index.collocations("bank", 3, left=1)))
    flags = ["--by", "date", "--period", "quarter", "--json"]
    counts = index.frequencies("bank", [row[2] for row in ROWS], period="quarter", total=True)
    found = run("frequencies", model_dir, saved, "bank", *flags).json
    assert found["frequencies"] == list(map(asdict, counts))
    assert [row.count for row in counts if row.sense == "all"] == [80] * 4


def test_an_export_has_the_input_s_columns_and_its_text_stays_text(model_dir, tmp_path):
    source = tmp_path / "in.csv"
    source.write_text(
        "Published,left,code,text\n13/02/2020,3,007,=1+1 bank @x\n1/3/2021,4,8,a bank\n"
    )
    for name in ("out.xlsx", "out.xlsx", "out.csv"):  # A command may replace its own output.
        flags = ["--date-column", "published", "--where", "published<2021", "-o", tmp_path / name]
        assert run("concordance", model_dir, source, "bank", *flags).code == 0
    header, cells = load_workbook(tmp_path / "out.xlsx").active.rows
    row = {name.value: cell for name, cell in zip(header, cells, strict=True)}
    assert (row["left"].value, row["left"].data_type) == ("=1+1 ", "s")
    assert (row["input_left"].value, row["code"].value) == (3, "007")
    (line,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (line["left"], line["Published"]) == ("'=1+1 ", "2020-02-13")


def test_no_output_replaces_a_user_s_file_or_goes_into_the_model(model_dir, corpus_file, tmp_path):
    (table := tmp_path / "mine.csv").write_text("word,note\nbank,keep\n")
    before = sorted(model_dir.rglob("*")), corpus_file.read_bytes(), table.read_bytes()
    for flag, path, message in [
        ("-o", corpus_file, "also an input"),
        ("-o", table, "did not write it"),
        ("-o", model_dir / "lines.csv", "outside it"),
        ("--save-index", model_dir / "index", "outside it"),
        ("--save-index", tmp_path, "holds something other"),
    ]:
        result = run("collocations", model_dir, corpus_file, "bank", flag, path)
        assert result.code == 1 and message in result.err
    assert before == (sorted(model_dir.rglob("*")), corpus_file.read_bytes(), table.read_bytes())


def test_a_wrong_column_or_pattern_says_why(model_dir, saved):
    assert "It has id, label, date" in run("frequencies", model_dir, saved, "bank", "--by", "x").err
    assert "matches too much" in run("concordance", model_dir, saved, "*").err
