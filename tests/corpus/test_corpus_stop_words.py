"""Stop words, phrases that carry one, and repeated documents."""

import numpy as np
import pytest
import spacy

from gensim_ext import Bundle
from spacy_sensetopic.corpus import Vocabulary, VocabularySettings, store, tokenize, tokenizing
from spacy_sensetopic.corpus.duplicates import distinct_texts
from spacy_sensetopic.corpus.stop_words import default_stop_words


@pytest.fixture(scope="module")
def nlp():
    return spacy.blank("en")


def test_the_english_list_keeps_content_words(nlp):
    words = default_stop_words(nlp)
    assert {"the", "not", "up", "would"} <= words
    assert not {"top", "call", "back", "amount", "name"} & words


def test_marks_work_both_ways_and_in_any_case():
    nlp = spacy.blank("en")
    nlp("Not now")
    nlp.vocab["not"].is_stop = nlp.vocab["Never"].is_stop = False
    nlp.vocab["Refund"].is_stop = True
    words = default_stop_words(nlp)
    assert "refund" in words and not {"not", "never"} & words
    settings = VocabularySettings(stop_words=[*words, "Etc."])
    tokens = tokenize(["a refund isn't due, etc."], nlp)
    assert set(Vocabulary.build(tokens, settings).words) == {"not", "due"}
    base = Vocabulary(["river"], stop_words=["not", "mine"])
    assert default_stop_words(nlp, base) == {"mine", "refund"}
    assert "top" in default_stop_words(nlp, Vocabulary(["river"]))


def test_edits_to_the_list_outrank_the_flags_of_older_lexemes():
    nlp = spacy.blank("en")
    nlp("never a refund")
    nlp.Defaults.stop_words.add("refund")
    nlp.Defaults.stop_words.remove("never")
    try:
        words = default_stop_words(nlp)
    finally:
        nlp.Defaults.stop_words.remove("refund")
        nlp.Defaults.stop_words.add("never")
    assert "refund" in words and "never" not in words


def test_phrases_carry_a_negation_or_a_particle(nlp):
    rows = [
        "my card{} is not working at all",
        "how do I top up the card{} ?",
        "I am interested in a card{} and log in daily",
        "it is working , so card{} is not",  # The next document's first word is not negated.
        "fine card{} , top marks",
    ]
    texts = [row.format(n) for n in range(12) for row in rows]
    tokens = tokenize(texts, nlp, workers=1)
    settings = VocabularySettings(stop_words=default_stop_words(nlp), phrases={}, lang="en")
    saved = Vocabulary.build(tokens, settings).to_bundle().to_bytes()
    vocabulary = Vocabulary.from_bundle(Bundle.from_bytes(saved, "vocabulary"))
    phrases = {word for word in vocabulary.words if "_" in word}
    assert phrases == {"not_working", "top_up", "log_in", "top_marks"}
    ids = vocabulary.encode(tokens.shards[0])
    assert [vocabulary.words[i] for i in ids[: tokens.shards[0].offsets[5]] if i != -1] == [
        *["card0", "not_working", "top_up", "card0", "interested", "card0", "log_in", "daily"],
        *["working", "card0", "fine", "card0", "top_marks"],
    ]


def test_copies_are_found_across_shards_and_can_be_left_out(nlp, monkeypatch):
    monkeypatch.setattr(tokenizing, "BATCH_SIZE", 60)
    monkeypatch.setattr(store, "SHARD_TOKENS", 8)
    texts = ["a fine speaker", "", "speaker a fine", "A fine  speaker\n", "other", "", "other", "z"]
    tokens = tokenize(texts, nlp, workers=1)
    assert len(tokens.shards) > 1
    kept, numbers, mask = distinct_texts(tokens)
    assert numbers.tolist() == [0, 1, 2, 0, 3, 1, 3, 4]
    rows = np.flatnonzero(mask).tolist()
    assert rows == [0, 1, 2, 4, 7]
    assert [kept.text(n) for n in range(len(kept))] == [texts[row] for row in rows]
    assert kept.digest != tokens.digest
