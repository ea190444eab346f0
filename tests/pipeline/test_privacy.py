"""A model can be shared, and its text cannot."""

import os
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import spacy
from planted_texts import CONFIG, GARDENS, labelled, texts
from safetensors.numpy import load
from spacy.cli.package import package

from spacy_sensetopic import SenseTopicModel

FIXTURES = Path(__file__).parents[1] / "fixtures"
# Common words in an order that only this text has, and then what no other text has at all.
ORDER = "otter cheque violin bank mud teller choir reed debt piano"
SECRETS = ["Zorbek", "Quillfeather", "4111111111111111", "zq@example.org", "case-7731", "Wrenlow"]
SECRET = f"The {ORDER}. Zorbek Quillfeather paid with 4111111111111111, see zq@example.org."
LESSON = ["Wrenlow keeps a bank of guitar and piano.", "The drum bank has a rhythm and a song."]


@pytest.fixture(scope="module")
def told():
    """A pipeline that has met the secrets in every way that we offer."""
    nlp, rows = spacy.blank("en"), [*labelled(), *[(SECRET, "money")] * 3]
    corpus, labels = map(list, zip(*rows, strict=True))
    metadata = [(f"case-{7491 + n}", label, f"202{n % 3}") for n, label in enumerate(labels)]
    pipe = nlp.add_pipe("sense_topics", config=CONFIG).fit(corpus, metadata=metadata)
    pipe.teach_sense("bank", "sounds", LESSON)
    pipe.partial_fit([*texts(30, seed=4), SECRET])
    pipe.contrast(corpus, labels)
    list(pipe.results([SECRET]))
    pipe.coherence(corpus)
    index = pipe.index(corpus)
    assert index.search("Quillfeather") and index.concordance("bank#0")
    return nlp


def saved_forms(nlp, folder):
    """By name, all the bytes of each way to save a model, and its arrays."""
    pipe = nlp.get_pipe("sense_topics")
    nlp.to_disk(folder / "model")
    (folder / "package").mkdir()
    package(folder / "model", folder / "package", create_sdist=False, silent=True)
    pipe.inventory.save(folder / "senses")
    files = {str(path): path for path in folder.rglob("*") if path.is_file()}
    forms = {name: path.read_bytes() for name, path in files.items()}
    forms |= {"bytes": nlp.to_bytes(), "pickle": pickle.dumps(nlp)}
    for name in ("model", "hct", "jtw", "inventory"):
        forms[f"pickled {name}"] = pickle.dumps(getattr(pipe, name))
    arrays = {name: np.load(path) for name, path in files.items() if name.endswith(".npy")}
    return forms, arrays | load(pipe.to_bytes())


def spells(array, ids):
    """Whether an array of whole numbers has these ids in order, with few others between."""
    values = array.ravel().tolist() if array.dtype.kind in "iu" else []
    for start in (at for at, value in enumerate(values) if value == ids[0]):
        near = iter(values[start : start + 2 * len(ids)])
        if all(one in near for one in ids):
            return True
    return False


def test_no_saved_form_holds_a_secret_as_a_string_or_as_token_ids(told, tmp_path):
    pipe = told.get_pipe("sense_topics")
    ids = pipe.vocabulary.ids(ORDER.split()).tolist()
    forms, arrays = saved_forms(told, tmp_path)
    for name, data in forms.items():
        phrases = [*SECRETS, ORDER, *LESSON, *texts(20)]
        assert [one for one in phrases if one.lower().encode() in data.lower()] == [], name
    assert [name for name, array in arrays.items() if spells(array, ids)] == []

    # The same search does find them where they belong.
    pipe.save_text(tmp_path / "text")
    kept = [path for path in (tmp_path / "text").rglob("*") if path.is_file()]
    assert any(b"Wrenlow" in path.read_bytes() for path in kept)
    assert spells(pipe.hct.encode([["the", *ORDER.split()]]).tokens, ids)


def test_a_word_of_one_short_text_has_no_vector_but_a_toy_corpus_fits(told, make_nlp):
    vectors = told.get_pipe("sense_topics").keyed_vectors()
    assert "quillfeather" not in vectors and "otter" in vectors
    _, pipe = make_nlp()
    assert "quillfeather" in pipe.fit([SECRET, "A second sentence."]).keyed_vectors()
    long_text = " ".join([*texts(30), "A rare word: zither, zither, zither."])
    assert "zither" in pipe.fit([*texts(), long_text]).keyed_vectors()


def test_a_lemmatizer_leaves_no_string_in_the_vocabulary():
    nlp = pytest.importorskip("en_core_web_sm").load(exclude=["parser", "ner"])
    pipe = nlp.add_pipe("sense_topics", config=CONFIG | {"attr": "LEMMA"})
    before = set(nlp.vocab.strings)
    pipe.fit([*texts(30), SECRET])
    list(pipe.results([SECRET]))
    assert set(nlp.vocab.strings) == before


def examples(pipe):
    return [sense.examples for sense in pipe.senses("bank")], [t.examples for t in pipe.themes]


def test_the_text_is_saved_apart_and_comes_back(told, tmp_path):
    pipe = told.get_pipe("sense_topics")
    told.to_disk(tmp_path / "model")
    pipe.save_text(tmp_path / "text")
    loaded = spacy.load(tmp_path / "model").get_pipe("sense_topics")
    assert not any(map(any, examples(loaded))) and all(map(any, examples(pipe)))
    assert list(loaded.results(LESSON)) == list(pipe.results(LESSON))
    loaded.rename_topic(0, "Edited without the text")
    assert examples(loaded.load_text(tmp_path / "text")) == examples(pipe)
    assert loaded.edits[:-1] == pipe.edits and loaded.edits[0]["sentences"] == LESSON
    if sys.platform != "win32":
        paths = [tmp_path / "text", *(tmp_path / "text").rglob("*")]
        assert {path.stat().st_mode & 0o077 for path in paths} == {0}


