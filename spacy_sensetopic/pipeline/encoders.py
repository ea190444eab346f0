"""Feeds a front end's per-token vectors to training and annotation."""

from collections.abc import Sequence

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..corpus import TrainingCorpus
from ..corpus.reader import run_components
from .model import FittedModel
from .settings import Encoder


def encode_docs(encoder: Encoder, docs: Sequence[Doc]) -> np.ndarray:
    """float32 (tokens, width): the Docs' vectors end to end."""
    outputs = [np.asarray(output, np.float32) for output in encoder(docs)]
    found, expected = [output.shape[:-1] for output in outputs], [(len(doc),) for doc in docs]
    if found != expected:
        raise ValueError(
            f"The encoder gave arrays of the shapes {[output.shape for output in outputs][:5]} for "
            f"Docs of {[len(doc) for doc in docs][:5]} tokens. It must give one (tokens, width) "
            "array for each Doc."
        )
    # An empty Doc's array need not have the right width.
    return np.concatenate([output for output in outputs if len(output)] or outputs[:1])


class TrainingInputs:
    """`inputs(first, end)`: the vectors of the tokens of `training.corpus.slice(first, end)`.

    The encoder reads whole documents, stop words included, rebuilt from the token store.
    """

    def __init__(
        self, encoder: Encoder, training: TrainingCorpus, nlp: Language, components: Sequence[str]
    ) -> None:
        self._encoder = encoder
        self._training = training
        self._nlp = nlp
        # The stored tokens have been merged and split already.
        self._components = [
            name
            for name in components
            if getattr(encoder, "needs_pipeline", False) and not nlp.get_pipe_meta(name).retokenizes
        ]

    def __call__(self, first: int, end: int) -> np.ndarray:
        numbers = range(first, end)
        stored = map(self._training.store.words, numbers)
        bare = (Doc(self._nlp.vocab, words, list(map(bool, spaces))) for words, spaces in stored)
        docs = list(run_components(self._nlp, self._components, bare))
        starts = np.cumsum([0, *map(len, docs)])
        rows = [starts[n - first] + self._training.token_indices(n) for n in numbers]
        return encode_docs(self._encoder, docs)[np.concatenate(rows)]


def find_encoder(model: FittedModel, configured: Encoder | None) -> Encoder | None:
    """The front end that a loaded model needs: the config's, or else the one that it records."""
    if model.jtw.input_width is None:
        return None
    if configured is not None:
        return configured
    if model.encoder_config is None:
        raise ValueError(
            "This model was fitted over an encoder, and the component has none. Make the "
            "component with the same `encoder` setting before loading the model into it."
        )
    from ..jtw.frontends import resolve_front_end

    return resolve_front_end(model.encoder_config)
