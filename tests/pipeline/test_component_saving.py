"""Every way that spaCy saves, loads and trains a pipeline."""

import errno
import pickle
import runpy
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from planted_texts import CONFIG, GARDENS, MONEY, RIVER, doc_values, labelled, texts
from spacy.cli.package import package
from spacy.cli.train import train
from spacy.tokens import Doc, DocBin, Span, Token
from spacy.training import Example

from gensim_ext import Bundle, ModelFileError

CONFIGS = Path(__file__).parents[2] / "configs"
OVERRIDES = {f"components.sense_topics.{name}": value for name, value in CONFIG.items()}


@pytest.fixture(scope="module")
def saved(nlp, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    nlp.to_disk(folder)
    return folder


def test_disk_and_source(nlp, pipe, saved, tmp_path):
    expected = doc_values(nlp(RIVER))
    loaded = spacy.load(saved)
    assert doc_values(loaded(RIVER)) == expected
    pipe.save_text(tmp_path.with_suffix(".text"))
    with_text = loaded.get_pipe("sense_topics").load_text(tmp_path.with_suffix(".text"))
    assert with_text.senses("bank") == pipe.senses("bank")
    other = spacy.blank("en")
    other.add_pipe("sense_topics", name="renamed", source=loaded)
    assert doc_values(other(RIVER)) == expected
    assert {path.suffix for path in (saved / "sense_topics").iterdir()} == {".json", ".npy"}


def test_bytes_and_a_new_prefix(nlp, make_nlp):
    other, _ = make_nlp(prefix="x_", num_topics=40)
    other.from_bytes(nlp.to_bytes(exclude=["tokenizer", "vocab"]))
    assert doc_values(other(RIVER), "x_") == doc_values(nlp(RIVER))


def test_unpickling_defines_the_attributes(nlp, pipe):
    expected, data = doc_values(nlp(RIVER)), pickle.dumps(pipe)
    for owner in (Token, Span, Doc):
        owner.remove_extension("topics")
    assert doc_values(pickle.loads(data)(nlp.make_doc(RIVER))) == expected


def test_spacy_package(nlp, saved, tmp_path):
    package(saved, tmp_path, name="banks", version="1.0", create_sdist=False, silent=True)
    module = tmp_path / "en_banks-1.0" / "en_banks"
    (module / "meta.json").write_bytes((module.parent / "meta.json").read_bytes())  # As setup.py.
    loaded = runpy.run_path(module / "__init__.py")["load"]()
    assert doc_values(loaded(RIVER)) == doc_values(nlp(RIVER))
    assert any("sensetopic" in name for name in loaded.meta["requirements"])


def test_a_full_disk_leaves_the_earlier_save_whole(pipe, copied, tmp_path, monkeypatch):
    _, changed = copied
    pipe.to_disk(tmp_path)
    changed.partial_fit(GARDENS)
    room, save = iter(range(len(list(tmp_path.iterdir())) // 2)), np.save

    def save_until_full(*args, **options):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        save(*args, **options)

    monkeypatch.setattr(np, "save", save_until_full)
    with pytest.raises(OSError, match="No space"):
        changed.to_disk(tmp_path)
    assert changed.from_disk(tmp_path).to_bytes() == pipe.to_bytes()


def test_a_folder_of_other_files_is_not_overwritten(pipe, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(FileExistsError):
        pipe.to_disk(tmp_path)


def test_damaged_bytes_are_refused_and_the_model_stays(copied):
    _, pipe = copied
    data = pipe.to_bytes()
    start = 8 + int.from_bytes(data[:8], "little")  # What follows safetensors' padded header.

    @settings(max_examples=40, deadline=None, derandomize=True, database=None)
    @given(st.integers(start, len(data) - 1), st.booleans())
    def check(at, cut):
        with pytest.raises(ModelFileError):
            pipe.from_bytes(data[:at] + (b"" if cut else bytes([data[at] ^ 4]) + data[at + 1 :]))

    check()
    assert pipe.to_bytes() == data


@pytest.mark.parametrize("part", ["vocabulary", "hct", "jtw", "inventory"])
def test_parts_of_different_models_are_refused(pipe, copied, part):
    _, grown = copied
    donor = Bundle.from_bytes(grown.partial_fit(GARDENS).to_bytes(), "sense_topics")
    bundle = Bundle.from_bytes(pipe.to_bytes(), "sense_topics")
    bundle.add(part, donor.part(part, donor.meta[part]["kind"]))
    with pytest.raises(ModelFileError, match="different"):
        grown.from_bytes(bundle.to_bytes())


def test_spacy_train_learns_from_the_whole_streamed_corpus(nlp, tmp_path):
    (tmp_path / "texts.txt").write_text("\n".join(texts()))
    overrides = {"paths.train": str(tmp_path / "texts.txt"), "corpora.dev.limit": 20, **OVERRIDES}
    train(CONFIGS / "sense_topics.cfg", tmp_path / "out", overrides=overrides)
    trained = spacy.load(tmp_path / "out" / "model-best")
    assert doc_values(trained(RIVER)) == doc_values(nlp(RIVER))
    assert trained.meta["performance"]["topic_npmi"] > 0.3


def test_initialize_uses_the_lemmas_of_frozen_components(make_nlp):
    nlp, _ = make_nlp(attr="LEMMA")
    ruler = nlp.add_pipe("attribute_ruler", first=True)
    ruler.add([[{"ORTH": "geese"}]], {"LEMMA": "goose"})
    examples = [Example.from_dict(nlp.make_doc(text), {}) for text in ["geese swim", "geese fly"]]
    with nlp.select_pipes(disable="attribute_ruler"):
        nlp.initialize(lambda: examples)
    assert [token._.sense for token in nlp("geese fly")] == ["goose#0", "fly#0"]


def test_scores_match_a_plain_computation(nlp, pipe):
    corpus = [*texts(12, seed=3), "zzz river"]
    scores = nlp.evaluate([Example.from_dict(nlp.make_doc(text), {}) for text in corpus])
    bags = [{token.lower_ for token in nlp.make_doc(text)} for text in corpus]

    def share(*words):
        return np.mean([bag.issuperset(words) for bag in bags])

    tops = [[word for word, _ in pipe.hct.show_topic(topic, 10)] for topic in range(3)]
    expected = [
        np.log(share(a, b) / share(a) / share(b)) / -np.log(share(a, b)) if share(a, b) else -1
        for top in tops
        for a, b in combinations(top, 2)
        if share(a) and share(b)
    ]
    assert scores["topic_npmi"] == pytest.approx(np.mean(expected))
    assert scores["topic_diversity"] == len({word for top in tops for word in top}) / 30
    assert scores["known_words"] == pytest.approx(1 - 1 / (12 * 18 + 2))


def test_a_textcat_trains_on_our_vectors(nlp, tmp_path):
    for name, pairs in (("train", labelled(60)), ("dev", labelled(15, seed=9))):
        docs = [nlp.make_doc(text) for text, _ in pairs]
        for doc, (_, subject) in zip(docs, pairs, strict=True):
            doc.cats = {label: float(label == subject) for label in ("river", "money", "music")}
        DocBin(docs=docs).to_disk(tmp_path / f"{name}.spacy")
    overrides = {
        "paths.train": str(tmp_path / "train.spacy"),
        "paths.dev": str(tmp_path / "dev.spacy"),
        "components.textcat.model.tok2vec.width": 11,
        "training.max_steps": 20,
        "training.eval_frequency": 20,
        **OVERRIDES,
    }
    train(CONFIGS / "textcat.cfg", tmp_path / "out", overrides=overrides)
    trained = spacy.load(tmp_path / "out" / "model-last")
    assert trained.meta["performance"]["cats_score"] == 1
    for text, subject in ((RIVER, "river"), (MONEY, "money")):
        cats = trained(text).cats
        assert max(cats, key=cats.get) == subject
    with pytest.raises(ValueError, match="annotating_components"):
        trained(RIVER, disable=["sense_topics"])


def test_the_layer_gives_the_named_matrices_and_checks_its_width(nlp):
    make = spacy.registry.architectures.get("sensetopic.Vectors.v1")
    doc = nlp(RIVER)
    (found,) = make(11, ["sense_vectors", "context_vectors"]).predict([doc])
    assert np.array_equal(found, np.hstack([doc._.sense_vectors, doc._.context_vectors]))
    with pytest.raises(ValueError, match="Set width = 8"):
        make(100).predict([doc])