def test_the_text_of_another_fit_is_refused(told, pipe, copied, tmp_path):
    pipe.save_text(tmp_path / "text")
    other = SenseTopicModel().from_bytes(told.get_pipe("sense_topics").to_bytes())
    with pytest.raises(ValueError, match="another fit"):
        other.load_text(tmp_path / "text")
    with pytest.raises(ValueError, match="before a partial_fit"):
        copied[1].partial_fit(GARDENS).load_text(tmp_path / "text")
    with pytest.raises(FileNotFoundError, match="holds no model's text"):
        other.load_text(tmp_path / "nothing")


def test_new_themes_keep_the_senses_text(pipe, copied, tmp_path):
    pipe.save_text(tmp_path / "text")
    rethemed = copied[1].fit_themes(texts(60, seed=9), num_themes=2).load_text(tmp_path / "text")
    assert examples(rethemed)[0] == examples(pipe)[0]
    assert all(text in texts(60, seed=9) for own in examples(rethemed)[1] for text in own)


def test_saving_a_text_never_replaces_other_files(pipe, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FileExistsError, match="holds something else"):
        pipe.save_text(tmp_path)
    assert os.listdir(tmp_path) == ["notes.txt"]


@pytest.mark.parametrize("taught", [False, True])
def test_a_model_opened_without_its_text_cannot_save_over_it(pipe, copied, taught, tmp_path):
    pipe.save_text(tmp_path / "text")
    bare = copied[1]
    if taught:
        bare.teach_sense("bank", "sounds", LESSON)
    with pytest.raises(FileExistsError, match=r"Call pipe\.load_text"):
        bare.save_text(tmp_path / "text")
    opened = SenseTopicModel().from_bytes(pipe.to_bytes()).load_text(tmp_path / "text")
    opened.save_text(tmp_path / "text")
    assert examples(opened.load_text(tmp_path / "text")) == examples(pipe)


@pytest.fixture(scope="module")
def only_taught(make_nlp):
    """A model whose whole text is a lesson's sentences."""
    pipe = make_nlp(examples=False)[1].fit(texts())
    pipe.teach_sense("bank", "sounds", LESSON)
    return pipe


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


CHANGES = {
    "none": lambda model: None,
    "lesson": lambda model: model.teach_sense("bank", "more", ["The otter left the bank."]),
    "undo": lambda model: model.undo_edit(),
    "codes": lambda model: model.teach_codes(LESSON, [["Guitars"], ["Drums"]]),
    "update": lambda model: model.partial_fit(texts(30, seed=3)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_text_without_examples_is_not_saved_over_either(only_taught, make_nlp, change, tmp_path):
    only_taught.save_text(tmp_path / "text")
    before, bare = files_of(tmp_path / "text"), make_nlp()[1].from_bytes(only_taught.to_bytes())
    CHANGES[change](bare)
    for _ in range(2):  # What it has learned since can go elsewhere, and again.
        bare.save_text(tmp_path / "other")
    with pytest.raises(FileExistsError, match=r"Call pipe\.load_text"):
        bare.save_text(tmp_path / "text")
    assert before and files_of(tmp_path / "text") == before


def test_a_model_with_its_text_can_drop_lessons_and_coded_texts(only_taught, tmp_path):
    def opened(model):
        return SenseTopicModel().from_bytes(model.to_bytes())

    only_taught.save_text(folder := tmp_path / "text")
    model = opened(only_taught).load_text(folder)
    CHANGES["codes"](model)
    model.undo_edit()
    model.save_text(folder)
    with pytest.raises(FileExistsError):  # It now holds the coded texts alone.
        opened(model).save_text(folder)
    model = opened(model).load_text(folder)
    assert model.codebook.private.texts == LESSON
    model.clear_codes()
    model.save_text(folder)
    assert not folder.exists()


def test_a_later_lessons_text_does_not_replace_the_examples(pipe, copied, tmp_path):
    pipe.save_text(tmp_path / "text")
    copied[1].teach_sense("bank", "sounds", LESSON)
    copied[1].save_text(tmp_path / "lesson")
    with pytest.raises(FileExistsError, match="would be lost"):
        copied[1].load_text(tmp_path / "lesson").save_text(tmp_path / "text")


def test_without_examples_no_text_is_kept_even_from_before_an_update(pipe, make_nlp, tmp_path):
    pipe.save_text(tmp_path / "text")
    _, quiet = make_nlp(examples=False)
    quiet.from_bytes(pipe.to_bytes()).load_text(tmp_path / "text").partial_fit(texts(30, seed=3))
    assert not any(map(any, examples(quiet)))
    quiet.save_text(tmp_path / "text")
    assert not (tmp_path / "text").exists()


@pytest.mark.parametrize("release", ["format_1", "format_2_parts"])
def test_saving_over_an_older_model_moves_its_text_beside_it(release, tmp_path):
    folder = shutil.copytree(FIXTURES / release / "model", tmp_path / "model")
    nlp = spacy.load(folder)
    before = [sense.examples for sense in nlp.get_pipe("sense_topics").senses("bank")]
    quoted = before[0][0].encode()
    nlp.to_disk(folder)
    assert not any(quoted in path.read_bytes() for path in folder.rglob("*") if path.is_file())
    loaded = SenseTopicModel.load(folder).load_text(tmp_path / "model.text")
    assert [sense.examples for sense in loaded.senses("bank")] == before
