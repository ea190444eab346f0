"""Front ends, their cache, and JTW over one."""

import copy
import pickle
import sys
import zlib

import numpy as np
import pytest
import spacy
import torch
from jtw_corpus import OPTIONS, THEMES, about, assert_same_model, cosine
from spacy.tokens import Doc

from spacy_sensetopic import JTWModel
from spacy_sensetopic.jtw.encoder import find_windows
from spacy_sensetopic.jtw.frontends import resolve_front_end
from spacy_sensetopic.jtw.frontends.cache import VectorCache
from spacy_sensetopic.jtw.frontends.huggingface import HFEncoder, cut_windows
from spacy_sensetopic.jtw.torch_encoder import TorchEncoder

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "the", "bank", "river", "##s", "##ing"]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    transformers = pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("bert")
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.BertConfig(
        vocab_size=len(PIECES), intermediate_size=8, max_position_embeddings=18, **sizes
    )
    model = transformers.BertModel(config).eval()
    model.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(PIECES))
    return folder, model


def states(model, pieces, layer=-1):
    ids = torch.tensor([[PIECES.index(piece) for piece in ["[CLS]", *pieces, "[SEP]"]]])
    return model(ids, output_hidden_states=True).hidden_states[layer][0, 1:-1].detach().numpy()


def test_a_token_gets_the_mean_of_its_pieces(bert):
    folder, model = bert
    block = {"@misc": "sensetopic.HFEncoder.v1", "name": str(folder), "layer": 1, "cache_gb": 0.0}
    encoder = resolve_front_end(block)
    vocab = spacy.blank("en").vocab
    docs = [Doc(vocab, words) for words in (["The", "\n", "bankings", "\u200b", "river"], [])]
    found, empty = pickle.loads(pickle.dumps(encoder))(docs)
    rows = states(model, ["the", "bank", "##ing", "##s", "river"], 1)
    zero = np.zeros(8)
    np.testing.assert_allclose(found, [rows[0], zero, rows[1:4].mean(0), zero, rows[4]], atol=2e-3)
    assert empty.shape == (0, 8)
    assert resolve_front_end(encoder.config).config == encoder.config


def test_a_long_document_goes_through_overlapping_windows(bert):
    folder, model = bert
    words = np.random.default_rng(0).choice(PIECES[5:9], 40).tolist()
    (found,) = HFEncoder(folder, cache_gb=0).encode_words([words])
    windows = [states(model, words[start : start + 16]) for start in (0, 12, 24)]
    expected = np.vstack([windows[0][:14], windows[1][2:14], windows[2][2:]])
    np.testing.assert_allclose(found, expected, atol=2e-3)
    for length, room in np.ndindex(40, 20):
        cuts = list(cut_windows(length, room + 1))
        assert [i for _, first, end in cuts for i in range(first, end)] == list(range(length))
        assert all(start <= first and end <= start + room + 1 for start, first, end in cuts)


def test_the_cache_answers_for_the_same_model_and_layer_only(bert, tmp_path, monkeypatch):
    documents = [["a", "bank"], ["rivers"], ["a", "bank"], []]
    fresh = HFEncoder(bert[0], cache_dir=tmp_path).encode_words(documents)
    monkeypatch.setattr(HFEncoder, "_states", None)
    np.testing.assert_equal(HFEncoder(bert[0], cache_dir=tmp_path).encode_words(documents), fresh)
    with pytest.raises(TypeError, match="not callable"):
        HFEncoder(bert[0], layer=0, cache_dir=tmp_path).encode_words(documents)


def test_the_cache_stays_bounded_and_survives_damage(tmp_path, caplog):
    cache = VectorCache(tmp_path, 200_000)
    for number in range(10):
        cache.put({bytes([number, part]): np.full(10_000, number) for part in range(3)})
    assert cache.path.stat().st_size < 220_000
    found = cache.get([bytes([0, 0]), bytes([9, 2])])
    assert list(found) == [bytes([9, 2])] and (found[bytes([9, 2])] == 9).all()
    cache.path.write_bytes(b"not a database" * 100)
    assert cache.get([bytes([9, 2])]) == {}
    assert "cannot be used" in caplog.text


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(ImportError, match=r"pip install .\.\[transformers\]"):
        HFEncoder("any").encode_words([["a"]])


