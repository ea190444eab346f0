"""JTW over an encoder."""

import copy
import zlib

import numpy as np
import pytest
from jtw_corpus import OPTIONS, THEMES, about, assert_same_model, cosine

from spacy_sensetopic import JTWModel
from spacy_sensetopic.jtw.torch_encoder import TorchEncoder
from spacy_sensetopic.jtw.windows import find_windows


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
    inputs, arrays = embed(texts), over_encoder.to_bundle().part("weights").arrays
    assert_same_model(JTWModel.from_bundle(over_encoder.to_bundle()), over_encoder)
    windows = find_windows(arrays, jtw_hct.encode(texts), inputs)
    expected = over_encoder.encode(texts, inputs).mean
    found = TorchEncoder(arrays, over_encoder.settings, "cpu")(windows)
    np.testing.assert_allclose(found.mean, expected, atol=1e-4)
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
