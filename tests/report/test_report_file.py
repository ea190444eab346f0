"""What a report's file holds, and what it must not."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import spacy
from report_texts import MARKUP, SECRETS, SETTINGS, corpus, fitted, page_content

from spacy_sensetopic import SenseTopicModel
from spacy_sensetopic.cli import main
from spacy_sensetopic.report import plot_shares_by_label, write_report
from spacy_sensetopic.report.words import word_packs
from spacy_sensetopic.text import MISSING
from spacy_sensetopic.text.excerpts import Source, spread
from spacy_sensetopic.text.masking import masked

FIXTURES = Path(__file__).parents[1] / "fixtures"


def written(model, folder, **options):
    write_report(model, folder / "report.html", **options)
    return page_content(folder / "report.html")


def test_the_clearest_words_lead_and_details_stop_where_the_room_ends(model, report_file):
    words = [row["text"] for row in page_content(report_file)["words"]]
    split = [word for word, _ in model.inventory.ambiguous_words()]
    assert words[: len(split)] == split != []
    assert sorted(words) == sorted(model.inventory.words)
    first, second = word_packs(words * 2, 10**6)
    assert word_packs(words * 2, len(first) + len(second) - 1) == [first]


def test_the_pages_contrasts_are_those_of_the_same_texts(model, report_file):
    (texts, rows), content = corpus(), page_content(report_file)
    found = model.contrast(texts, [row.stars for row in rows])
    keys, shares = content["columns"]["label"]["keys"], content["details"]["shares"]["label"]
    for kind in ("topics", "themes"):
        for record in getattr(found, kind):
            series = shares[kind]["items"][str(record.id)]
            expected = [[record.shares[key], *record.intervals[key]] for key in keys]
            shown = np.transpose([series[name] for name in ("values", "low", "high")])
            np.testing.assert_allclose(shown, expected, atol=1e-4)
            assert series["counts"] == [record.counts[key] for key in keys]
            assert series["q"] == pytest.approx(record.q_value, abs=1e-5)


def test_a_report_holds_at_most_a_fifth_of_the_words_and_shows_them_all(tmp_path):
    texts = corpus(600)[0]
    words = sum(len(text.split()) for text in texts)
    model = fitted(600, jtw={"epochs": 0})
    quoted, content = (
        write_report(model, tmp_path / "report.html"),
        page_content(tmp_path / "report.html"),
    )
    quotes = content["details"]["quotes"]
    assert words > 20_000
    assert words / 10 < sum(len(one["text"].split()) for one in quotes) <= words / 5
    assert quoted.documents == len({one["source"][0] for one in quotes})
    fitted_items = [
        one for kind in ("themes", "topics") for item in content[kind] for one in item["fitted"]
    ]
    senses = [sense for word in content["wordPacks"] for sense in word.values()]
    assert all(one["quotes"] for one in fitted_items)
    shown = {place for one in fitted_items + senses for place, *_ in one["quotes"]}
    assert shown == set(range(len(quotes)))


def test_mail_addresses_and_long_numbers_are_masked(report_file):
    everything = json.dumps(page_content(report_file), ensure_ascii=False)
    assert MARKUP in everything
    for secret in SECRETS:
        assert secret[:9] not in everything
    assert all(f'"{"•" * len(secret)} 😀' in everything for secret in SECRETS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write to o'neil+x@mail.example.co.uk.", "Write to •••••••••••••••••••••••••••."),
        ("Call (555) 123-4567 now", "Call (••••••••••••• now"),
        ("card 4111111111111111", "card ••••••••••••••••"),
        ("From 1945-1950, on 2024-01-15 or 15.01.2024, $1,000,000 or 3.14159 @home", None),
    ],
)
def test_masking_keeps_the_length_and_spares_dates_and_amounts(text, expected):
    assert masked(text) == (expected or text)


def test_examples_take_turns_over_periods_and_labels_before_the_best_of_one_speech():
    sources = [Source(n, label="Truman", date="1946") for n in range(20)]
    sources += [Source(20 + n, label=f"P{n}", date=f"19{n}5") for n in range(5, 10)]
    assert spread(sources, 7) == [0, 20, 21, 22, 23, 24, 1]


def test_without_the_text_the_report_says_what_is_missing(model, tmp_path):
    content = written(SenseTopicModel().from_bytes(model.to_bytes()), tmp_path)
    assert (content["unquoted"], content["details"]["quotes"]) == (MISSING, [])
    assert content["details"]["shares"]["label"]["themes"]["items"]["0"]["counts"]


def test_a_report_without_examples_does_not_tell_what_stands_beside_a_rare_word(tmp_path):
    texts = [*corpus(60)[0], "Zorbek Quillfeather was diagnosed with syphilis."]
    model = SenseTopicModel(**SETTINGS | {"min_count": 1}).fit(texts)
    content = written(model, tmp_path, examples=False)
    place = [row["text"] for row in content["words"]].index("zorbek")
    assert not re.search("syphilis|quillfeather", json.dumps(content["wordPacks"][place]))


@pytest.mark.parametrize("release", ["format_1", "format_2"])
def test_a_released_model_has_a_report(tmp_path, release):
    pipe = spacy.load(FIXTURES / release / "model").get_pipe("sense_topics")
    content = written(pipe, tmp_path)
    (bank,) = [row for row in content["words"] if row["text"] == "bank"]
    assert [one["name"] for one in bank["senses"]] == [one.name for one in pipe.senses("bank")]
    assert content["details"]["quotes"]


@pytest.mark.parametrize("topics", [1, 2])
def test_a_two_sentence_corpus_has_a_report(tmp_path, topics):
    settings = {
        "num_topics": topics,
        "num_themes": "auto",
        "max_doc_share": 1.0,
        "jtw": {"epochs": 0},
    }
    model = SenseTopicModel(**SETTINGS | settings).fit(["cats chase mice", "dogs chase cats"])
    content = written(model, tmp_path)
    assert (len(content["topics"]), len(content["words"]), content["ambiguous"]) == (topics, 4, 0)
    assert (content["columns"], len(content["details"]["curves"])) == ({}, 1)
    with pytest.raises(ValueError, match="--label-column"):
        plot_shares_by_label(model)


def test_an_unfitted_model_writes_nothing(tmp_path):
    with pytest.raises(ValueError, match="not fitted"):
        write_report(SenseTopicModel(), tmp_path / "report.html")
    assert not list(tmp_path.iterdir())


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["report", *map(str, arguments)])
    return stop.value.code


def test_the_command_counts_what_it_quotes_and_can_leave_the_text_out(model, tmp_path, capsys):
    model.to_disk(tmp_path / "model")
    model.save_text(tmp_path / "model.text")
    output = tmp_path / "new folder" / "report.html"
    assert run(tmp_path / "model", "--output", output) == 0
    full = page_content(output)
    quoted = len({one["source"][0] for one in full["details"]["quotes"]})
    assert f"quotes {quoted} of the 400 documents" in capsys.readouterr().out
    assert run(tmp_path / "model", "--output", output, "--no-examples", "--json") == 0
    assert json.loads(capsys.readouterr().out)["quoted_documents"] == 0
    for private in ("<u>", "\\ude00", "1960-"):
        assert private in json.dumps(full)
        assert private not in json.dumps(page_content(output)["details"]["quotes"])
    assert "\\ude00" not in json.dumps(page_content(output))


@pytest.mark.parametrize("name", ["reviews.csv", "index.html"])
def test_the_command_does_not_replace_a_users_file(tmp_path, capsys, name):
    (tmp_path / name).write_text("<!doctype html>Mine", "utf-8")
    assert run(tmp_path / "model", "--output", tmp_path / name) == 1
    assert "did not write it" in capsys.readouterr().err
    assert (tmp_path / name).read_text("utf-8") == "<!doctype html>Mine"
