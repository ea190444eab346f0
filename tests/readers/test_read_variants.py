"""A file as people save it gives the same records as the clean one."""

import bz2
import csv
import datetime as dt
import gzip
import io
import json
import lzma
import unicodedata

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_sensetopic.readers import InputError, Reader, ReadOptions

HEADER = ["id", "label", "date", "text"]
ROWS = [
    ("101", "kitchen", "2024-01-31", "The café kettle boils fast, and it looks good."),
    ("102", "garden", "2024-02-03", 'She said "never again"; the hose split in a week.'),
    ("103", "kitchen", "2024-03-15", "Crème brûlée torch works well.\nIt cost €25 – a bargain."),
    ("104", "office", "2024-04-02", "Müller's chair is naïve in design but sturdy"),
    ("105", "garden", "2024-12-25", "Seeds arrived late, half didn't sprout"),
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
LINES = [row[3].replace("\n", " ") for row in ROWS]


def read(tmp_path, name, content, **options):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [(r.id, r.label, r.date, r.text) for r in Reader(path, ReadOptions(**options))]


def table(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(list(row))
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


FORMATS = {
    "a.csv": table(),
    "a.tsv": table(delimiter="\t"),
    "a.json": json.dumps(RECORDS, ensure_ascii=False, indent=1),
    "a.jsonl": "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS),
    "a.txt": "\n".join(LINES) + "\n",
}
SAVED_AS = {
    "clean": str.encode,
    "utf-8 mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-le unmarked": lambda text: text.encode("utf-16-le"),
    "utf-16-be unmarked": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
    "no last line break": lambda text: text.rstrip().encode(),
    "blank lines": lambda text: f"\n\n{text}\n \n".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2 of utf-16": lambda text: bz2.compress(text.encode("utf-16")),
    "xz": lambda text: lzma.compress(text.encode()),
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("name", [*FORMATS])
def test_encodings_line_ends_and_compression(tmp_path, name, saved_as):
    expected = [(None, None, None, line) for line in LINES] if name == "a.txt" else ROWS
    data = SAVED_AS[saved_as](FORMATS[name])
    assert read(tmp_path, name, data) == expected
    assert read(tmp_path, "no-extension", data) == expected
    assert read(tmp_path, name.upper() + ".gz", gzip.compress(FORMATS[name].encode())) == expected


GRIDS = {
    "title rows": [["Customer reviews, Q1"], ["Exported", "2024-05-01"], [], HEADER, *ROWS],
    "padded titles": [["Reviews", "", "", ""], ["Date", "May", "", ""], HEADER, *ROWS],
    "empty rows": [HEADER, ROWS[0], [], ["", "", "", ""], *ROWS[1:], ["", "", "", ""]],
    "upper-case header": [[name.upper() for name in HEADER], *ROWS],
    "spaced header": [[" ID ", "Label", "Date Posted", "Review Text"], *ROWS],
    "empty outer columns": [["", *row, ""] for row in [HEADER, *ROWS]],
    "repeated header": [HEADER, *ROWS[:2], HEADER, *ROWS[2:]],
    "units and totals": [HEADER, ["#", "", "", ""], *ROWS, ["Total", "5", "", ""]],
    "other order": [row[::-1] for row in [HEADER, *ROWS]],
}


@pytest.mark.parametrize("grid", GRIDS)
def test_table_layouts(tmp_path, grid):
    for delimiter in ",;\t|":
        assert read(tmp_path, "a.csv", table(GRIDS[grid], delimiter=delimiter)) == ROWS
    assert read(tmp_path, "a.xlsx", workbook(Reviews=GRIDS[grid])) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\n" + table(delimiter=";"),
        table(quoting=csv.QUOTE_ALL),
        table(quoting=csv.QUOTE_ALL).replace('","', '", "'),
        table(quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"),
    ],
    ids=["sep line", "all quoted", "space after comma", "backslash"],
)
def test_csv_dialects(tmp_path, text):
    assert read(tmp_path, "a.csv", text) == ROWS


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("header", [[["Respondent", "What did you think of it?", "Shop"]], []])
def test_tables_without_usual_names(tmp_path, header, delimiter):
    text = table([*header, *[(r[0], r[3], r[1]) for r in ROWS]], delimiter=delimiter)
    assert [row[3] for row in read(tmp_path, "a.csv", text)] == [row[3] for row in ROWS]


@pytest.mark.parametrize("header", ["text\n", "Reviews\n", ""])
def test_commas_in_one_unquoted_column_are_text(tmp_path, header):
    assert [row[3] for row in read(tmp_path, "a.csv", header + FORMATS["a.txt"])] == LINES


@pytest.mark.parametrize(
    "top",
    [
        "Reviews\n\ntext\n{}\n",
        "Survey export,\nDate:,2024-05-01\n,\nNr,Meinung\n1,{}\n",
        "name,2019,2020,comment\na,1,2,{}\n",
        "id,text,response_time\n1,{},1500\n",
        "id,text\r\n1,{}" + "\0" * 40 + "\r\n\x1a",
    ],
)
def test_headers_that_look_like_data_and_the_reverse(tmp_path, top):
    rows = read(tmp_path, "a.csv", top.format(LINES[3]))
    assert [row[2:] for row in rows] == [(None, LINES[3])]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("title", ["Customer reviews\n", "Reviews, Q1\n", "Export; May, 2024\n\n"])
def test_a_title_above_a_single_row(tmp_path, title, delimiter):
    text = "Fine; it boils fast, too"
    content = title + table([["id", "text"], ["1", text]], delimiter=delimiter)
    assert read(tmp_path, "a.csv", content) == [("1", None, None, text)]


def test_a_text_saved_as_a_formula_is_not_lost(tmp_path, caplog):
    rows = read(tmp_path, "a.xlsx", workbook(A=[["id", "text"], [1, "=) great"], [2, None]]))
    assert [row[3] for row in rows] == ["=) great", ""] and "no saved value" in caplog.text


def test_unmarked_utf_16_in_other_scripts(tmp_path):
    assert read(tmp_path, "a.txt", "Привет мир\n".encode("utf-16-le"))[0][3] == "Привет мир"
    text = "这个手机很好用，电池也不错。" * 30  # It has none of the zero bytes that show UTF-16.
    with pytest.raises(InputError, match="--encoding"):
        read(tmp_path, "a.txt", f"{text}\n".encode("utf-16-le"))
    assert read(tmp_path, "a.txt", text.encode("utf-16-le"), encoding="utf-16")[0][3] == text


def test_quotation_marks_in_unquoted_tsv_swallow_no_rows(tmp_path):
    texts = ['"Never again', "It is fine", 'the screen is 15"', '"Great" she said']
    text = "id\ttext\n" + "".join(f"{i}\t{text}\n" for i, text in enumerate(texts))
    assert [row[3] for row in read(tmp_path, "a.tsv", text)] == texts


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl"])
def test_very_long_cells(tmp_path, name):
    long = "a lông, “long” text " * 60_000 + "end"
    rows = read(tmp_path, name, FORMATS[name].replace("arrived late", long))
    assert rows == [*ROWS[:4], (*ROWS[4][:3], ROWS[4][3].replace("arrived late", long))]


def test_a_legacy_byte_after_a_megabyte_of_ascii(tmp_path):
    data = b"plain words here\n" * 70_000 + "The café".encode("cp1252")
    assert read(tmp_path, "a.txt", data)[-1][3] == "The café"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Their crème brûlée is the best thing on the menu"),
        ("mac-roman", "Très bon café à emporter, déjà payé"),
        ("cp1252", "I didn’t like it – the “new” model costs £40."),
        ("cp1252", "Très bon produit, livré à temps, je suis ravi de cet achat."),
        ("cp1252", "Die Größe der Tür ist schön, aber das Öl fehlt"),
        ("cp1250", "Zażółć gęślą jaźń, bardzo dobry produkt, dziękuję"),
        ("cp1251", "Очень хороший товар, спасибо продавцу"),
        ("koi8-r", "Очень хороший товар, спасибо продавцу"),
        ("gb18030", "这个手机很好用，电池也不错"),
        ("cp932", "これはとても良い製品です"),
    ],
)
def test_legacy_encodings_are_detected_with_a_warning(tmp_path, caplog, encoding, text):
    assert read(tmp_path, "a.txt", text.encode(encoding))[0][3] == text
    assert "--encoding" in caplog.text


