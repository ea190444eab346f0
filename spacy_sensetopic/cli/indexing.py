"""What the commands over an index share: opening it, choosing its rows, and writing a table."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from gensim_ext.storage.bundle import check_target

from ..readers import ReadOptions
from ..readers.names import key
from ..writers import check_output_table, write_table
from .kept_columns import KeptColumns
from .options import Where, option, output_option
from .output import count, note, print_json
from .pipelines import SavedModel
from .reading import Documents, about

if TYPE_CHECKING:
    from ..model.text_index import TextIndex


@dataclass(frozen=True, kw_only=True)
class IndexOptions:
    """The flags that all these commands have. `fields` are the first columns of their rows."""

    where: Where = None
    output: Annotated[Path | None, output_option("FILE", "Write .csv or .xlsx.")] = None
    save_index: Annotated[Path | None, option("FOLDER", "Keep the index, to use as INPUT.")] = None

    def open(
        self, saved: SavedModel, source: str, reading: ReadOptions, fields: str
    ) -> tuple[TextIndex, Any]:
        """The index with the input's columns, and which of its documents meet the conditions."""
        from ..analysis.contrast_groups import Conditions

        conditions, kept, save = Conditions(self.where or []), KeptColumns(True), self.save_index
        for path in filter(None, (save, self.output)):
            if path.resolve().is_relative_to(saved.folder.resolve()):
                raise ValueError(f"{path} would put text in the model. Choose a place outside it.")
        if save is not None:
            check_target(save, "index")
        documents = None
        if not any(Path(source).glob("topic_scores-*.npy")):  # which shows a saved index
            documents = Documents([source], reading, kept.add, keep=True)
        if self.output is not None:
            own = r"\A\W*" + r"\W.*?".join(fields.split())
            check_output_table(self.output, documents.reader.paths if documents else (), own=own)
        model = saved.open(text=False)
        if documents is None:
            index = model.load_index(source)
        else:
            with documents.naming_the_place():
                index = model.index(documents)
            for record in kept.aligned(documents.records()):
                cells = about(record) | record.columns
                cells[documents.reader.column_names.get("date", "date")] = record.date
                for name, value in cells.items():
                    index.columns.setdefault(name, []).append(value)
        if save is not None:
            index.save(save)
            note(f"Saved the index of {count(len(index), 'document')} in {save}")
        return index, conditions.select({name: column(index, name) for name in conditions.columns})

    def export(self, name: str, rows: list[dict[str, Any]], fields: str) -> bool:
        """Write the rows as the flags ask. False if they are still to be shown."""
        if self.output is not None:
            write_table(rows, self.output, fields.split())
            note(f"Wrote {count(len(rows), 'row')} to {self.output}")
        print_json({name: rows})
        if not rows:
            note("No document matches.")
        return self.output is not None or not rows


def column(index: TextIndex, name: str) -> list[Any]:
    """The column that a user names, in any letter case."""
    filled = {n: values for n, values in index.columns.items() if set(values) != {None}}
    for wanted in (f"input_{name}", name):
        if found := [n for n in filled if n == wanted] or [
            n for n in filled if key(n) == key(wanted)
        ]:
            return filled[found[0]]
    remedy = f"It has {', '.join(filled)}" if filled else "Index the texts again, from their file"
    raise ValueError(f"The input has no column {name!r} with values in it. {remedy}.")
