"""Write results so that a failure never leaves half of one."""

from .atomic import atomic_file
from .checks import check_output_file, check_output_table, check_writable
from .tables import output_format, write_rows, write_table

__all__ = [
    "atomic_file",
    "check_output_file",
    "check_output_table",
    "check_writable",
    "output_format",
    "write_rows",
    "write_table",
]
