"""Group values as R, pandas and Excel write them, and rows that must not go missing."""

import datetime as dt

import numpy as np
import openpyxl
import pytest

from spacy_sensetopic.readers import Reader, cell_value


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([5, 5.0, "5.0", " 5.00", np.float32(5), np.int8(5)], "5"),
        ([100_000, "1e+05"], "100000"),
        ([True, np.True_, "TRUE", "True"], "true"),
        ([dt.datetime(2024, 2, 1), dt.date(2024, 2, 1)], "2024-02-01"),
        ([None, np.nan, np.float32("nan"), np.datetime64("NaT", "D"), "", "NA", "#N/A"], None),
        *(([text], text) for text in ("None", "Nan", "007", "1.10", "01.0", "5.5", "1e5")),
    ],
)
def test_one_value_however_it_is_written(values, expected):
    assert {cell_value(value) for value in [*values, expected]} == {expected}


def test_labels_and_groups_get_the_rule_but_texts_and_ids_do_not(reader):
    content = "id,rating,age,text\n1.0,5.0,NA,NA\nNA,NA,30.0,5.0\n"
    found = [(r.id, r.label, r.columns["age"], r.text) for r in reader("a.csv", content, ["age"])]
    assert found == [("1.0", "5", None, "NA"), ("NA", None, "30", "5.0")]


def test_a_merged_cell_holds_for_its_rows_and_no_others(tmp_path):
    book = openpyxl.Workbook()
    labels = ["Echo", None, None, "Dot", None]
    for row in [["Survey"], ["review", "category"], *(["It is fine", one] for one in labels)]:
        book.active.append(row)
    for cells in ("A1:B1", "B3:B4", "B6:B7"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    assert [r.label for r in Reader(tmp_path / "a.xlsx")] == ["Echo", "Echo", None, "Dot", "Dot"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('text\n""\none\n""\ntwo, too\n""\n', ["", "one", "", "two, too", ""]),
        ("text\r\none\r\n\r\n\r\ntwo\r\n\r\n", ["one", "", "", "two"]),
        ("text\r\r\none\r\r\ntwo\r\r\nsix\r\r\n", ["one", "two", "six"]),
    ],
    ids=["pandas", "Excel", "doubled line ends"],
)
def test_empty_answers_in_one_column_keep_their_rows(reader, content, expected):
    assert [record.text for record in reader("a.csv", content)] == expected


def test_empty_answers_in_one_column_of_a_workbook_keep_their_rows(tmp_path):
    book = openpyxl.Workbook()
    for cell, value in {"B1": "text", "B2": "one", "B5": "two"}.items():
        book.active[cell] = value
    book.save(tmp_path / "a.xlsx")
    assert [record.text for record in Reader(tmp_path / "a.xlsx")] == ["one", "", "", "two"]
