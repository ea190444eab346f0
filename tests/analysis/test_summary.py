import datetime
from collections import Counter

import numpy as np
import pandas
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from report_texts import LABELS, SUBJECTS, as_format_1, corpus, fitted, make_nlp, plain, topic_of

from gensim_ext import Bundle, EncodedCorpus, ModelFileError
from spacy_sensetopic.analysis import summary as summary_module
from spacy_sensetopic.analysis.coherence import PairCounts
from spacy_sensetopic.analysis.shares import MAX_LABELS, OTHER
from spacy_sensetopic.analysis.summary import Summary
from spacy_sensetopic.corpus.metadata import (
    Column,
    choose_unit,
    period,
    period_number,
    read_metadata,
)
from spacy_sensetopic.corpus.sampling import draw_documents, gather


@pytest.fixture
def pipe():
    return fitted()[1]


def encoded(documents):
    offsets = np.cumsum([0, *map(len, documents)], dtype=np.int64)
    return EncodedCorpus(np.concatenate(documents).astype(np.int32), offsets)


def gensim_npmi(topics, texts):
    model = CoherenceModel(
        topics=topics, texts=texts, dictionary=Dictionary(texts), coherence="c_npmi", processes=1
    )
    return model.get_coherence_per_topic()


def known_words(pipe, texts):
    return [[word for word in text.lower().split() if word in pipe.inventory] for text in texts]


def top_ten(pipe):
    order = np.argsort(-pipe.hct.get_topics(), axis=1, kind="stable")[:, :10]
    return [[pipe.hct.id2word[word] for word in row] for row in order.tolist()]


def test_npmi_is_gensims_on_empty_short_and_repetitive_documents():
    rng = np.random.default_rng(0)
    documents = [rng.zipf(1.2, size) % 60 for size in [0, 1, 9, 10, 11, 0, 300, *range(40)]]
    top = np.array([np.arange(10), np.arange(5, 35, 3)])
    words = [[list(map(str, row)) for row in rows] for rows in (top, documents)]
    assert PairCounts.count(encoded(documents), top).npmi() == pytest.approx(gensim_npmi(*words))


def test_words_that_never_occur_are_left_out_of_npmi():
    counts = PairCounts.count(encoded([[0, 1], [0, 1], [2]]), np.array([[0, 1, 7], [2, 8, 9]]))
    assert counts.npmi() == pytest.approx([1, np.nan], nan_ok=True)


def test_a_fit_gives_coherence_shares_and_representative_documents(pipe):
    (texts, rows), summary = corpus(), pipe.summary
    words = known_words(pipe, texts)
    assert summary.coherence == pytest.approx(gensim_npmi(top_ten(pipe), words), abs=1e-6)
    assert (summary.documents, summary.known_tokens) == (240, sum(map(len, words)))
    theta = pipe.hct.document_topics(words)
    for groups, column in (
        (summary.labels, [r[1] for r in rows]),
        (summary.periods, [r[2][:7] for r in rows]),
    ):
        assert dict(zip(groups.names, groups.documents, strict=True)) == Counter(column)
        expected = [theta[np.array(column) == name].mean(axis=0) for name in groups.names]
        np.testing.assert_allclose(groups.means, expected, atol=1e-5)
    for subject in SUBJECTS:
        topic = topic_of(pipe, subject)
        assert len({excerpt.text for excerpt in summary.excerpts[topic]}) == 8
        for excerpt in summary.excerpts[topic]:
            assert excerpt.text == texts[excerpt.number]
            assert excerpt[4:7] == rows[excerpt.number]
            assert excerpt.label == LABELS[subject]
            assert excerpt.share == pytest.approx(theta[excerpt.number, topic])


def test_an_update_pools_with_the_earlier_texts(pipe):
    copy = make_nlp(max_doc_share=0.9)[1].from_bytes(pipe.to_bytes())
    texts, rows = corpus(90, seed=1, year=2025)
    texts, rows = texts[::3], [(name, "new", date[:4]) for name, _, date in rows[::3]]
    summary = copy.partial_fit(texts, metadata=rows).summary
    words = known_words(copy, corpus()[0] + texts)
    assert summary.coherence == pytest.approx(gensim_npmi(top_ten(copy), words), abs=1e-6)
    assert summary.documents == 270
    assert dict(zip(summary.labels.names, summary.labels.documents, strict=True)) == {
        "new": 30
    } | dict.fromkeys(LABELS.values(), 80)
    assert (summary.periods.names, list(summary.periods.documents)) == (["2024", "2025"], [240, 30])
    assert summary.label_name == "subject"
    music = topic_of(pipe, "music")  # of which the new texts have nothing
    assert summary.excerpts[music][:8] == pipe.summary.excerpts[music]
    assert pipe.summary.documents == 240


@pytest.mark.parametrize("examples", [True, False])
def test_without_examples_a_model_keeps_no_text_and_no_id(examples):
    texts, rows = plain(60)
    saved = make_nlp(examples=examples)[1].fit(texts, metadata=rows).to_bytes()
    starts = [" ".join(text.split()[2:8]).encode() for text in texts]
    assert any(start in saved for start in starts) == examples
    assert any(row.id.encode() in saved for row in rows) == examples


