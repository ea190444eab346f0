"""Texts on three subjects, in which "bank" has two senses, with markup wherever text can go."""

import base64
import gzip
import json
import random
import re
from collections import namedtuple
from functools import cache
from unittest import mock

import spacy
from spacy.tokenizer import Tokenizer

from gensim_ext import Bundle
from gensim_ext.corpus.lower_case import LowerCaseRules
from spacy_sensetopic.corpus import tokenize, vocabulary

SUBJECTS = {
    "river": "river water fish boat shore stream mud reed flood otter willow current",
    "money": "money loan credit cash interest account deposit debt teller mortgage savings cheque",
    "music": "guitar drum song melody chord piano singer concert rhythm violin album choir",
}
# A top word of every "music" text, and an ambiguous word.
TAG_WORD, TAG_BANK = "<b>solo</b>", "</script><i>x&amp;"
MARKUP = "</script><!--<script><img/src=x/onerror=window.hacked=1>"
LABELS = {"river": "<a href='x'>river</a>", "money": "$1 &lt; $2 %{x}", "music": "</script>"}
CONFIG = {
    "num_topics": 3,
    "vector_size": 8,
    "workers": 1,
    "hct": {"iterations": 30},
    "jtw": {"max_steps": 8, "batch_size": 128},
}

Row = namedtuple("Row", "id subject date")


def corpus(count=240, seed=0, year=2024):
    """Texts, and their (id, label, date). Each subject has four months of its own."""
    rng, texts, rows = random.Random(seed), [], []
    for number in range(count):
        index, sentences = number % 3, []
        subject = list(SUBJECTS)[index]
        for _ in range(2):
            words = rng.choices(SUBJECTS[subject].split(), k=10)
            words[4] = TAG_WORD if subject == "music" else "bank"
            if subject != "music":
                words[7] = TAG_BANK
            # The emoji is one character in Python and two in JavaScript.
            sentences.append(f"😀 The {' '.join(words[:3])} of the {' '.join(words[3:])} .")
        texts.append(f"{MARKUP} {' '.join(sentences)}")
        month = 4 * index + number // 3 % 4 + 1
        rows.append(
            Row(f"<u>{number}</u>", LABELS[subject], f"{year}-{month:02}-{number % 27 + 1:02}")
        )
    return texts, rows


def plain(count=240, seed=0):
    """The same without markup, for a pipeline that cleans its words as usual."""
    texts, rows = corpus(count, seed)
    words = {f"{MARKUP} ": "", TAG_WORD: "solo", TAG_BANK: "branch"}
    pattern = re.compile("|".join(map(re.escape, words)))
    return [pattern.sub(lambda found: words[found[0]], text) for text in texts], rows


@cache
def _english():
    return spacy.blank("en")


def make_nlp(**more):
    """An unfitted pipeline that splits at spaces alone, so that markup can be a word."""
    base = _english()
    nlp = type(base)(vocab=base.vocab, create_tokenizer=lambda nlp: Tokenizer(nlp.vocab))
    config = CONFIG | {"extra_stop_words": [MARKUP.lower()]} | more
    return nlp, nlp.add_pipe("sense_topics", config=config)


@cache
def fitted():
    """One pipeline and its component, fitted on `corpus()`, for the tests that only read them."""
    nlp, pipe = make_nlp(max_doc_share=0.9)
    texts, rows = corpus()
    # The vocabulary refuses markup, but the report must not depend on that.
    tags, is_word = (TAG_WORD, TAG_BANK), vocabulary.is_word
    with mock.patch.object(vocabulary, "is_word", lambda key: key in tags or is_word(key)):
        pipe.fit(tokenize(texts, nlp, workers=1, rules=LowerCaseRules()), metadata=rows)
    return nlp, pipe


def as_format_1(pipe):
    """A copy with a format 1 summary and no themes. The saved fixtures have no labels."""
    bundle, summary = Bundle.from_bytes(pipe.to_bytes(), "sense_topics"), pipe.summary
    old = bundle.part("summary", "summary")
    del old.meta["sample"], old.meta["label_name"], old.meta["copies"]
    old.meta["excerpts"] = [[row[:7] for row in own[:3]] for own in old.meta["excerpts"]]
    for name, shares in {"labels": summary.labels, "periods": summary.periods}.items():
        arrays = {"documents": shares.documents, "sums": shares.sums}
        old.add(name, Bundle("shares", {"names": shares.names}, arrays))
    bundle.add("summary", old)
    del bundle.meta["themes"]
    return make_nlp(max_doc_share=0.9)[1].from_bytes(bundle.to_bytes())


def topic_of(pipe, subject):
    return int(pipe.hct.global_vector(SUBJECTS[subject].split()[0]).argmax())


def visit(page, address):
    """Go to an address in the open report, and wait until it is drawn."""
    page.evaluate(
        "address => { history.pushState(null, '', `#${address}`); return route() }", address
    )


def _unpacked(pack):
    return json.loads(gzip.decompress(base64.b64decode(pack)))


def page_content(html):
    """The page's data, with its packs opened."""
    content = json.loads(re.search(r'"application/json">(.*?)</script>', html, re.DOTALL)[1])
    content["details"] = _unpacked(content["details"])
    content["wordPacks"] = [item for pack in content["wordPacks"] for item in _unpacked(pack)]
    return content
