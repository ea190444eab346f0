"""JTW: a variational auto-encoder over a word and its window (Zhu, He and Zhou, 2020).

torch is imported only to train, or to encode on a GPU.
"""

from .encoder import Encoding
from .history import PosteriorCollapseWarning
from .model import JTWModel
from .settings import JTWSettings
from .similarity import gaussian_kl

__all__ = ["Encoding", "JTWModel", "JTWSettings", "PosteriorCollapseWarning", "gaussian_kl"]
