"""Where a guess could be wrong the reader asks or warns, and a bad cell costs only itself."""

import csv
import datetime as dt
import io
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from spacy_sensetopic.readers import InputError, Reader

ANSWERS = [f"The wait at till {number} was much too long." for number in range(6)]


def texts(records):
    return [record.text for record in records]


def as_csv(rows):
    file = io.StringIO()
    csv.writer(file).writerows(rows)
    return file.getvalue()


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (r'1,"In D:\music\new"|2,"A \"hit\" song"', [r"In D:\music\new", 'A "hit" song']),
        (r'1,"In D:\\music"|2,"A \"hit\" song"', [r"In D:\music", 'A "hit" song']),
        (r'1,"In D:\music\"|2,"On \\server"', ["In D:\\music\\", r"On \\server"]),
        (r'1,"\\server\share is \"full\""', [r'\\server\share is "full"']),
        (r'1,"Meh :\ a \"hit\""', [r'Meh :\ a "hit"']),
        ("1,fine|" * 1200 + r'2,"A \"hit\" song"', ["fine"] * 1200 + ['A "hit" song']),
    ],
    ids=range(6),
)
def test_backslashes_survive(reader, rows, expected):
    assert texts(reader("a.csv", "id,text\n" + rows.replace("|", "\n"))) == expected


def test_a_backslash_that_may_be_an_escape_is_warned_of(reader, caplog):
    content = "id\ttext\n1\t" + r"Say \"hi\" to \\all"
    assert texts(reader("a.tsv", content)) == [r"Say \"hi\" to \\all"]
    assert "--escape backslash" in caplog.text
    assert texts(reader("a.tsv", content, escape="backslash")) == [r'Say "hi" to \all']


def test_commas_in_a_column_of_prose_never_halve_its_texts(reader):
    lines = ["Warm, but hard to wash", "Light, and it folds", "Soft, thick and wide"]
    assert texts(reader("a.csv", "\n".join(["What buyers said", *lines]))) == lines
    with pytest.raises(InputError, match="--delimiter none"):
        list(reader("a.csv", "\n".join(lines)))
    assert texts(reader("a.csv", "\n".join(lines), delimiter="none", header_row=0)) == lines


def test_one_cell_above_unspaced_commas_is_asked_about(reader):
    lines = ["Warm,but hard to wash", "Light,and it folds", "Soft,thick and wide"]
    content = "\n".join(["Opinions", *lines])
    with pytest.raises(InputError, match="--delimiter none"):
        list(reader("a.csv", content))
    assert texts(reader("a.csv", content, delimiter="none")) == lines


def test_the_quotation_mark_can_be_named(reader):
    content = "Wetter;'Erst Sonne; dann Regen im Land.'\nSport;Das Rennen beginnt am Abend.\n"
    with pytest.raises(InputError, match="--quote"):
        list(reader("a.csv", content, header_row=0))
    assert texts(reader("a.csv", content, header_row=0, quote="'")) == [
        "Erst Sonne; dann Regen im Land.",
        "Das Rennen beginnt am Abend.",
    ]
    assert texts(reader("a.csv", "id,text\n1,'Tis the dogs'\n2,a\n3,b"))[0] == "'Tis the dogs'"


def test_stray_quotation_marks_that_join_rows_are_warned_of(reader, caplog):
    content = 'id,text\n1,"Never again\n2,It is fine\n3,the screen is 15"\n'
    assert len(texts(reader("a.csv", content))) == 1 and "--quote none" in caplog.text
    assert texts(reader("a.csv", content, quote="none"))[::2] == [
        '"Never again',
        'the screen is 15"',
    ]


@pytest.mark.parametrize(
    "header",
    [
        [
            ["RecordedDate", "ResponseId", "Q7"],
            ["Recorded Date", "Response ID", "How was your visit?"],
            [json.dumps({"ImportId": name}) for name in ("recordedDate", "_recordId", "QID7")],
        ],
        [["RecordedDate", "ResponseId", "Q7"], ["Recorded Date", "Response ID", "Your visit?"]],
        [["End Date", "Respondent ID", "How was it?"], ["", "", "Open-Ended Response"]],
        [["End Date", "Respondent ID", "Rate us", ""], ["", "", "Speed", "Price"]],
    ],
    ids=["Qualtrics", "Qualtrics without ids", "SurveyMonkey", "SurveyMonkey matrix"],
)
def test_a_surveys_header_rows_are_not_answers(reader, caplog, header):
    content = as_csv(
        [
            *header,
            *[["2024-05-17", f"R_{i}", a, "ok"][: len(header[0])] for i, a in enumerate(ANSWERS)],
        ]
    )
    found = [(record.date, record.text) for record in reader("a.csv", content)]
    assert found == [("2024-05-17", answer) for answer in ANSWERS]
    assert f"row {len(header)}" in caplog.text and "--header-rows 1" in caplog.text
    kept = reader("a.csv", content, header_rows=1, text_column="3")
    assert len(texts(kept)) == len(ANSWERS) + len(header) - 1


