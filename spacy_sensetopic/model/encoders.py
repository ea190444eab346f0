"""Feeds an encoder's vectors to training and annotation, and checks that it is the right one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from spacy.tokens import Doc

from gensim_ext.runtime.lazy import cached

from ..corpus import TrainingCorpus
from ..corpus.reader import run_components
from ..encoders import Encoder, EncoderMismatchError, resolve_front_end
from ..encoders.identity import EncoderIdentity
from .fit import Fit
from .reading import TextReader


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


def encode_words(
    encoder: Encoder, reader: TextReader, texts: Iterable[tuple[list[str], Iterable[int]]]
) -> np.ndarray:
    """Likewise for texts as a token store gives them: the words, and which have a space after."""
    nlp = reader.nlp
    docs = [Doc(nlp.vocab, words, list(map(bool, spaces))) for words, spaces in texts]
    if encoder.needs_pipeline:  # The tokens have been merged and split already.
        names = [name for name in reader.components if not nlp.get_pipe_meta(name).retokenizes]
        docs = list(run_components(nlp, names, docs))
    return encode_docs(encoder, docs)


@dataclass
class TrainingInputs:
    """`inputs(first, end)`: the vectors of the tokens of `training.corpus.slice(first, end)`.

    The encoder reads whole documents, stop words included, rebuilt from the token store.
    """

    encoder: Encoder
    training: TrainingCorpus
    reader: TextReader

    @cached
    def encoder_identity(self) -> EncoderIdentity:
        """What the fitted model keeps, to recognise this encoder."""
        probe = partial(_probe, self.encoder, self.reader)
        return EncoderIdentity.of(self.encoder, self.training.vocabulary.words, probe)

    @property
    def identity(self) -> str | None:
        """What a checkpoint keeps."""
        return self.encoder_identity.checksum

    def __call__(self, first: int, end: int) -> np.ndarray:
        texts = list(map(self.training.store.words, range(first, end)))
        starts = np.cumsum([0, *(len(words) for words, _ in texts)])
        rows = [starts[n - first] + self.training.token_indices(n) for n in range(first, end)]
        return encode_words(self.encoder, self.reader, texts)[np.concatenate(rows)]


def _probe(encoder: Encoder, reader: TextReader, words: list[str]) -> np.ndarray:
    return encode_words(encoder, reader, [(words, [True] * len(words))])


def find_encoder(fit: Fit, configured: Encoder | None) -> Encoder | None:
    """The encoder that a loaded model needs: the config's, or else the one that it records."""
    if fit.jtw.input_width is None:
        return None
    if configured is None and fit.encoder_config is None:
        raise EncoderMismatchError(
            "This model was fitted over an encoder, and the component has none. Make the "
            "component with the same `encoder` setting before loading the model into it."
        )
    encoder = configured or resolve_front_end(fit.encoder_config or {})
    return encoder.spaced() if fit.encoder_identity.spaced else encoder


def check_encoder(fit: Fit, encoder: Encoder | None, reader: TextReader) -> None:
    """Raise `EncoderMismatchError` if the model was fitted over another encoder."""
    if encoder is not None:
        fit.encoder_identity.check(encoder, partial(_probe, encoder, reader))
