"""From text to word ids: tokenise once into shards, then choose a vocabulary over them.

The names load on first use, since only tokenising needs spaCy.
"""

from typing import TYPE_CHECKING

from gensim_ext.runtime.imports import lazy_exports

if TYPE_CHECKING:
    from .store import TokenStore as TokenStore
    from .tokenizing import tokenize as tokenize
    from .training import TrainingCorpus as TrainingCorpus
    from .vocabulary import Vocabulary as Vocabulary
    from .vocabulary import VocabularySettings as VocabularySettings

_EXPORTS = {
    "TokenStore": "store",
    "TrainingCorpus": "training",
    "Vocabulary": "vocabulary",
    "VocabularySettings": "vocabulary",
    "tokenize": "tokenizing",
}
__getattr__, __dir__, __all__ = lazy_exports(__name__, _EXPORTS)
