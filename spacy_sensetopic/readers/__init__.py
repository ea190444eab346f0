"""Stream documents from text, CSV, TSV, xlsx, JSON, JSON Lines, Parquet and DocBin files."""

from .reader import Reader
from .records import InputError, ReadOptions, Record

__all__ = ["InputError", "ReadOptions", "Reader", "Record"]
