"""The decision to split, and what users get with a sense: names, confidence, advice, privacy."""

import copy
import warnings

import numpy as np
import pytest
from sense_corpus import SUBJECTS, encode, examples_of, write

from spacy_sensetopic.senses import SenseInventory, TooLittleTextWarning
from spacy_sensetopic.senses.advice import advice_for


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


def test_substitutes_and_names_come_from_the_sense_s_subject(planted):
    for sense, subject in zip(planted.inventory.senses("bank"), ("s1w", "s0w"), strict=True):
        assert sum(word.startswith(subject) for word in sense.substitutes[:5]) >= 4
        assert "bank" not in sense.substitutes
        assert sense.name == "bank ({}, {})".format(*sense.context_words)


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
    with pytest.warns(TooLittleTextWarning, match="24,045 words.*--teacher"):
        assert induce(planted).too_little_text
    assert advice_for(np.full(200, 1000), 20, False, 200_000) == ""
    assert advice_for(np.full(10, 30), 20, True, 300) == ""
    assert "--teacher" not in advice_for(np.full(10, 3), 20, True, 30)
    assert "a new fit" in advice_for(np.full(200, 1000), 20, False, 5000)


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
        inventory = SenseInventory.from_bundle(
            inventory.to_bundle(with_models=False), lambda: models
        )
    assert ("no earlier text" in str(said[0].message)) != examples
    counts = [sense.count for sense in inventory.senses("control")]
    before = planted.inventory.senses("control")[0].count
    assert counts == ([before, 60] if examples else [before + 60])


def test_the_kept_text_is_bounded(planted):
    inventory = induce(planted, example=planted.example, kept_tokens=5000)
    texts, _ = write(range(SUBJECTS), 40, seed=4)
    inventory.update(
        encode(texts, planted.hct), planted.hct, planted.jtw, example=examples_of(texts)
    )
    assert 4000 < len(inventory.findings.private.kept.tokens) <= 5000


def test_only_what_three_documents_support_is_public(planted):
    texts = [[word for word in words if word != "rare"] for words in planted.texts]
    secret = ["rare", "s2w1", "s3w2", "s4w3"]
    found = {}
    for documents in (1, 2, 3):
        added = [[*secret[: 2 + n % 2], f"filler{n}", f"filler{n + 9}"] for n in range(documents)]
        corpus, example = encode(texts + added, planted.hct), examples_of(texts + added)
        inventory = SenseInventory.induce(corpus, planted.hct, planted.jtw, example=example)
        (sense,) = inventory.senses("rare")
        table = inventory.findings.table
        centre = table.centres[table.of(inventory.words.index("rare"))]
        found[documents] = sense.context_words, bool(sense.substitutes), centre.any(), sense.name
    assert found[1] == found[2] == ([], False, False, "rare")
    assert found[3][:3] == (["s2w1"], True, True)
