"""The component's methods that tabulate and compare many texts."""

import warnings
from collections.abc import Iterable, Iterator, Sized
from typing import Any

from spacy.tokens import Doc

from gensim_ext import progress

from ..analysis.contrast import check_text_count, contrast_profiles, plan_designs
from ..analysis.contrast_groups import are_columns
from ..corpus.duplicates import HEAVY_SHARE, MIN_COPIES
from .results import ResultReader
from .state import ComponentState


class ResultMethods(ComponentState):
    _reader: ResultReader | None = None

    def results(
        self, texts: Iterable[str | Doc], *, vectors: bool = False
    ) -> Iterator[dict[str, Any]]:
        """A row of plain values for each text, as `sensetopic annotate` writes them."""
        return self._result_reader().rows(self._docs(texts), vectors)

    def contrast(
        self,
        texts: Iterable[str | Doc],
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
        reader, docs = self._result_reader(), self._docs(texts)
        designs = plan_designs(
            groups, adjust=adjust, where=where, period=period, cuts=cuts, unit=unit
        )
        if isinstance(texts, Sized):
            check_text_count(len(texts), designs[0])
        with progress(docs, total=designs[0].total, description="Annotating", unit="doc") as docs:
            profiles = reader.profiles(_warning_of_copies(docs) if unit is None else docs)
        found = {design.column: contrast_profiles(profiles, design) for design in designs}
        return found if are_columns(groups) else found[designs[0].column]

    def _result_reader(self) -> ResultReader:
        model, encoder = self._fitted()
        reader = self._reader
        if reader is None or reader.model is not model:
            reader = self._reader = ResultReader(model, encoder)
        return reader


def _warning_of_copies(docs: Iterable[Doc]) -> Iterator[Doc]:
    seen, copies, copied, total = set(), 0, 0, 0
    for doc in docs:
        total += len(doc)
        if (digest := hash(doc.to_array("LOWER").tobytes())) in seen and len(doc):
            copies, copied = copies + 1, copied + len(doc)
        seen.add(digest)
        yield doc
    if copies >= MIN_COPIES and copied >= HEAVY_SHARE * total:
        warnings.warn(
            f"{copies:,} texts repeat an earlier one, which makes the findings look surer than "
            "they are. To count a text once in each group, pass unit=texts, or --unit with the "
            "text's column.",
            stacklevel=2,
        )
