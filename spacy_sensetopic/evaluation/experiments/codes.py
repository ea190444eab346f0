"""Codes against people's own coding of survey answers and restaurant reviews."""

import gzip
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_union

from ..datasets import csv_rows
from ..results import Table
from ..workspace import Workspace

_FILES = {
    "ANES 3": "anes/dataset3.csv.gz",
    "ANES 5": "anes/dataset5.csv.gz",
    "ANES 6": "anes/dataset6.csv.gz",
    "Restaurants": "absa/Restaurants_Train_v2.xml.gz",
}
_ROWS = {"themes": "Codes", "themes-encoder": "Codes, sentence encoder"}
_GIVEN, _FEWEST = 200, 5
# Chosen on SemEval-2016's restaurant sentences.
_KEYWORDS = {
    "food": "food dish meal taste delicious menu flavor fresh portion dessert",
    "service": "service staff waiter waitress server rude friendly attentive manager wait",
    "price": "price expensive cheap cost value overpriced bill money affordable worth",
    "ambience": "atmosphere ambience decor music cozy noisy romantic room vibe interior",
}


def codes(work: Workspace) -> list[Table]:
    """Macro F1 of codes, from 200 coded texts or from ten keywords each."""
    taught = Table(f"From {_GIVEN} coded texts", f"Over the codes that {_FEWEST} of them have.")
    defined = Table("From ten keywords for each code", "On the restaurant sentences.")
    for name, file in _FILES.items():
        texts, truth = _load(work.data_dir / file)
        for model in filter(work.seeds, _ROWS):
            encoder = work.protocol.sentence_encoder if "encoder" in model else None
            pipe = work.component(texts, 0, sentence_encoder=encoder)
            joined = pipe.theme_model.space.encoder
            with joined.front_end.remembering() if joined else nullcontext():
                for seed in work.seeds(model, headline=True):
                    for row, score in _taught(pipe, _ROWS[model], texts, truth, seed).items():
                        taught.add(row, {name: score})
                if name == "Restaurants":
                    pipe.define_codes({code: words.split() for code, words in _KEYWORDS.items()})
                    _add_keywords(defined, _ROWS[model], truth, pipe.codebook.confidences(texts))
    for row, ending in (("Regular expression, words", r"s?\b"), ("Regular expression, starts", "")):
        patterns = {c: rf"(?i)\b({'|'.join(own.split())}){ending}" for c, own in _KEYWORDS.items()}
        matches = [[code for code in patterns if re.search(patterns[code], t)] for t in texts]
        _add_keywords(defined, row, truth, matches)
    return [taught, defined]


def _load(path: Path) -> tuple[list[str], list[list[str]]]:
    """Texts that are not blank, and their codes. ANES' codes from 90 up mark non-answers."""
    if ".csv" in path.suffixes:
        rows = [
            (row["verbatim"], [c for c in row if c.isdigit() and int(c) < 90 and row[c] == "1"])
            for row in csv_rows(path)
        ]
    else:
        rows = [
            (one.findtext("text", ""), [c.attrib["category"] for c in one.iter("aspectCategory")])
            for one in ElementTree.fromstring(gzip.decompress(path.read_bytes())).iter("sentence")
        ]
    rows = [(text.strip(), sorted(set(own))) for text, own in rows if text.strip()]
    return [text for text, _ in rows], [own for _, own in rows]


def _logistic(texts: list[str], given: np.ndarray, has: np.ndarray) -> np.ndarray:
    """On words and letter n-grams, cut so that a code is as common as among the given texts."""
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    table = make_union(TfidfVectorizer(sublinear_tf=True), letters).fit_transform(texts)
    model = LogisticRegression(class_weight="balanced", solver="liblinear")
    scores = [model.fit(table[given], own).decision_function(table) for own in has.T]
    return np.array(
        [s > np.quantile(s, 1 - own.mean()) for s, own in zip(scores, has.T, strict=True)]
    ).T


def _taught(
    pipe: Any, row: str, texts: list[str], truth: list[list[str]], seed: int
) -> dict[str, float]:
    """The F1 of `pipe` under the name `row`, and without an encoder that of the baseline too."""
    given, rest = np.split(np.random.default_rng(seed).permutation(len(texts)), [_GIVEN])
    counts = Counter(code for at in given for code in truth[at])
    names = sorted(code for code, count in counts.items() if count >= _FEWEST)
    pipe.teach_codes([texts[at] for at in given], [truth[at] for at in given])
    has, found = _marks(truth, names), {row: _marks(pipe.codebook.confidences(texts), names)}
    if pipe.codebook.encoder is None:
        found["TF-IDF, logistic regression"] = _logistic(texts, given, has[given])
    pipe.clear_codes()
    return {name: f1_score(has[rest], own[rest], average="macro") for name, own in found.items()}


def _add_keywords(table: Table, row: str, truth: list[list[str]], found: Sequence[Any]) -> None:
    names = list(_KEYWORDS)
    scores = f1_score(_marks(truth, names), _marks(found, names), average=None)
    table.add(row, {**dict(zip(names, scores, strict=True)), "mean": scores.mean()})


def _marks(found: Sequence[Collection[str]], names: list[str]) -> np.ndarray:
    return np.array([[name in own for name in names] for own in found])
