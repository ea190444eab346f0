"""Running a back end's inference on a corpus."""

import numpy as np

from ..corpus.encoded import EncodedCorpus
from ..runtime.checks import require_memory
from .backends.base import Analysis, Backend
from .rule import Tables


def analyze(
    corpus: EncodedCorpus, tables: Tables, backend: Backend, workers: int, per_token: bool
) -> Analysis:
    """Return the results for a validated corpus; those for tokens are empty unless `per_token`."""
    topics, tokens = len(tables.alpha), len(corpus.tokens) if per_token else 0
    require_memory(
        8 * (topics + 1) * (tokens + len(corpus)),
        f"The vectors of {tokens or len(corpus):,} {'tokens' if tokens else 'documents'}",
        "Pass the text in smaller batches.",
    )
    shapes = [(tokens, topics), (tokens,)] * 2 + [(len(corpus), topics)] * 2
    out = Analysis(corpus.offsets, *(np.empty(shape, np.float32) for shape in shapes))
    backend.analyze(corpus, tables, out, workers)
    return out
