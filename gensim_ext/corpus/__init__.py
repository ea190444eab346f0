"""Corpora as flat arrays of word ids."""

from .encoded import UNKNOWN, EncodedCorpus

__all__ = ["UNKNOWN", "EncodedCorpus"]
