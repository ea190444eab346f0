"""Texts on three subjects, in which "bank" has two senses."""

import random

import numpy as np

SUBJECTS = {
    "river": "river water fish boat shore stream mud reed flood otter willow current",
    "money": "money loan credit cash interest account deposit debt teller mortgage savings cheque",
    "music": "guitar drum song melody chord piano singer concert rhythm violin album choir",
}
GARDEN = "garden rose tulip spade compost hedge lawn seed weed orchard bulb trellis"
GARDENS = [f"{GARDEN} {number}" for number in range(20)]
CONFIG = {
    "num_topics": 3,
    "vector_size": 8,
    "workers": 1,
    "hct": {"iterations": 30},
    "jtw": {"max_steps": 4, "batch_size": 128},
}
TOKEN_ARRAYS = ["context_vector", "context_sigma", "sense_vector", "topics", "context_topics"]
RIVER = "The otter swam to the bank of the river, past the reed and the willow."
MONEY = "The teller at the bank took a deposit of cash for the loan account."


def sentence(rng, words, bank):
    chosen = rng.choices(words.split(), k=9)
    if bank:
        chosen[4] = "bank"
    return "The " + " ".join(chosen[:3]) + " of the " + " ".join(chosen[3:]) + "."


def labelled(count=240, seed=0):
    """(text, subject) pairs."""
    rng = random.Random(seed)
    subjects = [list(SUBJECTS)[number % 3] for number in range(count)]
    return [
        (" ".join(sentence(rng, SUBJECTS[subject], subject != "music") for _ in range(2)), subject)
        for subject in subjects
    ]


def texts(count=240, seed=0):
    return [text for text, _ in labelled(count, seed)]


def values(token, prefix=""):
    """Every attribute of a token, in a form that compares exactly."""
    arrays = np.concatenate([token._.get(prefix + name) for name in TOKEN_ARRAYS])
    return token._.get(prefix + "sense"), token._.get(prefix + "sense_weight"), arrays.tobytes()


def doc_values(doc, prefix=""):
    pooled = ["context_vector", "sense_vector", "topics", "context_topics"]
    return [values(token, prefix) for token in doc] + [
        doc._.get(prefix + name).tobytes() for name in pooled
    ]
