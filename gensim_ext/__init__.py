"""HCT, a topic model with word senses, for Gensim.

The heavy names load on first use, so that importing the package costs nothing.
"""

from typing import TYPE_CHECKING

from .runtime.checks import check_choice as check_choice
from .runtime.checks import check_float as check_float
from .runtime.checks import check_int as check_int
from .runtime.checks import require_memory as require_memory
from .runtime.checks import resolve_workers as resolve_workers
from .runtime.imports import lazy_exports, pickled_as

if TYPE_CHECKING:
    from .corpus.dictionary import words_of as words_of
    from .corpus.encoded import EncodedCorpus as EncodedCorpus
    from .corpus.encoding import encode_corpus as encode_corpus
    from .corpus.encoding import encode_documents as encode_documents
    from .hct.analysis import compile_inference as compile_inference
    from .hct.analysis import inference_awaits_cache as inference_awaits_cache
    from .hct.model import HCTModel as HCTModel
    from .hct.topics import HCTTopics as HCTTopics
    from .hct.transformer import HCTTransformer as HCTTransformer
    from .runtime.bars import progress as progress
    from .runtime.cluster import MAX_RESTARTS as MAX_RESTARTS
    from .runtime.cluster import ClusterError as ClusterError
    from .runtime.cluster import ClusterRequest as ClusterRequest
    from .runtime.cluster import connect_ray as connect_ray
    from .runtime.compiled import frozen as frozen
    from .runtime.compiled import kernel as kernel
    from .runtime.compiled import thread_runner as thread_runner
    from .skipgram.model import HCTSkipGram as HCTSkipGram
    from .storage.bundle import Bundle as Bundle
    from .storage.bundle import ModelFileError as ModelFileError

_EXPORTS = {
    "Bundle": "storage.bundle",
    "ClusterError": "runtime.cluster",
    "ClusterRequest": "runtime.cluster",
    "EncodedCorpus": "corpus.encoded",
    "HCTModel": "hct.model",
    "HCTSkipGram": "skipgram.model",
    "HCTTopics": "hct.topics",
    "HCTTransformer": "hct.transformer",
    "MAX_RESTARTS": "runtime.cluster",
    "ModelFileError": "storage.bundle",
    "compile_inference": "hct.analysis",
    "connect_ray": "runtime.cluster",
    "encode_corpus": "corpus.encoding",
    "encode_documents": "corpus.encoding",
    "frozen": "runtime.compiled",
    "inference_awaits_cache": "hct.analysis",
    "kernel": "runtime.compiled",
    "progress": "runtime.bars",
    "thread_runner": "runtime.compiled",
    "words_of": "corpus.dictionary",
}
__getattr__, __dir__, __all__ = lazy_exports(__name__, _EXPORTS)

pickled_as("gensim_ext.model", HCTModel="gensim_ext")
pickled_as("gensim_ext.transformer", HCTTransformer="gensim_ext")
pickled_as("gensim_ext.rule", Rule="gensim_ext.hct.rule", Tables="gensim_ext.hct.rule")
pickled_as("gensim_ext.settings", **dict.fromkeys(["Plan", "Resources"], "gensim_ext.hct.settings"))
pickled_as("gensim_ext.skipgram_documents", Pooling="gensim_ext.skipgram.documents")
pickled_as("gensim_ext.skipgram_training", SkipGramSettings="gensim_ext.skipgram.training")
