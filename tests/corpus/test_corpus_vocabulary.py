"""Vocabulary rules, phrases, training ids and example sentences."""

import random
import unicodedata

import numpy as np
import pytest
import spacy
from gensim.models.phrases import Phrases

from gensim_ext import Bundle
from spacy_sensetopic.corpus import (
    TrainingCorpus,
    Vocabulary,
    VocabularySettings,
    store,
    tokenize,
    tokenizing,
)
from spacy_sensetopic.corpus import vocabulary as vocabulary_module


@pytest.fixture(scope="module")
def nlp():
    return spacy.blank("en")


def build(texts, nlp, **settings):
    return Vocabulary.build(tokenize(texts, nlp, workers=1), VocabularySettings(**settings))


def test_only_words_are_kept(nlp):
    text = "The mp3 , 42 3.5 x j. c++ U.S. me@example.org www.example.org @name ### Café  \n naïve"
    words = build([text], nlp, stop_words=["THE"]).words
    assert set(words) == {"mp3", "c++", "u.s.", "café", "naïve"}


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("zh", "水 山，水。", {"水", "山"}),
        ("ru", "Ключ и замок, ключ.", {"ключ", "замок"}),
        ("hi", "पानी नदी।", {"पानी", "नदी"}),
        ("xx", "물 산 b", {"물", "산"}),
    ],
)
def test_other_scripts(lang, text, expected):
    assert set(build([text], spacy.blank(lang)).words) == expected


def test_a_word_in_every_document_stays_unless_asked(nlp):
    texts = [f"bank {word} {word}" for word in ["river", "money", "loan"] * 400]
    assert "bank" in build(texts, nlp).words
    assert set(build(texts, nlp, max_doc_share=0.5).words) == {"river", "money", "loan"}


def test_min_count_follows_the_corpus_size(nlp):
    assert "rare" in build(["river bank rare"], nlp).words
    texts = ["river bank " * 2000, "rare twice twice"]
    assert set(build(texts, nlp).words) == {"river", "bank", "twice"}
    assert "rare" in build(texts, nlp, min_count=1).words


def test_max_vocab_prefers_widespread_words(nlp):
    texts = ["table " * 12, *["river bank"] * 6]
    assert build(texts, nlp, max_vocab=2).words == ["bank", "river"]


def test_an_empty_vocabulary_names_the_filter(nlp):
    with pytest.raises(ValueError, match=r"2 distinct words.* 0 of those reach min_count=9"):
        build(["the river bank"], nlp, stop_words=["the"], min_count=9)


def test_new_words_are_appended(nlp):
    base = build(["river bank bank"], nlp)
    grown = Vocabulary.build(tokenize(["loan loan loan river"], nlp), base=base)
    assert grown.words == ["bank", "river", "loan"]


def test_lookup_by_hash_agrees_with_the_words(nlp):
    # "det" and "number" are among spaCy's built-in symbols, whose ids are not hashes.
    vocabulary = build(["café det number bank"], nlp)
    doc = nlp(f"BANK {unicodedata.normalize('NFD', 'Café')} unknown det number")
    found = vocabulary.read([doc]).codes
    assert found.tolist() == vocabulary.ids(["bank", "café", "unknown", "det", "number"]).tolist()
    assert (found >= 0).tolist() == [True, True, False, True, True]


def random_texts(count):
    rng = random.Random(0)
    pool = [f"word{n}" for n in range(60)] + ["new york", "york city", "new york city", "the", ","]
    return [" ".join(rng.choices(pool, k=rng.randrange(25))) for _ in range(count)]


def test_training_ids_match_a_plain_encoding_across_shards(nlp, monkeypatch):
    monkeypatch.setattr(tokenizing, "BATCH_SIZE", 500)
    monkeypatch.setattr(store, "SHARD_TOKENS", 300)
    texts = random_texts(100)
    tokens = tokenize(texts, nlp, workers=1)
    vocabulary = Vocabulary.build(tokens, VocabularySettings(stop_words=["the"]))
    training = TrainingCorpus(tokens, vocabulary)
    assert len(tokens.shards) > 2 and isinstance(training.corpus.tokens, np.memmap)
    for number, doc in enumerate(nlp.pipe(texts)):
        kept = [token for token in doc if token.text not in ("the", ",")]
        assert [vocabulary.words[i] for i in training.corpus[number]] == [t.text for t in kept]
        assert training.token_indices(number).tolist() == [token.i for token in kept]
    for index, word in enumerate(training.corpus.tokens):
        text, start, end = training.example(index)
        assert text[start:end] == vocabulary.words[word]


def test_counting_forgets_only_rare_words(nlp, monkeypatch):
    monkeypatch.setattr(tokenizing, "BATCH_SIZE", 100)
    monkeypatch.setattr(store, "SHARD_TOKENS", 30)
    monkeypatch.setattr(vocabulary_module, "_MAX_CANDIDATES", 10)
    words = build([f"river bank rare{n}" for n in range(60)], nlp).words
    assert words[:2] == ["bank", "river"] and len(words) < 30


def test_an_example_is_one_sentence_on_one_line(nlp):
    long = " ".join(["far"] * 40)
    texts = ["Not this. We sat (by\nthe Bank), resting! Nor this.", f"{long} bank {long}", "bank"]
    tokens = tokenize(texts, nlp)
    training = TrainingCorpus(tokens, Vocabulary(["bank"]))
    assert training.example(0) == ("We sat (by the Bank), resting!", 15, 19)
    text, start, end = training.example(1)
    assert text == "… " + "far " * 24 + "bank" + " far" * 24 + " …" and text[start:end] == "bank"
    assert training.example(2) == ("bank", 0, 4)


def test_phrases_are_those_of_gensim_and_survive_saving(nlp):
    texts = [text.replace("the", "word0").replace(",", "word1") for text in random_texts(300)]
    texts += ["word2 new", "york word3"]  # No phrase may span two documents.
    tokens = tokenize(texts, nlp)
    found = Vocabulary.build(tokens, VocabularySettings(phrases={}))
    vocabulary = Vocabulary.from_bundle(
        Bundle.from_bytes(found.to_bundle().to_bytes(), "vocabulary")
    )
    assert {word for word in vocabulary.words if "_" in word} == {"new_york", "york_city"}
    sentences = [text.split() for text in texts]
    gensim = Phrases(sentences, min_count=10, threshold=0.6, scoring="npmi")
    training = TrainingCorpus(tokens, vocabulary)
    ours = [[vocabulary.words[i] for i in document] for document in training.corpus]
    assert ours == [gensim[sentence] for sentence in sentences]
    first = int(np.argmax(training.corpus.tokens == vocabulary.token2id["new_york"]))
    text, start, end = training.example(first)
    assert text[start:end] == "new york"
