"""JTW: a variational auto-encoder over a word and its window (Zhu, He and Zhou).

The names load on first use, because spaCy's registry imports `frontends` through this package.
torch is imported only to train, or to encode on a GPU.
"""

from typing import TYPE_CHECKING

from gensim_ext.runtime.imports import lazy_exports

if TYPE_CHECKING:
    from .encoder import Encoding as Encoding
    from .history import PosteriorCollapseWarning as PosteriorCollapseWarning
    from .model import JTWModel as JTWModel
    from .settings import JTWSettings as JTWSettings
    from .similarity import gaussian_kl as gaussian_kl

_EXPORTS = {
    "Encoding": "encoder",
    "JTWModel": "model",
    "JTWSettings": "settings",
    "PosteriorCollapseWarning": "history",
    "gaussian_kl": "similarity",
}
__getattr__, __dir__, __all__ = lazy_exports(__name__, _EXPORTS)
