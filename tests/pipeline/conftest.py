import planted_texts
import pytest
import spacy


@pytest.fixture(scope="session")
def make_nlp():
    """A blank pipeline with an unfitted component. Making a tokenizer is slow, so one is shared."""
    base = spacy.blank("en")

    def make(**config):
        nlp = type(base)(vocab=base.vocab, create_tokenizer=lambda _: base.tokenizer)
        return nlp, nlp.add_pipe("sense_topics", config=planted_texts.CONFIG | config)

    return make


@pytest.fixture(scope="session")
def nlp(make_nlp):
    """A fitted pipeline that no test may change."""
    nlp, pipe = make_nlp()
    pipe.fit(iter(planted_texts.texts()))
    return nlp


@pytest.fixture(scope="session")
def pipe(nlp):
    return nlp.get_pipe("sense_topics")


@pytest.fixture
def copied(make_nlp, pipe):
    """(nlp, pipe), fitted, for a test to change."""
    nlp, copy = make_nlp()
    return nlp, copy.from_bytes(pipe.to_bytes())
