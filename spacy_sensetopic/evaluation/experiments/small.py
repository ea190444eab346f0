"""Whether hiding the word costs anything on a corpus that may be too small to learn from."""

from statistics import fmean

import numpy as np

from ...jtw import JTWModel
from ..datasets import load_word_pairs
from ..demo_text import wikipedia_sample
from ..metrics import similarity_correlation
from ..protocol import MODELS
from ..results import Table
from ..sense_scores import balanced_probe
from ..short_texts import load_short
from ..workspace import JTW_STARTS, Workspace
from .contrasts import load_addresses
from .probe import scored_uses, tokenized_uses
from .words import context_vectors


def small_corpora(work: Workspace) -> list[Table]:
    """JTW beside its bag recipe on the demo corpus, the State of the Union and banking77."""
    corpora = {
        "the demo corpus": [record.text for record in wikipedia_sample()],
        "the State of the Union": [text for _, text in load_addresses(work.data_dir)],
        "banking77": load_short(work.data_dir, "banking77")[0],
    }
    sets = [(uses, tokenized_uses(uses)) for uses in scored_uses(work).values()]
    pairs = load_word_pairs(work.data_dir, work.protocol.split)
    tables = []
    for name, texts in corpora.items():
        corpus = work.tokenized("small", texts)
        table = Table(f"Fitted on {name}", f"It has {len(corpus.encoded.tokens):,} tokens.")
        for model in ("jtw", "jtw-bag"):
            for seed in work.seeds(model):
                hct = work.hct(corpus, work.protocol.pipeline_topics, seed)
                jtw = work.jtw(corpus, hct, seed, **JTW_STARTS[model])
                probes = [balanced_probe(uses, context_vectors(jtw, at)) for uses, at in sets]
                table.add(MODELS[model], {"Probe": fmean(probes), **_similarity(jtw, pairs)})
        tables.append(table)
    return tables


def _similarity(jtw: JTWModel, sets: dict[str, list[tuple[str, str, float]]]) -> dict[str, float]:
    """A small vocabulary has too few pairs of any one set, so this is a mean weighted by pairs."""
    ids, means, total, size = jtw.id2word.token2id, jtw.word_means, 0.0, 0
    for pairs in sets.values():
        known = [(ids[a], ids[b], score) for a, b, score in pairs if a in ids and b in ids]
        if len(known) > 1:
            left, right, scores = map(list, zip(*known, strict=True))
            total += len(known) * similarity_correlation(means[left], means[right], scores)
            size += len(known)
    return {"Similarity": total / size if size else np.nan, "Pairs": size}
