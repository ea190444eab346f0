"""Words, and corpora as flat arrays of word ids. `markup` must load without NumPy."""

from typing import TYPE_CHECKING

from ..runtime.imports import lazy_exports

if TYPE_CHECKING:
    from .encoded import UNKNOWN as UNKNOWN
    from .encoded import EncodedCorpus as EncodedCorpus

__getattr__, __dir__, __all__ = lazy_exports(
    __name__, {"UNKNOWN": "encoded", "EncodedCorpus": "encoded"}
)
