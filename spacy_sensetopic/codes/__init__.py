"""Codes: what the user wants counted, found by keywords and by coded examples."""

from .book import Code, Codebook

__all__ = ["Code", "Codebook"]
