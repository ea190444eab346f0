"""The sense probe and the induced ARI on CoarseWSD-20."""

from statistics import fmean

import numpy as np

from ...senses.silhouette import best_k_means
from ..metrics import by_word, mean_ari, probe_accuracy
from ..results import Table
from ..sense_scores import annotate
from ..sense_sets import load_coarse_uses
from ..workspace import Workspace

MAX_CLUSTERS = 10


def senses(work: Workspace) -> list[Table]:
    """The sense probe and induced ARI on CoarseWSD-20, with models fitted on mixed."""
    train, test = load_coarse_uses(work.data_dir, work.protocol.split)
    words, labels = np.array([(use.lemma, use.label) for use in train + test]).T
    scored = np.arange(len(words)) >= len(train)
    note = f"Means over {len(set(words))} words, on {len(test):,} sentences."
    vectors = Table("Vectors on CoarseWSD-20", note)
    induced = Table("Induced senses on CoarseWSD-20", "No label and no sense count is given.")

    def add_induced(name: str, clusters: np.ndarray) -> None:
        ari = mean_ari(clusters, words[scored], labels[scored])
        found = fmean(len(set(clusters[rows])) for rows in by_word(words[scored]))
        induced.add(name, {"ARI": ari, "Senses a word": found})

    for seed in work.seeds("jtw", headline=True):
        nlp, wanted = work.pipeline(work.mixed, seed), ("context_vector", "sense_vector", "sense")
        means, sense_vectors, found = annotate(nlp, train + test, *wanted)
        rows = {"JTW: context_vector": means, "HCT: sense_vector, square root": sense_vectors**0.5}
        for name, points in rows.items():
            vectors.add(name, {"Probe": probe_accuracy(points, words, labels, scored)})
        add_induced("token._.sense", found[scored])
        if seed == 0:
            clusters = np.zeros(len(test), int)
            for own in by_word(words[scored]):
                clusters[own] = best_k_means(sense_vectors[scored][own], MAX_CLUSTERS, 0)
            add_induced("HCT: sense_vector, k by silhouette", clusters)
    return [vectors, induced]
