"""Pretrained encoders, which give a vector for every token or for every text.

spaCy's registry imports this package, so nothing heavy loads until an encoder is made.
"""

import os
from pathlib import Path
from typing import Any

from gensim_ext.runtime.imports import lazy_exports

from .protocol import Encoder as Encoder
from .protocol import EncoderMismatchError as EncoderMismatchError
from .protocol import as_encoder as as_encoder

_REGISTERED = {
    "make_elmo_encoder": "elmo",
    "make_hf_encoder": "huggingface",
    "make_spacy_encoder": "spacy_vectors",
}
__getattr__ = lazy_exports(__name__, _REGISTERED)[0]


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


def resolve_front_end(config: dict[str, Any]) -> Any:
    """Build the encoder that a config block such as {"@misc": name, ...} describes."""
    from spacy.util import registry

    return as_encoder(registry.resolve({"encoder": config})["encoder"])
