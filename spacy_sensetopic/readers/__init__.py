"""Stream documents from text, CSV, TSV, xlsx, JSON, JSON Lines, Parquet and DocBin files."""

from .reader import Reader
from .records import InputError, ReadOptions, Record, as_string

__all__ = ["InputError", "ReadOptions", "Reader", "Record", "as_string"]
