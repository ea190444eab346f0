from types import SimpleNamespace

import pytest
from sense_corpus import SUBJECTS, encode, examples_of, write

from gensim_ext import HCTModel
from spacy_sensetopic.jtw import JTWModel
from spacy_sensetopic.senses import SenseInventory


@pytest.fixture(scope="session")
def planted():
    """Both models and an inventory, on text with planted senses. Copy before changing them."""
    texts, labels = write(range(SUBJECTS), 150, seed=0)
    hct = HCTModel(texts, 10, iterations=40, workers=1)
    corpus = encode(texts, hct)
    jtw = JTWModel(corpus, hct=hct, vector_size=64, epochs=0, workers=1)
    example = examples_of(texts)
    inventory = SenseInventory.induce(corpus, hct, jtw, example=example, workers=1)
    return SimpleNamespace(**locals())
