"""The token store against spaCy's own tokens."""

import gc
import os
import re
from collections import Counter

import numpy as np
import pandas as pd
import psutil
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from gensim_ext import ModelFileError
from gensim_ext.corpus.lower_case import LowerCaseRules
from spacy_sensetopic.corpus import TokenStore, chunks, reader, store, tokenize, tokenizing, workers

TEXTS = [
    "The bank can't lend (e.g. to Mr. Smith):\n\n  it's closed :) until 9a.m.",
    "",
    "   ",
    "Café prices — see http://example.org/a?b=1, or the U.S. bank.",
    "bank bank Bank BANK, well-known\tbank",
    *(f"Document number {n} is about river{n % 7} and the bank." for n in range(40)),
]


@pytest.fixture(scope="module")
def nlp():
    return spacy.blank("en")


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(tokenizing, "BATCH_SIZE", 150)
    monkeypatch.setattr(store, "SHARD_TOKENS", 100)


class Recording(Tokenizer):
    """A user's subclass of spaCy's tokenizer. It notes the texts that reach it."""

    def __call__(self, text):
        self.seen.append(text)
        return super().__call__(text)


@pytest.fixture
def watched():
    nlp = spacy.blank("en")
    nlp.tokenizer = Recording(nlp.vocab).from_bytes(nlp.tokenizer.to_bytes())
    nlp.tokenizer.seen = []
    return nlp


def assert_holds(tokens, texts, nlp):
    docs = [nlp.make_doc(text) for text in texts]
    assert [tokens.words(d)[0] for d in range(len(tokens))] == [[t.text for t in d] for d in docs]
    assert [tokens.text(d) for d in range(len(tokens))] == list(texts)
    counts, spread = Counter(), Counter()
    tokens = tokens.under(LowerCaseRules())  # Its keys are spaCy's own lower-case forms.
    for shard in tokens.shards:
        counts.update(dict(zip(shard.keys.tolist(), shard.counts.tolist(), strict=True)))
        spread.update(dict(zip(shard.keys.tolist(), shard.document_counts.tolist(), strict=True)))
    assert counts == Counter(token.lower_ for doc in docs for token in doc)
    assert spread == Counter(word for doc in docs for word in {token.lower_ for token in doc})


def test_a_generator_is_read_once_into_spacys_tokens(nlp):
    assert_holds(tokenize(iter(TEXTS), nlp), TEXTS, nlp)


def test_any_text_gets_spacys_tokens(nlp):
    read = reader.BatchReader(nlp, "LOWER", [], LowerCaseRules())
    parts = ["a", "e.g", "n't", "do", "Mr", "-", ".", ",", ":", ")", "(", "'", " ", " ", "\n", "8"]

    def spacys_tokens(text):
        """Each run of text alone, so that its neighbour cannot block a special case."""
        runs = re.findall(r"\S+ ?|\s+", text)
        return [(token.text, bool(token.whitespace_)) for run in runs for token in nlp(run)]

    @settings(max_examples=300, deadline=None, derandomize=True, database=None)
    @given(st.lists(st.lists(st.sampled_from(parts), max_size=14).map("".join), min_size=1))
    def check(texts):
        piece = read(reader.TextBatch(texts, ""))
        found = [(piece.forms[token >> 1][0], bool(token & 1)) for token in piece.tokens.tolist()]
        expected = [spacys_tokens(text) for text in texts]
        assert found == [token for tokens in expected for token in tokens]
        assert piece.lengths.tolist() == list(map(len, expected))

    check()


def test_a_special_case_with_a_space_in_it():
    nlp = spacy.blank("xx")
    nlp.tokenizer.add_special_case("EE. UU.", [{"ORTH": "EE. UU."}])
    texts = ["en EE. UU. y  aquí ", "EE. y UU. "]
    tokens = tokenize(texts, nlp)
    assert "EE. UU." in tokens.words(0)[0]
    assert_holds(tokens, texts, nlp)


def test_full_tables_start_afresh(nlp, small_shards, monkeypatch):
    monkeypatch.setattr(chunks, "CAPACITY", 30)
    assert_holds(tokenize(TEXTS[:12], nlp, workers=1), TEXTS[:12], nlp)


@pytest.mark.parametrize("can_fork", [workers.CAN_FORK, False])
def test_workers_give_spacys_tokens_in_order(nlp, small_shards, monkeypatch, can_fork):
    monkeypatch.setattr(workers, "CAN_FORK", can_fork)
    children = set()

    def texts():
        yield from TEXTS
        children.update(psutil.Process().children())

    before, parallel = set(psutil.Process().children()), tokenize(texts(), nlp, workers=2)
    assert len(children - before) >= 2 and len(parallel.shards) > 2
    assert_holds(parallel, TEXTS, nlp)


def test_a_large_corpus_is_mapped_from_a_folder_that_goes_with_it(nlp, small_shards):
    tokens = tokenize(TEXTS, nlp, workers=1)
    folder = tokens.folder
    assert all(isinstance(shard.tokens.base, np.memmap) for shard in tokens.shards)
    assert folder.exists()
    del tokens
    gc.collect()
    assert not folder.exists()


def test_the_corpus_stays_out_of_the_users_vocabulary(nlp):
    tokenize(["a confidential zyzzyva"], nlp)
    assert "zyzzyva" not in nlp.vocab.strings


