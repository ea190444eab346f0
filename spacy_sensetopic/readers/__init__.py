"""Stream documents from text, CSV, TSV, xlsx, JSON, JSON Lines, Parquet and DocBin files."""

from gensim_ext.corpus.markup import strip_html

from .cells import cell_value
from .reader import Reader, read_rows
from .records import InputError, ReadOptions, Record

__all__ = ["InputError", "ReadOptions", "Reader", "Record", "cell_value", "read_rows", "strip_html"]
