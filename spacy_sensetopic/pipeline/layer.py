"""`sensetopic.Vectors.v1`: a Thinc layer that hands our token vectors to later components."""

from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakSet

import numpy as np
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model
from thinc.types import Floats2d

from gensim_ext import check_choice, check_int

from .blocks import find_blocks
from .extensions import matrix

_FIELDS = ("context_vectors", "sense_vectors", "topics", "context_topics")
# To infer shapes, spaCy runs a model on sample Docs that no component has annotated. These alone
# may lack our values, so that a pipeline in the wrong order is an error and not a row of zeros.
_samples: WeakSet[Doc] = WeakSet()


@registry.architectures("sensetopic.Vectors.v1")
def make_vectors_layer(
    width: int, attrs: Sequence[str] = ("context_vectors",), prefix: str = ""
) -> Model[list[Doc], list[Floats2d]]:
    """One (tokens, width) array for each Doc: the matrices named in `attrs`, side by side.

    It fits wherever a `tok2vec` layer does, and has no weights.
    """
    if isinstance(attrs, str) or not attrs:
        raise ValueError(f"attrs is {attrs!r}. Set it to a list from {', '.join(_FIELDS)}.")
    fields = [check_choice("An item of attrs", name, _FIELDS) for name in attrs]
    return Model(
        "sensetopic_vectors",
        _forward,
        init=_init,
        dims={"nO": check_int("width", width, 1)},
        attrs={"fields": fields, "prefix": prefix},
    )


def _init(model: Model, X: Sequence[Doc] | None = None, Y: Any = None) -> None:
    _samples.update(X or ())


def _forward(
    model: Model, docs: Sequence[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable[[Any], list[Any]]]:
    return [model.ops.asarray2f(_vectors(model, doc)) for doc in docs], lambda gradient: []


def _vectors(model: Model, doc: Doc) -> Any:
    width, fields, prefix = model.get_dim("nO"), model.attrs["fields"], model.attrs["prefix"]
    if not len(doc) or (doc in _samples and not find_blocks(doc, prefix)):
        return np.zeros((len(doc), width), np.float32)
    vectors = np.hstack([matrix(prefix, field, doc) for field in fields])
    if vectors.shape[1] != width:
        raise ValueError(
            f"sensetopic.Vectors.v1 has width = {width}, but {' and '.join(fields)} have "
            f"{vectors.shape[1]} columns in all. Set width = {vectors.shape[1]}."
        )
    return vectors
