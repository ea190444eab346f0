"""Concordance, collocations and frequencies, against plain searches and counts by eye."""

import re
import string
from math import log2

import planted_texts
import pytest
import spacy
from hypothesis import example, given, settings
from hypothesis import strategies as st

from spacy_sensetopic.analysis import uses
from spacy_sensetopic.corpus.lemmas import add_lookup_lemmatizer


def found(rows):
    return [row.text for row in rows]


WORDS = ["river", "River", "BANK", "bank", "banks", "cannot", "5G", "wi", "fi", "S", "of"]
GAPS = [
    " ",
    " ",
    "  ",
    "\n",
    "\r\n",
    "\t",
    "\u00a0",
    " \n ",
    "",
    "—",
    "“",
    "…",
    *string.punctuation,
]
QUERIES = ["bank", "river bank", "bank of river", "cannot", "can", "5g", "wi-fi", "bank, river"]
QUERIES += ["bank*", "*er", "b*k*", "river * bank", "s.", "(bank", "of"]
TEXTS = st.lists(st.sampled_from(WORDS * 4 + GAPS[:8] * 4 + GAPS), max_size=14).map("".join)


def plain_search(query, texts):
    words = [re.escape(word).replace(r"\*", r"[^\W_]*") for word in query.split()]
    pattern = r"\s+".join(r"[^\W_]+" if word == r"[^\W_]*" else word for word in words)
    before = r"(?<![^\W_])" if query[0] != "(" else ""
    after = r"(?![^\W_])" if query[-1] != "." else ""
    expression = re.compile(before + pattern + after, re.IGNORECASE)
    return [(n, *m.span()) for n, text in enumerate(texts) for m in expression.finditer(text)]


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(st.lists(TEXTS, min_size=30, max_size=30))
@example([f"{a}river{b}bank{a}" for a in GAPS for b in GAPS] + ["river", "bank", "river ", " bank"])
def test_every_use_is_found_whatever_stands_around_and_within_it(pipe, texts):
    index = pipe.index(texts)
    for query in QUERIES:
        rows = index.concordance(query, width=3)
        assert [(row.document, row.start, row.end) for row in rows] == plain_search(query, texts)
        for row in rows:
            text = texts[row.document]
            assert row.left == text[: row.start][-3:] and row.right == text[row.end :][:3]
            assert row.text == text[row.start : row.end]


def test_spellings_that_a_reader_cannot_tell_apart_are_one(pipe):
    index = pipe.index(["Straße, STRASSE (ﬂood) don’t cafe\u0301/bar", "发展中国家 食べました"])
    assert found(index.concordance("strasse")) == ["Straße", "STRASSE"]
    assert found(index.concordance("flood")) == ["ﬂood"]
    assert found(index.concordance("don't")) == ["don’t"]
    assert found(index.concordance("中国")) == ["中国"]
    assert found(index.concordance("食べ*")) == ["食べ"]
    assert len(index.concordance("café")) == 1


def test_with_lemmas_and_phrases_a_word_stands_for_all_that_the_model_reads_as_it():
    nlp = spacy.blank("en")
    add_lookup_lemmatizer(nlp)
    texts = [f"{text} It is not working." for text in planted_texts.texts()]
    config = planted_texts.CONFIG | {"attr": "LEMMA", "phrases": True}
    pipe = nlp.add_pipe("sense_topics", config=config).fit(texts)
    index = pipe.index(["Rivers: rivers\nflooded the river.", "It isn't working, not  working"])
    assert found(index.concordance("rivers")) == ["Rivers", "rivers", "river"]
    assert found(index.concordance("river floods")) == ["rivers\nflooded"]
    assert found(index.concordance("not_work")) == ["n't working", "not  working"]


def test_a_pattern_that_matches_too_much_is_refused(pipe):
    index = pipe.index(["a bank, a band", "a" * 300, "bank " * uses.MAX_PATTERN_USES])
    for pattern in ("*", "* **", "ban*"):
        with pytest.raises(ValueError, match="matches too much"):
            index.concordance(pattern)
    assert len(index.concordance("a")) == 2
    assert index.concordance("*a" * 40 + "*b") == []


