"""What a fit keeps of its corpus, and the comparisons that a report draws from it."""

import datetime
import random
from collections import Counter, namedtuple

import numpy as np
import pandas
import pytest
import spacy
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from scipy.spatial.distance import cdist

from gensim_ext import Bundle, EncodedCorpus, ModelFileError
from spacy_sensetopic import migrate
from spacy_sensetopic.analysis import summary as summary_module
from spacy_sensetopic.analysis.coherence import PairCounts
from spacy_sensetopic.analysis.sample import coarse
from spacy_sensetopic.analysis.summary import Summary
from spacy_sensetopic.corpus.metadata import (
    MAX_LABELS,
    OTHER,
    Groups,
    choose_unit,
    period,
    period_number,
    read_metadata,
)
from spacy_sensetopic.corpus.sampling import draw_documents, gather
from spacy_sensetopic.report.comparisons import GroupComparison, comparisons

pytestmark = pytest.mark.filterwarnings("ignore:There is too little text")

SUBJECTS = [
    "river water fish boat shore stream mud reed flood otter willow current",
    "money loan credit cash interest account deposit debt teller mortgage savings cheque",
    "guitar drum song melody chord piano singer concert rhythm violin album choir",
]
CONFIG = {"num_topics": 3, "num_themes": 3, "vector_size": 8, "workers": 1, "max_doc_share": 0.9}
CONFIG |= {"hct": {"iterations": 30}, "jtw": {"max_steps": 4, "batch_size": 128}}
Row = namedtuple("Row", "id stars date author")
BASE = spacy.blank("en")


def corpus(count=240, seed=0, year=2024):
    """Stars follow the subject. "bank" has two senses, and some texts are blank or copied."""
    rng, texts, rows = random.Random(seed), [], []
    for number in range(count):
        subject = rng.randrange(3)
        words = rng.choices(SUBJECTS[subject].split(), k=18)
        words[4:5] = words[13:14] = ["bank" if subject < 2 else "song"]
        texts.append("" if number % 20 == 7 else texts[0] if number % 30 == 9 else " ".join(words))
        stars = subject + 1 if rng.random() < 0.7 else rng.randint(1, 3)
        date = f"{year}-{1 + number * 6 // count:02}-15"
        rows.append(Row(f"id{number}", stars, date, f"author {number // 4}"))
    return texts, rows


def new_pipe(**config):
    nlp = type(BASE)(vocab=BASE.vocab, create_tokenizer=lambda _: BASE.tokenizer)
    return nlp.add_pipe("sense_topics", config=CONFIG | config)


@pytest.fixture(scope="module")
def pipe():
    texts, rows = corpus()
    return new_pipe().fit(texts, metadata=rows)


@pytest.fixture
def shared(pipe):
    """A copy without the text."""
    return new_pipe().from_bytes(pipe.to_bytes())


@pytest.fixture
def copied(pipe, tmp_path):
    pipe.save_text(tmp_path / "text")
    copy = new_pipe().from_bytes(pipe.to_bytes())
    copy.load_text(tmp_path / "text")
    return copy


def encoded(documents):
    offsets = np.cumsum([0, *map(len, documents)], dtype=np.int64)
    return EncodedCorpus(np.concatenate(documents).astype(np.int32), offsets)


def gensim_npmi(topics, texts):
    model = CoherenceModel(
        topics=topics, texts=texts, dictionary=Dictionary(texts), coherence="c_npmi", processes=1
    )
    return model.get_coherence_per_topic()


def known_words(pipe, texts):
    return [
        [word for word in text.lower().split() if word in pipe.hct.id2word.token2id]
        for text in texts
    ]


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


def test_coherence_is_of_the_distinct_texts_and_totals_of_all(pipe):
    texts, summary = corpus()[0], pipe.summary
    distinct = known_words(pipe, dict.fromkeys(texts))
    assert summary.coherence == pytest.approx(gensim_npmi(top_ten(pipe), distinct), abs=1e-6)
    assert (summary.documents, summary.words) == (240, sum(map(len, distinct)))
    assert summary.texts == list(dict.fromkeys(filter(None, texts)))
    assert all(one.text == texts[one.source.number] for one in summary.excerpts)


def assert_same_figures(comparison, contrast):
    assert list(comparison.documents.values()) == list(contrast.documents.values())
    assert list(comparison.blank.values()) == list(contrast.blank.values())
    pairs = [
        (comparison.items[kind], one.id, one, one)
        for kind in ("topics", "themes", "codes")
        for one in getattr(contrast, kind)
    ] + [
        (comparison.words[word.word], int(sense.label.partition("#")[2]), word, sense)
        for word in contrast.senses
        for sense in word.senses
    ]
    for shares, number, found, part in pairs:
        at = shares.ids.index(number)
        assert shares.counts[:, at].tolist() == list(part.counts.values())
        expected = [[part.shares[g], *(part.intervals[g] or [None] * 2)] for g in part.shares]
        own = np.column_stack([one[:, at] for one in (shares.means, shares.low, shares.high)])
        np.testing.assert_allclose(own, np.array(expected, float), atol=1e-5)
        assert shares.q_values[at] == pytest.approx(found.q_value, rel=1e-3)