def test_the_spacy_front_end_reads_vectors_or_the_tensor():
    nlp = spacy.blank("en")
    tensor, vectors = (
        resolve_front_end({"@misc": "sensetopic.SpacyEncoder.v1", "source": source})
        for source in ("tensor", "vectors")
    )
    doc = nlp("Bank holiday")
    with pytest.raises(ValueError, match="tok2vec"):
        tensor([doc])
    with pytest.raises(ValueError, match="no word vectors"):
        vectors([doc])
    nlp.vocab.set_vector("bank", np.array([1, 2], "f"))
    doc.tensor = np.arange(6, dtype="f").reshape(2, 3)
    assert vectors([doc])[0].tolist() == [[1, 2], [0, 0]]
    assert tensor([doc, nlp("")])[0].tolist() == doc.tensor.tolist()


def embed(texts):
    """A stand-in encoder. It knows each word's theme, and whether "bank" opens its sentence."""
    rows = []
    for text in texts:
        for place, word in enumerate(text):
            row = np.random.default_rng(zlib.crc32(word.encode())).normal(size=20) * 0.2
            row[:4] += [word.startswith(theme) for theme in THEMES]
            row[4] += 2 * (word == "bank") * (1 if place == 0 else -1)
            rows.append(row + 1)
    return np.array(rows)


@pytest.fixture(scope="module")
def over_encoder(jtw_texts, jtw_hct):
    texts = [[*text, "the"] for text in jtw_texts[:80]]  # "the" is unknown, yet has a row.
    return JTWModel(iter(texts), hct=jtw_hct, inputs=lambda a, b: embed(texts[a:b]), **OPTIONS)


def test_jtw_over_an_encoder_keeps_what_only_the_encoder_knows(over_encoder):
    texts = [["bank", "river1"], ["river1", "bank"], ["river2", "bank"]]
    mean = over_encoder.encode(texts, embed(texts)).mean
    assert cosine(mean[3], mean[5]) > cosine(mean[3], mean[0]) + 0.3
    np.testing.assert_array_equal(
        over_encoder.encode(texts[1:2], embed(texts[1:2])).mean, mean[2:4]
    )


def test_training_over_an_encoder_shrinks_the_angle(jtw_texts):
    options = {**OPTIONS, "init": "random", "learning_rate": 0.03, "max_steps": 20}
    texts = jtw_texts[:80]
    history = JTWModel(texts, 4, inputs=lambda a, b: embed(texts[a:b]), **options).history
    assert history[-1]["pivot"] < history[0]["pivot"] / 2


def test_its_topics_have_words_and_hcts_numbers(over_encoder, jtw_hct):
    for theme in THEMES:
        text = about(theme, "the")
        topic = int(over_encoder.sentence_topics(text, embed([text])).argmax())
        assert topic == jtw_hct.document_topics([text]).argmax()
        assert over_encoder.show_topic(topic)[0][0].startswith(theme)
        assert over_encoder.substitutes(text, 0, inputs=embed([text]))[0][0].startswith(theme)


def test_it_saves_updates_and_encodes_alike_in_torch(over_encoder, jtw_hct):
    texts = [about("music", "musical"), [], ["the"]]
    inputs, arrays = embed(texts), over_encoder.to_bundle().arrays
    assert_same_model(JTWModel.from_bundle(over_encoder.to_bundle()), over_encoder)
    windows = find_windows(arrays, jtw_hct.encode(texts), inputs)
    expected = over_encoder.encode(texts, inputs).mean
    np.testing.assert_allclose(TorchEncoder(arrays, "cpu")(windows).mean, expected, atol=1e-4)
    model = copy.copy(over_encoder)
    model.update(texts, inputs=lambda a, b: embed(texts[a:b]))
    assert model.keyed_vectors().most_similar("musical")[0][0].startswith("music")


def test_wrong_inputs_are_refused(over_encoder):
    for inputs, message in [
        (None, "over an encoder"),
        (np.ones((3, 20)), r"\(3, 20\), and \(2, 20\) was expected"),
        (np.ones((2, 7)), "was expected"),
        (np.full((2, 20), np.nan), "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            over_encoder.encode([["the", "bank"]], inputs)
