"""Rows as an Excel workbook, in which text stays text and never becomes a formula."""

import io
import logging
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import IO, Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import get_column_letter

logger = logging.getLogger(__name__)

# Excel's own limits.
_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_576, 16_384, 32_767
# XML cannot hold these signs, so Excel spells them as in _x001B_, and any text that looks so too.
_SPELLED = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_xlsx(rows: Iterable[Sequence[Any]], stream: IO[bytes]) -> None:
    """The first row is the header. Rows wait in a temporary file, not in memory."""
    book, packed, cut = Workbook(write_only=True), io.BytesIO(), list[int]()
    with closing(book.create_sheet("Results")) as sheet:
        sheet.freeze_panes = "A2"
        for number, row in enumerate(rows, 1):
            if number > _MAX_ROWS or len(row) > _MAX_COLUMNS:
                raise ValueError(
                    f"A worksheet holds {_MAX_ROWS:,} rows of {_MAX_COLUMNS:,} columns, and the "
                    "results need more. Write .csv or .parquet instead."
                )
            cut += [number for cell in row if isinstance(cell, str) and cell[_MAX_CHARACTERS:]]
            sheet.append([_cell(sheet, value) for value in row])
            sheet.auto_filter.ref = f"A1:{get_column_letter(len(row) or 1)}{number}"
    book.save(packed)  # A zip file that has failed to write complains again when collected.
    stream.write(packed.getbuffer())
    if cut:
        logger.warning(
            f"A cell holds {_MAX_CHARACTERS:,} characters, so {len(cut):,} longer ones are cut "
            f"short, the first in row {cut[0]}. Write .csv or .jsonl to keep them whole."
        )


def _cell(sheet: Any, value: Any) -> Any:
    if value in (None, "") or (isinstance(value, int | float) and math.isfinite(value)):
        return None if value == "" else value
    cell = WriteOnlyCell(sheet, _SPELLED.sub(lambda sign: f"_x{ord(sign[0]):04X}_", str(value)))
    cell.data_type = "s"  # openpyxl would take "=1" for a formula, and "#N/A" for an error.
    return cell
