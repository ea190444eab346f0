"""The standard corpora, read from their published formats."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from gensim.corpora import Dictionary
from spacy.lang.en.stop_words import STOP_WORDS

from .datasets import archived
from .sense_sets import load_coarsewsd


def load_news(data_dir: str | Path) -> tuple[list[str], list[str]]:
    """Return the subject and body of each 20 Newsgroups post, and its group.

    The other headers give the label away. A message that appears in two groups is dropped.
    """
    files = archived(Path(data_dir, "20_newsgroups.tar.gz"), r"([^/]+/\d+)", "latin-1")
    messages: dict[str, dict[str, str]] = {}
    for name, content in files.items():
        head, _, body = content.partition("\n\n")
        headers = {k.lower(): v for k, v in re.findall(r"^([\w-]+): *(.*)$", head, re.MULTILINE)}
        text = f"{headers.get('subject', '')}\n{body}"
        messages.setdefault(headers.get("message-id", text), {})[name.split("/")[0]] = text
    kept = [post for posts in messages.values() if len(posts) == 1 for post in posts.items()]
    return [text for _, text in kept], [group for group, _ in kept]


def split_documents(count: int, scored: int = 12_000) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the documents that are scored, and of the rest, for tuning."""
    order = np.random.default_rng(0).permutation(count)
    return np.sort(order[:scored]), np.sort(order[scored:])


def load_mixed(data_dir: str | Path) -> list[str]:
    """Return news, then CoarseWSD-20's train and test sentences, as plain text."""
    sentences = load_coarsewsd(data_dir, "train") + load_coarsewsd(data_dir, "test")
    return load_news(data_dir)[0] + [use.text for use in sentences]


def standard_tokens(
    texts: Iterable[str], dictionary: Dictionary | None = None
) -> tuple[list[list[str]], Dictionary]:
    """Return the token lists and Dictionary on which HCT and its peers are compared.

    Given a `dictionary`, the tokens are limited to its words instead.
    """
    documents = [
        [word for word in re.findall("[a-z]{2,}", text.lower()) if word not in STOP_WORDS]
        for text in texts
    ]
    if dictionary is None:
        dictionary = Dictionary(documents)
        dictionary.filter_extremes(5, 0.5, 30000)
    known = dictionary.token2id
    return [[word for word in document if word in known] for document in documents], dictionary
