"""The sets of short texts that themes and contrasts are scored on."""

import gzip
import json
from pathlib import Path

import numpy as np

from .datasets import archived, csv_rows

SAMPLED_TEXTS = 8_000
_PARAGRAPH_WORDS = 15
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
        rows = [(r["category"], r["text"]) for r in csv_rows(data_dir / "banking77" / "train.csv")]
    else:
        lines = (data_dir / "short-texts" / _FILES[name]).read_text("utf-8").rstrip().split("\n")
        chosen = np.sort(np.random.default_rng(0).permutation(len(lines))[:SAMPLED_TEXTS])
        rows = [lines[number].partition("\t")[::2] for number in chosen]
    return [text.strip() for _, text in rows], [label for label, _ in rows]


def load_reviews(data_dir: Path) -> list[str]:
    rows = csv_rows(data_dir / "alexa-reviews" / "amazon_alexa.tsv", "\t")
    return [row["verified_reviews"] for row in rows]


def load_addresses(data_dir: Path) -> list[tuple[str, str]]:
    """Each paragraph of the State of the Union, after its address's name, such as "1946-Truman"."""
    addresses = archived(data_dir / "state_union.tar.gz", r"(\d{4}-[^/]+\.txt)", "latin-1")
    return [
        (name.removesuffix(".txt"), " ".join(words))
        for name, text in addresses.items()
        for words in map(str.split, text.splitlines())
        if len(words) >= _PARAGRAPH_WORDS
    ]


def load_arrivals(data_dir: Path, draw: int) -> tuple[list[str], list[str], list[str]]:
    """CLINC150 less three intents: its training queries, 1,000 later ones, and those intents'."""
    splits = json.loads(gzip.decompress((data_dir / "clinc150/data_full.json.gz").read_bytes()))
    rng = np.random.default_rng(draw)
    new = set(rng.permutation(sorted({intent for _, intent in splits["train"]}))[:3])
    earlier, later = ([t for t, intent in splits[s] if intent not in new] for s in ("train", "val"))
    others = [later[number] for number in rng.permutation(len(later))[:1_000]]
    return earlier, others, [text for text, intent in splits["test"] if intent in new]
