"""Format 2's themes."""

from typing import Any

import numpy as np

from gensim_ext.storage.bundle import Bundle


def upgrade_themes(old: Bundle) -> Bundle:
    """Each word had one vector, negated or not, and every token without one counted as unknown."""
    space, contents = old.part("space"), old.part("contents")
    words = space.array("words", np.float16, (None, None))
    # Today's first two vectors stand for non-answers and for rarely negated words.
    rows = np.arange(2, len(words) + 2, dtype=np.int32).repeat(2).reshape(-1, 2)
    arrays = {"vectors": np.pad(words, ((2, 0), (0, 0))), "rows": rows}
    meta: dict[str, Any] = {"negations": [], "stop_words": [], "missed": [0.25] * 4}
    new_space = Bundle("DocumentSpace", meta, arrays)
    if config := space.optional("encoder", dict):
        meta = {"config": config | {"pooling": "mean"}, "identity": space.value("identity", str)}
        mean = space.array("mean", np.float32, (None,))
        new_space.add("encoder", Bundle("SentenceEncoder", meta, {"mean": mean}))

    examples = contents.value("examples", list)
    shape = [len(examples), len(contents.part("terms").value("texts", list))]
    renamed = {"rows": "counts_rows", "columns": "counts_columns"}
    arrays = {renamed.get(name, name): array for name, array in contents.arrays.items()}
    meta = {name: contents.value(name, object) for name in ("total", "terms")} | {"counts": shape}

    own = {name: array for name, array in old.arrays.items() if "." not in name}
    own["stability"] = np.zeros(0, np.float32)
    new = Bundle("ThemeModel", {name: old.value(name, object) for name in ("floor", "names")}, own)
    new.add("space", new_space)
    new.add("contents", Bundle("SubthemeContents", meta, arrays))
    if any(examples):
        new.add("private", Bundle("ThemeExamples", {"examples": examples}))
    return new
