"""Write one DocBin of any size without holding its documents.

A DocBin is a zlib-compressed msgpack map from each field to the concatenation of all documents'
values. spaCy serialises each batch, and its fields are appended to one temporary file each.
"""

import struct
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import srsly
from spacy.tokens import Doc, DocBin

from .atomic import atomic_file, scratch_beside

_BIN_32, _ARRAY_32, _MAP_16 = b"\xc6", b"\xdd", b"\xde"
_MAX_FIELD_BYTES = 2**32 - 1
_REMEMBERED_STRINGS = 500_000


def write_docbin(batches: Iterable[dict[str, Any]], path: Path) -> None:
    """Write batches that `docbin_fields` has made. `path` changes only if every batch arrives."""
    with atomic_file(path) as file, ExitStack() as stack:
        empty = docbin_fields([])
        fixed = {name: empty.pop(name) for name in ("version", "attrs")}
        folder = stack.enter_context(scratch_beside(path))
        spools = {name: stack.enter_context(tempfile.TemporaryFile(dir=folder)) for name in empty}
        sizes: Counter[str] = Counter()
        strings: set[str] = set()
        for fields in batches:
            # The reader makes a set of the strings, so a repeat costs only space.
            fields["strings"] = [text for text in fields["strings"] if text not in strings]
            if len(strings) < _REMEMBERED_STRINGS:
                strings.update(fields["strings"])
            for name, spool in spools.items():
                value = fields[name]
                sizes[name] += len(value)
                is_bytes = isinstance(value, bytes)
                spool.write(value if is_bytes else b"".join(map(srsly.msgpack_dumps, value)))
            if sizes["tokens"] > _MAX_FIELD_BYTES:
                raise ValueError(
                    f"A DocBin holds at most {_MAX_FIELD_BYTES // (8 * len(fixed['attrs'])):,} "
                    "tokens, and the input has more. Annotate it in parts, or write Parquet."
                )
        packer = zlib.compressobj()
        file.write(packer.compress(_MAP_16 + struct.pack(">H", len(fixed) + len(spools))))
        for name, value in fixed.items():
            file.write(packer.compress(srsly.msgpack_dumps(name) + srsly.msgpack_dumps(value)))
        for name, spool in spools.items():
            kind = _BIN_32 if isinstance(empty[name], bytes) else _ARRAY_32
            head = srsly.msgpack_dumps(name) + kind + struct.pack(">I", sizes[name])
            file.write(packer.compress(head))
            spool.seek(0)
            while block := spool.read(1 << 20):
                file.write(packer.compress(block))
        file.write(packer.flush())


def docbin_fields(docs: list[Doc]) -> dict[str, Any]:
    """The Docs and their user data as a DocBin holds them, before compression."""
    data = DocBin(store_user_data=True, docs=docs).to_bytes()
    return dict(srsly.msgpack_loads(zlib.decompress(data)))
