import csv
import gzip
import json
import os
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from gensim_ext.storage import atomic
from spacy_sensetopic import writers
from spacy_sensetopic.readers import Reader

SENSE = {"sense": "bank#1", "start": 0, "end": 4, "name": "bank (shore, edge)", "confidence": 0.9}
ROWS = [
    {"id": None, "text": "", "topic": None, "topics": [0.5, 0.5], "senses": []},
    {
        "id": "7",
        "text": 'bank, "é"\n\u2028中',
        "topic": 1,
        "topics": [0.25, 0.75],
        "senses": [SENSE],
    },
]


def test_jsonl_and_parquet_give_the_rows_back(tmp_path):
    for name in ("a.jsonl.gz", "a.parquet"):
        path = tmp_path / "new" / name
        writers.write_rows([ROWS[:1], [], ROWS[1:]], path, writers.output_format(path))
    lines = gzip.decompress((tmp_path / "new/a.jsonl.gz").read_bytes()).decode().splitlines()
    assert [json.loads(line) for line in lines] == ROWS
    assert pq.read_table(tmp_path / "new/a.parquet").to_pylist() == ROWS


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_csv_has_a_column_a_topic(tmp_path):
    writers.write_rows([ROWS[:1], ROWS[1:]], tmp_path / "a.csv", "csv")
    assert read_csv(tmp_path / "a.csv")[1] == {
        "id": "7",
        "text": ROWS[1]["text"],
        "topic": "1",
        "topic_0": "0.25",
        "topic_1": "0.75",
        "senses": "bank#1",
    }


def test_csv_cells_never_become_formulas(tmp_path):
    risky = ["=1+1", "+1 great", "-2+3", "@home", " =1", "\t1", "\r1", "＝1"]
    safe = ["-1", "-0.5", "a=b", "1+1"]
    rows = [{"text": text, "senses": [{"sense": text}]} for text in risky + safe]
    writers.write_rows([rows], tmp_path / "a.csv", "csv")
    expected = [f"'{text}" for text in risky] + safe
    assert read_csv(tmp_path / "a.csv") == [{"text": text, "senses": text} for text in expected]


@pytest.mark.parametrize("kind", ["jsonl", "csv", "parquet"])
def test_a_failure_leaves_the_earlier_file(tmp_path, kind):
    def batches():
        yield ROWS
        raise KeyboardInterrupt

    (tmp_path / "a").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        writers.write_rows(batches(), tmp_path / "a", kind)
    assert os.listdir(tmp_path) == ["a"] and (tmp_path / "a").read_text() == "earlier"


def test_outputs_are_checked(tmp_path):
    (tmp_path / "in.csv").write_text("text")
    with pytest.raises(FileExistsError, match="also an input"):
        writers.check_output_file(tmp_path / "." / "in.csv", [tmp_path / "in.csv"])
    with pytest.raises(OSError, match="Cannot write"):
        writers.check_output_file(tmp_path / "in.csv" / "out.csv")
    with pytest.raises(ValueError, match=r"'a\.xls'; expected .*\.jsonl"):
        writers.output_format(Path("a.xls"))


@pytest.mark.parametrize("can_swap", [True, False])
def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch, can_swap):
    if not can_swap:
        monkeypatch.setattr(atomic, "_exchange", lambda *_: False)
    for name in ("first", "second"):
        with atomic.atomic_folder(tmp_path / "model") as folder:
            (folder / name).touch()
    with pytest.raises(OSError, match="full"), atomic.atomic_folder(tmp_path / "model") as folder:
        (folder / "third").touch()
        raise OSError("The disk is full")
    assert os.listdir(tmp_path) == ["model"] and os.listdir(tmp_path / "model") == ["second"]


def test_a_docbin_written_in_batches_equals_spacys_own(tmp_path):
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

    from spacy_sensetopic.writers.docbin import docbin_fields, write_docbin

    vocab = Vocab()
    docs = [Doc(vocab, words=words, lemmas=words) for words in (["a", "é"], [], ["a", "b"], ["c"])]
    for number, doc in enumerate(docs):
        doc.cats = {"x": float(number)}
        doc.user_data["matrix"] = np.full((len(doc), 2), number, "f4")
    docs[2].spans["key"] = [docs[2][0:1]]
    write_docbin(map(docbin_fields, [docs[:2], docs[2:]]), tmp_path / "a.spacy")
    written = DocBin(store_user_data=True).from_disk(tmp_path / "a.spacy")
    assert written.to_bytes() == DocBin(store_user_data=True, docs=docs).to_bytes()


@pytest.mark.parametrize(("name", "binary"), [("a.txt", False), ("a.bin.gz", True)])
def test_word2vec_keys_hold_no_spaces(tmp_path, name, binary):
    from gensim.models import KeyedVectors

    from spacy_sensetopic.writers.word2vec import write_word2vec

    vectors = np.arange(6, dtype="f4").reshape(3, 2) / 7
    write_word2vec(["new york", "new_york", "茶#1"], vectors, tmp_path / name, binary=binary)
    loaded = KeyedVectors.load_word2vec_format(str(tmp_path / name), binary=binary)
    assert loaded.index_to_key == ["new_york_", "new_york", "茶#1"]
    np.testing.assert_array_equal(loaded.vectors, vectors)


@pytest.mark.parametrize("name", ["a.xlsx", "a.jsonl"])
def test_any_rows_come_back_as_they_were(tmp_path, name):
    texts = ["=1+1", "#N/A", "_x000D_ \x1b\x9b", "007", "a<b"]
    rows = [{"text": t, "n": np.int64(2), "share": np.nan, "day": date(2024, 2, 1)} for t in texts]
    writers.write_table(iter(rows), tmp_path / name)
    found = [(record.text, record.columns) for record in Reader(tmp_path / name, keep=True)]
    assert found == [(text, {"n": 2, "share": None, "day": "2024-02-01"}) for text in texts]


def test_a_table_without_rows_has_its_header(tmp_path):
    writers.write_table([], tmp_path / "a.csv", ["left", "word"])
    assert (tmp_path / "a.csv").read_text("utf-8-sig") == "left,word\n"
