import pickle
import random
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import planted_texts
import pytest
import spacy
from planted_texts import GARDEN, MONEY, RIVER, SUBJECTS
from sklearn.metrics import adjusted_rand_score
from spacy.tokens import Doc, DocBin

NEW = planted_texts.labelled(60, seed=5)
TEXTS = [text for text, _ in NEW]
FILLERS = ["otter", "loan", "drum", "door", "sofa", "sink", "bed"]


def themes_of(nlp, texts=TEXTS):
    return [doc._.theme for doc in nlp.pipe(texts)]


def test_themes_are_the_planted_subjects(nlp, pipe):
    assert adjusted_rand_score([subject for _, subject in NEW], themes_of(nlp)) == 1
    assert [theme.id for theme in pipe.themes] == [0, 1, 2]
    for text, subject in NEW[:3]:
        doc, words = nlp(text), {"bank", *SUBJECTS[subject].split()}
        theme = pipe.themes[doc._.theme]
        assert doc._.theme_name == theme.name and theme.share == pytest.approx(1 / 3)
        assert theme.stability == 1
        assert set(theme.words) <= words and set(theme.name.replace(",", "").split()) <= words
        assert theme.topics == [doc._.topics.argmax()]
        assert set(pipe.topic_names[theme.topics[0]].replace(",", "").split()) <= words
        assert themes_of(nlp, theme.examples) == [theme.id] * 5


@pytest.mark.filterwarnings("ignore:Nearly all of this text")
def test_a_document_without_known_words_or_far_from_all_has_no_theme(nlp):
    foreign = "The committee met on Tuesday to debate a new tariff, and then adjourned. " * 5
    for text in ("", "the of", "zzyzx qwfp", foreign + "drum"):
        doc = nlp(text)
        assert (doc._.theme, doc._.theme_name) == (-1, ""), text
    assert nlp("otter")._.theme == nlp(RIVER)._.theme != -1


def test_a_theme_stays_with_its_whole_doc(nlp):
    doc = nlp(RIVER)
    (stored,) = DocBin(docs=[doc], store_user_data=True).get_docs(nlp.vocab)
    with stored.retokenize() as retokenizer:
        retokenizer.merge(stored[0:2])
    assert (stored._.theme, stored._.theme_name) == (doc._.theme, doc._.theme_name)
    for other in (Doc.from_docs([doc, nlp(MONEY)]), doc[:5].as_doc(copy_user_data=True)):
        with pytest.raises(ValueError, match="Annotate"):
            _ = other._.theme


def test_cuts_are_nested_and_can_be_taken_back(copied, make_nlp):
    nlp, pipe = copied
    fitted, finer = themes_of(nlp), None
    for count in (9, 3, 2, 1):
        found = themes_of(nlp) if pipe.set_num_themes(count) else []
        assert len({theme.name for theme in pipe.themes}) == count
        assert sum(theme.share for theme in pipe.themes) == pytest.approx(1)
        assert finer is None or len(set(zip(finer, found, strict=True))) == len(set(finer))
        finer = found
    assert adjusted_rand_score(fitted, themes_of(pipe.set_num_themes(3) and nlp)) == 1
    assert [part.share for part in pipe.theme_tree.parts] == pytest.approx([2 / 3, 1 / 3])
    pipe.rename_theme(0, "Mine")
    pipe.rename_topic(0, "Kept")
    with pytest.warns(UserWarning, match="edits are dropped"):
        pipe.set_num_themes(5)
    loaded = make_nlp()[1].from_bytes(pipe.to_bytes())
    assert loaded.themes == [replace(theme, examples=[]) for theme in pipe.themes]
    assert loaded.topic_names[0] == "Kept"
    for wrong in (0, 10_000, "many"):
        with pytest.raises(ValueError, match="num_themes"):
            pipe.set_num_themes(wrong)


def test_the_map_keeps_each_theme_together(pipe):
    model = pipe.theme_model
    points, themes = model.map.points, model.theme_of[model.map.subthemes]
    middles = np.array([points[themes == theme].mean(axis=0) for theme in range(3)])
    nearest = np.linalg.norm(points[:, None] - middles, axis=2).argmin(axis=1)
    assert len(points) == 240 and (nearest == themes).all()


