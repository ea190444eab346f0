import json
from collections import Counter
from dataclasses import replace
from functools import reduce
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import spacy
from report_texts import corpus, make_nlp, page_content, plain, topic_of

from spacy_sensetopic.analysis.sample import DocumentSample, Grouping
from spacy_sensetopic.cli import main
from spacy_sensetopic.report import content as content_module
from spacy_sensetopic.report import plot_shares_by_label, word_content, write_report
from spacy_sensetopic.report.comparisons import compare
from spacy_sensetopic.report.packs import encoded
from spacy_sensetopic.report.topics import Topics


def written(pipe, folder, **options):
    write_report(pipe, folder / "report.html", **options)
    return page_content((folder / "report.html").read_text("utf-8"))


def test_the_clearest_words_lead_and_all_can_be_found(pipe, report_file):
    words = [row[0] for row in page_content(report_file.read_text("utf-8"))["words"]]
    ambiguous = [word for word, _ in pipe.inventory.ambiguous_words()]
    assert "bank" in ambiguous
    assert words[: len(ambiguous)] == ambiguous
    assert sorted(words) == sorted(pipe.inventory.words)


def test_words_beyond_the_size_limit_lose_only_their_details(pipe, tmp_path, monkeypatch):
    monkeypatch.setattr(word_content, "_PACK", 4)
    size = len(encoded(content_module.build_content(pipe, True)))
    monkeypatch.setattr(content_module, "_BUDGET", size - 2_000)
    monkeypatch.setattr(content_module, "_DETAILS_PART", 1)
    assert len(encoded(content_module.build_content(pipe, True))) < size - 1_900
    content = written(pipe, tmp_path)
    assert 0 < len(content["wordPacks"]) < len(content["words"]) == len(pipe.inventory.words)


def test_the_pages_contrasts_are_those_of_the_same_texts(pipe, report_file):
    (texts, rows), content = corpus(), page_content(report_file.read_text("utf-8"))
    for by, values in {
        "label": [r.subject for r in rows],
        "month": [r.date[:7] for r in rows],
    }.items():
        found, shares = pipe.contrast(texts, values), content["details"]["shares"][by]
        keys = content["columns"][by]["keys"]
        assert content["columns"][by]["documents"] == [found.documents[key] for key in keys]
        for kind in ("topics", "themes"):
            for record in getattr(found, kind):
                series = shares[kind][str(record.id)]
                expected = [[record.shares[key], *record.intervals[key]] for key in keys]
                shown = np.transpose([series[name] for name in ("shares", "low", "high")])
                np.testing.assert_allclose(shown, expected, atol=1e-4)
                assert series["q"] == pytest.approx(record.q_value, abs=1e-5)


def test_the_senses_that_differ_are_those_of_the_same_texts(pipe, report_file):
    (texts, rows), content = corpus(), page_content(report_file.read_text("utf-8"))
    (expected,) = [
        w for w in pipe.contrast(texts, [r.subject for r in rows]).senses if w.word == "bank"
    ]
    (shown,) = [w for w in content["details"]["shares"]["label"]["senses"] if w["word"] == "bank"]
    keys = content["columns"]["label"]["keys"]
    assert shown["documents"] == [expected.counts.get(key, 0) for key in keys]
    for own, sense in zip(shown["senses"], expected.senses, strict=True):
        assert (own["id"], own["name"]) == (sense.label, sense.name)
        assert own["shares"] == pytest.approx([sense.shares.get(key) for key in keys], abs=1e-4)


def test_an_update_adds_its_documents_to_the_comparison_of_senses(tmp_path):
    (texts, rows), pipe = plain(), make_nlp(max_doc_share=0.9)[1]
    pipe.fit(texts, metadata=rows).partial_fit(texts[:30], metadata=rows[:30])
    found = written(pipe, tmp_path)["details"]["shares"]["label"]["senses"]
    assert [sum(word["documents"]) for word in found if word["word"] == "bank"] == [160 + 20]


