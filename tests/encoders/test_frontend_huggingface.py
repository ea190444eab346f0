"""The Hugging Face front end, against tiny models called directly."""

import json
import pickle
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import spacy
import torch
from safetensors.numpy import load_file, save_file
from spacy.tokens import Doc

from spacy_sensetopic import SenseTopicModel
from spacy_sensetopic.encoders import EncoderMismatchError, resolve_front_end
from spacy_sensetopic.encoders.huggingface import HFEncoder
from spacy_sensetopic.encoders.pieces import cut_windows

transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")

SIZES = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 8}
TEXT = "The bank's (river) loans, don't."
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "the", "bank", "river", "##s", "##ing"]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    """It has a masked-word head and no pooler."""
    folder = tmp_path_factory.mktemp("bert")
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(PIECES), max_position_embeddings=18, **SIZES)
    model = transformers.BertForMaskedLM(config).eval()
    torch.nn.init.normal_(model.get_output_embeddings().bias)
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


def counted(encoder):
    """The encoder, and a list that grows with each call of its network."""
    calls = []
    encoder._network().model.body.register_forward_hook(lambda *_: calls.append(1))
    return encoder, calls


def test_a_named_cache_answers_for_the_same_model_and_layer_only(bert, tmp_path):
    documents = [["a", "bank"], ["rivers"], ["a", "bank"], []]
    fresh = HFEncoder(bert[0], cache_dir=tmp_path).encode_words(documents)
    encoder, calls = counted(HFEncoder(bert[0], cache_dir=tmp_path))
    np.testing.assert_equal(encoder.encode_words(documents), fresh)
    assert not calls
    encoder, calls = counted(HFEncoder(bert[0], layer=0, cache_dir=tmp_path))
    encoder.encode_words(documents)
    assert calls


def test_by_default_nothing_is_cached_beyond_the_block(bert, tmp_path, monkeypatch):
    monkeypatch.delenv("SENSETOPIC_CACHE", raising=False)
    encoder, calls = counted(HFEncoder(bert[0]))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with encoder.remembering():
        for _ in range(2):
            encoder.encode_words([["a", "bank"]])
        assert len(calls) == 1 and list(tmp_path.rglob("*.sqlite"))
    encoder.encode_words([["a", "bank"]])
    assert len(calls) == 2 and not list(tmp_path.iterdir())


def test_a_damaged_cache_costs_time_only(bert, tmp_path, caplog):
    (tmp_path / "vectors.sqlite").write_bytes(b"not a database" * 100)
    assert HFEncoder(bert[0], cache_dir=tmp_path).encode_words([["a"]])[0].any()
    assert caplog.text.count("cannot be used") == 1


def test_a_literal_special_piece_is_only_text(bert):
    (found,) = HFEncoder(bert[0]).encode_words([["the", "[MASK]"]])
    rows = states(bert[1], ["the", "[UNK]", "[UNK]", "[UNK]"])
    np.testing.assert_allclose(found, [rows[0], rows[1:].mean(0)], atol=2e-3)


def test_a_model_that_lacks_weights_is_refused(bert, tmp_path):
    shutil.copytree(bert[0], tmp_path, dirs_exist_ok=True)
    weights = load_file(tmp_path / "model.safetensors")
    del weights["bert.encoder.layer.1.output.dense.weight"]
    save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})
    with pytest.raises(ValueError, match=r"lacks 1 of its weights, such as .*layer\.1"):
        HFEncoder(tmp_path).encode_words([["a"]])


def test_a_sentence_model_is_read_as_it_declares(bert, tmp_path):
    shutil.copytree(bert[0], tmp_path, dirs_exist_ok=True)
    kinds = {"": "Transformer", "1": "Pooling", "2": "Dense", "3": "Normalize"}
    modes = {"pooling_mode_cls_token": True, "pooling_mode_max_tokens": True}
    files = {
        "modules.json": [{"path": p, "type": f"models.{kind}"} for p, kind in kinds.items()],
        "sentence_bert_config.json": {"max_seq_length": 5},
        "config_sentence_transformers.json": {"prompts": {"query": "river "}},
        "1/config.json": modes | {"include_prompt": False},
        "2/config.json": {"activation_function": "torch.nn.modules.activation.Tanh"},
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content))
    with pytest.raises(ValueError, match="declares a Dense module"):
        HFEncoder(tmp_path).encode_texts(["a"])
    dense = np.random.default_rng(0).normal(0, 0.2, (3, 17)).astype("f")
    layer = {"linear.weight": dense[:, 1:].copy(), "linear.bias": dense[:, 0].copy()}
    save_file(layer, tmp_path / "2/model.safetensors")

    encoder = HFEncoder(tmp_path, cache_dir=tmp_path)
    for query, ids, skipped in [(False, [2, 6, 7, 5, 3], 0), (True, [2, 8, 6, 7, 3], 2)]:
        rows = bert[1].bert(torch.tensor([ids])).last_hidden_state[0].detach().numpy()
        expected = np.tanh(dense @ np.r_[1, rows[0], rows[skipped:].max(0)])
        found, blank = encoder.encode_texts(["the bank a river", " "], query=query)
        np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=2e-3)
        assert not blank.any()
    plain = HFEncoder(tmp_path, pooling="mean", cache_dir=tmp_path).encode_texts(["the bank"])
    np.testing.assert_array_equal(plain, HFEncoder(bert[0]).encode_texts(["the bank"]))


