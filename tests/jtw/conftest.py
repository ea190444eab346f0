import pytest
from jtw_corpus import OPTIONS, make_texts

from gensim_ext import HCTModel
from spacy_sensetopic import JTWModel


@pytest.fixture(scope="session")
def jtw_texts():
    return make_texts()


@pytest.fixture(scope="session")
def jtw_hct(jtw_texts):
    return HCTModel(jtw_texts, 4, iterations=60, workers=1, device="cpu")


@pytest.fixture(scope="session")
def jtw_model(jtw_texts, jtw_hct):
    return JTWModel(jtw_texts, hct=jtw_hct, **OPTIONS)
