"""What `search` and `concordance` share: an index of the input, or one that was saved."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..readers import ReadOptions
from .output import count, note
from .pipelines import load_model
from .reading import Documents, Texts

if TYPE_CHECKING:
    from ..model.text_index import TextIndex

TextsOrIndex = Annotated[
    str,
    typer.Argument(
        metavar="INPUT", help="A file, a folder, a quoted pattern, - or a saved index's folder."
    ),
]
SaveIndex = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Keep the index here, to use as INPUT later.")
]
Places = Callable[[set[int]], dict[int, dict[str, Any]]]


def open_index(
    folder: Path, component: str | None, source: str, reading: ReadOptions, save: Path | None
) -> tuple[TextIndex, Places]:
    """The index, and a function that gives documents' ids, files and lines where it knows them."""
    from gensim_ext.storage.bundle import check_target

    from ..analysis.indexed import KIND

    if save is not None:
        check_target(save, KIND)
    documents = (
        None
        if any(Path(source).glob("*lexical.weights-*.npy"))
        else Documents([source], reading, leave_out=save)
    )
    nlp, pipe = load_model(folder, component)
    if documents is None:
        index = pipe.load_index(source)
    else:
        with documents.naming_the_place():
            index = pipe.index(Texts(documents, nlp))
    if save is not None:
        index.save(save)
        note(f"Saved the index of {count(len(index), 'document')} in {save}")

    def places(wanted: set[int]) -> dict[int, dict[str, Any]]:
        records = islice(documents or (), max(wanted, default=-1) + 1)
        return {
            number: {"id": record.id, "source": record.source, "line": record.line}
            for number, record in enumerate(records)
            if number in wanted
        }

    return index, places
