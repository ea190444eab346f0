"""JTW: a variational auto-encoder over a word and its window (Zhu, He and Zhou).

torch is imported only for a GPU, or to train another recipe than the default.
"""

from typing import TYPE_CHECKING

from gensim_ext.runtime.imports import lazy_exports

if TYPE_CHECKING:
    from .encoder import Encoding as Encoding
    from .model import JTWModel as JTWModel
    from .settings import JTWSettings as JTWSettings
    from .training import PosteriorCollapseWarning as PosteriorCollapseWarning

_EXPORTS = {
    "Encoding": "encoder",
    "JTWModel": "model",
    "JTWSettings": "settings",
    "PosteriorCollapseWarning": "training",
}
__getattr__, __dir__, __all__ = lazy_exports(__name__, _EXPORTS)
