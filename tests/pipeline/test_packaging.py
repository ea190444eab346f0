"""`spacy package` lists what a model needs to annotate."""

import json

import pytest
import spacy
from planted_texts import CONFIG, SUBJECTS, texts
from spacy.cli.package import package


def requirements(nlp, folder):
    folder.mkdir()
    nlp.to_disk(folder / "model")
    package(folder / "model", folder, create_sdist=False, silent=True)
    (meta,) = folder.glob("xx_*/meta.json")
    return json.loads(meta.read_text("utf-8"))["requirements"]


def test_transformers_is_required_by_a_model_with_a_sentence_encoder_alone(tmp_path):
    transformers = pytest.importorskip("transformers")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *" ".join(SUBJECTS.values()).split()]
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes)
    transformers.BertModel(config).save_pretrained(tmp_path / "bert")
    (tmp_path / "bert" / "vocab.txt").write_text("\n".join(pieces))

    nlp = spacy.blank("xx")
    pipe = nlp.add_pipe("sense_topics", config=CONFIG).fit(texts(30))
    assert "transformers" not in requirements(nlp, tmp_path / "plain")
    pipe.fit_themes(texts(30), sentence_encoder=str(tmp_path / "bert"))
    assert requirements(nlp, tmp_path / "joined").count("transformers") == 1
