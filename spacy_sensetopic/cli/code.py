"""`sensetopic code`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..codes.files import is_filled_in, read_codebook, read_coded, write_doubts
from ..readers import ReadOptions, Record
from ..text import MISSING
from ..writers import check_output_table
from .options import option, output_option
from .output import count, one_line, print_json, say
from .pipelines import SavedModel
from .reading import Documents


def code(
    saved: SavedModel,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[INPUT]", help="Where to look for doubts, if not in the model."),
    ] = None,
    *,
    codebook: Annotated[Path | None, option("FILE", "A sheet of codes and keywords.")] = None,
    coded: Annotated[list[Path] | None, option("FILE", "Rows that you have coded.")] = None,
    codes_column: Annotated[str | None, option("COLUMN", "The one that lists their codes.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="First forget all codes.")] = False,
    doubts: Annotated[int | None, option("N", "Write the rows most worth coding.", min=1)] = None,
    output: Annotated[Path, output_option("FILE", "For the doubts.")] = Path("doubts.csv"),
    reading: ReadOptions,
) -> None:
    """Define codes by keywords, teach them from coded rows, and list them.

    The model is changed in place, by all of the files or by none. Precision and recall come from
    cross-validation on the coded rows.

    Examples:
      sensetopic code model --codebook codebook.xlsx --coded coded.xlsx
      sensetopic code model reviews.xlsx --doubts 20 --output doubts.xlsx
      sensetopic code model --coded doubts.xlsx
    """
    if inputs and not doubts:
        raise typer.BadParameter("INPUT is only for --doubts. Name coded rows with --coded FILE.")
    documents = Documents(inputs, reading) if inputs else None
    if doubts:
        given = [*(documents.reader.paths if documents else ()), *(coded or ()), codebook]
        check_output_table(output, filter(None, given), own="suggested_codes")
        if is_filled_in(output):
            raise FileExistsError(f"You have coded rows in {output}. Choose another --output.")
    keywords = read_codebook(codebook) if codebook else {}
    if keywords or coded or clear:
        with saved.changing() as model:
            if clear:
                model.clear_codes()
            known = [*keywords, *(one.name for one in model.codes)]
            read = [read_coded(path, known, reading, codes_column) for path in coded or ()]
            if keywords:
                model.define_codes(keywords)
            for texts, codes in read:
                model.teach_codes(texts, codes)
    else:
        model = saved.open()
    chosen: list[Record] = []
    if doubts:
        records = list(documents.records() if documents else map(Record, model.summary.texts))
        if not records:
            raise ValueError(f"Name the INPUT in which to look for doubts. {MISSING}")
        chosen = [records[row] for row in model.doubts([r.text for r in records], doubts)]
        write_doubts(chosen, model.codebook, output)
    print_json({"codes": model.codes, "doubts": len(chosen)})
    _show(model.codes)
    if doubts:
        say(f"\nWrote {count(len(chosen), 'row')} to {output}. Fill in 'codes', then pass --coded.")


def _show(codes: list[Any]) -> None:
    if not codes:
        say("The model has no codes. Give it some with --codebook FILE or --coded FILE.")
        return
    width = max(4, *(len(one_line(one.name, 40)) for one in codes))
    say(f"{'Code':<{width}}  Examples  Precision  Recall    F1  Keywords")
    for one in codes:
        scores = ["-" if s is None else f"{s:.2f}" for s in (one.precision, one.recall, one.f1)]
        figures = "{:>8,}  {:>9}  {:>6}  {:>4}".format(one.examples, *scores)
        say(
            f"{one_line(one.name, 40):<{width}}  {figures}  {one_line(', '.join(one.keywords), 50)}"
        )