def test_the_report_and_contrast_give_the_same_figures_also_after_edits(copied):
    (texts, rows), model = corpus(), copied.model
    _, stars, dates, authors = zip(*rows, strict=True)
    copied.define_codes({"Fish": ["fish", "otter"], "Debt": ["debt"]})
    for edit in (lambda: None, lambda: (copied.merge_topics([2, 0]), copied.hide_theme(1))):
        edit()
        found, unit, _ = comparisons(model)
        by_stars = copied.contrast(texts, stars, unit=authors)
        assert by_stars.codes and by_stars.senses and by_stars.findings()
        assert_same_figures(found["label"], by_stars)
        assert_same_figures(found[unit], copied.contrast(texts, dates, unit=authors))
    assert found["label"].name == "stars" and sum(found["label"].blank.values()) == 12
    assert found["label"].items["themes"].ids == [0, 2, 1] and np.isnan(
        found["label"].items["themes"].q_values[2]
    )


def test_an_edit_leaves_the_other_intervals_as_they_are(pipe, copied):
    copied.merge_topics([0, 1])
    before, after = (GroupComparison(one.model, "label").items["topics"] for one in (pipe, copied))
    np.testing.assert_allclose(after.low[:, 1], before.low[:, 2])
    assert after.p_values[1] == pytest.approx(before.p_values[2])


def test_without_the_text_rows_are_coarse_but_counts_and_findings_stay(pipe, shared):
    summary = shared.summary
    assert summary.private is summary.sample.private is None and not summary.texts
    assert not (summary.sample.topics % 0.125).any()
    for by in ("label", "month"):
        exact, rough = (GroupComparison(one.model, by, senses=True) for one in (pipe, shared))
        assert exact.words and not rough.words
        for one, other in (
            (exact.items["topics"], rough.items["topics"]),
            (exact.items["themes"], rough.items["themes"]),
        ):
            assert one.counts.tolist() == other.counts.tolist()
            np.testing.assert_allclose(one.means, other.means, atol=0.01)
            assert (one.q_values < 0.05).tolist() == (other.q_values < 0.05).tolist()


def test_a_shared_row_does_not_point_to_a_short_texts_word():
    rng = np.random.default_rng(0)
    words = 0.01 + 0.5 * rng.dirichlet(np.full(50, 0.03), 1_000)  # θ of each one-word text
    rows = coarse(words, np.ones(1_000), np.arange(1_000))
    assert np.mean(cdist(rows, words, "cityblock").argmin(axis=1) == np.arange(1_000)) < 0.05
    np.testing.assert_allclose(rows[300:700].sum(axis=0), words[300:700].sum(axis=0), atol=0.5)


def test_the_shared_rows_are_small_and_bounded(pipe):
    sample = first = pipe.summary.sample
    for seed in range(1, 30):
        sample = sample.plus(first).thinned(1_500, seed)
    assert len(sample.weights) < 2_500
    assert len(sample.to_bundle().to_bytes()) < 15 * len(sample.weights)
    sizes = {name: 30 * size for name, size in first.labels.tally().items()}
    assert sample.labels.tally(sample.weights) == pytest.approx(sizes, rel=0.005)


def test_an_update_adds_its_documents_and_knows_earlier_texts_and_units(pipe, copied):
    copied.define_codes({"Debt": ["debt"]})
    texts, rows = corpus(60, seed=1, year=2025)
    texts[1] = corpus()[0][1]
    summary = copied.partial_fit(texts, metadata=rows).summary
    sample, years = summary.sample, GroupComparison(copied.model, "year")
    assert (summary.documents, pipe.summary.documents) == (300, 240)
    assert list(years.documents.items()) == [("2024", 228), ("2025", 57)]
    assert years.items["codes"].counts.sum() == copied.codebook.applies(corpus()[0] + texts).sum()
    assert sample.copies[241] == sample.copies[1] >= 0
    assert sample.units[240:].tolist() == sample.units[:60].tolist()


def test_an_update_without_examples_keeps_nothing_private(pipe, tmp_path):
    plain = new_pipe(examples=False).from_bytes(pipe.to_bytes())
    pipe.save_text(tmp_path / "text")
    plain.load_text(tmp_path / "text")
    texts, rows = corpus(60, seed=1)
    plain.partial_fit(texts, metadata=rows)
    assert not plain.summary.to_bundle().split()[1].meta["parts"]
    assert sum(GroupComparison(plain.model, "label").documents.values()) == 285


