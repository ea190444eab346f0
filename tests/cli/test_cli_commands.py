"""The commands that read a model, compared with spaCy and Gensim used directly."""

import csv
import json
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest
import spacy
from cli_support import QUICK, SUBJECTS, rows, run
from gensim.models import CoherenceModel, KeyedVectors
from spacy.tokens import Doc, DocBin

from spacy_sensetopic.cli.annotator import Annotator, Task
from spacy_sensetopic.cli.app import COMMANDS
from spacy_sensetopic.readers import Record

RIVER = "The otter swam to the bank of the river, past the reed and the willow."
MONEY = "=The teller at the bank took a deposit of cash for the loan account."
TEXTS = [RIVER, "", MONEY, "the of and"]


@pytest.fixture(scope="module")
def nlp(model_dir):
    return spacy.load(model_dir)


@pytest.fixture
def new_file(tmp_path):
    records = [
        {"id": i, "label": "x", "date": "1 Feb 2024", "text": t} for i, t in enumerate(TEXTS)
    ]
    (tmp_path / "new.json").write_text(json.dumps(records))
    return tmp_path / "new.json"


def test_inspect(corpus_file):
    result = run("inspect", corpus_file, "--json").json
    assert result["documents"] == 240
    assert result["sample"] == [row[3] for row in rows(5)]
    assert result["labels"] == dict.fromkeys(SUBJECTS, 80)
    assert result["dates"] == {"first": "2024-01-15", "last": "2024-12-15"}
    assert "text column:  'text' (by its name)" in run("inspect", corpus_file).out


def test_the_version_needs_no_command():
    result = run("--version")
    assert result.code == 0 and result.out.startswith("spacy-sensetopic ")


def test_a_printed_output_is_all_that_is_printed(corpus_file):
    for flags in ([], ["--json"]):
        lines = run("prepare", corpus_file, "-o", "-", *flags).out.splitlines()
        assert [json.loads(line)["id"] for line in lines] == [row[0] for row in rows()]


