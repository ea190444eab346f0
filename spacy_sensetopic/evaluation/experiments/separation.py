"""How far apart a word's senses are, and its neighbours (HCT's Table I and Figure 2)."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import fmean

import numpy as np

from gensim_ext import HCTModel

from ...senses.silhouette import best_k_means
from ...themes.tree import pool
from ..metrics import by_word, cluster_similarity, neighbour_similarity
from ..protocol import MODELS
from ..results import Table
from ..workspace import CONTEXTS, Corpus, Workspace
from .senses import MAX_CLUSTERS

NEIGHBOURS = (1, 10, 100, 500, 1000, 2000)
_OCCURRENCES, _QUERIES, _BATCH_TOKENS = 300, 1000, 100_000

TokenVectors = Callable[[list[np.ndarray]], np.ndarray]


def separation(work: Workspace) -> list[Table]:
    """The cosine between a word's sense clusters, and to its nearest words, on 20 Newsgroups."""
    corpus, protocol, random = work.news, work.protocol, np.random.default_rng(0)
    tokens, size = np.asarray(corpus.encoded.tokens), len(corpus.words)
    frequent = np.flatnonzero(corpus.encoded.word_counts(size) >= protocol.min_occurrences)
    if len(frequent) == 0:
        work.note(f"No word occurs {protocol.min_occurrences:,} times. Lower min_occurrences.")
        return []
    words = random.permutation(frequent)[: protocol.clustered_words]
    sampled = np.zeros(len(tokens), bool)
    for word in words:
        sampled[random.permutation(np.flatnonzero(tokens == word))[:_OCCURRENCES]] = True
    queries = random.permutation(size)[:_QUERIES]

    senses = Table(
        f"Similarity between a word's sense clusters, K = {protocol.topics[0]}",
        f"{len(words)} words, up to {_OCCURRENCES} occurrences each, in 2 to {MAX_CLUSTERS} "
        "clusters by silhouette. Lower is further apart.",
    )
    nearest = Table(
        "Mean cosine to the n nearest words",
        f"{len(queries):,} words, each as the mean of its occurrences. Lower is further apart.",
        axis="Nearest words",
    )

    def add_nearest(name: str, vectors: np.ndarray) -> None:
        curve = neighbour_similarity(vectors, queries)
        nearest.add(name, {str(n): curve[n - 1] for n in NEIGHBOURS if n <= len(curve)})

    for name, token_vectors in _models(work):
        sums, points = _collect(corpus, token_vectors, sampled)
        groups = [points[rows] for rows in by_word(tokens[sampled])]
        clusters = [best_k_means(group, MAX_CLUSTERS, 0) for group in groups]
        cosine = fmean(map(cluster_similarity, groups, clusters))
        senses.add(name, {"Cosine": cosine, "Clusters": fmean(len(set(c)) for c in clusters)})
        add_nearest(name, sums)
    for seed in work.seeds("skip-gram"):
        add_nearest(f"{MODELS['skip-gram']}, centred", work.peer("skip-gram", corpus, seed))
    return [senses, nearest]


def _models(work: Workspace) -> Iterator[tuple[str, TokenVectors]]:
    corpus, topics = work.news, work.protocol.topics[0]
    for model, context in CONTEXTS.items():
        for seed in work.seeds(model):
            yield MODELS[model], partial(_senses, work.hct(corpus, topics, seed, context=context))
    for seed in work.seeds("hct-s"):
        embed = work.hct_s(corpus, topics, seed).token_vectors
        yield MODELS["hct-s"], partial(_each, embed)


def _senses(hct: HCTModel, documents: list[np.ndarray]) -> np.ndarray:
    return hct.analyze(documents).sense_vectors


def _each(embed: Callable[[np.ndarray], np.ndarray], documents: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([embed(document) for document in documents])


def _collect(
    corpus: Corpus, token_vectors: TokenVectors, sampled: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sum of each word's token vectors, and the vectors of the `sampled` tokens."""
    sums, points, start = np.float32(0), [], 0
    for batch in corpus.encoded.batches(_BATCH_TOKENS):
        vectors, count = token_vectors(list(batch)), len(batch.tokens)
        sums = sums + pool(batch.tokens, vectors, len(corpus.words))
        points.append(vectors[sampled[start : start + count]])
        start += count
    return np.asarray(sums), np.concatenate(points)
