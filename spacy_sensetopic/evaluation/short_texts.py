"""The four labelled sets of short texts, and the peers that group them."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

SAMPLED_TEXTS = 8_000
# Each line is a label, a tab and the text.
_FILES = {
    "StackOverflow": "stackoverflow_true_text",
    "Google News": "T",
    "AG News": "agnewsdataraw-8000",
}
SHORT_SETS = ("banking77", *_FILES)
TUNING_SETS = SHORT_SETS[:2]


def load_short(data_dir: Path, name: str) -> tuple[list[str], list[str]]:
    """Texts and labels: banking77's train file, or a fixed sample of one of the other three."""
    if name == "banking77":
        with (data_dir / "banking77" / "train.csv").open(encoding="utf-8", newline="") as file:
            rows = [(row["category"], row["text"]) for row in csv.DictReader(file)]
    else:
        lines = (data_dir / "short-texts" / _FILES[name]).read_text("utf-8").rstrip().split("\n")
        chosen = np.sort(np.random.default_rng(0).permutation(len(lines))[:SAMPLED_TEXTS])
        rows = [lines[number].partition("\t")[::2] for number in chosen]
    return [text.strip() for _, text in rows], [label for label, _ in rows]


def bertopic(texts: list[str], vectors: np.ndarray, count: int | None) -> np.ndarray:
    """Each text's topic, or -1. With a `count`, k-means replaces HDBSCAN, as its manual advises."""
    from bertopic import BERTopic
    from sklearn.cluster import KMeans

    model = BERTopic(hdbscan_model=None if count is None else KMeans(count, random_state=0))
    return np.array(model.fit_transform(texts, vectors)[0])


def keynmf(texts: list[str], vectors: np.ndarray, encoder: str, count: int) -> np.ndarray:
    """Each text's largest topic in Turftopic's KeyNMF, which also encodes the vocabulary."""
    from turftopic import KeyNMF

    model: Any = KeyNMF(count, encoder=encoder, random_state=0)
    return np.asarray(model.fit_transform(texts, embeddings=vectors)).argmax(axis=1)
