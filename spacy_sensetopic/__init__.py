"""Topics, word senses and contextual vectors for spaCy.

Every `spacy.blank()` imports this package through its entry point, so the public names load on
first use.
"""

from gensim_ext.runtime.imports import lazy_exports, pickled_as

_EXPORTS = {
    "JTWModel": "jtw",
    "SenseTopicModel": "model",
    "SenseTopics": "pipeline.component",
    "TokenStore": "corpus",
    "register_extensions": "pipeline.extensions",
    "serve_vectors": "pipeline.extensions",
}
__getattr__, __dir__, __all__ = lazy_exports(__name__, _EXPORTS)

# A pickle of an edited inventory of format 2 starts with this class.
pickled_as(f"{__name__}.summary")
pickled_as(f"{__name__}.summary.edit_senses", EditedSenses=f"{__name__}.senses")