@pytest.mark.parametrize(
    ("kind", "more"),
    [
        ("Longformer", {"attention_window": 4, "pad_token_id": 0}),
        ("MobileBert", {"embedding_size": 4, "intra_bottleneck_size": 4}),
        ("DebertaV2", {"legacy": False}),
    ],
)
def test_other_heads_give_their_own_logits_too(bert, tmp_path, kind, more):
    config = getattr(transformers, f"{kind}Config")(vocab_size=len(PIECES), **SIZES, **more)
    model = getattr(transformers, f"{kind}ForMaskedLM")(config).eval()
    transformers.AutoTokenizer.from_pretrained(bert[0]).save_pretrained(tmp_path)
    model.save_pretrained(tmp_path)
    encoder = HFEncoder(tmp_path)
    output = model(torch.tensor([[2, 6, 7, 3]]), output_hidden_states=True)
    last = output.hidden_states[-1][0].detach().numpy()
    found = encoder.word_predictor(["river", "a"]).scores(last)
    np.testing.assert_allclose(found, output.logits[0, :, [8, 5]].detach(), rtol=1e-3, atol=1e-7)
    np.testing.assert_allclose(encoder.encode_words([["the", "bank"]])[0], last[1:3], atol=2e-3)


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(ImportError, match=r"pip install .\.\[transformers\]"):
        HFEncoder("any").encode_words([["a"]])


def test_a_text_gets_the_mean_of_all_its_pieces(bert):
    found = HFEncoder(bert[0], cache_gb=0).encode_texts(["The banks", "", "a " * 40])
    output = bert[1].bert(torch.tensor([[2, 6, 7, 9, 3]])).last_hidden_state
    np.testing.assert_allclose(found[0], output[0].mean(0).detach(), atol=2e-3)
    assert not found[1].any() and found[2].any()


def test_substitutes_are_the_models_own_logits(bert):
    folder, model = bert
    encoder, doc = HFEncoder(folder, cache_gb=0), spacy.blank("en")("the banks river")
    head = encoder.word_predictor(["river", "banks", "zebra", "a"])
    assert head.known.tolist() == [True, False, False, True]
    for vectors, ids, place in [
        (encoder([doc])[0][2:], [2, 6, 7, 9, 8, 3], 4),
        (encoder.encode_masked([doc], [(0, 1)]), [2, 6, 4, 8, 3], 2),
    ]:
        (found,) = head.slots(vectors) @ head.output_vectors.T + head.output_bias
        expected = model(torch.tensor([ids])).logits[0, place, [8, 5]].detach()
        np.testing.assert_allclose(found[head.known], expected, atol=2e-4)
        assert found[~head.known].max() < -1000
    assert HFEncoder(folder, layer=1).word_predictor(["a"]) is None


def test_the_identity_follows_the_weights_that_are_used(bert, tmp_path):
    folder, model = bert
    (tmp_path / "vocab.txt").write_text("\n".join(PIECES))
    model.bert.save_pretrained(tmp_path)  # Each load of this draws a pooler at random.
    same = HFEncoder(folder).identity
    assert (
        HFEncoder(tmp_path).identity == HFEncoder(tmp_path, precision="bfloat16").identity == same
    )
    assert HFEncoder(tmp_path).word_predictor(["a"]) is None
    changed = transformers.BertModel.from_pretrained(tmp_path).requires_grad_(False)
    changed.embeddings.word_embeddings.weight[7, 3] += 1e-3
    changed.save_pretrained(tmp_path)
    assert same not in (HFEncoder(tmp_path).identity, HFEncoder(folder, layer=1).identity)