def test_an_update_keeps_the_ids_and_gives_a_new_subject_its_own(copied):
    nlp, pipe = copied
    before, names, rng = themes_of(nlp), [theme.name for theme in pipe.themes], random.Random(1)
    garden = [planted_texts.sentence(rng, GARDEN, False) for _ in range(60)]
    with pytest.warns(UserWarning, match="new themes: 3"):
        pipe.partial_fit(garden + TEXTS)
    assert themes_of(nlp) == before and set(themes_of(nlp, garden)) == {3}
    assert [theme.name for theme in pipe.themes[:3]] == names
    assert set(pipe.themes[3].words) <= set(GARDEN.split())
    assert [theme.share for theme in pipe.themes] == pytest.approx([100 / 360] * 3 + [60 / 360])


def test_a_small_new_subject_gets_a_theme_and_a_grown_one_gets_none(copied):
    nlp, pipe = copied
    rng, old = random.Random(1), planted_texts.labelled(600, seed=9)
    grown = [text for text, subject in old if subject == old[0][1]]
    heat = "overheating scorching burning fumes melted".split()  # noqa: SIM905
    hot = [f"{' '.join(rng.sample(heat, 4))} near the {word}" for word in FILLERS]
    with pytest.warns(UserWarning, match="new themes: 3"):
        pipe.partial_fit(grown + hot)
    assert len(pipe.themes) == 4 and pipe.themes[3].name.split(",")[0].split()[0] in heat
    assert set(themes_of(nlp, [*hot, "It melted"])) == {3} and 3 not in themes_of(nlp, grown)
    assert pipe.themes[0].stability == 1 and pipe.themes[3].stability is None


@pytest.mark.parametrize("config", [{}, {"stop_words": ["it", "does", "i", "do", "will"]}])
def test_negation_counts_and_signs_and_non_answers_do_not(make_nlp, config):
    rng = random.Random(0)
    good, bad = "great nicely perfect happy fine".split(), "broken refund junk dead faulty".split()  # noqa: SIM905
    texts = [f"It works, {', '.join(rng.sample(good, 3))}" for _ in range(60)]
    texts += [f"It does not work, {', '.join(rng.sample(bad, 3))}" for _ in range(60)]
    empty = ["N/A", "n/a.", "No comment", "no comments!", "I don't know", "Don’t know, no idea"]
    nlp, pipe = make_nlp(num_themes=2, **config)
    pipe.fit(texts + empty * 10 + ["No comment, great", "n/a, junk", "I know it is junk"])
    works, broken = themes_of(nlp, [texts[0], texts[60]])
    assert {works, broken} == {0, 1} and "not work" in pipe.themes[broken].name
    assert set(themes_of(nlp, ["It works" + "! ❤" * 30, "No, I do, it does work"])) == {works}
    assert themes_of(nlp, ["Won’t work", "It doesn't work", "never works"]) == [broken] * 3
    assert themes_of(nlp, ["not", "works", "not happy"]) == [-1, works, -1]
    assert set(themes_of(nlp, empty)) == {-1}


def test_a_corpus_that_says_nothing_gets_one_empty_theme(make_nlp):
    nlp, pipe = make_nlp()
    pipe.fit([f"No comment, no idea {'!' * n}" for n in range(25)])
    assert [theme.share for theme in pipe.themes] == [0] and nlp("no idea")._.theme == -1


def test_the_saved_themes_do_not_grow_with_the_text(copied):
    pipe, rng = copied[1], random.Random(0)
    subjects = [words.split() for words in SUBJECTS.values()]
    texts = [" ".join(rng.choices(subjects[n % 3], k=8)) for n in range(8_000)]
    few, many = (
        len(pipe.fit_themes(some).theme_model.to_bundle().to_bytes())
        for some in (texts[:1_000], texts)
    )
    assert many - few < 7_000 * 20


def test_a_pickle_of_the_themes_holds_no_text(pipe):
    example, data = pipe.themes[0].examples[0], pickle.dumps(pipe.theme_model)
    assert example.encode() not in data
    assert pickle.loads(data).names == pipe.theme_model.names