def test_themes_of_a_subset_are_compared_on_it_and_the_rest_stays(pipe, copied):
    low = [(text, row) for text, row in zip(*corpus(), strict=True) if row.stars < 3]
    texts, rows = zip(*low, strict=True)
    for _ in range(2):
        copied.fit_themes(texts, metadata=rows, num_themes=2)
    before, after = (GroupComparison(one.model, "label", senses=True) for one in (pipe, copied))
    assert after.documents == before.documents
    np.testing.assert_allclose(after.items["topics"].means, before.items["topics"].means)
    np.testing.assert_allclose(after.words["bank"].means, before.words["bank"].means)
    themes = [row["theme"] for row in copied.results(texts)]
    counts = Counter((row.stars, theme) for row, theme in zip(rows, themes, strict=True))
    assert after.items["themes"].counts.tolist() == [
        [counts[s, t] for t in (0, 1)] for s in (1, 2, 3)
    ]
    assert after.items["themes"].documents.tolist() == [*map(before.documents.get, "12"), 0]


def test_a_summary_of_format_1_shows_its_means_alone(pipe, shared):
    excerpts = [[["a", 0.9, 0.8, 4, "x", "1", None]], [], []]
    old = Bundle("summary", {"unit": "year", "excerpts": excerpts}, version=1)
    old.meta |= dict.fromkeys(("documents", "tokens", "known_tokens", "scored_tokens"), 9)
    old.add("pairs", pipe.summary.pairs.to_bundle())
    means = np.array([[0.51, 0.29, 0.2], [0.13, 0.17, 0.7]])
    for part, names in (("labels", ["1", "2"]), ("periods", ["2001", "2002"])):
        arrays = {"documents": np.array([4, 5]), "sums": means * [[4], [5]]}
        old.add(part, Bundle("shares", {"names": names}, arrays))
    summary = Summary.from_bundle(migrate._summary(old))
    assert [(one.text, one.source.id, one.topic) for one in summary.excerpts] == [("a", "x", 0)]
    shared.model.change(lambda fit: fit.replace(summary=summary))
    columns = comparisons(new_pipe().from_bytes(shared.to_bytes()).model)[0]
    assert list(columns) == ["label", "year"]
    for found in columns.values():
        assert list(found.documents.values()) == [4, 5] and list(found.items) == ["topics"]
        assert found.items["topics"].counts is None
        np.testing.assert_allclose(found.items["topics"].means, means, rtol=1e-6)
        assert np.isnan([*found.items["topics"].q_values, *found.items["topics"].low.flat]).all()


def test_a_corpus_over_the_limits_is_sampled(monkeypatch):
    """The limits are lowered, since reaching the real ones takes three million words."""
    monkeypatch.setattr(summary_module, "_COHERENCE_TOKENS", 3_000)
    monkeypatch.setattr(summary_module, "_SAMPLE_DOCUMENTS", 150)
    texts, _ = corpus(600)
    pipe = new_pipe().fit(texts)
    summary = pipe.summary
    assert 100 < len(summary.texts) < 200 and not summary.sample.topics.any()
    assert comparisons(pipe.model)[0] == {} and GroupComparison(pipe.model, "label").keys == []
    expected = gensim_npmi(top_ten(pipe), known_words(pipe, set(texts)))
    assert 1e-5 < np.abs(summary.coherence - expected).max() < 0.05


def test_rare_labels_are_pooled():
    labels = Groups.of([str(max(number, 9)) for number in range(MAX_LABELS + 60)])
    sizes = labels.commonest().tally()
    assert (len(sizes), sizes["9"], sizes[OTHER]) == (MAX_LABELS + 1, 10, 51)


def test_a_sample_keeps_small_groups_and_weighs_them_back():
    labels = Groups.of(["rare"] * 30 + ["common"] * 100_000)
    documents, weights = draw_documents(np.ones(100_030, int), 2_000, [labels])
    assert documents[:30].tolist() == list(range(30))
    assert weights[:30].tolist() == [1] * 30
    assert weights.sum() == pytest.approx(100_030)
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
    rows = [(7, 5.0, datetime.datetime(2020, 2, 3, 4)), [8, np.nan, np.datetime64("NaT")]]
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
        read_metadata([(None, None, None), row])


@pytest.mark.parametrize(
    "damage",
    [
        lambda bundle: bundle.meta["private"]["meta"]["excerpts"][0].pop("text"),
        lambda bundle: bundle.meta["sample"]["meta"]["labels"]["meta"]["names"].pop(),
        lambda bundle: bundle.meta["sample"]["meta"]["dates"]["meta"].update(names=["soon"] * 6),
        lambda bundle: bundle.arrays.update({"sample.packed": bundle.arrays["sample.packed"][:99]}),
        lambda bundle: bundle.arrays.update(
            {n: a[..., 1:] for n, a in bundle.arrays.items() if "topics" in n}
        ),
        lambda bundle: bundle.arrays.update({"pairs.counts": bundle.arrays["pairs.counts"][1:]}),
    ],
)
def test_a_damaged_summary_is_refused(pipe, damage):
    bundle = pipe.summary.to_bundle()
    assert Summary.from_bundle(bundle).excerpts == pipe.summary.excerpts
    damage(bundle)
    with pytest.raises(ModelFileError):
        Summary.from_bundle(bundle)
