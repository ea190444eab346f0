"""From text to word ids: tokenise once into shards, then choose a vocabulary over them."""

from .store import TokenStore
from .tokenizing import tokenize
from .training import TrainingCorpus
from .vocabulary import Vocabulary, VocabularySettings

__all__ = ["TokenStore", "TrainingCorpus", "Vocabulary", "VocabularySettings", "tokenize"]