def test_a_registered_function_gives_the_names_and_examples_can_be_off(make_nlp):
    @spacy.registry.misc("tests.Namer.v1")
    def make_namer():
        return lambda requests: [f"{one.kind} of {one.words[0]}" for one in requests]

    nlp, pipe = make_nlp(
        namer={"@misc": "tests.Namer.v1"}, num_themes=2, examples=False, min_count=1
    )
    pipe.fit([*TEXTS, "The otter was dismissed after a leukaemia diagnosis."])
    assert [t.name for t in pipe.themes] == [f"theme of {t.words[0]}" for t in pipe.themes]
    assert len(pipe.themes) == 2 and nlp(RIVER)._.theme_name.startswith("theme of")
    for topic, name in enumerate(pipe.topic_names):
        assert name.startswith(f"topic of {pipe.hct.show_topic(topic, 1)[0][0]}")
    assert not any(theme.examples for theme in pipe.themes)
    assert "leukaemia" in pipe.vocabulary.words
    assert not any("leukaemia" in term for term in pipe.theme_model.contents.terms.texts)
    assert pipe.set_num_themes(3).themes[2].name.startswith("theme of")


@pytest.mark.parametrize("texts", [["otter river"], ["otter river"] * 9, ["otter", "", "loan"]])
def test_a_tiny_corpus_gets_the_themes_that_it_can(copied, texts):
    nlp, pipe = copied
    with pytest.warns(UserWarning, match="num_themes is 4"):
        pipe.fit_themes(texts, num_themes=4)
    assert len(pipe.themes) == len(set(texts) - {""}) and nlp(texts[0])._.theme >= 0
    assert len(pipe.fit_themes(texts).theme_model.map.points) == len(list(filter(None, texts)))


@pytest.mark.parametrize("setting", [{"num_themes": "some"}, {"num_themes": 0}, {"namer": "gpt"}])
def test_a_wrong_setting_is_named(make_nlp, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        make_nlp(**setting)


def test_a_model_of_format_1_has_names_and_search_and_can_get_themes():
    from fixtures.make_format_1 import corpus

    folder = Path(__file__).parents[1] / "fixtures" / "format_1"
    nlp = spacy.load(next(folder.rglob("config.cfg")).parent)
    pipe, texts = nlp.get_pipe("sense_topics"), list(corpus())
    for ask in (lambda: pipe.themes, lambda: nlp(texts[0])._.theme):
        with pytest.raises(ValueError, match="fit_themes"):
            ask()
    assert len(set(pipe.topic_names)) == pipe.hct.num_topics
    assert pipe.index(texts).search(texts[3])[0].text == texts[3]
    before = planted_texts.doc_values(nlp(texts[0]))
    pipe.fit_themes(texts)
    assert nlp(texts[0])._.theme >= 0 and planted_texts.doc_values(nlp(texts[0])) == before


@pytest.mark.skipif(not find_spec("transformers"), reason="needs transformers")
def test_a_sentence_encoder_is_joined_saved_and_recognised(copied, make_nlp, tmp_path, monkeypatch):
    import torch
    from transformers import BertConfig, BertModel

    def save_encoder(seed):
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *" ".join(SUBJECTS.values()).split()]
        sizes = {"hidden_size": 16, "intermediate_size": 8, "num_attention_heads": 2}
        torch.manual_seed(seed)
        config = BertConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes)
        BertModel(config).save_pretrained(tmp_path / "bert")
        (tmp_path / "bert" / "vocab.txt").write_text("\n".join(pieces))

    monkeypatch.setenv("SENSETOPIC_CACHE", str(tmp_path / "cache"))
    save_encoder(0)
    nlp, pipe = copied
    width = pipe.theme_model.centres.shape[1]
    pipe.fit_themes(planted_texts.texts(90), num_themes=3, sentence_encoder=str(tmp_path / "bert"))
    assert pipe.theme_model.centres.shape[1] == width + 16
    assert adjusted_rand_score([subject for _, subject in NEW], themes_of(nlp)) == 1
    assert nlp("")._.theme == -1
    index = pipe.index([*TEXTS, ""])
    assert [hit.document for hit in index.search(TEXTS[7], 1)] == [7] and not index.search("")
    save_encoder(1)
    other, loaded = make_nlp()
    loaded.from_bytes(pipe.to_bytes())
    with pytest.raises(ValueError, match="other weights"):
        other(RIVER)