@pytest.mark.parametrize(
    ("header", "first"),
    [
        ("StartDate,Q1\nStart Date,How was your visit?", "2024-05-17"),
        ("Q1,Q2\nWhich shop?,How was your visit?", "north"),
        ("V1,Q1\nFinished,Tell us about your visit", "1"),
        ("Were you served?,How was it?\nResponse,Open-Ended Response", "No"),
    ],
)
def test_a_survey_cut_down_to_two_columns_keeps_its_header_rows(reader, header, first):
    content = f"{header}\n" + as_csv([first, answer] for answer in ANSWERS)
    assert texts(reader("a.csv", content)) == ANSWERS


def test_other_header_rows_can_be_counted(reader):
    content = as_csv([["n", "Q1"], ["Number", "Tell us more"], *enumerate(ANSWERS)])
    assert texts(reader("a.csv", content, header_rows=2)) == ANSWERS


def test_words_above_several_columns_of_numbers_are_a_header_row_but_gaps_are_not(reader):
    rows = [[number, 30 + number, answer] for number, answer in enumerate(ANSWERS)]
    for second, expected in [("Your age?", ANSWERS), ("n/a", ["Tell us more now", *ANSWERS])]:
        content = as_csv([["id", "Q1", "Q2"], ["Number", second, "Tell us more now"], *rows])
        assert texts(reader("a.csv", content)) == expected


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("Shop survey\n\nid,text\n1,fine\n", "row 3 is taken as the header"),
        ("n/a,It did not last a week\n4,fine\n", "row 1 is taken as the header"),
        ("id,text\n1,fine\nid,text\n", "row 3 repeats the header"),
        ("id,text,n\n1,fine,2\nTotal,,2\n", "row 3 holds totals"),
        ("id,text,n\n#,,%\n1,fine,2\n", "go on to row 2"),
    ],
)
def test_every_row_that_is_left_out_is_warned_of(reader, caplog, content, warning):
    assert texts(reader("a.csv", content)) == ["fine"] and warning in caplog.text


def dates(reader, values, **options):
    content = "text;date\n" + "".join(f"some words;{value}\n" for value in values)
    return [record.date for record in reader("a.csv", content, **options)]


def test_a_year_of_two_digits_may_come_first(reader, caplog):
    values = ["23/05/17", "23/06/19"]
    assert dates(reader, values) == [None, None] and "--date-format" in caplog.text
    assert dates(reader, values, date_format="ymd") == ["2023-05-17", "2023-06-19"]
    assert dates(reader, [*values, "98/01/02"])[0] == "2023-05-17"
    assert dates(reader, [*values, "2/01/98"])[0] == "2017-05-23"


@pytest.mark.parametrize("value", ["10:30 01/02/2024", "Mon 01/02/2024", "01 02 2024", "010224"])
def test_no_other_form_lets_the_order_be_guessed(reader, value):
    assert dates(reader, ["2024-05-17", value]) == ["2024-05-17", None]


def test_every_form_of_date_has_the_same_century(reader):
    assert set(dates(reader, ["5-Mar-71", "05.03.71", "March 5, 71"])) == {"1971-03-05"}
    assert set(dates(reader, ["5-Mar-19", "5.3.19"])) == {"2019-03-05"}


def test_a_bad_date_costs_only_itself_unless_its_column_was_named(reader, caplog):
    values = ["2023-05-17", "soon", "2023-06-19"]
    for options in ({}, {"skip_bad_rows": True}):
        assert dates(reader, values, **options) == ["2023-05-17", None, "2023-06-19"]
    assert "line 3: 'soon' is not a date" in caplog.text
    with pytest.raises(InputError, match="line 3: 'soon' is not a date"):
        dates(reader, values, date_column="date")


def test_bad_bytes_cost_only_their_cell(reader, caplog):
    content = b"label,shop,text\ncaf\xe9,\xff,fine\n"
    (record,) = reader("a.csv", content, encoding="utf-8")
    assert (record.label, record.text) == (None, "fine") and "line 2" in caplog.text


def test_a_parquet_date_that_python_cannot_hold_costs_only_itself(reader):
    stamps = pa.array([86_400, 86_400, 10**12], pa.timestamp("s"))
    file = io.BytesIO()
    pq.write_table(pa.table({"text": ANSWERS[:3], "date": stamps, "until": stamps}), file)
    found = [(record.text, record.date) for record in reader("a.parquet", file.getvalue())]
    assert found == list(zip(ANSWERS, [str(dt.date(1970, 1, 2))] * 2 + [None], strict=False))


