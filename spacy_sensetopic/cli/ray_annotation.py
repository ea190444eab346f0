"""`sensetopic annotate --ray`: each batch of the data is a Ray task, and they return in order.

Only this machine reads the input and writes the output. Ray runs a lost task again.
"""

import logging
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from typing import Any

import ray
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from gensim_ext import MAX_RESTARTS, ClusterError, ClusterRequest
from gensim_ext.runtime.devices import device_kind
from gensim_ext.runtime.ray_tasks import in_order
from gensim_ext.storage.scratch import ScratchFolder

from ..readers import Record
from .annotator import Annotator, Task
from .pipelines import use_device
from .ray_encoders import configured, pack_encoders, recorded, unpack_encoders

logger = logging.getLogger(__name__)

_folders = ExitStack()
"""A worker's copies of encoders, which last as long as it does."""


def annotate_on_ray(
    nlp: Language, task: Task, batches: Iterator[list[Record]], actors: int | None, device: str
) -> Iterator[Any]:
    """Yield what `Annotator(nlp, task)` would make of each batch on one machine."""
    gpus = ClusterRequest(actors=actors, workers=1, device=device).plan().gpus
    device = device_kind(device) if gpus else "cpu"
    with ClusterRequest(actors=1, workers=1, device="cuda" if gpus else "cpu").reserve():
        pass  # Tasks take whatever is free, but would wait for ever if nothing were.
    most = actors or int(ray.cluster_resources()["GPU" if gpus else "CPU"])
    logger.info("Annotating in up to %d processes, each with a %s.", most, "GPU" if gpus else "CPU")
    # spaCy's own format, where a pickle of `nlp` would fail on some languages' tokenizers.
    pipeline = ray.put((nlp.config.to_str(), nlp.to_bytes(), nlp.max_length, pack_encoders(nlp)))
    # Without `max_calls`, Ray would start a process for each batch on a GPU.
    remote = ray.remote(num_gpus=gpus, max_calls=0, max_retries=MAX_RESTARTS)(_annotate).remote
    try:
        yield from in_order(partial(remote, [pipeline], task, device), map(_packed, batches), most)
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), ValueError | OSError | ImportError):
            raise cause from None  # The user's to mend, so it is shown as it is locally.
        raise ClusterError(
            "Annotation failed on the Ray cluster. Check its nodes, their memory, and that each "
            f"has this package and the pipeline's. Ray said: {error}"
        ) from error


def _packed(batch: list[Record]) -> list[tuple[Record, bytes | None]]:
    """A pickled Doc would bring its whole vocabulary."""
    return [(replace(r, doc=None), None if r.doc is None else r.doc.to_bytes()) for r in batch]


def _annotate(pipeline: list[Any], task: Task, device: str, batch: list[Any]) -> Any:
    """`pipeline` is in a list so that Ray passes the reference, and not what it refers to."""
    vocab = Vocab()
    records = [replace(r, doc=Doc(vocab).from_bytes(doc)) if doc else r for r, doc in batch]
    return _annotator(pipeline[0], task, device)(records)


@cache
def _annotator(pipeline: Any, task: Task, device: str) -> Annotator:
    text, data, max_length, encoders = ray.get(pipeline)
    use_device(device)
    config = spacy.util.load_config_from_str(text, interpolate=True)
    folder = _folders.enter_context(ScratchFolder())
    unpack_encoders(encoders, configured(config), folder)
    nlp = spacy.util.load_model_from_config(config)
    nlp.from_bytes(data).max_length = max_length
    unpack_encoders(encoders, recorded(nlp), folder)
    return Annotator(nlp, task)
