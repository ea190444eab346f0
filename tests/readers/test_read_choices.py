"""What the reader chooses, and what it says when it cannot or when a row is broken."""

import gzip
import io
import os
import re
import sys
import threading
import tracemalloc

import openpyxl
import pytest

from spacy_sensetopic.readers import InputError, Reader, ReadOptions


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def texts(records):
    return [record.text for record in records]


def test_an_ambiguous_text_column_lists_the_columns_and_the_flag(reader):
    content = "pros,cons,n\nit is very light,the lid is loose,1\n"
    with pytest.raises(InputError, match=r"(?s)'pros' or 'cons'.*--text-column.*3\. n, such"):
        list(reader("a.csv", content))
    for column in ("CONS", "2"):
        assert texts(reader("a.csv", content, text_column=column)) == ["the lid is loose"]
    with pytest.raises(InputError, match=r"(?s)--label-column is 'stars'.*1\. pros"):
        list(reader("a.csv", content, text_column="cons", label_column="stars"))


@pytest.mark.parametrize(
    "content",
    [
        "review,comment\nit is very light,the lid is loose\n",
        "text,text\nit is very light,the lid is loose\n",
        "notes,story\nsee below,once upon a time there was a very small kettle\n",
        "n,shop\n1,north\n2,north\n3,north\n",
    ],
)
def test_the_text_column_is_not_guessed(reader, content):
    with pytest.raises(InputError, match="--text-column"):
        list(reader("a.csv", content))


def test_usual_exports_need_no_flags(reader):
    content = (
        "Topic,Sentiment,UserId,TweetId,TweetDate,TweetText\n"
        "tea,good,7,126415614616154112,Tue Oct 18 21:53:25 +0000 2011,So warm today\n"
        "tea,bad,7,126415614616154113,,\n"
    )
    first, second = reader("a.csv", content)
    assert (first.id, first.label, first.text) == ("126415614616154112", "tea", "So warm today")
    assert first.date == "2011-10-18T21:53:25+00:00"
    assert (second.text, second.date, second.line) == ("", None, 3)
    assert next(iter(reader("a.csv", content, label_column="none"))).label is None
    assert (
        texts(reader("a.csv", "甲,乙\n1,这个手机很好用\n2,电池也不错啊\n"))[0] == "这个手机很好用"
    )


def test_header_row_overrides(reader):
    content = "good,fine kettle\nbad,loose lid\n"
    assert texts(reader("a.csv", content, header_row=0, text_column="2")) == [
        "fine kettle",
        "loose lid",
    ]
    assert texts(reader("a.csv", content, header_row=1, text_column="2")) == ["loose lid"]


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("a.csv", 'id,text\n1,"one\nmore"\n2,an, extra\n3,last\n', 4, "found 3 cells, expected 2"),
        ("a.csv", "id,text\n1,one\nloose\n3,last\n", 3, "found 1 cell, expected 2"),
        ("a.csv", 'id,text\n1,one\n2,"never closed\n3,last\n', 3, "quotation mark"),
        ("a.csv", 'id,text\n1,one\n2,"never closed\n3,"last"\n', 3, "quotation mark"),
        ("a.jsonl", '{"text": "one"}\n\n{"text": "cut\n{"text": "last"}\n', 3, "not valid JSON"),
        ("a.jsonl", '{"text": "cut\n{"text": "one"}\n{"text": "last"}\n', 1, "not valid JSON"),
        ("a.jsonl", '{"text": "one"}\n{"id": 2}\n{"text": "last"}\n', 2, "no 'text' field"),
        ("a.jsonl", '{"text": "one"}\n{"text": [1.5]}\n{"text": "last"}\n', 2, "expected a string"),
        ("a.jsonl", '["a", "b"]\n"one"\n"last"\n', 1, "expected an object"),
        ("a.txt", f"one {'é à ' * 2000}\n".encode() + b"caf\xe9\nlast\n", 2, "not valid utf-8"),
    ],
    ids=range(10),
)
def test_a_broken_row_is_reported_and_skipped_only_on_request(reader, name, content, line, cause):
    with pytest.raises(InputError, match=f"(?s){name}, line {line}: .*{cause}.*--skip-bad-rows"):
        list(reader(name, content))
    lenient = reader(name, content, skip_bad_rows=True)
    for _ in range(2):
        assert [text[:3] for text in texts(lenient)] == ["one", "las"]
        assert lenient.skipped == 1 and lenient.problems[0].startswith(f"{name}, line {line}: ")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '[\n{"text": "one"},\n{"text": oops}\n]', "line 3: not valid JSON"),
        ("a.json", '[{"text": "one"}\n', "line 2: not valid JSON"),
        ("a.json", '{"a": [{"text": "x"}], "b": [{"text": "y"}]}', "'a', 'b'. Choose one with"),
        ("a.txt.gz", gzip.compress(b"some words\n" * 99)[:-9], "damaged or incomplete gzip"),
        ("a.xlsx", b"PK\x03\x04 and no more", "not a readable xlsx"),
        ("a.parquet", b"PAR1 and no more", "not a readable Parquet"),
        ("a.spacy", b"no DocBin", "not a readable DocBin"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "Save it as xlsx or CSV"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01", "is not text"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
def test_an_unreadable_file_is_named_even_when_skipping(reader, name, content, message):
    with pytest.raises(InputError, match=f"{re.escape(name)}.*{message}"):
        list(reader(name, content, skip_bad_rows=True))


def test_two_sheets_of_text_need_the_flag(tmp_path):
    book = openpyxl.Workbook()
    for sheet, text in [(book.active, "one"), (book.create_sheet("May"), "two")]:
        sheet.append(["text"])
        sheet.append([text])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"'Sheet', 'May'.*--sheet"):
        list(Reader(tmp_path / "a.xlsx"))
    assert texts(Reader(tmp_path / "a.xlsx", ReadOptions(sheet="may"))) == ["two"]


