"""Front ends: registered functions that give JTW a pretrained vector for every token.

A front end is any callable from a sequence of Docs to one float32 (len(doc), width) array for each.
spaCy's registry imports this module, so it loads nothing heavy until a front end runs.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from spacy.tokens import Doc
from spacy.util import registry

FrontEnd: TypeAlias = Callable[[Sequence[Doc]], Sequence[np.ndarray]]

__all__ = ["FrontEnd", "make_hf_encoder", "make_spacy_encoder", "resolve_front_end"]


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
    from .huggingface import HFEncoder

    return HFEncoder(
        name,
        revision=revision,
        layer=layer,
        max_pieces=max_pieces,
        precision=precision,
        cache_dir=cache_dir,
        cache_gb=cache_gb,
        device=device,
    )


def make_spacy_encoder(source: str = "tensor") -> Any:
    """Registered as "sensetopic.SpacyEncoder.v1"; see `SpacyEncoder`."""
    from .spacy_vectors import SpacyEncoder

    return SpacyEncoder(source)


def resolve_front_end(config: dict[str, Any]) -> FrontEnd:
    """Build the front end that a config block such as {"@misc": name, ...} describes."""
    front_end: FrontEnd = registry.resolve({"encoder": config})["encoder"]
    return front_end
