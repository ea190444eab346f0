"""How a Doc holds its annotation: one block of arrays in `user_data`, one row a token.

The key has the form that spaCy uses for a token's extensions, so `Span.as_doc` and
`Doc.from_docs` keep the block and shift its character offset. The key's name ends in a digest of
the block, so that two documents' blocks never replace each other at the same offset.
"""

import hashlib
import warnings
from typing import Any, TypeAlias

import numpy as np
from spacy.tokens import Doc

from ..model.attributes import CHOICES
from ..model.blocks import Block

Key: TypeAlias = tuple[str, str, int, None]


def find_blocks(doc: Doc, prefix: str) -> dict[Key, Block]:
    name = f"{prefix}sense_topics:"
    user_data: dict[Any, Any] = doc.user_data
    return {
        key: block
        for key, block in user_data.items()
        if type(key) is tuple and len(key) == 4 and key[0] == "._." and key[1].startswith(name)
    }


def stored(block: Block, field: str) -> Any:
    """`block[field]`, or an error that says how to have it computed."""
    if field not in block:
        name = next(name for name, fields in CHOICES.items() if field in fields)
        raise ValueError(
            f"This Doc has no values for ._.{name}. Either the `attributes` setting of the "
            f"component that annotated it leaves {name!r} out, or that release lacked it. Add "
            f"{name!r} to that setting, or set it to null for all, and annotate the Doc again."
        )
    return block[field]


def write_block(doc: Doc, prefix: str, block: Block) -> None:
    """Make `block` the Doc's only annotation under `prefix`."""
    user_data: dict[Any, Any] = doc.user_data
    if user_data:
        for key, old in find_blocks(doc, prefix).items():
            if old.get("model") != block["model"]:
                warnings.warn(
                    f"Another sense_topics model has annotated this Doc with prefix={prefix!r}, "
                    "and its values are being replaced. To keep both, give each component its own "
                    'prefix: spacy.load(path, config={"components.sense_topics.prefix": "b_"}).',
                    stacklevel=2,
                )
            del user_data[key]
    digest = hashlib.blake2b(block["tokens"], digest_size=8)
    digest.update(block["words"].tobytes() + str(block["model"]).encode())
    user_data["._.", f"{prefix}sense_topics:{digest.hexdigest()}", 0, None] = block


def read_only(array: np.ndarray) -> np.ndarray:
    """Stored arrays are read-only after serialisation, so they are before it too."""
    array.setflags(write=False)
    return array
