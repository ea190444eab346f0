"""What the commands over an index share: opening it, choosing its rows, and writing a table."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gensim_ext.storage.bundle import check_target

from ..readers import ReadOptions
from ..readers.names import key
from ..writers import output_format, write_table
from .contrast import Where
from .destination import check_output
from .kept_columns import KeptColumns
from .options import AsJson, Component
from .output import count, note, print_json
from .pipelines import open_model
from .reading import Documents, Texts

if TYPE_CHECKING:
    from ..model.text_index import TextIndex

Source = Annotated[
    str,
    typer.Argument(metavar="INPUT", help="A file, a folder, a quoted pattern, - or a saved index."),
]
Word = Annotated[
    str, typer.Argument(metavar="WORD", help="A word, a phrase, 'interest*' or a sense: 'court#3'.")
]
Top = Annotated[int, typer.Option("--top", "-n", metavar="N", min=1, help="How many.")]
_FIELDS = ("id", "label", "date", "source", "line")


@dataclass(frozen=True, kw_only=True)
class IndexOptions:
    """The flags that all these commands have. `fields` are the first columns of their rows."""

    where: Where = None
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write .csv or .xlsx.")
    ] = None
    save_index: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep the index, to use as INPUT.")
    ] = None
    component: Component = None
    as_json: AsJson = False

    def open(
        self, folder: Path, source: str, reading: ReadOptions, fields: str
    ) -> tuple[TextIndex, Any]:
        """The index with the input's columns, and which of its documents meet the conditions."""
        from ..analysis.contrast_groups import Conditions

        conditions, kept, save = Conditions(self.where or []), KeptColumns(True), self.save_index
        for path in filter(None, (save, self.output)):
            if path.resolve().is_relative_to(folder.resolve()):
                raise ValueError(f"{path} would put text in the model. Choose a place outside it.")
        if save is not None:
            check_target(save, "index")
        saved = any(Path(source).glob("topic_scores-*.npy"))
        documents = (
            None if saved else Documents([source], reading, kept.add, keep=True, leave_out=save)
        )
        if self.output is not None:
            if output_format(self.output) == "docbin":
                raise ValueError(f"The output is named {self.output}; name a table, such as .xlsx.")
            own = r"\A\W*" + r"\W.*?".join(fields.split())
            check_output(self.output, own, documents.reader.paths if documents else ())
        model = open_model(folder, self.component, text=False)
        if documents is None:
            index = model.load_index(source)
        else:
            with documents.naming_the_place():
                index = model.index(Texts(documents))
            for record in kept.aligned(documents):
                cells = {name: getattr(record, name) for name in _FIELDS} | record.columns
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
        if self.as_json and str(self.output) != "-":
            print_json({name: rows})
        elif not rows:
            note("No document matches.")
        return self.as_json or self.output is not None or not rows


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
