"""Codebooks and coded rows as people keep them, and the command that reads them."""

import csv
import json

import pytest
from coded_reviews import reviews

from spacy_sensetopic.cli import main
from spacy_sensetopic.codes.files import read_codebook, read_coded
from spacy_sensetopic.readers import InputError, Reader, ReadOptions
from spacy_sensetopic.writers import write_table

BOOK = {"Wi-Fi": ["wifi", "connection drops"], "Price, value": ["price"], "Other": []}
ROWS = ["The wifi is dear", "It is blue", "A fair price"]


def written(tmp_path, content, name="a.csv"):
    (tmp_path / name).write_text(content, "utf-8")
    return tmp_path / name


@pytest.mark.parametrize(
    "content",
    [
        'code,keywords\nWi-Fi,"wifi, connection drops"\n"Price, value",price\nOther,\n',
        'code,keywords\nWi-Fi,wifi,connection drops\n"Price, value",price\nOther\n',
        "Codebook\n\nNo;Name;Definition;Keywords\n1;Wi-Fi;Any fault;wifi | connection drops\n"
        "2;Price, value;Money;price\n3;Other;;\n",
        "Code\tLabel\tKeyword 1\tKeyword 2\n1\tWi-Fi\twifi\tconnection drops\n"
        "2\tPrice, value\tprice\t\n3\tOther\t\t\n",
        json.dumps(BOOK),
    ],
    ids=["plain", "typed", "titled", "columns", "json"],
)
def test_codebooks(tmp_path, content):
    name = "a.json" if content[0] == "{" else "a.csv"
    assert read_codebook(written(tmp_path, content, name)) == BOOK


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("code,keywords\nA,a\n,b\n", "row 3: the code's name is empty"),
        ("code,keywords\nA,a\na,b\n", "row 3: 'a' is there twice"),
        ("Wi-Fi,Price\nwifi,price\nrouter,cost\n", "Head the codes' names"),
        ("code,keywords\n", "has no codes"),
    ],
)
def test_a_bad_codebook_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_codebook(written(tmp_path, content))


@pytest.mark.parametrize(
    "content",
    [
        'text,stars,Codes\n{},1,"Wi-Fi, Price, value"\n{},2,\n{},3,"Price, value"\nNot yet,4,\n',
        "text;code 1;code 2\n{};Wi-Fi;Price, value\n{};none;\n{};Price, value;\n",
        "text;wifi;Price, value;verified\n{};x;X;1\n{};;;1\n{};;yes;0\n",
        "text;code:Wi-Fi;code:Price, value;code_names\n{};1.0;TRUE;A\n{};0.0;FALSE;A\n{};NA;1;A\n",
    ],
    ids=["one cell", "several cells", "ticks", "annotate's own"],
)
def test_coded_rows(tmp_path, content):
    found = read_coded(written(tmp_path, content.format(*ROWS)), list(BOOK), ReadOptions())
    assert found == (ROWS, [["Wi-Fi", "Price, value"], [], ["Price, value"]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,stars,verified\nIt is blue,4,1\n", "no known column.*'stars', 'verified'"),
        ("text,Wi-Fi\nIt is blue,maybe\n", "row 2: 'Wi-Fi' holds 'maybe'"),
        ("text,codes\nIt is blue,\n", "No row .* is coded"),
    ],
)
def test_a_bad_coded_file_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_coded(written(tmp_path, content), list(BOOK), ReadOptions())


def test_from_a_codebook_to_a_table_and_through_a_new_fit(tmp_path, monkeypatch, capsys):
    def run(line, expected=0):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        printed = capsys.readouterr()
        assert stop.value.code == expected, printed.err
        return printed.err if expected else printed.out

    def examples():
        return sum(one["examples"] for one in json.loads(run("code model --json"))["codes"])

    monkeypatch.chdir(tmp_path)
    truth = dict(zip(*reviews(300), strict=True))
    rows = [{"text": text, "codes": "; ".join(own) or "none"} for text, own in truth.items()]
    write_table(({"text": text} for text in truth), "all.xlsx")
    write_table(rows[:80], "coded.xlsx")
    written(tmp_path, "code,keywords\nWi-Fi,wifi\nPrice,price\n", "book.csv")
    train = "train all.xlsx -o model -k 4 --workers 1 --set jtw.max_steps=2 --set hct.iterations=20"
    run(train)
    assert "no known column" in run("code model --codebook book.csv --coded all.xlsx", 1)
    assert "has no codes" in run("code model")
    assert "Precision" in run(
        "code model --codebook book.csv --coded coded.xlsx --doubts 9 all.xlsx"
    )
    with open("doubts.csv", encoding="utf-8-sig") as file:
        doubts = [
            row | {"codes": "; ".join(truth[row["text"]]) or "-"} for row in csv.DictReader(file)
        ]
    write_table(doubts, "doubts.csv")
    assert "You have coded rows" in run("code model all.xlsx --doubts 9", 1)
    run("code model --coded doubts.csv")
    run(train)
    assert examples() == sum(len(truth[row["text"]]) for row in rows[:80] + doubts)
    run("annotate model all.xlsx -o results.xlsx")
    results = list(Reader("results.xlsx", keep=True))
    assert [r.columns["code:Price"] for r in results] == ["Price" in own for own in truth.values()]
