"""An index of format 2, which had its arrays at the top, its stems packed, and no columns."""

from itertools import pairwise

import numpy as np

from gensim_ext.storage.bundle import Bundle


def upgrade_index(old: Bundle) -> Bundle:
    lexical = old.part("lexical")
    text = lexical.array("stems_text", np.uint8, (None,)).tobytes().decode()
    ends = lexical.array("stems_offsets", np.int64, (None,)).tolist()
    stems = [text[start:end] for start, end in pairwise(ends)]
    rows = Bundle("IndexedTexts", {"columns": {}}, dict(old.arrays))
    rows.add("lexical", Bundle("LexicalIndex", {"stems": stems}, lexical.arrays))
    rows.add("vectors", Bundle("PackedVectors", {}, old.arrays))
    new = Bundle(old.kind, dict(old.meta), dict(old.arrays), old.version)
    new.add("rows", rows)
    return new
