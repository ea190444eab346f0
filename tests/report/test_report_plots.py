"""The plotting functions and the displaCy view."""

from html import unescape
from html.parser import HTMLParser

import numpy as np
import pytest
import spacy
from report_texts import LABELS, MARKUP, SUBJECTS

from spacy_sensetopic import report


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.marks = set(), "", []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "mark":
            self.marks.append(dict(attributes))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def nlp(model):
    nlp = spacy.blank("en")
    nlp.add_pipe("sense_topics").from_bytes(model.to_bytes())
    return nlp


def test_the_plots_follow_edits(copied, results):
    copied.merge_topics([2, 0])
    copied.rename_topic(2, MARKUP)
    copied.hide_topic(1)
    rows = report.plot_shares_by_label(copied).data["rows"]
    assert [row["name"] for row in rows] == [topic.name for topic in copied.topics()]
    theta, labels = (np.array([row[name] for row in results]) for name in ("topics", "stars"))
    expected = [theta[labels == label][:, [0, 2]].sum(axis=1).mean() for label in LABELS]
    assert [cell["value"] for cell in rows[0]["cells"]] == pytest.approx(expected, abs=1e-4)
    bars = report.plot_shares_by_label(copied, 0)
    assert [row["value"] for row in bars.data["rows"]] == pytest.approx(expected, abs=1e-4)
    assert all(row["low"] < row["value"] < row["high"] for row in bars.data["rows"])
    assert Parsed(bars._repr_html_()).tags == {"iframe"}
    assert "img" not in Parsed(bars.to_html()).tags
    assert unescape(bars._repr_html_()).count(bars.to_html()) == 1
    with pytest.raises(ValueError, match="hidden"):
        report.plot_shares_over_time(copied, 1)


def test_plots_hold_the_models_numbers(model):
    rows = report.plot_topic_words(model, 0).data["rows"]
    expected = dict(model.hct.show_topic(0, 12))
    assert {row["name"]: row["value"] for row in rows} == pytest.approx(expected, abs=1e-5)
    (line,) = report.plot_training(model, "kl").data["series"]
    assert line["values"] == pytest.approx([one["kl"] for one in model.jtw.history], abs=1e-4)
    sizes = [len(group["points"]) for group in report.plot_theme_map(model).data["groups"]]
    assert sizes == [round(400 * theme.share) for theme in model.themes]
    portrait = model.inventory.portrait("bank")
    groups = report.plot_senses(model, "bank").data["groups"]
    assert [len(one["points"]) for one in groups] == np.bincount(portrait.point_senses).tolist()
    for number, row in enumerate(report.plot_sense_weights(model, "bank").data["rows"]):
        median = np.median(portrait.point_weights[portrait.point_senses == number])
        assert row["value"] == pytest.approx(median, abs=1e-3)
    (top, *_) = report.plot_sense_topics(model, "guitar", model="hct").data["rows"]
    assert top["cells"][0]["value"] == pytest.approx(model.hct.global_vector("guitar").max())


def test_the_topics_that_vary_most_over_time_are_rivers_and_money(model):
    lines = report.plot_shares_over_time(model, period="decade").data["series"][:2]
    changes = {
        line["name"].split(",")[0].split()[0]: np.diff(line["values"]).sum() for line in lines
    }
    for word, change in changes.items():
        assert word in f"bank {SUBJECTS['money' if change > 0 else 'river']}".split()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: report.plot_senses(model, "guitar"), "has one sense"),
        (lambda model: report.plot_sense_topics(model, "zebra"), "not in the vocabulary"),
        (lambda model: report.plot_topic_words(model, -1), "from 0 to 5"),
        (lambda model: report.plot_training(model, "elbo"), "'kl'"),
        (lambda model: report.plot_shares_over_time(model, period="day"), "tell the day"),
    ],
)
def test_mistakes_are_explained(model, call, message):
    with pytest.raises(ValueError, match=message):
        call(model)


def test_a_doc_is_coloured_by_sense(nlp):
    pipe, (river, money) = nlp.get_pipe("sense_topics"), (SUBJECTS["river"], SUBJECTS["money"])
    doc = nlp(f"{river} bank {river} {MARKUP} {{text}} {money} bank {money}")
    page = Parsed(report.render_doc(pipe, doc)._repr_html_())
    assert page.tags == {"div", "mark", "span"}
    assert f"{MARKUP} {{text}}" in page.text
    uses = [token._ for token in doc if token.text == "bank"]
    assert [mark["title"] for mark in page.marks] == [
        f"{use.sense}: {use.sense_name}, with confidence {use.sense_confidence:.0%}" for use in uses
    ]
    assert page.marks[0]["style"] != page.marks[1]["style"]
    span = Parsed(report.render_doc(pipe, doc[11:14]))
    assert span.text == f"current bank{uses[0].sense[-2:]} river"


def test_a_doc_is_coloured_by_topic(nlp):
    pipe, doc = nlp.get_pipe("sense_topics"), nlp("the guitar <b> drum")
    page, music = Parsed(report.render_doc(pipe, doc, by="topic")), doc[1]._.topics.argmax()
    assert page.tags == {"div", "mark", "span"}
    assert page.text.startswith(f"the guitar{music} <b> drum{music}")
    assert page.text.endswith(f"{pipe.topic_names[music]}{music}")
    assert Parsed(report.render_doc(pipe, nlp(""), by="topic")).text == ""
