"""The list of experiments, and running one of them into its result files."""

import json
from collections.abc import Callable
from dataclasses import asdict
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import NamedTuple

from ..writers import atomic_file
from .experiments import (
    contrasts,
    documents,
    induction,
    planted,
    probe,
    senses,
    sentiment,
    separation,
    small,
    teaching,
    themes,
    topics,
    words,
)
from .protocol import Protocol
from .results import Result, Table
from .workspace import Workspace


class Experiment(NamedTuple):
    """The function, and the names of the data sets that it reads."""

    run: Callable[[Workspace], list[Table]]
    data: tuple[str, ...]


_NEWS = ("20_newsgroups",)
_MIXED = (*_NEWS, "CoarseWSD-20")
_WIDE = ("enwiki-AA", "twsi", "semeval2013-task13", "semcor-wsi", "dwug_en")
_WORD_CORPORA = {"mixed": _MIXED, "wide": _WIDE, "wikipedia": ("enwiki-AA",)}
_WORD_CORPUS = "word_corpus"  # Stands for the sets of the corpus that this setting chooses.
EXPERIMENTS = {
    "news": Experiment(documents.news, _NEWS),
    "tweets": Experiment(documents.tweets, ("sanders-tweets",)),
    "labelled": Experiment(documents.labelled, ()),
    "windows": Experiment(documents.windows, (*_NEWS, "sanders-tweets")),
    "separation": Experiment(separation.separation, _NEWS),
    "topic-counts": Experiment(topics.topic_counts, _NEWS),
    "themes": Experiment(themes.themes, ("banking77", "short-texts")),
    "word-similarity": Experiment(words.word_similarity, (_WORD_CORPUS, "word-sim", "scws")),
    "substitution": Experiment(words.substitution, (_WORD_CORPUS, "lexsub")),
    "probe": Experiment(probe.probe, _WIDE),
    "small-corpora": Experiment(
        small.small_corpora, (*_WIDE[1:], "word-sim", "state_union", "banking77")
    ),
    "ordinary-senses": Experiment(induction.ordinary_senses, (*_WIDE, "wordnet-3.0-index")),
    "semeval": Experiment(induction.semeval, _WIDE),
    "senses": Experiment(senses.senses, _MIXED),
    "encoder-senses": Experiment(senses.encoder_senses, _MIXED),
    "pseudo-words": Experiment(planted.pseudo_words, _MIXED),
    "teaching": Experiment(teaching.teaching, (*_MIXED, *_WIDE)),
    "change": Experiment(contrasts.change, _WIDE),
    "random-halves": Experiment(contrasts.random_halves, ("alexa-reviews", "state_union")),
    "state-of-the-union": Experiment(contrasts.state_of_the_union, ("state_union",)),
    "sentiment": Experiment(sentiment.sentiment, ("sst",)),
}
_PACKAGES = ["spacy-sensetopic", "spacy", "gensim", "scikit-learn", "torch"]
_PACKAGES += ["tomotopy", "bertopic", "turftopic"]


def data_sets(experiments: list[str], protocol: Protocol) -> list[str]:
    """Return the names of the data sets that these experiments read."""
    chosen = {_WORD_CORPUS: _WORD_CORPORA[protocol.word_corpus]}
    listed = (data for name in experiments for data in EXPERIMENTS[name].data)
    return list(dict.fromkeys(each for data in listed for each in chosen.get(data, [data])))


def run_experiment(name: str, work: Workspace, output: Path) -> Result:
    """Run one experiment, and write NAME.json, NAME.md and, if it has curves, NAME.png.

    Results on the tuning split are named NAME.tune.*, so that they never replace scored ones.
    """
    work.notes = []
    tables = [table for table in EXPERIMENTS[name].run(work) if table.rows]
    if not tables and not work.notes:
        work.note("None of the chosen models takes part in this experiment.")
    result = Result(name, tables, work.notes, asdict(work.protocol), _versions())
    stem = f"{name}.tune" if work.protocol.split == "tune" else name
    texts = {"json": json.dumps(asdict(result), indent=1) + "\n", "md": result.markdown()}
    for suffix, text in texts.items():
        with atomic_file(output / f"{stem}.{suffix}") as file:
            file.write(text.encode())
    if curves := [table for table in tables if table.axis]:
        from .plots import plot

        plot(curves, output / f"{stem}.png")
    return result


def _versions() -> dict[str, str]:
    versions = {}
    for package in _PACKAGES:
        try:
            versions[package] = version(package)
        except PackageNotFoundError:
            continue
    return versions
