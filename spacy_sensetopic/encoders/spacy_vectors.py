"""An encoder that reads what the spaCy pipeline has already computed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc
from thinc.api import to_numpy

from gensim_ext import check_choice

from .protocol import Encoder


class SpacyEncoder(Encoder):
    """Gives each token its row of `doc.tensor`, or its static word vector (`source="vectors"`)."""

    def __init__(self, source: str = "tensor") -> None:
        self.source = check_choice("source", source, ("tensor", "vectors"))

    @property
    def needs_pipeline(self) -> bool:
        return self.source == "tensor"

    @property
    def config(self) -> dict[str, Any]:
        return {"@misc": "sensetopic.SpacyEncoder.v1", "source": self.source}

    def __call__(self, docs: Sequence[Doc]) -> list[np.ndarray]:
        read = _tensor if self.source == "tensor" else _vectors
        return [np.array(to_numpy(read(doc)), np.float32) for doc in docs]


make_spacy_encoder = SpacyEncoder


def _tensor(doc: Doc) -> Any:
    tensor = doc.tensor
    if len(doc) == 0:
        return np.zeros((0, tensor.shape[-1]))
    if tensor.ndim != 2 or tensor.size == 0 or len(tensor) != len(doc):
        raise ValueError(
            f"doc.tensor has the shape {tensor.shape} for a Doc of {len(doc)} tokens. Put a "
            "trained tok2vec component earlier in the pipeline, or set source to 'vectors'."
        )
    return tensor


def _vectors(doc: Doc) -> Any:
    vocab = doc.vocab
    if vocab.vectors.size == 0:
        raise ValueError(
            "The pipeline has no word vectors. Use one that has, such as en_core_web_md, or set "
            "source to 'tensor'."
        )
    rows = np.zeros((len(doc), vocab.vectors.shape[1]), np.float32)
    for token in doc:
        # Many tables hold only lower-case words. `token.vector` could fall back on the tensor.
        key = token.orth if vocab.has_vector(token.orth) else token.lower
        rows[token.i] = to_numpy(vocab.get_vector(key))
    return rows
