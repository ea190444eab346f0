"""The plotting functions and the displaCy view."""

from html import unescape
from html.parser import HTMLParser

import numpy as np
import plotly.graph_objects as go
import pytest
from report_texts import LABELS, MARKUP, SUBJECTS, TAG_BANK, TAG_WORD, page_content, topic_of

from spacy_sensetopic import report
from spacy_sensetopic.report.topics import map_positions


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


def test_the_page_and_the_functions_draw_the_same(pipe, report_file):
    content = page_content(report_file.read_text("utf-8"))
    overview, topic = content["overview"], content["topicPacks"][1]
    bank = content["wordPacks"][[row[0] for row in content["words"]].index("bank")]
    pairs = [
        (report.plot_topic_map(pipe), overview["map"]),
        (report.plot_shares_by_label(pipe), overview["labels"]),
        (report.plot_shares_over_time(pipe), overview["time"]),
        (report.plot_topic_words(pipe, 1), topic["words"]),
        (report.plot_shares_by_label(pipe, 1), topic["labels"]),
        (report.plot_shares_over_time(pipe, 1), topic["time"]),
        (report.plot_senses(pipe, "Bank"), bank["scatter"]),
        (report.plot_sense_weights(pipe, "bank"), bank["weights"]),
        *((report.plot_sense_topics(pipe, "bank", model=m), bank[m]) for m in ("jtw", "hct")),
        *((report.plot_training(pipe, c), overview[c]) for c in ("likelihood", "loss", "kl")),
    ]
    for figure, spec in pairs:
        assert figure.data == go.Figure(spec).data


def test_plots_hold_the_models_numbers(pipe):
    for topic in range(3):
        figure = report.plot_topic_words(pipe, topic)
        shown = dict(
            zip(map(unescape, figure.layout.yaxis.ticktext), figure.data[0].x, strict=True)
        )
        assert shown == pytest.approx(dict(pipe.hct.show_topic(topic, 12)), abs=1e-5)
    assert report.plot_topic_map(pipe).data[0].text == ("0", "1", "2")
    assert report.plot_training(pipe, "kl").data[0].y == pytest.approx(
        [record["kl"] for record in pipe.jtw.history], abs=1e-4
    )
    portrait = pipe.inventory.portrait("bank")
    for number, box in enumerate(report.plot_sense_weights(pipe, "bank").data):
        assert box.y == pytest.approx(
            portrait.point_weights[portrait.point_senses == number], abs=1e-3
        )


def test_shares_peak_where_each_subject_was_planted(pipe):
    heatmap = report.plot_shares_by_label(pipe)
    rows = [int(name.split()[0]) for name in heatmap.layout.yaxis.ticktext]
    for index, subject in enumerate(SUBJECTS):
        topic = topic_of(pipe, subject)
        column = np.argmax(heatmap.data[0].z[rows.index(topic)])
        assert unescape(heatmap.layout.xaxis.ticktext[column]) == LABELS[subject]
        line = report.plot_shares_over_time(pipe, topic).data[0]
        high = [day for day, share in zip(line.x, line.y, strict=True) if share > 0.5]
        assert high == [f"2024-{4 * index + month:02}-01" for month in range(1, 5)]


def test_each_senses_longest_bar_is_its_subject(pipe):
    figure = report.plot_sense_topics(pipe, "bank", model="hct")
    topics = [int(name.split()[0]) for name in figure.layout.yaxis.ticktext]
    for sense, bars in zip(pipe.senses("bank"), figure.data[1:], strict=True):
        subject = "river" if set(sense.context_words) & set(SUBJECTS["river"].split()) else "money"
        assert (bars.name, topics[np.argmax(bars.x)]) == (sense.label, topic_of(pipe, subject))
    (bars,) = report.plot_sense_topics(pipe, "guitar", model="hct").data
    assert bars.x[0] == pytest.approx(pipe.hct.global_vector("guitar").max(), abs=1e-3)


@pytest.mark.parametrize("size", [4, 12])
def test_the_map_puts_similar_topics_together(size):
    class Twins:
        def get_topics(self):
            rng = np.random.default_rng(0)
            return np.repeat(np.eye(size // 2), 2, axis=0) + rng.random((size, size // 2)) / 100

    points = map_positions(Twins())
    distances = np.linalg.norm(points[:, None] - points, axis=2) + np.diag([np.inf] * size)
    assert distances.argmin(axis=1).tolist() == [topic ^ 1 for topic in range(size)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda pipe: report.plot_senses(pipe, "guitar"), "has one sense"),
        (lambda pipe: report.plot_sense_topics(pipe, "zebra"), "not in the vocabulary"),
        (lambda pipe: report.plot_topic_words(pipe, -1), "from 0 to 2"),
        (lambda pipe: report.plot_training(pipe, "elbo"), "'kl'"),
    ],
)
def test_mistakes_are_explained(pipe, call, message):
    with pytest.raises(ValueError, match=message):
        call(pipe)


def test_a_doc_is_coloured_by_sense(nlp, pipe):
    river, money = (SUBJECTS[subject] for subject in ("river", "money"))
    doc = nlp(f"{river} bank {river} {MARKUP} {{text}} {money} bank {TAG_BANK} {money}")
    view = report.render_doc(pipe, doc)
    page = Parsed(view._repr_html_())
    assert page.tags == {"div", "mark", "span"}
    assert f"{MARKUP} {{text}}" in page.text
    labels = [token._.sense for token in doc if token.text in ("bank", TAG_BANK)]
    assert [mark["title"].partition(": ")[0] for mark in page.marks] == labels
    assert page.marks[0]["style"] != page.marks[1]["style"]
    span = Parsed(report.render_doc(pipe, doc[11:14]))
    assert span.text == f"current bank{labels[0][-2:]} river"


def test_a_doc_is_coloured_by_topic(nlp, pipe):
    page = Parsed(report.render_doc(pipe, nlp(f"the guitar {TAG_WORD} drum"), by="topic"))
    music = topic_of(pipe, "music")
    assert page.tags == {"div", "mark", "span"}
    assert page.text.startswith(f"the guitar{music} {TAG_WORD}{music} drum{music}{TAG_WORD}, ")
    assert Parsed(report.render_doc(pipe, nlp(""), by="topic")).text == ""
