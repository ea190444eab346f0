"""What a token is counted as: its lower-case form or its lemma."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from spacy.attrs import LEMMA, LOWER
from spacy.tokens import Doc

ATTRS = {"LOWER": LOWER, "LEMMA": LEMMA}


def key_of(string: str, attr: str) -> str:
    """The spelling under which a lower-case form or a lemma is counted."""
    return unicodedata.normalize("NFC", string.lower() if attr == "LEMMA" else string)


def read_table(docs: Sequence[Doc], columns: list[int], attr: str) -> tuple[np.ndarray, np.ndarray]:
    """The tokens' `columns` and then the hash of their `attr`, uint64; and the Docs' offsets."""
    wanted: list[int | str] = [int(column) for column in (*columns, ATTRS[attr])]
    arrays = [doc.to_array(wanted) for doc in docs]
    offsets = np.cumsum([0, *map(len, arrays)], dtype=np.int64)
    table = np.concatenate(arrays)
    # A lemmatizer may skip a token, and a Doc over a bare Vocab() has no lower-case forms.
    for row in np.flatnonzero(table[:, -1] == 0).tolist():
        number = int(np.searchsorted(offsets[1:], row, side="right"))
        doc = docs[number]
        if attr == "LEMMA" and not arrays[number][:, -1].any():
            _refuse_without_lemmas(doc)
        table[row, -1] = doc.vocab.strings.add(doc[row - int(offsets[number])].text.lower())
    return table, offsets


def _refuse_without_lemmas(doc: Doc) -> None:
    if not doc.text.isspace():
        raise ValueError(
            f'attr is "LEMMA", but the text {doc[:8].text!r} has no lemmas. Put a lemmatizer '
            'before this component, as en_core_web_sm has, or set attr to "LOWER".'
        )
