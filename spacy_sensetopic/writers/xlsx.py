"""Result rows as an Excel workbook, in which text stays text and never becomes a formula."""

import io
import logging
import math
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import IO, Any

import xlsxwriter

logger = logging.getLogger(__name__)

# Excel's own limits.
_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_576, 16_384, 32_767


def write_xlsx(rows: Iterable[dict[str, Any]], stream: IO[bytes], scratch: Path) -> None:
    """Write flat rows that all have the same fields. They wait in `scratch`, not in memory."""
    packed = io.BytesIO()  # A zip file that has failed to write complains again when collected.
    book = xlsxwriter.Workbook(
        packed, {"constant_memory": True, "tmpdir": str(scratch), "use_zip64": True}
    )
    sheet, rest = book.add_worksheet("Results"), iter(rows)
    first = next(rest, {})
    cut = []
    for number, row in enumerate(chain([first, first], rest)):
        if number >= _MAX_ROWS or len(row) > _MAX_COLUMNS:
            raise ValueError(
                f"A worksheet holds {_MAX_ROWS:,} rows of {_MAX_COLUMNS:,} columns, and the "
                "results need more. Write .csv or .parquet instead."
            )
        for column, value in enumerate(row.values() if number else row):
            if isinstance(value, bool):
                sheet.write_boolean(number, column, value)
            elif isinstance(value, int | float) and math.isfinite(value):
                sheet.write_number(number, column, value)
            elif value is not None and value == value and value != "":
                text = str(value)
                cut += [number + 1] * (len(text) > _MAX_CHARACTERS)
                _write_text(sheet, number, column, text[:_MAX_CHARACTERS])
    sheet.freeze_panes(1, 0)
    if first:
        sheet.autofilter(0, 0, number, len(first) - 1)
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None  # The system's own error, such as a full disk.
    stream.write(packed.getbuffer())
    if cut:
        logger.warning(
            f"A cell holds {_MAX_CHARACTERS:,} characters, so {len(cut):,} longer ones are cut "
            f"short, the first in row {cut[0]}. Write .csv or .jsonl to keep them whole."
        )


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the file as XML, taking it for its own formatted text.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