def dates(reader, values, **options):
    content = "text;date\n" + "".join(f"some words;{value}\n" for value in values)
    return [record.date for record in reader("a.csv", content, **options)]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2024-02-01T10:30:00Z", "2024-02-01T10:30:00+00:00"),
        ("2024/02/01 10:30:00 AM GMT+1", "2024-02-01T10:30:00+01:00"),
        ("2024/2/1", "2024-02-01"),
        ("2024年2月1日", "2024-02-01"),
        ("20240201", "2024-02-01"),
        ("01.02.2024", "2024-02-01"),
        ("31/01/24 3:05 PM", "2024-01-31T15:05:00"),
        ("1/31/2024", "2024-01-31"),
        ("1 Feb 2024", "2024-02-01"),
        ("February 1st, 2024", "2024-02-01"),
        ("Feb 2024", "2024-02"),
        ("2024-02", "2024-02"),
        ("2024", "2024"),
        ("45323", "2024-02-01"),
        ("1706783400", "2024-02-01T10:30:00+00:00"),
        ("1706783400000", "2024-02-01T10:30:00+00:00"),
        ("N/A", None),
    ],
)
def test_dates(reader, value, expected):
    assert dates(reader, [value]) == [expected]


def test_the_order_of_day_and_month_comes_from_the_whole_column(reader):
    assert dates(reader, ["01/02/2024"] * 500 + ["13/02/2024"])[0] == "2024-02-01"
    assert dates(reader, ["01/02/2024"] * 500 + ["02/13/2024"])[0] == "2024-01-02"
    assert dates(reader, ["01/02/2024"], date_format="mdy") == ["2024-01-02"]
    assert dates(reader, ["2024|32"], date_format="%Y|%j") == ["2024-02-01"]
    with pytest.raises(InputError, match=r"line 3: .*'02/13/2024' is not a date in the form dmy"):
        dates(reader, ["13/02/2024", "02/13/2024"], date_column="date")


def test_dates_are_never_guessed(reader, caplog):
    message = r"line 2, the date '01/02/2024' can be 2024-01-02 or 2024-02-01.*--date-format"
    assert dates(reader, ["01/02/2024"]) == [None]
    assert re.search(message, caplog.text)
    with pytest.raises(InputError, match=message):
        dates(reader, ["01/02/2024"], date_column="date")
    with pytest.raises(InputError, match="'March 5' is not a date"):
        dates(reader, ["March 5"], date_column="date")


def test_a_document_a_line_a_paragraph_or_a_file(reader):
    content = "one\ntwo\n \n\nthree\n"
    assert [(r.text, r.line) for r in reader("a.txt", content)] == [
        ("one", 1),
        ("two", 2),
        ("three", 5),
    ]
    assert texts(reader("a.txt", content, split="paragraph")) == ["one\ntwo", "three"]
    assert texts(reader("a.txt", content, split="file")) == [content.strip()]


@pytest.mark.parametrize(
    "first", ["Thanks, comments welcome", "[1] A footnote", "{name} wrote", '{"a": 1} is JSON']
)
def test_prose_is_not_taken_for_a_table(reader, first):
    assert texts(reader("a.txt", f"{first}\nand more, too\n")) == [first, "and more, too"]


def test_a_folder_gives_ids_and_labels_and_names_what_it_leaves_out(tmp_path, caplog):
    files = {
        "tea/10": "ten\nlines",
        "tea/2.txt": "two",
        ".git/x": "no",
        "~$a.xlsx": "",
        "a.pdf": "",
    }
    for name, content in files.items():
        write(tmp_path / name, content)
    assert [(r.id, r.label, r.text) for r in Reader(tmp_path)] == [
        ("tea/2.txt", "tea", "two"),
        ("tea/10", "tea", "ten\nlines"),
    ]
    assert "a.pdf" in caplog.text
    write(tmp_path / "milk/2.txt", "two")
    labels = [record.label for record in Reader([tmp_path / "milk", tmp_path / "tea"])]
    assert labels == ["milk", "tea", "tea"]


def test_patterns_and_missing_files(tmp_path):
    for name in ["a/part10.txt", "a/part2.txt", "b [1].txt"]:
        write(tmp_path / name, name)
    assert texts(Reader(f"{tmp_path}/**/part*.txt")) == ["a/part2.txt", "a/part10.txt"]
    assert texts(Reader([tmp_path / "b [1].txt"] * 2)) == ["b [1].txt"]
    for name, message in [("c.txt", "does not exist"), ("*.csv", "No file matches")]:
        with pytest.raises(InputError, match=message):
            Reader(tmp_path / name)


def test_standard_input_can_be_read_twice(monkeypatch):
    data = gzip.compress("ID;Text\n1;déjà vu\n".encode("utf-16"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    piped = Reader("-")
    assert texts(piped) == texts(piped) == ["déjà vu"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=write, args=(tmp_path / "pipe", "one\ntwo"), daemon=True).start()
    assert texts(Reader(tmp_path / "pipe")) == ["one", "two"]


@pytest.mark.parametrize(
    ("name", "start", "row", "end"),
    [
        ("a.csv", "id,text\n", "1,%s\n", ""),
        ("a.jsonl", "", '{"text": "%s"}\n', ""),
    ],
)
def test_reading_streams(reader, name, start, row, end):
    records = reader(name, start + row % ("word " * 1000) * 4000 + end)
    tracemalloc.start()
    try:
        assert sum(1 for _ in records) >= 4000
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < os.path.getsize(name) / 2
