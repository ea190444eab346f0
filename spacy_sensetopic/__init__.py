"""Topics, word senses and contextual vectors for spaCy.

Every `spacy.blank()` imports this package through its entry point, so the public names load on
first use.
"""

from gensim_ext.runtime.imports import lazy_exports

_EXPORTS = {
    "JTWModel": "jtw",
    "SenseTopicModel": "model",
    "SenseTopics": "pipeline.component",
    "TokenStore": "corpus",
    "register_extensions": "pipeline.extensions",
    "serve_vectors": "pipeline.extensions",
}
__getattr__, __dir__, __all__ = lazy_exports(__name__, _EXPORTS)