def test_lines_are_sorted_sampled_and_chosen(pipe):
    index = pipe.index(["b Zed x, ant", "a zed x Éa", "(yak) x “Cat”", "x"])

    def order(**options):
        return [row.document for row in index.concordance("x", **options)]

    assert order(sort="right") == [3, 0, 2, 1]
    assert order(sort="left", width=0) == [3, 2, 1, 0]
    assert order(sort="left", limit=2, where=[True, True, True, False]) == [2, 1]
    assert order(sample=2) == order(sample=2) == sorted(order(sample=2, sort="left"))
    assert len({tuple(order(sample=2, seed=seed)) for seed in range(9)}) > 2
    assert order(sample=9) == [0, 1, 2, 3]


def test_the_most_typical_use_comes_first(nlp, pipe):
    index = pipe.index(["odd tea here", "strong tea", "green tea", "strong green tea", "odd here"])
    assert [row.document for row in index.concordance("tea", sort="typical")] == [3, 1, 2, 0]
    texts = ["bank", *planted_texts.texts()[:9], "otter bank loan"]
    rows = pipe.index(texts).concordance("bank", sort="typical")
    tokens = [nlp(texts[row.document]).char_span(row.start, row.end)[0] for row in rows]
    confidences = [token._.sense_confidence for token in tokens]
    assert confidences == sorted(confidences, reverse=True) and confidences[0] > confidences[-1]


def test_collocations_follow_the_definition(pipe):
    index = pipe.index(["Strong tea, strong\n tea", "tea with milk", "strong milk"])

    def table(word, **options):
        return [
            (r.word, r.count, pytest.approx(r.score)) for r in index.collocations(word, **options)
        ]

    assert table("tea") == [("strong", 4, 14 + log2(2 * 4 / (3 + 3)))]
    assert table("tea", left=0, right=1, min_count=1, topn=1) == [("with", 1, 13)]
    assert table("tea with", min_count=1) == [("milk", 1, 14 + log2(2 * 1 / (1 + 2)))]
    assert table("tea", min_count=1, where=[False, True, False]) == [
        ("with", 1, 14),
        ("milk", 1, 14),
    ]
    assert table("coffee") == []


def test_each_sense_has_the_collocations_of_its_own_subject(nlp, pipe):
    index = pipe.index(planted_texts.texts())
    labels = nlp(planted_texts.RIVER)[5]._.sense, nlp(planted_texts.MONEY)[4]._.sense
    river, money = ({row.word for row in index.collocations(label, 40)} for label in labels)
    assert "otter" in river - money and "loan" in money - river


def test_frequencies_by_eye(pipe):
    index = pipe.index(["Otter, otter and 2 cats!", "an otter", "no", "otter", "zzz zzz"])
    dates = ["1995-01-02", "1999-05-06", "2001-01-01", None, "2001-02-02"]
    rows = index.frequencies("otter", dates, period="decade")
    assert [tuple(vars(row).values()) for row in rows] == [
        ("1990s", "otter#0", 3, pytest.approx(3e6 / 7), 2, 7),
        ("2000s", "otter#0", 0, 0, 0, 3),
        (None, "otter#0", 1, 1e6, 1, 1),
    ]
    (row,) = index.frequencies("zzz", list("aaabb"), where=[False] * 4 + [True])
    assert (row.group, row.sense, row.count, row.words) == ("b", "", 2, 2)


@pytest.mark.parametrize("word", ["bank", "bank#1", "b*", "* bank"])
def test_frequencies_equal_the_concordance_s_counts(pipe, word):
    texts = planted_texts.texts()[:60]
    index = pipe.index(texts)
    lines, groups = index.concordance(word), [n % 3 for n in range(len(texts))]
    assert sum(row.count for row in index.frequencies(word, groups)) == len(lines) > 0
    for row in index.frequencies(word, groups, total=True):
        own = [
            n.document
            for n in lines
            if groups[n.document] == row.group and row.sense in (n.sense, "all")
        ]
        assert (row.count, row.documents) == (len(own), len(set(own)))


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("concordance", {"sort": "up"}, "'typical'"),
        ("concordance", {"sample": 0}, "sample is 0"),
        ("concordance", {"where": [True]}, "index has 2 documents"),
        ("collocations", {"left": 0, "right": 0}, "left . right is 0"),
        ("frequencies", {"groups": list("abc")}, "groups has 3 values"),
    ],
)
def test_a_wrong_question_says_why(pipe, method, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(pipe.index(["a", "b"]), method)("a", **options)
