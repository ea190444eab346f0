"""Generated text whose senses are known."""

import numpy as np

from gensim_ext import encode_documents
from spacy_sensetopic.senses import Example

SUBJECTS = 8
# The chance that a document on each subject holds the word.
PLANTED = {
    "bank": {0: 0.3, 1: 0.7},
    "seal": {2: 0.6, 3: 0.4, 4: 0.25},
    "skewed": {5: 0.9, 6: 0.12},
    "control": {7: 0.8},
    "thing": dict.fromkeys(range(SUBJECTS), 0.5),
    "rare": {0: 0.04, 5: 0.04},
}


def write(subjects, each, seed, planted=PLANTED):
    """Return documents of about 20 words, and the subject of each."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(list(subjects), each))
    texts = []
    for subject in labels:
        words = [f"s{subject}w{index}" for index in rng.integers(40, size=14)]
        words += [f"filler{index}" for index in rng.integers(40, size=5)]
        words += [word for word, odds in planted.items() if rng.random() < odds.get(subject, 0)]
        texts.append([words[index] for index in rng.permutation(len(words))])
    return texts, labels


def encode(texts, hct):
    return encode_documents(texts, hct.id2word.token2id, len(hct.id2word))


def examples_of(texts):
    """Return `example(i)` for a corpus with a row for every word of these texts."""
    places = [(words, index) for words in texts for index in range(len(words))]

    def example(position):
        words, index = places[position]
        start = sum(len(word) + 1 for word in words[:index])
        return Example(" ".join(words), start, start + len(words[index]))

    return example


def senses_by_subject(word, texts, labels, numbers):
    """Return the subject and the sense number of each of a word's tokens."""
    found = np.array([token == word for words in texts for token in words])
    return np.repeat(labels, [len(words) for words in texts])[found], numbers[found]


def encoder_of(texts, labels, width=24):
    """Return `inputs` for an encoder that knows each document's subject, with noise."""
    rng = np.random.default_rng(7)
    subjects = rng.normal(size=(20, width))
    rows = subjects[np.repeat(labels, [len(words) for words in texts])]
    rows = (rows + 0.6 * rng.normal(size=rows.shape)).astype(np.float32)
    offsets = np.cumsum([0, *map(len, texts)])
    return lambda first, end: rows[offsets[first] : offsets[end]]