def test_without_examples_a_short_texts_exact_topics_are_not_kept_but_its_groups_are():
    texts, rows = plain(90)
    pipe = make_nlp(examples=False)[1].fit(texts, metadata=rows)
    sample, theta = pipe.summary.sample, pipe.hct.document_topics(known_words(pipe, texts))
    np.testing.assert_allclose(sample.topics * 20, np.round(sample.topics * 20), atol=1e-4)
    assert not len(sample.uses)
    labels = np.array([row.subject for row in rows])
    expected = [theta[labels == name].mean(axis=0) for name in pipe.summary.labels.names]
    np.testing.assert_allclose(pipe.summary.labels.means, expected, atol=0.1 / 30)


def test_shares_agree_with_a_pivot_table_although_some_texts_are_empty():
    texts, rows = plain(60)
    texts[::4] = [""] * 15
    nlp, pipe = make_nlp()
    labels = pipe.fit(texts, metadata=rows).summary.labels
    theta = np.array([doc._.topics for doc in nlp.pipe(texts)])
    for name, count, mean in zip(labels.names, labels.documents, labels.means, strict=True):
        own = theta[[row.subject == name for row in rows]]
        assert (count, mean) == (len(own), pytest.approx(own.mean(axis=0), abs=1e-5))


def test_every_label_has_examples_and_a_cut_one_can_be_expanded():
    texts = [" ".join(plain(30, seed)[0][::3][:3]) for seed in range(40)] + plain(60)[0]
    rows = [(None, "rare" if number == 42 else "common", None) for number in range(len(texts))]
    texts[42] = plain(1, seed=99)[0][0]
    pipe = make_nlp(max_doc_share=1.0)[1].fit(texts, metadata=rows)
    best, *others = pipe.summary.excerpts[topic_of(pipe, "river")]
    assert best.text.endswith("…")
    assert best.expanded == texts[best.number]
    assert [(one.text, one.expanded) for one in others if one.label == "rare"] == [(texts[42], "")]


def test_many_updates_keep_a_bounded_sample_that_stands_for_all_documents(pipe):
    sample = first = pipe.summary.sample
    for seed in range(1, 40):
        sample = sample.plus(first).thinned(1_500, seed)
    shares = sample.shares(sample.labels)
    assert len(sample) < 4_500  # Small groups may add 4,000.
    assert shares.documents.tolist() == [80 * 40] * 3
    assert shares.sums.sum(axis=1) == pytest.approx(shares.documents, rel=0.1)
    np.testing.assert_allclose(shares.means, pipe.summary.labels.means, atol=0.01)


def test_a_format_1_summary_keeps_its_shares_and_pools_them_with_an_update(pipe):
    old = as_format_1(pipe)
    for name in ("labels", "periods"):
        found, saved = getattr(old.summary, name), getattr(pipe.summary, name)
        assert (found.names, list(found.documents)) == (saved.names, list(saved.documents))
        np.testing.assert_allclose(found.sums, saved.sums, 1e-5)
    assert old.summary.excerpts[0][0][:7] == pipe.summary.excerpts[0][0][:7]
    texts, rows = corpus(30, seed=1, year=2025)
    summary = old.partial_fit(texts, metadata=rows).summary
    assert summary.labels.documents.tolist() == [90] * 3
    assert summary.labels.sums.sum(axis=1) == pytest.approx(90)
    assert summary.periods.documents.sum() == summary.periods.sums.sum().round() == 270


def test_a_corpus_over_the_limits_is_sampled(monkeypatch):
    for name in ("_COHERENCE_TOKENS", "_SAMPLE_TOKENS"):
        monkeypatch.setattr(summary_module, name, 3_000)
    monkeypatch.setattr(summary_module, "_SAMPLE_DOCUMENTS", 150)
    texts, _ = plain(600)
    pipe = make_nlp(max_doc_share=0.9)[1].fit([*texts, ""])
    summary = pipe.summary
    assert summary.scored_tokens <= 3_000 < summary.known_tokens
    assert 100 < summary.sampled_documents < 200
    assert summary.labels.names == summary.periods.names == []
    expected = gensim_npmi(top_ten(pipe), known_words(pipe, texts))
    assert summary.coherence == pytest.approx(expected, abs=0.05)


def test_a_long_documents_excerpt_is_its_part_on_the_topic():
    texts = plain(90)[0]
    texts[2::3] = [f"{texts[0]} {texts[3]} {' '.join(texts[2::3])}"] * 30
    pipe = make_nlp(max_doc_share=1.0)[1].fit(texts)
    best, *others = pipe.summary.excerpts[topic_of(pipe, "music")]
    assert best.text.startswith("… 😀 The ")
    assert "bank" not in best.text
    assert all(other.number % 3 != 2 for other in others)  # The copies are left out.


