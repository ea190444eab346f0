"""`SenseTopicModel`. Every `spacy.blank()` imports this package, so the name loads on first use."""

from typing import TYPE_CHECKING

from gensim_ext.runtime.imports import lazy_exports

if TYPE_CHECKING:
    from .model import SenseTopicModel as SenseTopicModel

__getattr__, __dir__, __all__ = lazy_exports(__name__, {"SenseTopicModel": "model"})
