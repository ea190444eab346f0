"""The standard corpora, read from their published formats."""

import re
import tarfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from gensim.corpora import Dictionary
from spacy.lang.en.stop_words import STOP_WORDS


class SenseExample(NamedTuple):
    """A CoarseWSD-20 sentence, in which `tokens[index]` is `word` in the sense `label`."""

    word: str
    tokens: list[str]
    index: int  # type: ignore[assignment]
    label: int


def load_news(data_dir: str | Path) -> tuple[list[str], list[str]]:
    """Return the subject and body of each 20 Newsgroups post, and its group.

    The other headers give the label away. A message that appears in two groups is dropped.
    """
    with tarfile.open(Path(data_dir) / "20_newsgroups.tar.gz") as archive:
        files = [
            (one.name.split("/")[-2:], file.read())
            for one in archive
            if (file := archive.extractfile(one))
        ]
    messages: dict[str, dict[str, str]] = {}
    for (group, _), content in sorted(files):
        head, _, body = content.decode("latin-1").partition("\n\n")
        headers = {k.lower(): v for k, v in re.findall(r"^([\w-]+): *(.*)$", head, re.MULTILINE)}
        text = f"{headers.get('subject', '')}\n{body}"
        messages.setdefault(headers.get("message-id", text), {})[group] = text
    kept = [post for posts in messages.values() if len(posts) == 1 for post in posts.items()]
    return [text for _, text in kept], [group for group, _ in kept]


def split_documents(count: int, scored: int = 12_000) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the documents that are scored, and of the rest, for tuning."""
    order = np.random.default_rng(0).permutation(count)
    return np.sort(order[:scored]), np.sort(order[scored:])


def load_coarsewsd(data_dir: str | Path, split: str) -> list[SenseExample]:
    """Return the "train" or "test" sentences of all twenty words."""
    examples = []
    for path in sorted((Path(data_dir) / "CoarseWSD-20").glob(f"*/{split}.data.txt")):
        lines = path.read_text("utf-8").rstrip("\n").split("\n")
        labels = path.with_name(f"{split}.gold.txt").read_text("utf-8").split()
        for line, label in zip(lines, labels, strict=True):
            index, sentence = line.split("\t", 1)
            examples.append(
                SenseExample(path.parent.name, sentence.split(" "), int(index), int(label))
            )
    if not examples:
        raise FileNotFoundError(f"{data_dir} has no CoarseWSD-20 {split} files. Check data_dir.")
    return examples


def load_mixed(data_dir: str | Path) -> list[str]:
    """Return news, then CoarseWSD-20's train and test sentences, as plain text."""
    sentences = load_coarsewsd(data_dir, "train") + load_coarsewsd(data_dir, "test")
    return load_news(data_dir)[0] + [" ".join(example.tokens) for example in sentences]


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