def test_rare_labels_are_pooled():
    texts, _ = plain(MAX_LABELS + 60)
    rows = [(None, max(number, 9), None) for number in range(len(texts))]
    labels = make_nlp()[1].fit(texts, metadata=rows).summary.labels
    sizes = dict(zip(labels.names, labels.documents, strict=True))
    assert (len(sizes), sizes["9"], sizes[OTHER]) == (MAX_LABELS + 1, 10, 51)


def test_a_sample_keeps_small_groups_and_weighs_them_back():
    labels = Column.of(["rare"] * 30 + ["common"] * 100_000)
    documents, weights = draw_documents(np.ones(100_030, int), 2_000, [labels])
    assert documents[:30].tolist() == list(range(30))
    assert weights[:30].tolist() == [1] * 30
    assert weights.sum() == pytest.approx(100_030, rel=0.07)
    assert len(documents) < 2_300


def test_long_documents_are_sampled_from_end_to_end():
    whole = encoded([np.arange(10), np.arange(100_000), np.arange(7)])
    short, long = gather(whole, np.array([0, 1]), 1_010)
    assert short.tolist() == list(range(10))
    assert (len(long), len(set(long)), long[0]) == (1_000, 1_000, 0)
    assert long[-1] > 99_900


def days(count, step=1):
    return [str(datetime.date(1990, 1, 1) + datetime.timedelta(n * step)) for n in range(count)]


@pytest.mark.parametrize(
    ("dates", "unit"),
    [
        (days(20) * 20, "day"),
        (days(70) * 5 + days(3) * 500, "week"),  # The mean day has 26 documents.
        (days(10), "day"),
        (days(700), "month"),
        (days(4000), "quarter"),
        (days(300, 40) * 10, "year"),
        (days(300, 40), "decade"),
        ([f"2020-{month:02}-01" for month in range(1, 13)] * 20, "month"),
        ([*days(700), "1991"], "month"),
        (["1990", "1991", "1992-03"] * 20, "year"),
        ([str(year) for year in range(1700, 2000)], "decade"),
    ],
)
def test_the_unit_of_time_suits_the_dates(dates, unit):
    assert choose_unit(Counter(dates)) == unit


def test_periods_nest():
    assert [period(f"2019-{month:02}-07", "quarter")[-1] for month in range(1, 13)] == list(
        "111222333444"
    )
    assert [period("2019-Q2", unit) for unit in ("quarter", "year", "decade")] == [
        "2019-Q2",
        "2019",
        "2010s",
    ]


def test_weeks_run_across_the_new_year_and_gaps_can_be_counted():
    weeks = [period(day, "week") for day in ("2020-12-27", "2021-01-03", "2021-01-04")]
    assert weeks == ["2020-W52", "2020-W53", "2021-W01"]
    assert np.diff([period_number(week) for week in weeks]).tolist() == [1, 1]
    assert period_number("2021-Q1") - period_number("2020-Q2") == 3
    assert period("2020-03", "week") is period("2010s", "year") is None


def test_metadata_may_come_from_a_data_frame():
    rows = [(7, 5, datetime.datetime(2020, 2, 3, 4)), [8, np.nan, np.datetime64("NaT")]]
    metadata = read_metadata(rows)
    assert metadata.describe(0) == ["7", "5", "2020-02-03"]
    assert metadata.labels.codes.tolist() == metadata.dates.codes.tolist() == [0, -1]


def test_a_data_frame_names_the_label_and_rows_can_be_left_out():
    frame = pandas.DataFrame({"key": [7, 8, 9], "stars": [1, 5, 5], "day": None}, index=[2, 1, 0])
    metadata = read_metadata(frame, np.array([False, True, True]))
    assert (metadata.label_name, metadata.labels.tally()) == ("stars", {"5": 2})
    assert (metadata.describe(0), metadata.position(0)) == (["8", "5", None], 1)


@pytest.mark.parametrize("row", ["abc", ("id", "label"), (None, None, "03/07/2019")])
def test_a_bad_row_is_named(row):
    with pytest.raises(ValueError, match=r"metadata\[1\] is .*; expected"):
        make_nlp()[1].fit(plain(30)[0], metadata=[(None, None, None), row] * 15)


@pytest.mark.parametrize(
    "damage",
    [
        lambda bundle: bundle.meta.update(unit="hour"),
        lambda bundle: bundle.meta["excerpts"].pop(),
        lambda bundle: bundle.meta["excerpts"][0][0].reverse(),
        lambda bundle: bundle.meta["sample"]["meta"]["labels"].pop(),
        lambda bundle: bundle.meta["sample"]["meta"]["dates"].__setitem__(0, "soon"),
        lambda bundle: bundle.arrays.update({"pairs.counts": bundle.arrays["pairs.counts"][1:]}),
    ],
)
def test_a_damaged_summary_is_refused(pipe, damage):
    bundle = Bundle.from_bytes(pipe.summary.to_bundle().to_bytes(), "summary")
    assert Summary.from_bundle(bundle).excerpts == pipe.summary.excerpts
    damage(bundle)
    with pytest.raises(ModelFileError):
        Summary.from_bundle(bundle)
