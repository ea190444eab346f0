"""The modules that an earlier release's pickled pipeline names for its encoder."""

import sys
from types import SimpleNamespace

from ..encoders.elmo import ElmoEncoder as ElmoEncoder
from ..encoders.huggingface import HFEncoder as HFEncoder
from ..encoders.spacy_vectors import SpacyEncoder as SpacyEncoder

VectorCache = SimpleNamespace  # An unpickled encoder makes its own.

for _name in ("cache", "elmo", "huggingface", "spacy_vectors"):
    sys.modules[f"{__name__}.{_name}"] = sys.modules[__name__]
