"""The whole model, and its words."""

import zlib
from pathlib import Path

import numpy as np

from gensim_ext.storage.bundle import Bundle, read_manifest

_FIRST_WORD_RULES = {"word_rules": {"lang": "xx", "version": 1}}


def upgrade_model(bundle: Bundle) -> Bundle:
    if bundle.version >= 3:
        return bundle
    # Docs, indexes and edits files know a model by this number.
    counts = bundle.part("hct").array("counts", np.float32, (None, None))
    bundle.meta |= {"identity": zlib.crc32(np.ascontiguousarray(counts).data), "ancestors": []}
    vocabulary = bundle.part("vocabulary")
    vocabulary.meta = _FIRST_WORD_RULES | {"partners": [], "stop_words": None} | vocabulary.meta
    bundle.add("vocabulary", vocabulary)
    return bundle


def upgrade_token_store(manifest: Bundle) -> Bundle:
    manifest.meta = _FIRST_WORD_RULES | manifest.meta
    return manifest


def holds_text(folder: Path) -> bool:
    """Whether the model in this folder is of a format that kept the text inside."""
    return read_manifest(folder).get("format_version") in (1, 2)
