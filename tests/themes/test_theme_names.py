import random

import numpy as np
import pytest
import spacy

from spacy_sensetopic import SenseTopicModel
from spacy_sensetopic.corpus import TrainingCorpus, Vocabulary, VocabularySettings, tokenize
from spacy_sensetopic.themes.naming import NameRequest, ask_namer, choose_names
from spacy_sensetopic.themes.sample import Sample
from spacy_sensetopic.themes.tree import pool
from spacy_sensetopic.themes.wording import find_terms

NLP = spacy.blank("en")
FILLER = "alpha bravo charlie delta foxtrot golf hotel india juliet kilo lima mike".split()  # noqa: SIM905


def terms_of(texts):
    store = tokenize(texts, NLP, workers=1)
    settings = VocabularySettings(stop_words=NLP.Defaults.stop_words - {"top"}, min_count=1)
    training = TrainingCorpus(store, Vocabulary.build(store, settings))
    return find_terms(Sample.read(training, np.arange(len(texts)), 10**6), "en", 1)


def names_of(phrases):
    """Twenty texts for each phrase, all with the product's name and some other words."""
    rng, groups = random.Random(0), np.repeat(np.arange(len(phrases)), 20)
    texts = [f"Gizmo: {rng.choice(FILLER)}, {phrases[n]}. {rng.choice(FILLER)}" for n in groups]
    terms, holds = terms_of(texts)
    return choose_names(terms, pool(groups, holds), holds.sum(axis=0), "theme")


def test_a_group_is_named_by_its_own_phrase_as_written():
    phrases = ["the Wi-Fi connection", "my top up", "it isn't working", "so easy to use", "a PIN"]
    expected = ["Wi-Fi connection", "top up", "not working", "easy to use", "PIN"]
    assert names_of(phrases) == expected


def test_groups_with_the_same_words_get_different_names():
    names = names_of(["battery life"] * 3 + ["screen"])
    assert names[0] == "battery life" and len(set(names)) == 4


def test_inflections_are_one_term_and_a_rare_phrase_is_none():
    texts = [
        "Late fees, again",
        "late fee",
        "two late fees",
        "secret diagnosis",
        "secret diagnosis",
    ]
    terms, holds = terms_of(texts)
    counts = dict(zip(terms.texts, holds.sum(axis=0).tolist(), strict=True))
    assert counts == {"late": 3, "fees": 3, "late fees": 3, "secret": 2, "diagnosis": 2}


def test_a_function_s_names_are_tidied_and_made_distinct():
    requests = [NameRequest("theme", n, f"auto {n}", [], []) for n in range(4)]
    names = ask_namer(lambda _: [" Fees\n", "fees", None, ""], requests)
    assert names == ["Fees", "fees (1)", "auto 2", "auto 3"]
    for broken in (lambda _: 1 / 0, lambda _: ["one"], lambda _: [1, 2, 3, 4], lambda _: "four"):
        with pytest.warns(UserWarning, match="naming function failed"):
            assert ask_namer(broken, requests) == [request.name for request in requests]


def named(*groups):
    """The names of groups that each list their texts."""
    terms, holds = terms_of([text for group in groups for text in group])
    owners = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    return choose_names(terms, pool(owners, holds), holds.sum(axis=0), "theme")


def test_a_word_grows_only_into_a_phrase_that_is_true_of_its_group():
    cards = ["activate my card"] * 4 + ["card: activate"] * 16
    sheets = ["Excel macro"] * 3 + [f"Excel, {word}" for word in FILLER] * 2
    assert named(cards, sheets, ["card"] * 200)[:2] == ["activate my card", "Excel"]


def test_a_name_takes_no_term_that_few_of_its_group_have():
    love = ["love, daughter"] * 6 + [f"love, {word}" for word in FILLER] * 4
    both = ["router, cable"] * 15 + ["router"] * 5
    assert named(love, both, FILLER * 20)[:2] == ["love", "router, cable"]


def test_a_hyphen_joins_a_phrase_and_a_dash_does_not():
    terms, _ = terms_of(["auto top-up", "auto top up", "auto top-up", *["slow - refund"] * 3])
    assert "auto top up" in terms.texts and "slow refund" not in terms.texts


def test_a_capital_counts_only_inside_a_sentence():
    texts = ["Refund it"] * 9 + ["a refund", *["my PIN", "my pin", "my pin"] * 2, "LOVE", "a LOVE"]
    terms, _ = terms_of([*texts, "so love"])
    assert {"refund", "PIN", "love"} <= set(terms.texts)


def test_words_of_time_do_not_name_a_group():
    late = ["yesterday, parcel"] * 12 + ["yesterday"] * 8
    assert named(late, ["screen"] * 20)[0] == "parcel"


def test_a_topic_of_long_texts_is_named_by_the_word_that_they_repeat():
    rng, texts = random.Random(0), []
    subjects = {"einstein": "paper theory lecture", "achilles": "death island shield"}
    for number in range(60):
        name = list(subjects)[number % 2]
        # Every text of a subject mentions its other words, and a third dwell on its name.
        words = subjects[name].split() * 2 + [name] * (30 * (number % 6 < 2))
        texts.append(", ".join(rng.sample(words, len(words))))
    model = SenseTopicModel(num_topics=2, vector_size=4, workers=1, jtw={"max_steps": 1})
    names = model.fit(texts).topic_names
    assert sorted(name.split(", ")[0] for name in names) == ["achilles", "einstein"]
