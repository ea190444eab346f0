"""The plotting functions and the displaCy view."""

from html import unescape
from html.parser import HTMLParser

import numpy as np
import pytest
from report_texts import LABELS, MARKUP, SUBJECTS, TAG_BANK, TAG_WORD, corpus, make_nlp, topic_of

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


def test_the_plots_follow_edits(nlp, pipe):
    copy, music = make_nlp()[1].from_bytes(pipe.to_bytes()), topic_of(pipe, "music")
    kept = [topic_of(pipe, subject) for subject in ("money", "river")]
    copy.merge_topics(kept)
    copy.rename_topic(kept[0], "Banks")
    copy.hide_topic(music)
    heatmap = report.plot_shares_by_label(copy)
    assert heatmap.layout.yaxis.ticktext == (f"{kept[0]} · Banks",)
    labels = pipe.summary.labels
    expected = labels.means[[labels.names.index(name) for name in LABELS.values()]][:, kept]
    assert heatmap.data[0].z[0] == pytest.approx(expected.sum(axis=1), abs=1e-4)
    assert report.plot_topic_words(copy, kept[1]) == report.plot_topic_words(copy, kept[0])
    assert report.plot_sense_topics(copy, "bank", model="hct").data[0].x[0] > 0.9
    assert "Banks" in report.render_doc(copy, nlp("river water"), by="topic")
    with pytest.raises(ValueError, match="hidden"):
        report.plot_shares_over_time(copy, music)


def test_the_time_plot_has_intervals_and_breaks_where_there_is_no_data(pipe):
    days = np.unique(np.array([row.date for row in corpus()[1]], "datetime64[D]"))
    line = report.plot_shares_over_time(pipe, 0, period="day").data[0]
    assert [day for day in line.x if day] == list(map(str, days))
    assert line.y.count(None) == np.count_nonzero(np.diff(days).astype(int) > 1)
    # A third of the second quarter's 60 documents are on rivers.
    line = report.plot_shares_over_time(pipe, topic_of(pipe, "river"), period="quarter").data[0]
    width = line.error_y.array[1] + line.error_y.arrayminus[1]
    assert width == pytest.approx(2 * 1.96 * (2 / 9 / 60) ** 0.5, abs=0.02)


def test_the_theme_map_has_each_document_under_its_theme(pipe):
    model = pipe.theme_model
    none, *traces = report.plot_theme_map(pipe).data
    assert [unescape(one.name)[:30] for one in traces] == [theme.name[:30] for theme in pipe.themes]
    sizes = np.bincount(model.theme_of[model.map.subthemes] + 1)
    assert [len(trace.x) for trace in (none, *traces)] == sizes.tolist()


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
    first = next(token._ for token in doc if token.text in ("bank", TAG_BANK))
    assert (
        f"{first.sense_name}, with confidence {first.sense_confidence:.0%}"
        in page.marks[0]["title"]
    )
    assert page.marks[0]["style"] != page.marks[1]["style"]
    span = Parsed(report.render_doc(pipe, doc[11:14]))
    assert span.text == f"current bank{labels[0][-2:]} river"


def test_a_doc_is_coloured_by_topic(nlp, pipe):
    page = Parsed(report.render_doc(pipe, nlp(f"the guitar {TAG_WORD} drum"), by="topic"))
    music = topic_of(pipe, "music")
    assert page.tags == {"div", "mark", "span"}
    assert page.text.startswith(f"the guitar{music} {TAG_WORD}{music} drum{music}")
    assert page.text.endswith(f"{pipe.topic_names[music]}{music}")
    assert Parsed(report.render_doc(pipe, nlp(""), by="topic")).text == ""
