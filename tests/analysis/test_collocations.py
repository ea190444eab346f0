from math import log2

import numpy as np
import pytest
import spacy

from spacy_sensetopic.corpus import tokenize
from spacy_sensetopic.corpus.collocations import RunningWords

TEXTS = ["Strong tea, strong\n tea", "", "tea with milk", "strong milk"]
TEA = np.array([1, 5, 6])  # The comma and the line break are tokens.


def table(words, *arguments, **window):
    rows = zip(*words.collocates(*arguments, **window), strict=True)
    return [(words.keys[n], count, pytest.approx(s)) for _, n, count, s in rows]


def test_scores_follow_the_definition_on_a_case_counted_by_eye():
    words = RunningWords(tokenize(TEXTS, spacy.blank("en"), workers=1))
    assert table(words, TEA, left=1, right=2) == [
        ("strong", 3, 14 + log2(2 * 3 / (3 + 3))),
        ("with", 1, 14 + log2(2 * 1 / (3 + 1))),
        ("milk", 1, 14 + log2(2 * 1 / (3 + 2))),
    ]
    assert table(words, TEA, right=0) == [("strong", 3, 14)]
    assert table(words, TEA, left=1, right=2, min_documents=2) == []
    assert table(words, TEA, right=0, min_documents=2) == []
    assert table(words, TEA[:0]) == []


def test_copies_count_as_if_the_documents_were_repeated():
    words = RunningWords(tokenize(TEXTS, spacy.blank("en"), workers=1), np.array([1, 1, 3, 2]))
    assert table(words, TEA, left=0, right=2) == [
        ("with", 3, 14 + log2(2 * 3 / (5 + 3))),
        ("milk", 3, 14 + log2(2 * 3 / (5 + 5))),
        ("strong", 1, 14 + log2(2 * 1 / (5 + 4))),
    ]
    assert table(words, TEA, left=0, right=2, min_documents=2) == []


def test_a_pair_counts_each_document_once_towards_the_least_number():
    texts = ["strong tea, strong tea", "tea milk", "tea milk", "green tea"]
    words = RunningWords(tokenize(texts, spacy.blank("en"), workers=1), np.array([1, 1, 1, 5]))
    found = table(words, np.array([1, 4, 5, 7, 10]), min_documents=2)
    assert found == [("milk", 2, 14 + log2(2 * 2 / (9 + 2)))]


def test_many_nodes_at_once_score_as_each_does_alone():
    words = RunningWords(tokenize(TEXTS, spacy.blank("en"), workers=1))
    together = table(words, TEA, None, np.array([2, 0, 2]))
    assert together == table(words, TEA[1:2]) + table(words, TEA[::2])
