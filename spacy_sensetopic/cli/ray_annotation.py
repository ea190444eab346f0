"""`sensetopic annotate --ray`: each batch of the data is a Ray task, and they return in order.

Only this machine reads the input and writes the output. Ray runs a lost task again.
"""

import logging
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import ray
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from gensim_ext import MAX_RESTARTS, ClusterError, ClusterRequest, progress
from gensim_ext.runtime.devices import device_kind
from gensim_ext.storage.scratch import ScratchFolder

from ..readers import Record
from ..writers import write_rows
from ..writers.docbin import docbin_fields, write_docbin_fields
from .pipelines import use_device
from .ray_encoders import configured, pack_encoders, recorded, unpack_encoders
from .results import Annotator, batched

logger = logging.getLogger(__name__)

_WAITING = 4
"""For each process, the batches that may be kept here while an earlier one is not done."""
_folders = ExitStack()
"""A worker's copies of encoders, which last as long as it does."""


@dataclass(frozen=True, kw_only=True)
class Task:
    """What to make of each batch. `kind` is the output's format."""

    component: str
    kind: str
    text: bool
    vectors: bool
    device: str


def write_on_ray(
    nlp: Language, records: Iterable[Record], task: Task, actors: int | None, output: Path
) -> None:
    """Write what `sensetopic annotate` would on one machine."""
    try:
        with closing(_results(nlp, records, task, actors)) as results:
            if task.kind == "docbin":
                write_docbin_fields(results, output)
            else:
                write_rows(results, output, task.kind)
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), ValueError | OSError | ImportError):
            raise cause from None  # The user's to mend, so it is shown as it is locally.
        raise ClusterError(
            "Annotation failed on the Ray cluster. Check its nodes, their memory, and that each "
            f"has this package and the pipeline's. Ray said: {error}"
        ) from error


def _results(
    nlp: Language, records: Iterable[Record], task: Task, actors: int | None
) -> Generator[Any, None, None]:
    """Yield each batch's result, in the order of `records`."""
    gpus = ClusterRequest(actors=actors, workers=1, device=task.device).plan().gpus
    task = replace(task, device=device_kind(task.device) if gpus else "cpu")
    with ClusterRequest(actors=1, workers=1, device="cuda" if gpus else "cpu").reserve():
        pass  # Tasks take whatever is free, but would wait for ever if nothing were.
    most = actors or int(ray.cluster_resources()["GPU" if gpus else "CPU"])
    logger.info("Annotating in up to %d processes, each with a %s.", most, "GPU" if gpus else "CPU")
    # spaCy's own format, where a pickle of `nlp` would fail on some languages' tokenizers.
    pipeline = ray.put((nlp.config.to_str(), nlp.to_bytes(), nlp.max_length, pack_encoders(nlp)))
    # Without `max_calls`, Ray would start a process for each batch on a GPU.
    remote = ray.remote(num_gpus=gpus, max_calls=0, max_retries=MAX_RESTARTS)(_annotate).remote
    pending: deque[Any] = deque()
    try:
        for batch in batched(progress(records, description="Annotating", unit="doc")):
            if len(pending) == _WAITING * most:
                yield ray.get(pending.popleft())
            if len(pending) >= most:
                ray.wait(list(pending), num_returns=len(pending) - most + 1)
            # A pickled Doc would bring its whole vocabulary.
            docs = [None if record.doc is None else record.doc.to_bytes() for record in batch]
            pending.append(remote([pipeline], task, [replace(r, doc=None) for r in batch], docs))
        while pending:
            yield ray.get(pending.popleft())
    finally:
        for call in pending:
            ray.cancel(call)


def _annotate(pipeline: list[Any], task: Task, bare: list[Record], docs: list[bytes | None]) -> Any:
    """`pipeline` is in a list so that Ray passes the reference, and not what it refers to."""
    annotator, vocab = _annotator(pipeline[0], task), Vocab()
    records = [
        replace(record, doc=Doc(vocab).from_bytes(doc)) if doc else record
        for record, doc in zip(bare, docs, strict=True)
    ]
    if task.kind != "docbin":
        return annotator.rows(records)
    with annotator.zone():
        return docbin_fields(annotator.docs(records))


@cache
def _annotator(pipeline: Any, task: Task) -> Annotator:
    text, data, max_length, encoders = ray.get(pipeline)
    use_device(task.device)
    config = spacy.util.load_config_from_str(text, interpolate=True)
    folder = _folders.enter_context(ScratchFolder())
    unpack_encoders(encoders, configured(config), folder)
    nlp = spacy.util.load_model_from_config(config)
    nlp.from_bytes(data).max_length = max_length
    unpack_encoders(encoders, recorded(nlp), folder)
    pipe: Any = nlp.get_pipe(task.component)
    return Annotator(nlp, pipe, text=task.text, vectors=task.vectors)
