"""Induced senses of ordinary words: the four sense sets, and WordNet's lists."""

from statistics import fmean
from typing import Any

import numpy as np

from ..results import Table
from ..sense_scores import annotate, ari_by_spelling, matched_words
from ..sense_sets import load_sense_sets, load_wordnet_lists
from ..workspace import Workspace

_FIRST_TEST_WORD = "m"


def ordinary_senses(work: Workspace) -> list[Table]:
    """Which words are split, and ARI by spelling, with models fitted on wide."""
    sets = load_sense_sets(work.data_dir, work.protocol.split)
    split, ari = Table("Words that get several senses"), Table("ARI by spelling")
    counts = work.wide.encoded.word_counts(len(work.wide.words)).tolist()
    listed = dict(zip(work.wide.words, counts, strict=True)), *load_wordnet_lists(work.data_dir)
    pairs = matched_words(*listed)
    groups = {"The pairs from a to l": [pair for pair in pairs if max(pair) < _FIRST_TEST_WORD]}
    if work.protocol.split == "test":
        later = [pair for pair in pairs if min(pair) >= _FIRST_TEST_WORD]
        groups = {"All pairs": pairs, "The pairs from m to z": later}
    for seed in work.seeds("jtw", headline=True):
        nlp = work.pipeline(work.wide, seed)
        pipe: Any = nlp.get_pipe("sense_topics")
        several = dict(pipe.inventory.ambiguous_words())
        for name, own in filter(lambda group: group[1], groups.items()):
            one, two = np.mean([[word in several for word in pair] for pair in own], axis=0)
            split.add(name, {"One-sense words": one, "Two-class words": two, "Pairs": len(own)})
        scores = {name: ari_by_spelling(uses, *annotate(nlp, uses)) for name, uses in sets.items()}
        ari.add("token._.sense", scores | {"Mean": fmean(scores.values())})
    return [split, ari]