COLUMNS = {name: [record[name] for record in RECORDS] for name in HEADER}
JSON_LAYOUTS = {
    "under a key": {"tags": ["a", "b"], "message": "ok", "result": {"items": RECORDS}},
    "lists by column": COLUMNS,
    "pandas columns": {name: dict(enumerate(values)) for name, values in COLUMNS.items()},
    "pandas split": {"columns": HEADER, "index": [0, 1, 2, 3, 4], "data": ROWS},
    "by id": {r[0]: {"label": r[1], "date": r[2], "text": r[3]} for r in ROWS},
    "nested": [
        {"id": int(r[0]), "text": r[3], "meta": {"label": r[1], "date": r[2]}} for r in ROWS
    ],
    "keys in mixed case": [
        RECORDS[0],
        *({k.title(): v for k, v in r.items()} for r in RECORDS[1:]),
    ],
    "not a number": [{**record, "price": float("nan")} for record in RECORDS],
}


@pytest.mark.parametrize("layout", JSON_LAYOUTS)
def test_json_layouts(tmp_path, layout):
    for indent in (None, 2):
        assert read(tmp_path, "a.json", json.dumps(JSON_LAYOUTS[layout], indent=indent)) == ROWS


def test_json_and_json_lines_under_each_others_extension(tmp_path):
    assert read(tmp_path, "a.json", FORMATS["a.jsonl"]) == ROWS
    assert read(tmp_path, "a.jsonl", FORMATS["a.json"]) == ROWS
    assert read(tmp_path, "a.jsonl", "".join(json.dumps(r, indent=1) for r in RECORDS)) == ROWS
    assert read(tmp_path, "a.json", json.dumps(RECORDS[0])) == ROWS[:1]
    assert [row[3] for row in read(tmp_path, "a.json", json.dumps(LINES))] == LINES


