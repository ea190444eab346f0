"""Running a back end's inference on a corpus."""

import numpy as np

from ..corpus.encoded import EncodedCorpus
from ..runtime.checks import require_memory
from .backends.base import Analysis, Backend
from .rule import Tables


def analyze(
    corpus: EncodedCorpus,
    tables: Tables,
    backend: Backend,
    workers: int,
    per_token: bool,
    senses: bool = True,
) -> Analysis:
    """Return the results for a validated corpus.

    Those for tokens are empty unless `per_token`. Without that or `senses`, θ is the only one.
    """
    topics, tokens = len(tables.alpha), len(corpus.tokens) if per_token else 0
    require_memory(
        8 * (topics + 1) * (tokens + len(corpus)),
        f"The vectors of {tokens or len(corpus):,} {'tokens' if tokens else 'documents'}",
        "Pass the text in smaller batches.",
    )
    shapes = [(tokens, topics), (tokens,)] * 2 + [(len(corpus), topics)]
    shapes.append((len(corpus) if per_token or senses else 0, topics))
    out = Analysis(corpus.offsets, *(np.empty(shape, np.float32) for shape in shapes))
    backend.analyze(corpus, tables, out, workers)
    return out
