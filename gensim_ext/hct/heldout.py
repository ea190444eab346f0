"""Held-out likelihood by document completion."""

import numpy as np

from ..corpus.encoded import EncodedCorpus
from .fitted import FittedHCT

_CELLS = 1 << 23


def completion_likelihood(model: FittedHCT, corpus: EncodedCorpus) -> tuple[float, int]:
    """Return the summed log-probability of the known tokens, and their number.

    Each token is scored by Σ θ_k φ_kw, with θ from the tokens at positions of the other parity, so
    that no token helps to predict itself.
    """
    tables, step = model._tables, 1 + _CELLS // model.num_topics
    total, tokens = 0.0, 0
    for batch in map(EncodedCorpus.known, corpus.batches(step)):
        documents = np.repeat(np.arange(len(batch)), np.diff(batch.offsets))
        odd = (np.arange(len(documents)) - batch.offsets[documents]) % 2 == 1
        for hidden in (odd, ~odd):
            visible = np.where(hidden, np.int32(-1), batch.tokens)
            half = EncodedCorpus(visible, batch.offsets, batch.ordered)
            theta = model.analyze(half, per_token=False).document_topics
            scored = np.flatnonzero(hidden)
            for part in np.split(scored, range(step, len(scored), step)):
                phi = (tables.counts[batch.tokens[part]] + tables.rule.eta) * tables.topic_scale
                mass = np.einsum("ik,ik->i", theta[documents[part]], phi)
                total += float(np.log(mass, dtype=np.float64).sum())
        tokens += len(documents)
    return total, tokens
