"""Vectors in word2vec's text or binary format."""

import re
from collections.abc import Sequence
from pathlib import Path
from shutil import copyfileobj

import numpy as np
from gensim.models import KeyedVectors

from .atomic import atomic_file, scratch_beside


def write_word2vec(keys: Sequence[str], vectors: np.ndarray, path: Path, *, binary: bool) -> None:
    """Write `vectors` (len(keys), D). The format ends a key at a space, so spaces become "_"."""
    taken, names = set(keys), []
    for key in keys:
        name = re.sub(r"\s+", "_", key)
        while name != key and name in taken:
            name += "_"
        taken.add(name)
        names.append(name)
    table = KeyedVectors(vectors.shape[1])
    table.add_vectors(names, vectors)
    with atomic_file(path) as file, scratch_beside(path) as folder:
        # Gensim takes only a file name, and compresses by its extension.
        saved = Path(folder, "vectors" + path.suffix)
        table.save_word2vec_format(str(saved), binary=binary)
        with saved.open("rb") as stream:
            copyfileobj(stream, file)
