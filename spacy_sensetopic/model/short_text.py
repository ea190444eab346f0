"""HCT's sweeps and prior as the corpus calls for them, where the user has set neither."""

from typing import Any

import numpy as np

from gensim_ext import EncodedCorpus

_FEWEST_SWEEPS, _MOST_SWEEPS = 100, 1_000
# Sweeps times tokens that any corpus can afford: about two seconds on one core.
_AFFORDABLE = 30_000_000
# A corpus of a few thousand tokens has settled long before the most sweeps.
_TOKENS_PER_SWEEP = 30
# Fewer documents say too little about their prior.
_ENOUGH_DOCUMENTS = 1_000
# Mean known tokens. Reviews learn their prior, which lets topics differ in size.
_SHORT = 50
# In titles and queries a learned prior falls to 0.001, and topics become single words.
_VERY_SHORT = 7
# Their prior's sum over the topics, tuned on banking77 and StackOverflow titles.
_VERY_SHORT_PRIOR = 1.5


def choose_sweeps(corpus: EncodedCorpus) -> int:
    tokens = max(len(corpus.tokens), 1)
    sweeps = min(_AFFORDABLE // tokens, tokens // _TOKENS_PER_SWEEP, _MOST_SWEEPS)
    return max(sweeps, _FEWEST_SWEEPS)


def training_length(corpus: EncodedCorpus, options: dict[str, Any]) -> dict[str, Any]:
    """The user's `iterations` or `passes`, or else the sweeps that the corpus calls for."""
    given = {name: options[name] for name in ("iterations", "passes") if options.get(name)}
    return given or {"iterations": choose_sweeps(corpus)}


def with_hct_defaults(
    corpus: EncodedCorpus, num_topics: int, given: dict[str, Any]
) -> dict[str, Any]:
    """Keyword arguments of `HCTModel` for a corpus of known tokens. Those `given` stay."""
    defaults: dict[str, Any] = {}
    documents = np.count_nonzero(np.diff(corpus.offsets))
    if documents >= _ENOUGH_DOCUMENTS and len(corpus.tokens) < _SHORT * documents:
        very_short = len(corpus.tokens) < _VERY_SHORT * documents
        defaults["alpha"] = min(_VERY_SHORT_PRIOR / num_topics, 0.1) if very_short else "auto"
    return defaults | given | training_length(corpus, given)