@pytest.mark.skipif(torch.cuda.device_count() > 7, reason="needs GPU numbers that do not exist")
def test_it_runs_on_the_components_device_unless_it_has_its_own(bert):
    def encode(own, offered):
        encoder = HFEncoder(bert[0], device=own, cache_gb=0)
        encoder.use_device(offered)
        return encoder.encode_words([["a"]])[0]

    assert encode("auto", "cpu").any() and encode("cpu", "cuda:7").any()
    for own, offered, asked in [("auto", "cuda:7", "cuda:7"), ("cuda:8", "cpu", "cuda:8")]:
        with pytest.raises(RuntimeError, match=f"device is '{asked}'"):
            encode(own, offered)


@pytest.fixture(scope="module", params=["Roberta", "XLMRoberta"])
def roberta(request, tmp_path_factory):
    """Its tokenizer states no length limit, and its 42 positions hold 40 pieces."""
    folder, special = (
        tmp_path_factory.mktemp("roberta"),
        ["<s>", "<pad>", "</s>", "<unk>", "<mask>"],
    )
    if request.param == "Roberta":
        trained = tokenizers.ByteLevelBPETokenizer()
        trained.train_from_iterator([TEXT] * 2, special_tokens=special, show_progress=False)
    else:
        trained = tokenizers.SentencePieceUnigramTokenizer()
        options = {"special_tokens": special, "unk_token": "<unk>", "show_progress": False}
        trained.train_from_iterator([TEXT, "banks rivers loan"] * 2, **options)
    trained.save(str(folder / "tokenizer.json"))
    sizes = {"vocab_size": trained.get_vocab_size(), "max_position_embeddings": 42, **SIZES}
    config = getattr(transformers, f"{request.param}Config")(**sizes)
    model = getattr(transformers, f"{request.param}ForMaskedLM")(config).eval()
    model.save_pretrained(folder)
    return folder, model.base_model.requires_grad_(False)


def test_roberta_reads_the_text_as_it_was_written(roberta):
    folder, model = roberta
    doc = spacy.blank("en")(TEXT)
    encoded = transformers.AutoTokenizer.from_pretrained(folder)(TEXT, return_offsets_mapping=True)
    rows = model(torch.tensor([encoded["input_ids"]])).last_hidden_state[0].numpy()
    expected = [
        rows[[a < t.idx + len(t) and b > t.idx for a, b in encoded["offset_mapping"]]].mean(0)
        for t in doc
    ]
    np.testing.assert_allclose(HFEncoder(folder, cache_gb=0)([doc])[0], expected, atol=2e-3)


def test_roberta_stays_within_its_positions(roberta):
    doc = spacy.blank("en")(f"{TEXT}\n\n" * 9)
    (found,) = HFEncoder(roberta[0], cache_gb=0)([doc])
    assert found.any(axis=1).tolist() == [not token.is_space for token in doc]
    with pytest.raises(ValueError, match=r"max_pieces is 41.*40"):
        HFEncoder(roberta[0], max_pieces=41)([doc])


def test_a_model_knows_its_transformer_and_format_1_keeps_its_spacing(roberta):
    folder, model = roberta

    def component(**options):
        block = {"@misc": "sensetopic.HFEncoder.v1", "name": str(folder), "cache_gb": 0.0}
        config = {"num_topics": 2, "vector_size": 4, "workers": 1, "jtw": {"max_steps": 1}}
        return nlp.add_pipe("sense_topics", config=config | {"encoder": block | options})

    nlp = spacy.blank("en")
    saved = component().fit([TEXT, "bank loans"] * 6).to_bytes()
    nlp = spacy.blank("en")
    with pytest.raises(EncoderMismatchError, match="different encoder"):
        component(layer=1).from_bytes(saved)

    first = SenseTopicModel.load(Path(__file__).parents[1] / "fixtures" / "format_1" / "model")
    assert first.current.encoder_identity.spaced
    encoder = HFEncoder(folder).spaced()
    doc = nlp.make_doc("The (river) loans.")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
    encoded = tokenizer([token.text for token in doc], is_split_into_words=True)
    rows = model(torch.tensor([encoded["input_ids"]])).last_hidden_state[0].numpy()
    expected = [rows[[word == token.i for word in encoded.word_ids()]].mean(0) for token in doc]
    np.testing.assert_allclose(encoder([doc])[0], expected, atol=2e-3)
