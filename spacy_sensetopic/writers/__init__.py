"""Write results and models so that a failure never leaves half of one."""

from gensim_ext.storage.atomic import atomic_folder

from .atomic import atomic_file, check_output_file, check_writable, scratch_beside
from .tables import OUTPUT_FORMATS, output_format, write_rows, write_table

__all__ = [
    "OUTPUT_FORMATS",
    "atomic_file",
    "atomic_folder",
    "check_output_file",
    "check_writable",
    "output_format",
    "scratch_beside",
    "write_rows",
    "write_table",
]
