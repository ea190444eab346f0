"""Front ends: registered functions that give JTW a pretrained vector for every token.

A front end is any callable from a sequence of Docs to one float32 (len(doc), width) array for each.
docs/encoders.md lists the attributes that it may add. spaCy's registry imports this module, so it
loads nothing heavy until a front end runs.
"""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from spacy.tokens import Doc
from spacy.util import registry

if TYPE_CHECKING:
    from .masked import WordPredictor

FrontEnd: TypeAlias = Callable[[Sequence[Doc]], Sequence[np.ndarray]]

__all__ = [
    "EncoderMismatchError",
    "FrontEnd",
    "front_end_config",
    "make_elmo_encoder",
    "make_hf_encoder",
    "make_spacy_encoder",
    "resolve_front_end",
    "word_predictor",
]


class EncoderMismatchError(ValueError):
    """A model was given another encoder than the one that it was fitted over."""


def make_hf_encoder(
    name: str,
    revision: str | None = None,
    layer: int = -1,
    max_pieces: int | None = None,
    precision: str = "float32",
    cache_dir: str | None = None,
    cache_gb: float = 4.0,
    device: str = "auto",
) -> Any:
    """Registered as "sensetopic.HFEncoder.v1"; see `HFEncoder`."""
    arguments = dict(locals())
    from .huggingface import HFEncoder

    return HFEncoder(**arguments)


def make_elmo_encoder(
    options_file: str,
    weight_file: str,
    layer: int | str = -1,
    cache_dir: str | None = None,
    cache_gb: float = 4.0,
    device: str = "auto",
) -> Any:
    """Registered as "sensetopic.ElmoEncoder.v1"; see `ElmoEncoder`."""
    arguments = dict(locals())
    from .elmo import ElmoEncoder

    return ElmoEncoder(**arguments)


def make_spacy_encoder(source: str = "tensor") -> Any:
    """Registered as "sensetopic.SpacyEncoder.v1"; see `SpacyEncoder`."""
    from .spacy_vectors import SpacyEncoder

    return SpacyEncoder(source)


def front_end_config(name: str | os.PathLike[str]) -> dict[str, Any]:
    """The config block for a Hugging Face model, or for a folder with ELMo's two published files.

    A folder is recorded by its absolute path, so that the model loads from any other.
    """
    folder = Path(name).expanduser().absolute()
    if not folder.is_dir():
        return {"@misc": "sensetopic.HFEncoder.v1", "name": os.fspath(name)}
    options, weights = list(folder.glob("*options.json")), list(folder.glob("*weights.hdf5"))
    if not (options or weights):
        return {"@misc": "sensetopic.HFEncoder.v1", "name": str(folder)}
    if len(options) != 1 or len(weights) != 1:
        raise ValueError(
            f"{folder} has {len(options)} files named *options.json and {len(weights)} named "
            "*weights.hdf5. Put one ELMo model's two files in a folder of their own."
        )
    files = {"options_file": str(options[0]), "weight_file": str(weights[0])}
    return {"@misc": "sensetopic.ElmoEncoder.v1", **files}


def resolve_front_end(config: dict[str, Any]) -> FrontEnd:
    """Build the front end that a config block such as {"@misc": name, ...} describes."""
    front_end: FrontEnd = registry.resolve({"encoder": config})["encoder"]
    return front_end


def word_predictor(encoder: Any, words: Sequence[str]) -> "WordPredictor | None":
    """The front end's own scores for `words` as substitutes, if it is a masked language model."""
    return encoder.word_predictor(words) if hasattr(encoder, "word_predictor") else None
