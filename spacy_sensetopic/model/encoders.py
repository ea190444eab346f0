"""Feeds a front end's vectors to training and annotation, and checks that it is the right one."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from gensim_ext.runtime.lazy import cached

from ..corpus import TrainingCorpus
from ..corpus.reader import run_components
from ..encoders import Encoder, EncoderMismatchError, as_encoder, resolve_front_end
from ..encoders.identity import EncoderIdentity
from .fit import Fit

logger = logging.getLogger(__name__)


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
        self.encoder = as_encoder(encoder)
        self._training = training
        self._nlp = nlp
        self._components = components

    @cached
    def encoder_identity(self) -> EncoderIdentity:
        """What the fitted model keeps, to recognise this encoder."""
        probe = partial(_probe, self.encoder, self._nlp, self._components)
        return EncoderIdentity.of(self.encoder, self._training.vocabulary.words, probe)

    @property
    def identity(self) -> str | None:
        """What a checkpoint keeps."""
        return self.encoder_identity.checksum

    def docs(self, first: int, end: int) -> list[Doc]:
        """These documents as the encoder gets them."""
        stored = map(self._training.store.words, range(first, end))
        bare = [Doc(self._nlp.vocab, words, list(map(bool, spaces))) for words, spaces in stored]
        return prepare_docs(self.encoder, self._nlp, self._components, bare)

    def __call__(self, first: int, end: int) -> np.ndarray:
        docs = self.docs(first, end)
        starts = np.cumsum([0, *map(len, docs)])
        rows = [starts[n - first] + self._training.token_indices(n) for n in range(first, end)]
        return encode_docs(self.encoder, docs)[np.concatenate(rows)]


def prepare_docs(
    encoder: Any, nlp: Language, components: Sequence[str], docs: list[Doc]
) -> list[Doc]:
    """Run the earlier components over bare Docs, if the encoder reads what they write."""
    if encoder is None or not as_encoder(encoder).needs_pipeline:
        return docs
    # The tokens have been merged and split already.
    names = [name for name in components if not nlp.get_pipe_meta(name).retokenizes]
    return list(run_components(nlp, names, docs))


def _probe(encoder: Any, nlp: Language, components: Sequence[str], words: list[str]) -> np.ndarray:
    return encode_docs(encoder, prepare_docs(encoder, nlp, components, [Doc(nlp.vocab, words)]))


def find_encoder(model: Fit, configured: Encoder | None) -> Encoder | None:
    """The front end that a loaded model needs: the config's, or else the one that it records."""
    if model.jtw.input_width is None:
        return None
    encoder = configured
    if encoder is None and model.encoder_config is not None:
        encoder = resolve_front_end(model.encoder_config)
    if encoder is None:
        raise ValueError(
            "This model was fitted over an encoder, and the component has none. Make the "
            "component with the same `encoder` setting before loading the model into it."
        )
    if model.encoder_identity is not None and model.encoder_identity.spaced:
        encoder = as_encoder(encoder).spaced()
    return encoder


def check_encoder(
    model: Fit, encoder: Encoder | None, nlp: Language, components: Sequence[str]
) -> None:
    """Raise `EncoderMismatchError` if the model was fitted over another encoder."""
    if model.encoder_identity is not None:
        model.encoder_identity.check(as_encoder(encoder), partial(_probe, encoder, nlp, components))


def checked_soon(encoder: Encoder | None, check: Callable[[], None]) -> Encoder | None:
    """Run `check` now or, if the encoder cannot run yet, as soon as it has.

    A model thus opens, to show its topics and senses, where its encoder is not installed.
    """
    if encoder is None or _attempt(check, logging.INFO):
        return encoder
    return _UncheckedEncoder(encoder, check)


def _attempt(check: Callable[[], None], level: int) -> bool:
    try:
        check()
    except EncoderMismatchError:
        raise
    except Exception as error:
        logger.log(level, "The encoder could not be compared with the model's: %r", error)
        return False
    return True


class _UncheckedEncoder:
    """Stands for an encoder, and holds back its first output until the check has run."""

    def __init__(self, encoder: Encoder, check: Callable[[], None]) -> None:
        self._encoder = encoder
        self._check: Callable[[], None] | None = check

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._encoder, name)
        return partial(self._checked, found) if name.startswith("encode") else found

    def __call__(self, docs: Sequence[Doc]) -> Sequence[np.ndarray]:
        return self._checked(self._encoder, docs)

    def _checked(self, method: Callable[..., Any], *arguments: Any) -> Any:
        output = method(*arguments)
        if (check := self._check) is not None:
            _attempt(check, logging.WARNING)
            self._check = None
        return output
