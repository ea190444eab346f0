"""The sets of short texts that themes are scored on, and a peer that groups them."""

import csv
import gzip
import json
import tarfile
from pathlib import Path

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


def load_paragraphs(data_dir: Path) -> list[str]:
    """The lines of 15 words or more in the State of the Union addresses."""
    with tarfile.open(data_dir / "state_union.tar.gz") as archive:
        files = [archive.extractfile(name) for name in sorted(archive.getnames()) if ".txt" in name]
        text = "\n".join(file.read().decode("latin-1") for file in files if file)
    return [line.strip() for line in text.splitlines() if len(line.split()) >= 15]


def load_arrivals(data_dir: Path, draw: int) -> tuple[list[str], list[str], list[str]]:
    """CLINC150 less three intents: its training queries, 1,000 later ones, and those intents'."""
    splits = json.loads(gzip.decompress((data_dir / "clinc150/data_full.json.gz").read_bytes()))
    rng = np.random.default_rng(draw)
    new = set(rng.permutation(sorted({intent for _, intent in splits["train"]}))[:3])
    earlier, later = ([t for t, intent in splits[s] if intent not in new] for s in ("train", "val"))
    others = [later[number] for number in rng.permutation(len(later))[:1_000]]
    return earlier, others, [text for text, intent in splits["test"] if intent in new]


def bertopic(texts: list[str], vectors: np.ndarray, count: int | None) -> np.ndarray:
    """Each text's topic, or -1. With a `count`, k-means replaces HDBSCAN, as its manual advises."""
    from bertopic import BERTopic
    from sklearn.cluster import KMeans

    model = BERTopic(hdbscan_model=None if count is None else KMeans(count, random_state=0))
    return np.array(model.fit_transform(texts, vectors)[0])
