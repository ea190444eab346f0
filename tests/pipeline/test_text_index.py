import math
import os

import numpy as np
import planted_texts
import pytest
from planted_texts import MONEY, RIVER

from spacy_sensetopic.analysis.search import LexicalIndex, best, cosines, pack
from spacy_sensetopic.corpus import tokenize
from spacy_sensetopic.corpus.collocations import RunningWords

LABELLED = planted_texts.labelled(45, seed=3)
ODD = ["", "zzyzx qwfp", "Order X1234: the Wi-Fi\n drops  by the BANK.", "wi-fi drops, Wi-Fi"]
TEXTS = [text for text, _ in LABELLED] + ODD


@pytest.fixture(scope="module")
def index(pipe):
    return pipe.index(iter(TEXTS))


def subjects(hits):
    return {LABELLED[hit.document][1] for hit in hits}


def test_a_query_finds_its_word_first_and_then_its_subject(index):
    hits = index.search("Otters and an otter", topn=15)
    having = sum("otter" in text for text in TEXTS)
    assert subjects(hits) == {"river"} and 0 < having < len(hits) == 15
    assert ["otter" in hit.text for hit in hits] == [True] * having + [False] * (15 - having)
    assert all(hit.text == TEXTS[hit.document] for hit in hits)
    scores = [hit.score for hit in hits]
    assert scores == sorted(scores, reverse=True) and 0 < scores[-1] < scores[0] <= 1


def test_unknown_words_match_only_themselves(index):
    for query in ("", "   ", "plugh xyzzy", "the of", "?!"):
        assert index.search(query) == []
    assert [hit.text for hit in index.search("x1234")] == [ODD[2]]
    assert [hit.text for hit in index.search("qwfp")] == [ODD[1]]


def test_search_by_document_topic_theme_and_sense(nlp, pipe, index):
    doc = nlp(MONEY)
    like = index.search(document=1, topn=14)
    assert subjects(like) == {"money"} and 1 not in [hit.document for hit in like]
    assert index.search(doc) == index.search(MONEY) == index.search(doc[:])
    assert subjects(index.search(topic=int(doc._.topics.argmax()))) == {"money"}
    members = [n for n, other in enumerate(nlp.pipe(TEXTS)) if other._.theme == doc._.theme]
    hits = index.search(theme=doc._.theme, topn=99)
    assert sorted(hit.document for hit in hits) == members
    assert index.search(pipe.themes[doc._.theme], 99) == hits
    label = doc[4]._.sense
    having = [n for n, one in enumerate(nlp.pipe(TEXTS)) if label in [t._.sense for t in one]]
    assert sorted(hit.document for hit in index.search(label, 99)) == having
    assert index.search(sense=label.upper()) == index.search(label)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "exactly one"),
        ({"query": "bank", "topic": 0}, "exactly one"),
        ({"query": "bank", "topn": 0}, "topn"),
        ({"topic": 9}, "does not exist"),
        ({"theme": 9}, "does not exist"),
        ({"document": 99}, "document is 99"),
        ({"query": "bank#9"}, "It has bank#0"),
        ({"sense": "zzyzx#0"}, "not in the vocabulary"),
    ],
)
def test_a_wrong_search_says_why(index, arguments, message):
    with pytest.raises(ValueError, match=message):
        index.search(**arguments)


def test_a_sense_s_concordance_agrees_with_annotation(nlp, index):
    label = nlp(RIVER)[5]._.sense
    docs = enumerate(nlp.pipe(TEXTS))
    expected = [(n, token.idx) for n, doc in docs for token in doc if token._.sense == label]
    assert 20 < len(expected) < len(index.concordance("bank"))
    assert [(row.document, row.start) for row in index.concordance(label)] == expected


def test_an_index_is_saved_follows_edits_and_outlives_a_new_fit(copied, index, tmp_path):
    _, pipe = copied
    index.save(tmp_path / "index")
    loaded = pipe.load_index(tmp_path / "index")
    for arguments in ({"query": "otter x1234"}, {"topic": 1}, {"theme": 1}, {"document": 0}):
        assert loaded.search(**arguments) == index.search(**arguments)
    assert loaded.concordance("bank") == index.concordance("bank")
    both = sum(len(index.search(theme=theme, topn=99)) for theme in (0, 1))
    pipe.merge_themes([0, 1])
    pipe.merge_senses(["bank#1", "bank#0"])
    assert len(loaded.search(theme=0, topn=99)) == both
    assert {row.sense for row in loaded.concordance("bank")} == {"bank#1"}
    pipe.partial_fit(["rose hedge otter"] * 9)
    assert loaded.search("otter") == index.search("otter")
    with pytest.raises(ValueError, match="Index the texts again"):
        pipe.load_index(tmp_path / "index")


def test_texts_without_any_word_make_an_empty_index(pipe):
    index = pipe.index(["", "..."])
    assert len(index) == 2 and index.search("bank") == index.concordance("bank") == []


def test_lexical_scores_follow_the_bm25_formula(nlp):
    store = tokenize(["cat cats dog", "dog!", "bird"], nlp, workers=1)

    def bm25(uses, length, documents):
        idf = math.log(1 + (3 - documents + 0.5) / (documents + 0.5))
        return idf * uses / (uses + 1.2 * (0.25 + 0.75 * length / (5 / 3)))

    expected = np.array([bm25(2, 3, 1) + bm25(1, 3, 2), bm25(1, 1, 2), 0])
    found = LexicalIndex(RunningWords(store), "en").scores(["cat", "dog", "fish"])
    np.testing.assert_allclose(found, expected / (bm25(2, 3, 1) + bm25(1, 1, 2)), rtol=1e-5)


def test_packed_vectors_keep_their_cosines_and_ties_go_to_the_first():
    vectors = np.random.default_rng(0).normal(size=(50, 96)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    np.testing.assert_allclose(cosines(*pack(vectors), vectors[0]), vectors @ vectors[0], atol=3e-3)
    assert best(np.array([0.5, 0, 0.9, 0.5, 0.5]), 3).tolist() == [2, 0, 3]
    assert best(np.array([0, 0.2, 0]), 2).tolist() == [1]


def test_search_lists_a_repeated_text_once_and_keeps_to_the_chosen_rows(pipe):
    index = pipe.index(["otter river", "loan", "Otter  river", "otter", "otter river"])
    assert sorted((hit.document, hit.copies) for hit in index.search("otter")) == [(0, 3), (3, 1)]
    hits = index.search("otter", where=[False, True, True, False, True])
    assert [(hit.document, hit.copies) for hit in hits] == [(2, 2)]
    assert [hit.document for hit in index.search(document=2)] == [3]


def test_an_index_leaves_no_string_in_the_vocabulary_and_is_saved_for_its_owner(copied, tmp_path):
    nlp, pipe = copied
    index = pipe.index(["Quuxly by the bank"])
    index.columns["stars"] = [5]
    index.search("Frobnitz bank"), index.concordance("bank"), index.concordance("Xyzzyq")
    assert not {"Quuxly", "Frobnitz", "Xyzzyq"} & set(nlp.vocab.strings)
    index.save(tmp_path / "index")
    assert pipe.load_index(tmp_path / "index").columns == {"stars": [5]}
    files = [*tmp_path.glob("index/*.npy"), tmp_path / "index/model.json", tmp_path / "index"]
    assert os.name != "posix" or not any(path.stat().st_mode & 0o077 for path in files)
