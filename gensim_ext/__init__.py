"""HCT, a topic model with word senses, for Gensim.

The names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .backends.base import Analysis as Analysis
    from .bars import progress as progress
    from .checks import check_choice as check_choice
    from .checks import check_float as check_float
    from .checks import check_int as check_int
    from .checks import require_memory as require_memory
    from .checks import resolve_workers as resolve_workers
    from .compiled import frozen as frozen
    from .compiled import kernel as kernel
    from .compiled import thread_runner as thread_runner
    from .corpus import EncodedCorpus as EncodedCorpus
    from .distributed.cluster import MAX_RESTARTS as MAX_RESTARTS
    from .distributed.cluster import ClusterError as ClusterError
    from .distributed.cluster import ClusterRequest as ClusterRequest
    from .distributed.cluster import connect_ray as connect_ray
    from .encoding import encode_corpus as encode_corpus
    from .encoding import encode_documents as encode_documents
    from .model import HCTModel as HCTModel
    from .skipgram import HCTSkipGram as HCTSkipGram
    from .storage import Bundle as Bundle
    from .storage import ModelFileError as ModelFileError
    from .storage import check_target as check_target
    from .transformer import HCTTransformer as HCTTransformer
    from .vocabulary import make_dictionary as make_dictionary
    from .vocabulary import words_of as words_of

_EXPORTS = {
    "Analysis": "backends.base",
    "Bundle": "storage",
    "ClusterError": "distributed.cluster",
    "ClusterRequest": "distributed.cluster",
    "EncodedCorpus": "corpus",
    "HCTModel": "model",
    "HCTSkipGram": "skipgram",
    "HCTTransformer": "transformer",
    "MAX_RESTARTS": "distributed.cluster",
    "ModelFileError": "storage",
    "check_choice": "checks",
    "check_float": "checks",
    "check_int": "checks",
    "check_target": "storage",
    "connect_ray": "distributed.cluster",
    "encode_corpus": "encoding",
    "encode_documents": "encoding",
    "frozen": "compiled",
    "kernel": "compiled",
    "make_dictionary": "vocabulary",
    "progress": "bars",
    "require_memory": "checks",
    "resolve_workers": "checks",
    "thread_runner": "compiled",
    "words_of": "vocabulary",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)
    return value