def test_json_values_that_cross_a_read_block(tmp_path):
    records = [{"id": 10**9 + i, "ok": True, "text": f"é {i} " * (i % 7 + 1)} for i in range(9000)]
    rows = read(tmp_path, "a.json", json.dumps(records))
    assert rows == [(str(r["id"]), None, None, r["text"].strip()) for r in records]


def test_half_an_emoji_is_replaced(tmp_path):
    assert read(tmp_path, "a.jsonl", '{"text": "nice \\ud83d"}')[0][3] == "nice \ufffd"


def test_typed_cells_in_xlsx_and_parquet(tmp_path):
    typed = [(float(r[0]), r[1], dt.datetime.fromisoformat(r[2]), r[3]) for r in ROWS]
    escaped = [(*row[:3], row[3].replace("\n", "_x000D_\n")) for row in typed]
    book = workbook(Notes=[["Notes"], ["Made for the test"]], Data=[HEADER, *escaped], Blank=[])
    assert read(tmp_path, "a.xlsx", book) == ROWS
    ids, labels, dates, texts = zip(*typed, strict=True)
    columns = {
        "id": ids,
        "meta": [{"label": label} for label in labels],
        "date": pa.array(dates, pa.timestamp("ns")),
        "text": [text.encode() for text in texts],
        "embedding": [[0.5, 1.0]] * 5,
    }
    data = io.BytesIO()
    pq.write_table(pa.table(columns), data, row_group_size=2)
    assert read(tmp_path, "a.parquet", data.getvalue()) == ROWS
    assert read(tmp_path, "export", data.getvalue()) == ROWS


def test_docbin_gives_text_category_and_user_data(tmp_path):
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

    docs = [Doc(Vocab(), words=row[3].split(" ")) for row in ROWS]
    for doc, row in zip(docs, ROWS, strict=True):
        doc.cats = {"other": 0.1, row[1]: 0.9}
        doc.user_data.update({"id": row[0], ("._.", "date", None, None): row[2]})
    assert read(tmp_path, "a.spacy", DocBin(docs=docs, store_user_data=True).to_bytes()) == ROWS


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    texts=st.lists(st.text('ab é,;"\n\t|', max_size=12).map("x{}x".format), min_size=1, max_size=6),
    delimiter=st.sampled_from(",;\t"),
)
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, texts, delimiter):
    text = table([("id", "text"), *enumerate(texts)], delimiter=delimiter)
    rows = read(tmp_path_factory.getbasetemp(), "property.csv", text)
    assert [row[3] for row in rows] == texts
