"""Reads texts, and compares their groups."""

from collections.abc import Iterable, Sized
from typing import Any

from spacy.tokens import Doc

from gensim_ext import progress

from ..analysis.contrast import check_text_count, contrast_profiles, plan_designs
from ..analysis.contrast_groups import are_columns
from .fit import Fit
from .results import reader_of


def contrast(
    fit: Fit,
    texts: Iterable[str | Doc],
    docs: Iterable[Doc],
    groups: Any,
    *,
    adjust: Any = None,
    where: Iterable[bool] | None = None,
    period: str | None = None,
    cuts: Any = None,
    unit: Iterable[Any] | None = None,
) -> Any:
    """Find the topics, themes and senses that differ between groups, as a `Contrast`.

    groups: a value for each text; None or NaN leaves it out. A dict of such columns, or a data
        frame, gives a dict of contrasts from one reading of the texts.
    adjust: a column, or several. Only texts that agree on them are compared.
    where: True or False for each text, to keep it or leave it out.
    period: for dates, "day", "week", "month", "quarter", "year", "decade" or "auto".
    cuts: numbers or dates at which to divide `groups` into bins. Each starts a bin. A dict
        gives them by column, those of `adjust` included.
    unit: a value for each text. Those that share one, such as a speech's paragraphs, count as
        one document.
    """
    designs = plan_designs(groups, adjust=adjust, where=where, period=period, cuts=cuts, unit=unit)
    if isinstance(texts, Sized):
        check_text_count(len(texts), designs[0])
    with progress(docs, total=designs[0].total, description="Annotating", unit="doc") as docs:
        profiles = reader_of(fit).profiles(docs)
    found = {design.column: contrast_profiles(profiles, design) for design in designs}
    return found if are_columns(groups) else found[designs[0].column]
