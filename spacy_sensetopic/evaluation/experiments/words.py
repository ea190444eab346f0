"""Word similarity and lexical substitution (JTW's Tables 1 and 2)."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from ...jtw import JTWModel
from ...jtw.similarity import compared_vectors
from ..datasets import Occurrence, Substitution, load_lexsub, load_scws, load_word_pairs
from ..metrics import balanced_addition, similarity_correlation
from ..protocol import MODELS
from ..results import Table
from ..workspace import Corpus, Workspace

_JTW_VARIANTS: dict[str, dict[str, object]] = {
    "jtw": {},
    "jtw-warm": {"epochs": 0},
    "jtw-bag": {"recipe": "bag"},
    "jtw-paper": {"recipe": "paper"},
}


def jtw_models(work: Workspace, corpus: Corpus) -> Iterator[tuple[str, JTWModel]]:
    """Yield JTW on `corpus`, trained and in each ablation, once for each seed."""
    for model, options in _JTW_VARIANTS.items():
        for seed in work.seeds(model, headline=model in ("jtw", "jtw-warm")):
            yield MODELS[model], work.component(corpus, seed, jtw=options).jtw


def context_vectors(jtw: JTWModel, occurrences: Sequence[Occurrence]) -> np.ndarray:
    """Return JTW's posterior mean of each occurrence, (occurrences, D)."""
    text = jtw.read([[token.lower() for token in tokens] for tokens, _ in occurrences])
    return jtw.encode_at(text, text.offsets[:-1] + [position for _, position in occurrences]).mean


def word_similarity(work: Workspace) -> list[Table]:
    """Spearman's ρ on six sets of word pairs, and on SCWS in context as `._.similarity` is."""
    corpus, split = getattr(work, work.protocol.word_corpus), work.protocol.split
    known, sets = corpus.token2id, load_word_pairs(work.data_dir, split)
    six, scws = list(sets), load_scws(work.data_dir) if split == "test" else []
    if scws:
        sets["SCWS, no context"] = [(left.word, right.word, score) for left, right, score in scws]
    scws = [pair for pair in scws if pair[0].word in known and pair[1].word in known]
    pairs = {
        name: [(known[a], known[b], score) for a, b, score in rows if a in known and b in known]
        for name, rows in sets.items()
    }
    coverage = ", ".join(f"{name} {len(pairs[name]):,} of {len(sets[name]):,}" for name in sets)
    table = Table(f"Word similarity, fitted on {corpus.name}", f"In the vocabulary: {coverage}.")

    def add(name: str, vectors: np.ndarray) -> None:
        scores = {}
        for column, rows in pairs.items():
            left, right = (vectors[[int(row[side]) for row in rows]] for side in (0, 1))
            scores[column] = similarity_correlation(left, right, [row[2] for row in rows])
        if split == "test":
            scores["Mean of six"] = fmean(scores[column] for column in six)
        table.add(name, scores)

    def in_context(jtw: JTWModel, uses: Sequence[Occurrence]) -> np.ndarray:
        own = jtw.word_means[[known[use.word] for use in uses]]
        return compared_vectors(context_vectors(jtw, uses), own)

    for name, jtw in jtw_models(work, corpus):
        add(name, jtw.word_means)
        if scws:
            *sides, ratings = zip(*scws, strict=True)
            left, right = (in_context(jtw, uses) for uses in sides)
            table.add(name, {"SCWS": similarity_correlation(left, right, ratings)})
    for seed in work.seeds("skip-gram", headline=True):
        add(f"{MODELS['skip-gram']}, centred", work.peer("skip-gram", corpus, seed))
    return [table]


def substitution(work: Workspace) -> list[Table]:
    """How often the best-ranked candidate is one that people gave (SemEval-2007 task 10)."""
    corpus = getattr(work, work.protocol.word_corpus)
    loaded = load_lexsub(work.data_dir, work.protocol.split)
    known, items = corpus.token2id, []
    for occurrence, pool, gold in loaded:
        candidates = [word for word in pool if word in known and word != occurrence.word]
        if occurrence.word in known and gold.intersection(candidates):
            items.append(Substitution(occurrence, candidates, gold))
    if not items:
        work.note("No item has its word and one of its answers in the vocabulary.")
        return []
    table = Table(
        f"Lexical substitution, fitted on {corpus.name}",
        f"{len(items):,} of {len(loaded):,} items have their word and an answer in the vocabulary. "
        "In the last column the others count as wrong.",
    )

    def add(name: str, hits: Sequence[float]) -> None:
        table.add(name, {"Accuracy": sum(hits) / len(items), "Of all": sum(hits) / len(loaded)})

    for name, jtw in jtw_models(work, corpus):
        best = (jtw.substitutes(*item.occurrence, item.candidates, 1)[0][0] for item in items)
        add(name, [word in item.gold for word, item in zip(best, items, strict=True)])
    for seed in work.seeds("skip-gram", headline=True):
        vectors, hits = work.peer("skip-gram", corpus, seed), []
        for (tokens, at), candidates, gold in items:
            others = [known[word] for word in tokens[:at] + tokens[at + 1 :] if word in known]
            rows = vectors[[known[word] for word in candidates]]
            scores = balanced_addition(vectors[known[tokens[at]]], vectors[others], rows)
            hits.append(candidates[scores.argmax()] in gold)
        add(f"{MODELS['skip-gram']}, BalAdd", hits)
    add("Chance", [len(gold.intersection(pool)) / len(pool) for _, pool, gold in items])
    return [table]
