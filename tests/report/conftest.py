from unittest import mock

import pytest
import report_texts
import spacy
from spacy.tokenizer import Tokenizer

from spacy_sensetopic.corpus import vocabulary
from spacy_sensetopic.report import write_report


@pytest.fixture(scope="session")
def make_nlp():
    """An unfitted pipeline that splits at spaces alone, so that markup can be a word."""
    base = spacy.blank("en")
    config = report_texts.CONFIG | {"extra_stop_words": [report_texts.MARKUP.lower()]}

    def make(**more):
        nlp = type(base)(vocab=base.vocab, create_tokenizer=lambda nlp: Tokenizer(nlp.vocab))
        return nlp, nlp.add_pipe("sense_topics", config=config | more)

    return make


@pytest.fixture(scope="session")
def nlp(make_nlp):
    nlp, pipe = make_nlp(max_doc_share=0.9)
    texts, rows = report_texts.corpus()
    # The vocabulary refuses markup, but the report must not depend on that.
    tags, is_word = (report_texts.TAG_WORD, report_texts.TAG_BANK), vocabulary.is_word
    with mock.patch.object(vocabulary, "is_word", lambda key: key in tags or is_word(key)):
        pipe.fit(texts, metadata=rows)
    return nlp


@pytest.fixture(scope="session")
def pipe(nlp):
    return nlp.get_pipe("sense_topics")


@pytest.fixture(scope="session")
def report_file(pipe, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(pipe, path, title=f"$title </title>{report_texts.MARKUP}")
    return path