def test_inspect_prints_no_terminal_codes_and_reports_skipped_rows(tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,\x1b[31mred\n2,a,b\n")
    assert run("inspect", tmp_path / "a.csv").code == 1
    result = run("inspect", tmp_path / "a.csv", "--skip-bad-rows")
    assert "\\x1b[31mred" in result.out and "a.csv, line 3" in result.err


def test_help_and_inspect_import_nothing_heavy_and_are_quiet_in_a_pipe():
    script = (
        "import sys; from spacy_sensetopic.cli import main\n"
        "try: main(['inspect', '-', '--json'])\n"
        "finally: assert not {'spacy', 'torch', 'gensim', 'numba', 'numpy'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], input=b"one\ntwo\n", capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert json.loads(done.stdout)["sample"] == ["one", "two"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_whose_flags_exist(command):
    result = run(command, "--help")
    lines = [line for line in result.out.splitlines() if f"sensetopic {command} " in line][1:]
    assert result.code == 0 and lines
    options = result.out.partition("Options:")[2]
    for line in lines:
        assert all(word in options for word in shlex.split(line) if word.startswith("--"))


def test_topics_are_the_planted_ones_under_the_models_numbers(model_dir, nlp):
    topics = run("topics", model_dir, "--words", 5, "--json").json["topics"]
    hct = nlp.get_pipe("sense_topics").hct
    for topic in topics:
        assert topic["words"][0] == hct.show_topic(topic["topic"], 1)[0][0]
        assert any(set(topic["words"]) <= {"bank", *words.split()} for words in SUBJECTS.values())
    assert sum(topic["share"] for topic in topics) == pytest.approx(1, abs=1e-4)
    assert ", ".join(topics[0]["words"]) in run("topics", model_dir).out


def test_senses(model_dir):
    senses = run("senses", model_dir, "Bank", "--json").json["senses"]
    assert [sense["count"] for sense in senses] == [160, 160]
    assert "[bank]" in run("senses", model_dir, "bank").out
    assert run("senses", model_dir, "--json").json["words"][0]["word"] == "bank"
    unknown = run("senses", model_dir, "banc")
    assert unknown.code == 1 and "Similar words: bank" in unknown.err
    assert "bank" in run("senses", model_dir, "apollo", "--missing-ok").out


@pytest.mark.parametrize("measure", ["c_npmi", "c_v"])
def test_coherence_is_gensims(model_dir, corpus_file, nlp, measure):
    result = run("coherence", model_dir, corpus_file, "--measure", measure, "--json").json
    hct = nlp.get_pipe("sense_topics").hct
    words = [row[3].lower().replace(".", "").split() for row in rows()]
    texts = [[word for word in text if word not in ("the", "of")] for text in words]
    expected = CoherenceModel(
        model=hct, texts=texts, dictionary=hct.id2word, coherence=measure, topn=10, processes=1
    )
    found = [topic["coherence"] for topic in result["topics"]]
    assert found == pytest.approx(expected.get_coherence_per_topic(), abs=1e-4)


def test_coherence_on_a_sample_says_so(model_dir, corpus_file):
    assert (
        "on a sample of 100 words"
        in run("coherence", model_dir, corpus_file, "--max-tokens", 100).out
    )


def test_labels_and_dates_reach_the_model(nlp):
    summary = nlp.get_pipe("sense_topics").summary
    assert sorted(summary.sample.labels.names) == sorted(SUBJECTS)
    assert [name[:7] for name in summary.sample.dates.by_period("month").names] == [
        f"2024-{month:02d}" for month in range(1, 13)
    ]


@pytest.mark.parametrize("measure", ["c_npmi", "c_v"])
def test_coherence_names_the_words_that_the_text_lacks(model_dir, tmp_path, measure):
    (tmp_path / "a.txt").write_text(f"{SUBJECTS['music']}\nguitar drum\n")
    topics = run("coherence", model_dir, tmp_path / "a.txt", "--measure", measure, "--json").json[
        "topics"
    ]
    assert sorted(topic["coherence"] is None for topic in topics) == [False, True, True]
    assert all(t["missing"] == (t["words"] if t["coherence"] is None else []) for t in topics)
    out = run("coherence", model_dir, tmp_path / "a.txt").out
    missing = out.partition("missing from the text")[2]
    assert all(word in missing for topic in topics for word in topic["missing"])
    assert not {"nan", "inf"} & set(out.split())


def test_compare_scores_the_topics_that_train_finds(model_dir, corpus_file, tmp_path):
    plot = tmp_path / "counts.png"
    result = run("compare", corpus_file, "--topics", "9,3", *QUICK, "--plot", plot, "--json").json
    three, nine = result["results"]
    trained = run("coherence", model_dir, corpus_file, "--json").json
    assert (three["coherence"], three["diversity"]) == (trained["coherence"], trained["diversity"])
    assert nine["topics"] == 9 and nine["diversity"] < three["diversity"]
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_annotate_gives_one_row_a_document_in_every_format(model_dir, nlp, new_file, tmp_path):
    for name in ("a.jsonl", "a.parquet", "a.csv"):
        result = run("annotate", model_dir, new_file, "-o", tmp_path / name, "--vectors", "--json")
        assert result.json["documents"] == 4
    lines = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    for table in (lines, pq.read_table(tmp_path / "a.parquet").to_pylist()):
        assert [(r["id"], r["label"], r["date"], r["text"]) for r in table] == [
            (str(i), "x", "2024-02-01", text) for i, text in enumerate(TEXTS)
        ]
        assert [row["topic"] is None for row in table] == [False, True, False, True]
        for row, doc in zip(table, nlp.pipe(TEXTS), strict=True):
            for name in ("topics", "sense_vector", "context_vector"):
                np.testing.assert_allclose(row[name], doc._.get(name), atol=1e-6)
            assert row["senses"] == [
                {
                    "sense": t._.sense,
                    "start": t.idx,
                    "end": t.idx + 4,
                    "name": t._.sense_name,
                    "confidence": round(t._.sense_confidence, 3),
                }
                for t in doc
                if t.text == "bank"
            ]
    assert lines[0]["senses"][0]["sense"] != lines[2]["senses"][0]["sense"]
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))
    assert [row["text"] for row in table] == [RIVER, "", f"'{MONEY}", "the of and"]
    assert float(table[2]["topic_1"]) == lines[2]["topics"][1]
    printed = run("annotate", model_dir, new_file, "-o", "-", "--vectors").out
    assert [json.loads(line) for line in printed.splitlines()] == lines


def test_annotating_a_docbin_keeps_its_tokens_and_annotations(model_dir, nlp, tmp_path):
    vocab = spacy.vocab.Vocab()
    doc = Doc(vocab, words=["Otter", "bank", "river's"], lemmas=["a", "b", "c"])
    doc.user_data["id"] = "first"
    DocBin(docs=[doc, Doc(vocab)], store_user_data=True).to_disk(tmp_path / "in.spacy")
    assert run("annotate", model_dir, tmp_path / "in.spacy", "-o", tmp_path / "out.spacy").code == 0
    first, empty = DocBin().from_disk(tmp_path / "out.spacy").get_docs(nlp.vocab)
    expected = nlp(Doc(nlp.vocab, words=["Otter", "bank", "river's"]))
    assert [token.lemma_ for token in first] == ["a", "b", "c"] and len(empty) == 0
    assert first.user_data["id"] == "first" and first[0]._.sense == "otter#0"
    np.testing.assert_array_equal(first._.context_vectors, expected._.context_vectors)


def test_annotation_forgets_new_words_and_gives_the_same_rows(model_dir):
    nlp = spacy.load(model_dir)
    annotator = Annotator(nlp, Task(component="sense_topics"))
    for number in range(200_001):  # as if it had read this many rare words
        nlp.vocab.strings.add(f"word{number}")
    batches = [[Record(f"{RIVER} rare{i}x{j}") for j in range(9)] for i in range(3)]
    size = len(nlp.vocab.strings)
    forgetful = list(map(annotator, batches))
    assert len(nlp.vocab.strings) == size
    assert list(map(Annotator(nlp, Task(component="sense_topics")), batches)) == forgetful
    assert len(nlp.vocab.strings) > size


def test_vectors_load_in_gensim(model_dir, nlp, tmp_path):
    assert run("vectors", model_dir, "-o", tmp_path / "words.txt").code == 0
    assert run("vectors", model_dir, "--senses", "-o", tmp_path / "senses.bin").code == 0
    words = KeyedVectors.load_word2vec_format(tmp_path / "words.txt")
    senses = KeyedVectors.load_word2vec_format(tmp_path / "senses.bin", binary=True)
    expected = nlp.get_pipe("sense_topics").keyed_vectors()
    np.testing.assert_array_equal(words[expected.index_to_key], expected.vectors)
    river, money = (next(t._.sense for t in nlp(x) if t.text == "bank") for x in (RIVER, MONEY))
    assert senses.similarity(river, "otter#0") > senses.similarity(money, "otter#0")


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("inspect nowhere.csv", 1, "does not exist"),
        ("inspect empty.txt", 1, "Found no documents in empty.txt"),
        ("inspect a.txt --format word", 2, "expected one of text, csv"),
        ("topics nowhere", 1, "sensetopic train"),
        ("topics .", 1, "holds no spaCy pipeline"),
        ("topics damaged", 1, "damaged"),
        ("topics MODEL --component other", 1, "are sense_topics"),
        ("annotate MODEL a.txt -o a.xls", 1, "expected a name ending in"),
        ("annotate MODEL a.txt -o a.txt --output-format csv", 1, "also an input"),
        ("annotate MODEL a.txt -o out.csv --actors 2", 2, "Also pass --ray"),
        ("code MODEL a.txt --doubts 2 -o out.spacy", 1, "name a table"),
        ("vectors MODEL -o .", 1, "is a folder"),
        ("compare a.txt --topics many", 2, "such as 10,20,50"),
        ("train a.txt", 2, "--output"),
        ("train a.txt -o out --topics 0", 2, "--topics"),
        ("train a.txt -o out --lang klingon", 1, "such as en, de"),
        ("train a.txt -o out --base nowhere", 1, "spacy download"),
        ("train a.txt -o out --lemmas --lang xx", 1, "--base"),
        ("train a.txt -o out --set colour=red", 1, "num_topics"),
        ("train a.txt -o out --set window=wide", 1, "window"),
        ("train a.txt -o out --set hct.colour=red", 1, "colour"),
        ("train a.txt -o out --device tpu", 1, "auto, cpu or cuda"),
        ("train a.txt -o out", 1, "vocabulary has 0 words"),
        ("train a.txt -o a.txt/out", 1, "Cannot write"),
        ("train a.txt -o . --overwrite", 1, "working folder"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_nothing(
    model_dir, tmp_path, monkeypatch, command, code, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("the of and\n")
    (tmp_path / "empty.txt").touch()
    if "damaged" in command:
        shutil.copytree(model_dir, "damaged")
        next((tmp_path / "damaged/sense_topics").glob("*.npy")).write_bytes(b"")
    before = sorted(tmp_path.iterdir())
    result = run(*(model_dir if word == "MODEL" else word for word in command.split()))
    assert (result.code, result.out) == (code, "")
    assert message in result.err
    assert sorted(tmp_path.iterdir()) == before