@pytest.mark.parametrize(
    ("labels", "years", "expected", "ordered"),
    [
        (["10", "9", "2"], [2001, 2002, 2003], ["2", "9", "10"], True),
        (["v10", "v9", "A"], [2001, 2002], ["A", "v9", "v10"], False),
        (["Truman", "Nixon", "Bush"], [1950, 1970, 1990], ["Truman", "Nixon", "Bush"], True),
        (["Truman", "Nixon", "Bush"], [1950, 1970, None], ["Bush", "Nixon", "Truman"], False),
    ],
)
def test_labels_go_by_value_or_by_date_or_else_by_name(pipe, labels, years, expected, ordered):
    def groups(values):
        values = values * (240 // len(values))
        return Grouping.of(values, Counter(filter(None, values)))

    dates = groups([year and str(year) for year in years])
    sample = replace(pipe.summary.sample, labels=groups(labels), dates=dates)
    with mock.patch.object(type(pipe), "summary", replace(pipe.summary, sample=sample)):
        found = compare(pipe, Topics.of(pipe), "label")
    assert (found.keys, found.ordered) == (expected, ordered)


def test_senses_are_compared_over_few_and_long_periods():
    columns = {"label": 11, "month": 62, "year": 61, "decade": 7}
    assert content_module._sense_unit(columns, "year") == "decade"
    assert content_module._sense_unit({"day": 77, "week": 12, "month": 3}, "week") == "week"


def test_extra_draws_from_a_rare_label_do_not_tilt_a_period(pipe):
    sample = reduce(DocumentSample.plus, [pipe.summary.sample] * 20)
    river = topic_of(pipe, "river")
    # As if each river text stood for itself alone, and each other text for ten.
    weights = np.where(sample.topics[:, river] > 0.5, 1.0, 10.0)
    summary = replace(pipe.summary, sample=replace(sample, weights=weights))
    with mock.patch.object(type(pipe), "summary", summary):
        year = compare(pipe, Topics.of(pipe), "year").topics.means[0, river]
    assert year == pytest.approx(np.average(sample.topics[:, river], weights=weights), abs=0.02)


def test_a_report_of_the_released_fixture_has_its_senses(tmp_path):
    model = spacy.load(Path(__file__).parents[1] / "fixtures" / "format_1" / "model")
    content = written(model.get_pipe("sense_topics"), tmp_path)
    (bank,) = [row for row in content["words"] if row[0] == "bank"]
    assert (content["themes"], [sense[0] for sense in bank[2]]) == ([], [0, 1])


@pytest.mark.parametrize("topics", [1, 2])
def test_a_two_sentence_corpus_has_a_report(tmp_path, topics):
    _, pipe = make_nlp(num_topics=topics, min_count=1, max_doc_share=1.0, jtw={"epochs": 0})
    pipe.fit(["cats chase mice", "dogs chase cats"])
    content = written(pipe, tmp_path)
    assert (len(content["topics"]), len(content["words"]), content["ambiguous"]) == (topics, 4, 0)
    assert (content["columns"], list(content["details"]["curves"])) == ({}, ["likelihood"])
    with pytest.raises(ValueError, match="--label-column"):
        plot_shares_by_label(pipe)


def test_an_unfitted_component_writes_nothing(tmp_path):
    with pytest.raises(ValueError, match="not fitted"):
        write_report(make_nlp()[1], tmp_path / "report.html")
    assert not list(tmp_path.iterdir())


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["report", *map(str, arguments)])
    return stop.value.code


def test_the_command_can_leave_the_text_out(nlp, report_file, tmp_path, capsys):
    nlp.to_disk(tmp_path / "model")
    output = tmp_path / "new folder" / "public.html"
    assert run(tmp_path / "model", "--output", output, "--no-examples", "--json") == 0
    assert json.loads(capsys.readouterr().out)["bytes"] == output.stat().st_size
    public, full = (json.dumps(page_content(p.read_text("utf-8"))) for p in (output, report_file))
    for private in ("onerror", "<u>", " of the "):
        assert private in full
        assert private not in public


def test_the_command_does_not_replace_a_users_data(tmp_path, capsys):
    data = tmp_path / "reviews.csv"
    data.write_text(corpus(1)[0][0], "utf-8")
    assert run(tmp_path / "model", "--output", data) == 1
    assert "not an HTML file" in capsys.readouterr().err
    assert data.read_text("utf-8") == corpus(1)[0][0]
