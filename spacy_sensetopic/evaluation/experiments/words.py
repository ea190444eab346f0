"""Word similarity and lexical substitution (JTW's Tables 1 and 2)."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from ...jtw import JTWModel
from ...jtw.similarity import compared_vectors
from ..datasets import Occurrence, Substitution, load_lexsub, load_scws, load_word_pairs
from ..metrics import balanced_addition, similarity_correlation, unit
from ..protocol import MODELS
from ..results import Table
from ..workspace import JTW_STARTS, Corpus, Workspace


def jtw_models(work: Workspace, corpus: Corpus) -> Iterator[tuple[str, JTWModel]]:
    """Yield JTW on `corpus`, trained and in each ablation, once for each seed."""
    for model in JTW_STARTS:
        for seed in work.seeds(model, headline=model in ("jtw", "jtw-warm")):
            yield MODELS[model], work.jtw_on(corpus, model, seed)


def context_vectors(jtw: JTWModel, occurrences: Sequence[Occurrence]) -> np.ndarray:
    """Return JTW's posterior mean of each occurrence, (occurrences, D)."""
    text = jtw.read([[token.lower() for token in tokens] for tokens, _ in occurrences])
    return jtw.encode_at(text, text.offsets[:-1] + [position for _, position in occurrences]).mean


def word_similarity(work: Workspace) -> list[Table]:
    """Spearman's ρ on six sets of word pairs, and on SCWS in context as `._.similarity` is."""
    corpus, tuning = getattr(work, work.protocol.word_corpus), work.protocol.split == "tune"
    sets = load_word_pairs(work.data_dir, work.protocol.split)
    means_of = list(sets)
    scws = [] if tuning else load_scws(work.data_dir)
    if scws:
        sets["SCWS, no context"] = [(left.word, right.word, score) for left, right, score in scws]
    known = corpus.token2id
    scws = [pair for pair in scws if pair[0].word in known and pair[1].word in known]
    pairs = {
        name: [(known[a], known[b], score) for a, b, score in rows if a in known and b in known]
        for name, rows in sets.items()
    }
    coverage = ", ".join(f"{name} {len(pairs[name]):,} of {len(sets[name]):,}" for name in sets)
    table = Table(
        f"Word similarity, fitted on {corpus.name}", f"Pairs in the shared vocabulary: {coverage}."
    )

    def add(name: str, vectors: np.ndarray, jtw: JTWModel | None = None) -> None:
        scores = {}
        for column, rows in pairs.items():
            left, right = (vectors[[int(row[side]) for row in rows]] for side in (0, 1))
            scores[column] = similarity_correlation(left, right, [row[2] for row in rows])
        if not tuning:
            scores["SCWS"] = scores["SCWS, no context"]
            if jtw is not None:
                left, right = (
                    compared_vectors(
                        context_vectors(jtw, uses), vectors[[known[u.word] for u in uses]]
                    )
                    for uses in ([pair[0] for pair in scws], [pair[1] for pair in scws])
                )
                scores["SCWS"] = similarity_correlation(left, right, [pair[2] for pair in scws])
            six = [scores[column] for column in means_of]
            scores |= {"Mean of six": fmean(six), "With SCWS": fmean([*six, scores["SCWS"]])}
        table.add(name, scores)

    for name, jtw in jtw_models(work, corpus):
        add(name, jtw.word_means, jtw)
    for seed in work.seeds("skip-gram", headline=True):
        add(f"{MODELS['skip-gram']}, centred", work.skip_gram(corpus, seed=seed))
    return [table]


def substitution(work: Workspace) -> list[Table]:
    """How often the best-ranked candidate is one that people gave (SemEval-2007 task 10)."""
    corpus = getattr(work, work.protocol.word_corpus)
    loaded = load_lexsub(work.data_dir, work.protocol.split)
    items = []
    for occurrence, pool, gold in loaded:
        candidates = [word for word in pool if word in corpus.token2id and word != occurrence.word]
        if occurrence.word in corpus.token2id and gold.intersection(candidates):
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
        vectors, balanced, plain = unit(work.skip_gram(corpus, seed=seed)), [], []
        for (tokens, position), candidates, gold in items:
            ids, rows = corpus.ids(tokens), vectors[corpus.ids(candidates)]
            target, others = vectors[ids[position]], np.delete(ids, position)
            scores = balanced_addition(target, vectors[others[others >= 0]], rows)
            balanced.append(candidates[scores.argmax()] in gold)
            plain.append(candidates[(rows @ target).argmax()] in gold)
        add(f"{MODELS['skip-gram']}, BalAdd", balanced)
        add(f"{MODELS['skip-gram']}, no context", plain)
    add("Chance", [len(gold.intersection(pool)) / len(pool) for _, pool, gold in items])
    return [table]
