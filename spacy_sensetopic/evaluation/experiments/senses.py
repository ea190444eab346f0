"""The sense probe and the induced ARI on CoarseWSD-20."""

from collections.abc import Iterable
from statistics import fmean

import numpy as np
from spacy.language import Language

from ...senses.silhouette import best_k_means
from ..metrics import by_word, mean_ari, probe_accuracy
from ..results import Table
from ..sense_scores import annotate
from ..sense_sets import SenseUse, load_coarse_uses
from ..workspace import Workspace

MAX_CLUSTERS = 10
_SAMPLE = 120  # Sentences of each word and split, for an encoder.


def senses(work: Workspace) -> list[Table]:
    """The sense probe and induced ARI on CoarseWSD-20, with models fitted on mixed."""
    fits = (work.pipeline(work.mixed, seed) for seed in work.seeds("jtw", headline=True))
    return _scores(fits, *load_coarse_uses(work.data_dir, work.protocol.split))


def encoder_senses(work: Workspace) -> list[Table]:
    """The same over a pretrained encoder, fitted on a fixed sample of CoarseWSD-20."""
    train, test = map(_sample, load_coarse_uses(work.data_dir, work.protocol.split))
    texts = [use.text for use in train + test]
    fits = (work.pipeline(texts, seed, True) for seed in work.seeds("jtw-encoder", headline=True))
    return _scores(fits, train, test)


def _sample(uses: list[SenseUse]) -> list[SenseUse]:
    rng, words = np.random.default_rng(0), np.array([use.lemma for use in uses])
    return [uses[row] for rows in by_word(words) for row in rng.permutation(rows)[:_SAMPLE]]


def _scores(fits: Iterable[Language], train: list[SenseUse], test: list[SenseUse]) -> list[Table]:
    words, labels = np.array([(use.lemma, use.label) for use in train + test]).T
    scored = np.arange(len(words)) >= len(train)
    note = f"Means over {len(set(words))} words, on {len(test):,} sentences."
    vectors = Table("Vectors on CoarseWSD-20", note)
    induced = Table("Induced senses on CoarseWSD-20", "No label and no sense count is given.")
    for nlp in fits:
        wanted = "context_vector", "sense_vector", "sense"
        means, sense_vectors, found = annotate(nlp, train + test, *wanted)
        rows = {"JTW: context_vector": means, "HCT: sense_vector, square root": sense_vectors**0.5}
        for name, points in rows.items():
            vectors.add(name, {"Probe": probe_accuracy(points, words, labels, scored)})
        papers, groups = np.zeros(len(test), int), list(by_word(words[scored]))
        for own in groups:
            papers[own] = best_k_means(sense_vectors[scored][own], MAX_CLUSTERS, 0)
        rows = {"token._.sense": found[scored], "HCT: sense_vector, k by silhouette": papers}
        for name, clusters in rows.items():
            ari = mean_ari(clusters, words[scored], labels[scored])
            sizes = fmean(len(set(clusters[own])) for own in groups)
            induced.add(name, {"ARI": ari, "Senses a word": sizes})
    return [vectors, induced]