def test_a_list_is_the_text_only_if_no_sentences_stand_beside_it(reader):
    words = ["we", "took", "the", "night", "train"]
    assert texts(reader("a.json", json.dumps([{"section": "rail trips", "words": words}]))) == [
        "we took the night train"
    ]
    assert texts(reader("a.json", json.dumps([{"story": ANSWERS[0], "words": words}]))) == [
        ANSWERS[0]
    ]


@pytest.mark.parametrize(
    ("value", "flag"),
    [
        ([{"heading": "A slow old day", "words": ANSWERS[0].split()}], "--text-column"),
        ({"heading": "At the till", "story": ANSWERS[0], "tags": ["queue"] * 20}, "--text-column"),
        ({"answers": ANSWERS, "shops": ["north", "south"]}, "--sheet"),
    ],
)
def test_lists_that_may_be_tokens_tags_or_documents_are_asked_about(reader, value, flag):
    with pytest.raises(InputError, match=flag):
        list(reader("a.json", json.dumps(value)))


def test_one_object_of_strings_is_asked_about(reader):
    content = json.dumps({"heading": "At the till", "story": ANSWERS[0]})
    with pytest.raises(InputError, match=r"'heading', 'story'.*--text-column.*--id-column id"):
        list(reader("a.json", content))
    assert texts(reader("a.json", content, text_column="story")) == ANSWERS[:1]
    assert len(texts(reader("a.json", content, id_column="id"))) == 2
    assert (
        texts(reader("a.json", json.dumps({f"d{i}": a for i, a in enumerate(ANSWERS)}))) == ANSWERS
    )


@pytest.mark.parametrize("data", [[7], [["a", "b", "c"]], [["a"]]])
def test_a_row_that_does_not_fit_the_columns_of_a_split_layout_is_broken(reader, data):
    content = json.dumps({"columns": ["id", "text"], "data": [[1, "fine"], *data]})
    with pytest.raises(InputError, match=r"a\.json, row 2: "):
        list(reader("a.json", content))


def test_json_by_column_keeps_rows_that_the_first_column_lacks(reader):
    content = json.dumps({"label": {"0": "a"}, "text": {"0": "one", "1": "two"}})
    assert texts(reader("a.json", content)) == ["one", "two"]


@pytest.mark.parametrize(
    "content",
    ['{"text": "one"}\n{"text": "two"}\n', '[{"text": "one"}, "two"]', "id\ttext\n1\tone\n2\ttwo"],
)
@pytest.mark.parametrize("name", ["part_00", "part.txt"])
def test_a_file_has_the_same_format_in_a_folder_as_alone(reader, name, content):
    assert texts(reader(f"dump/{name}", content)) == texts(Reader("dump")) == ["one", "two"]


def test_a_long_list_of_lines_in_a_folder_is_warned_of(reader, caplog):
    reader("notes/a.txt", "\n".join(ANSWERS * 20))
    assert len(texts(Reader("notes"))) == 1 and "--split line" in caplog.text


@pytest.mark.parametrize("start", ["BMW", "ID3", "MZ", "\x1b[31m"])
def test_text_that_begins_like_a_binary_file_is_text(reader, start):
    assert texts(reader("a.txt", f"{start} café")) == [f"{start} café"]


def test_html_is_cleaned_unless_it_is_kept(reader, caplog):
    line = (
        "<p>Thin&nbsp;plot<br/>but <i>fine</i> songs &amp; sets if a<b, says <jo@example.org></p>"
    )
    assert texts(reader("a.txt", line)) == [
        "Thin plot but fine songs & sets if a<b, says <jo@example.org>"
    ]
    assert "--keep-html" in caplog.text
    assert texts(reader("a.txt", line, keep_html=True)) == [line]


def test_named_columns_are_kept_as_text(reader):
    content = "Day,Stars,Shop,text\n1 Feb 2024,5,,fine\n"
    found = reader("a.csv", content, keep=["day", "STARS", "3", "label"], date_column="Day")
    assert next(iter(found)).columns == {"day": "2024-02-01", "STARS": "5", "3": None, "label": "5"}
    assert found.column_names == {"text": "text", "label": "Stars", "date": "Day"}
    with pytest.raises(InputError, match=r"(?s)'town'.*3\. Shop"):
        list(reader("a.csv", content, keep=["town"]))
    reader("tea/green/a.txt", "fine")
    assert next(iter(Reader(Path("tea"), keep=["label"]))).columns == {"label": "green"}