def test_a_folder_is_reused_as_far_as_it_matches(nlp, small_shards, watched, tmp_path):
    tokenised = watched.tokenizer.seen
    (tmp_path / "notes.txt").write_text("mine")
    tokenize(TEXTS, watched, folder=tmp_path, workers=1)
    assert TEXTS[0] in tokenised
    tokenised.clear()
    assert_holds(tokenize(iter(TEXTS), watched, folder=tmp_path, workers=1), TEXTS, nlp)
    assert not tokenised
    for texts in (
        [*TEXTS, "One more."],
        [*TEXTS[:30], "Changed.", *TEXTS[31:]],
        TEXTS[:14],
    ):
        assert_holds(tokenize(iter(texts), watched, folder=tmp_path, workers=1), texts, nlp)
        assert_holds(TokenStore.open(tmp_path), texts, nlp)
        assert TEXTS[0] not in tokenised
    assert len(list(tmp_path.glob("shard-*"))) == len(TokenStore.open(tmp_path).shards)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_other_tokenizer_rules_do_not_reuse_a_folder(nlp, tmp_path):
    tokenize(["gimme that"], nlp, folder=tmp_path)
    other = spacy.blank("en")
    other.tokenizer.add_special_case("gimme", [{"ORTH": "gim"}, {"ORTH": "me"}])
    assert tokenize(["gimme that"], other, folder=tmp_path).words(0)[0] == ["gim", "me", "that"]


def test_an_interrupted_run_keeps_its_shards(nlp, small_shards, watched, tmp_path):
    def interrupted():
        yield from TEXTS[:35]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tokenize(interrupted(), watched, folder=tmp_path, workers=1)
    with pytest.raises(ModelFileError, match="no complete token store"):
        TokenStore.open(tmp_path)
    watched.tokenizer.seen.clear()
    assert_holds(tokenize(TEXTS, watched, folder=tmp_path, workers=1), TEXTS, nlp)
    assert 0 < len(watched.tokenizer.seen) < 30


def test_a_damaged_shard_is_refused_then_rebuilt(nlp, tmp_path):
    tokenize(TEXTS, nlp, folder=tmp_path)
    (path,) = tmp_path.glob("shard-00000/tokens-*")
    os.truncate(path, path.stat().st_size - 4)
    with pytest.raises(ModelFileError):
        TokenStore.open(tmp_path)
    assert_holds(tokenize(TEXTS, nlp, folder=tmp_path), TEXTS, nlp)


def test_an_empty_corpus_leaves_the_folder_alone(nlp, tmp_path):
    tokenize(TEXTS, nlp, folder=tmp_path)
    with pytest.raises(ValueError, match="0 documents"):
        tokenize(iter([]), nlp, folder=tmp_path)
    assert len(TokenStore.open(tmp_path)) == len(TEXTS)


def test_docs_keep_their_own_tokens(nlp):
    doc = Doc(spacy.vocab.Vocab(), words=["New York", "can't"], spaces=[True, False])
    tokens = tokenize([doc, np.str_("can't")], nlp)
    assert [tokens.words(0)[0], tokens.words(1)[0]] == [["New York", "can't"], ["ca", "n't"]]
    assert "new york" in tokens.shards[0].keys.tolist()


@Language.component("strip_plural")
def strip_plural(doc):
    for token in doc:
        token.lemma_ = token.text.removesuffix("s")
    return doc


@Language.component("must_not_run", assigns=["doc.ents"])
def must_not_run(doc):
    raise AssertionError


def test_components_run_only_as_far_as_needed():
    nlp = spacy.blank("en")
    nlp.add_pipe("strip_plural")
    nlp.add_pipe("must_not_run")
    bare = nlp.make_doc("Rivers")
    ready = Doc(nlp.vocab, words=["geese"], lemmas=["goose"])
    tokens = tokenize(["Banks", bare, ready], nlp, attr="LEMMA")
    assert set(tokens.shards[0].keys.tolist()) == {"bank", "river", "goose"}
    assert not bare.has_annotation("LEMMA")
    assert tokenize(["Banks"], nlp).shards[0].keys.tolist() == ["banks"]


def test_earlier_merges_apply():
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "New York"}])
    nlp.add_pipe("merge_entities")
    assert tokenize(["in New York"], nlp).words(0)[0] == ["in", "New York"]


@pytest.mark.parametrize(
    ("texts", "error", "message"),
    [
        ("one string", TypeError, "single str"),
        (None, TypeError, "single NoneType"),
        (pd.DataFrame({"text": ["a"]}), TypeError, "text column"),
        (["fine", float("nan")], TypeError, "Document 1 is a float"),
        ([["token", "list"]], TypeError, "words=tokens"),
        (["half \ud83d"], ValueError, "Document 0 has the lone surrogate"),
    ],
)
def test_bad_input_is_named(nlp, texts, error, message):
    with pytest.raises(error, match=message):
        tokenize(texts, nlp)


@pytest.mark.parametrize("text", ["!" * 20_000, "a" * 200_000, "word " * 2_100_000], ids=len)
def test_a_document_past_a_limit_is_refused_unread(watched, text):
    with pytest.raises(ValueError, match=r"Document 1: .*limit") as caught:
        tokenize(["fine", text], watched)
    assert caught.value.document == 1 and not watched.tokenizer.seen


@pytest.mark.parametrize("count", [1, 2])
def test_a_document_that_the_tokenizer_refuses_is_named(small_shards, count):
    nlp = spacy.blank("xx")

    def fussy(text):
        if "river5" in text and "33" in text:
            raise Exception("Tokenization error: Input is too long")
        return Doc(nlp.vocab, text.split())

    nlp.tokenizer = fussy
    with pytest.raises(ValueError, match=r"Document 38: .*Input is too long.*Split it") as caught:
        tokenize(TEXTS, nlp, workers=count)
    assert caught.value.document == 38


def test_missing_lemmas_are_an_error(nlp):
    with pytest.raises(ValueError, match="has no lemmas"):
        tokenize(["some text"], nlp, attr="LEMMA")
