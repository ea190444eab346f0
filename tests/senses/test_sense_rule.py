"""The decision to split, and what users get with a sense: names, confidence, advice, privacy."""

import copy
import warnings

import numpy as np
import pytest
from sense_corpus import SUBJECTS, encode, examples_of, write

from spacy_sensetopic.senses import SenseInventory, TooLittleTextWarning
from spacy_sensetopic.senses.advice import advice_for
from spacy_sensetopic.senses.rule import SplitRule
from spacy_sensetopic.senses.substitutes import Substituter, name_senses

LARGE = 10**9


def two_clusters(cosine):
    """The sums of 200 equal unit vectors each."""
    return 200 * np.array([[1, 0], [cosine, np.sqrt(1 - cosine**2)]], np.float32)


@pytest.mark.parametrize(
    ("slots", "subjects", "variety", "expected"),
    [
        (0.5, 1, 0.7, True),  # Other words replace it, as with "fall".
        (0.5, 1, 0.55, False),  # One word in two settings, as with "january".
        (0.5, 0, 0.55, True),  # Its subjects make up the difference.
        (0.1, 1, 0.1, True),  # A homonym whose substitutes are all the common sense's.
    ],
)
def test_what_makes_two_clusters_senses(slots, subjects, variety, expected):
    evidence = two_clusters(slots), np.array([200, 200]), two_clusters(subjects), variety
    assert SplitRule.of(1, LARGE).accepts(*evidence) == expected


def test_little_text_asks_for_more_evidence_unless_there_is_an_encoder():
    evidence = two_clusters(0.5), np.array([200, 200]), two_clusters(1), 0.7
    assert SplitRule.of(1, LARGE).accepts(*evidence)
    assert not SplitRule.of(1, 30_000).accepts(*evidence)
    assert SplitRule.of(1, 30_000, 0.5) == SplitRule.of(1, LARGE, 0.5)


@pytest.mark.parametrize(
    ("subjects", "variety", "words", "expected"),
    [
        (0.8, 0.6, LARGE, True),
        (0.95, 0.6, LARGE, False),
        (0.8, 0.3, LARGE, False),
        (0.8, 0.6, 30_000, False),
    ],
)
def test_halves_with_different_subjects_are_homonyms(subjects, variety, words, expected):
    halves = two_clusters(subjects), np.array([200, 200])
    assert SplitRule.of(1, words).accepts_halves(*halves, variety) == expected


def test_a_word_that_is_common_by_count_and_by_share_needs_less_variety():
    rule, evidence = (
        SplitRule.of(1, LARGE),
        (two_clusters(0.5), np.array([200, 200]), two_clusters(1), 0.55),
    )
    found = [
        rule.for_word(*sizes).accepts(*evidence)
        for sizes in [(5000, 10**6), (300, 10**4), (5000, LARGE)]
    ]
    assert found == [True, False, False]


def test_variety_is_the_mean_squared_hellinger_distance_between_uses():
    rng, words = np.random.default_rng(0), ["lead", "leads", "zinc", "iron", "guide", "head"]
    outputs, slots = rng.normal(size=(6, 4)).astype(np.float32), rng.normal(size=(9, 4))
    model = Substituter(words, None, outputs, np.zeros(6, np.float32), np.arange(6), True)
    (candidates, mean), variety = model.survey(0, np.zeros(6), slots)
    assert [words[index] for index in candidates] == words[2:]
    odds = np.exp(slots @ outputs[2:].T)
    odds /= odds.sum(axis=1, keepdims=True)
    pairs = [1 - np.sqrt(odds[a] * odds[b]).sum() for a in range(9) for b in range(a)]
    assert variety == pytest.approx(np.mean(pairs), abs=1e-5)
    np.testing.assert_allclose(mean[0], odds.mean(axis=0), atol=1e-5)


def induce(planted, **options):
    return SenseInventory.induce(planted.corpus, planted.hct, planted.jtw, workers=1, **options)


@pytest.fixture(scope="module")
def split_words(planted):
    """Counts the words that are split, when some have a second subject that is ever less theirs."""
    rng, texts = np.random.default_rng(0), list(planted.texts)
    for word, foreign in enumerate(np.linspace(0.3, 1, 12)):
        for _ in range(50):
            subjects = np.where(rng.random(16) < foreign, 0, 7)
            words = [f"s{subject}w{rng.integers(12, 40)}" for subject in subjects]
            texts.append([*words[:8], f"s7w{word}", *words[8:]])
    models = encode(texts, planted.hct), planted.hct, planted.jtw
    return lambda **options: len(SenseInventory.induce(*models, **options).ambiguous_words())


