"""The ELMo front end, against a plain reference on random weights in the published format."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import spacy
from scipy.special import expit
from spacy.tokens import Doc

from spacy_sensetopic.encoders import front_end_config, resolve_front_end
from spacy_sensetopic.encoders.elmo import ElmoEncoder

h5py = pytest.importorskip("h5py")

OPTIONS = {
    "lstm": {"n_layers": 2, "use_skip_connections": True, "cell_clip": 1, "proj_clip": 0.8},
    "char_cnn": {
        "filters": [[1, 2], [3, 4]],
        "n_highway": 1,
        "max_characters_per_token": 8,
        "activation": "relu",
    },
}
CELLS = [[f"RNN_{d}/RNN/MultiRNNCell/Cell{n}/LSTMCell" for n in (0, 1)] for d in (0, 1)]
SHAPES = {"char_embed": (261, 3), "CNN_proj/W_proj": (6, 4), "CNN_proj/b_proj": (4,)}
for number, (width, count) in enumerate(OPTIONS["char_cnn"]["filters"]):
    SHAPES |= {f"CNN/W_cnn_{number}": (1, width, 3, count), f"CNN/b_cnn_{number}": (count,)}
for part in ("carry", "transform"):
    SHAPES |= {f"CNN_high_0/W_{part}": (6, 6), f"CNN_high_0/b_{part}": (6,)}
for name in (*CELLS[0], *CELLS[1]):
    SHAPES |= {f"{name}/W_0": (8, 20), f"{name}/B": (20,), f"{name}/W_P_0": (5, 4)}
RNG = np.random.default_rng(0)
W = {name: RNG.normal(0, 0.7, shape).astype("f") for name, shape in SHAPES.items()}


@pytest.fixture(scope="module")
def block(tmp_path_factory):
    folder = tmp_path_factory.mktemp("elmo")
    (folder / "tiny_options.json").write_text(json.dumps(OPTIONS))
    with h5py.File(folder / "tiny_weights.hdf5", "w") as file:
        file.update(W)
    return front_end_config(folder) | {"cache_dir": str(folder / "cache")}


def embed(characters):
    rows = W["char_embed"][[258, *characters, 259, *[260] * 8][:8]]
    features = [
        np.max([np.tensordot(rows[i : i + k], W[f"CNN/W_cnn_{n}"][0]) for i in range(9 - k)], 0)
        + W[f"CNN/b_cnn_{n}"]
        for n, k in enumerate((1, 3))
    ]
    x = np.concatenate(features).clip(0)
    gate = expit(x @ W["CNN_high_0/W_carry"] + W["CNN_high_0/b_carry"])
    x = x + gate * ((x @ W["CNN_high_0/W_transform"] + W["CNN_high_0/b_transform"]).clip(0) - x)
    return x @ W["CNN_proj/W_proj"] + W["CNN_proj/b_proj"]


def reference(sentences):
    """(words, layers, width), one word and one step at a time."""
    halves = []
    for cells, order in zip(CELLS, (1, -1), strict=True):
        states, half = {name: (np.zeros(5), np.zeros(4)) for name in cells}, []
        for sentence in sentences:
            steps = []
            for word in [[256], *(word.encode()[:6] for word in sentence), [257]][::order]:
                layers = [embed(word)]
                for name in cells:
                    c, h = states[name]
                    gates = np.r_[layers[-1], h] @ W[f"{name}/W_0"] + W[f"{name}/B"]
                    i, j, f, o = np.split(gates, 4)
                    c = (expit(f + 1) * c + expit(i) * np.tanh(j)).clip(-1, 1)
                    h = (expit(o) * np.tanh(c) @ W[f"{name}/W_P_0"]).clip(-0.8, 0.8)
                    states[name] = c, h
                    layers.append(h + layers[-1] if name == cells[1] else h)
                steps.append(layers)
            half += steps[::order][1:-1]
        halves.append(half)
    return np.concatenate(halves, axis=2)


@pytest.mark.parametrize("layer", [0, 1, -1, "mean"])
def test_it_equals_the_reference(block, layer):
    docs = list(spacy.blank("en").pipe(["Bank", "", "A café closed.\nEverything went!", " "]))
    short, empty, long, blank = resolve_front_end(block | {"layer": layer})(docs)
    for found, sentences in [
        (short, [["Bank"]]),
        (np.delete(long, 4, 0), [["A", "café", "closed", "."], ["Everything", "went", "!"]]),
    ]:
        layers = reference(sentences)
        expected = layers.mean(1) if layer == "mean" else layers[:, layer]
        np.testing.assert_allclose(found, expected, atol=1e-4)
    assert empty.shape == (0, 8) and not blank.any() and not long[4].any()


def test_a_pipeline_fits_over_it_and_loads(block, tmp_path):
    nlp = spacy.blank("en")
    config = {"num_topics": 2, "vector_size": 4, "workers": 1, "jtw": {"max_steps": 2}}
    pipe = nlp.add_pipe("sense_topics", config=config | {"encoder": block})
    pipe.fit(["The river bank floods.", "A bank lends money."] * 8)
    nlp.to_disk(tmp_path)
    inputs = reference([["river", "bank"]])[:, -1]
    expected = pipe.jtw.encode([["river", "bank"]], inputs).mean
    found = spacy.load(tmp_path)("river bank")._.context_vectors
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_wrong_files_are_named(block):
    options, weights = block["options_file"], block["weight_file"]
    for files in [(weights, options), (options, options)]:
        with pytest.raises(ValueError, match="not the options and the weights of one ELMo"):
            ElmoEncoder(*files)([])
    with pytest.raises(FileNotFoundError, match=r"nowhere\.hdf5"):
        ElmoEncoder(options, "nowhere.hdf5")([])


@pytest.mark.skipif("SENSETOPIC_DATA" not in os.environ, reason="needs the public data sets")
def test_it_reproduces_the_published_outputs():
    folder = Path(os.environ["SENSETOPIC_DATA"], "elmo-fixture")
    encoder = resolve_front_end(front_end_config(folder) | {"cache_gb": 0.0})
    for number, texts in enumerate(json.loads((folder / "sentences.json").read_bytes())):
        pairs = [(word, i == 0) for text in texts for i, word in enumerate(text.split())]
        words, starts = map(list, zip(*pairs, strict=True))
        (found,) = encoder([Doc(spacy.blank("en").vocab, words, sent_starts=starts)])
        with h5py.File(folder / f"lm_embeddings_{number}.hdf5") as file:
            expected = np.vstack([np.hstack(file[str(i)][:]) for i in range(len(texts))])
        np.testing.assert_allclose(found, expected, atol=1e-5)