def test_granularity_gives_coarser_and_finer_senses(split_words):
    assert split_words(granularity=0.25) < split_words() < split_words(granularity=4)


def test_the_first_release_s_settings_are_accepted(split_words):
    assert split_words(similarity=1.0) == split_words(granularity=4)
    with pytest.warns(UserWarning, match="slope, focus has no effect.*granularity"):
        assert split_words(slope=1, focus=0.3) == split_words()


def test_substitutes_and_names_come_from_the_sense_s_subject(planted):
    for sense, subject in zip(planted.inventory.senses("bank"), ("s1w", "s0w"), strict=True):
        assert sum(word.startswith(subject) for word in sense.substitutes[:5]) >= 4
        assert "bank" not in sense.substitutes
        assert sense.name == "bank ({}, {})".format(*sense.context_words)


def test_names_differ_even_when_the_lists_agree():
    names = name_senses("lead", [["zinc", "iron", "tin"], ["iron", "tin"], ["zinc"]])
    assert names == ["lead (zinc, iron)", "lead (tin)", "lead#2"]
    assert name_senses("lead", [[]]) == ["lead"]


def test_confidence_is_low_where_the_context_says_little(planted):
    first, second = ([f"s{subject}w{index}" for index in range(6)] for subject in (0, 1))
    texts = [["bank", *first], ["bank", "filler1"], ["bank"], ["control"], ["unheard"]]
    batch = encode([*texts, ["bank", *np.ravel([first, second], "F")]], planted.hct)
    clear, vague, alone, single, unknown, mixed = planted.inventory.classify(batch)[1][
        batch.offsets[:-1]
    ]
    assert clear > 0.95 and max(vague, mixed) < clear
    assert (alone, single, unknown) == (0, 1, 0)


def test_advice_names_the_remedy(planted):
    with pytest.warns(TooLittleTextWarning, match="24,045 words.*--encoder"):
        assert induce(planted).too_little_text
    assert advice_for([1000] * 200, 20, False, 200_000) == ""
    assert advice_for([30] * 10, 20, True, 300) == ""
    assert "--encoder" not in advice_for([3] * 10, 20, True, 30)
    assert "a new fit" in advice_for([1000] * 200, 20, False, 5000)


@pytest.mark.parametrize("examples", [True, False])
def test_small_updates_add_up_unless_no_text_may_be_kept(planted, examples):
    models = planted.hct, planted.jtw
    inventory = copy.copy(planted.inventory) if examples else induce(planted)
    for seed in range(12):
        texts, _ = write([0], 5, seed, planted={"control": {0: 1.0}})
        example = examples_of(texts) if examples else None
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            inventory.update(encode(texts, planted.hct), *models, example=example, workers=1)
        inventory = SenseInventory.from_bundle(inventory.to_bundle(with_models=False), models)
    assert ("keeps no earlier text" in str(said[0].message)) != examples
    counts = [sense.count for sense in inventory.senses("control")]
    before = planted.inventory.senses("control")[0].count
    assert counts == ([before, 60] if examples else [before + 60])


def test_the_kept_text_is_bounded(planted):
    inventory = induce(planted, example=planted.example, kept_tokens=5000)
    texts, _ = write(range(SUBJECTS), 40, seed=4)
    inventory.update(
        encode(texts, planted.hct), planted.hct, planted.jtw, example=examples_of(texts)
    )
    assert 4000 < len(inventory.to_bundle().arrays["kept.tokens"]) <= 5000


def test_without_examples_only_what_three_documents_support_is_kept(planted):
    texts = [[word for word in words if word != "rare"] for words in planted.texts]
    secret = ["rare", "s2w1", "s3w2", "s4w3"]
    found = {}
    for documents in (1, 2, 3):
        added = [[*secret[: 2 + n % 2], f"filler{n}", f"filler{n + 9}"] for n in range(documents)]
        corpus = encode([*texts, *added], planted.hct)
        inventory = SenseInventory.induce(corpus, planted.hct, planted.jtw, workers=1)
        (sense,) = inventory.senses("rare")
        centre = inventory.centres(inventory.words.index("rare"))[0]
        found[documents] = sense.context_words, bool(sense.substitutes), centre.any(), sense.name
        assert not any(name.startswith("kept") for name in inventory.to_bundle().arrays)
    assert found[1] == found[2] == ([], False, False, "rare")
    assert found[3][:3] == (["s2w1"], True, True)
