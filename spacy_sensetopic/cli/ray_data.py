"""`sensetopic annotate --ray`: batches go through a pool of Ray Data actors, and return in order.

Only this machine reads the input and writes the output. It spools the batches to a temporary
file, which Ray Data can read again when an actor or a node dies.
"""

import logging
import pickle
import tempfile
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import ray
import spacy
from ray.data import ActorPoolStrategy, DataContext, Datasource, ReadTask, TaskPoolStrategy
from ray.data.block import BlockMetadata
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from gensim_ext import MAX_RESTARTS, ClusterError, ClusterRequest, progress
from gensim_ext.runtime.devices import device_kind
from gensim_ext.storage.scratch import ScratchFolder

from ..readers import Record
from ..writers import scratch_beside, write_rows
from ..writers.docbin import docbin_fields, write_docbin_fields
from .pipelines import use_device
from .ray_encoders import pack_encoders, unpack_encoders
from .results import Annotator, batched

logger = logging.getLogger(__name__)

_MAX_READ_TASKS = 20_000
"""Ray Data plans every task before it starts, so beyond this each one reads several batches."""
_READERS = 2
"""Processes that read the spool on this machine, which is quick work."""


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
    with (
        scratch_beside(output) as folder,
        closing(_results(nlp, records, task, actors, folder)) as results,
    ):
        if task.kind == "docbin":
            write_docbin_fields(results, output)
        else:
            write_rows(results, output, task.kind)


def _results(
    nlp: Language, records: Iterable[Record], task: Task, actors: int | None, folder: Path
) -> Generator[Any, None, None]:
    """Yield each batch's result, in the order of `records`."""
    gpus = ClusterRequest(actors=actors, workers=1, device=task.device).plan().gpus
    task = replace(task, device=device_kind(task.device) if gpus else "cpu")
    with ClusterRequest(actors=1, workers=1, device="cuda" if gpus else "cpu").reserve():
        pass  # Ray Data starts with whatever is free, but would wait for ever if nothing were.
    with tempfile.NamedTemporaryFile(dir=folder, prefix=".sensetopic-") as file:
        spool = _Spool(file, records)
        size = min(actors or int(ray.cluster_resources()["GPU" if gpus else "CPU"]), len(spool))
        logger.info(
            "Annotating on up to %d Ray actors, each with a %s.", size, "GPU" if gpus else "CPU"
        )
        dataset = _dataset(spool, nlp, task, size, gpus)
        try:
            with progress(total=spool.documents, description="Annotating", unit="doc") as bar:
                for table in dataset.iter_batches(batch_size=None, batch_format="pyarrow"):
                    for cell in table["batch"]:
                        documents, result = pickle.loads(cell.as_py())
                        if isinstance(result, Exception):
                            raise result
                        yield result
                        bar.update(documents)
        except ray.exceptions.RayError as error:
            raise ClusterError(
                "Annotation failed on the Ray cluster. Check its nodes, their memory, and that "
                f"each has this package and the pipeline's. Ray said: {error}"
            ) from error


def _dataset(spool: "_Spool", nlp: Language, task: Task, size: int, gpus: int) -> Any:
    context = DataContext.get_current().copy()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = context.print_on_execution_start = False
    # spaCy's own format, where a pickle of `nlp` would fail on some languages' tokenizers.
    pipeline = ray.put((nlp.config.to_str(), nlp.to_bytes(), nlp.max_length, pack_encoders(nlp)))
    with DataContext.current(context):
        batches = ray.data.read_datasource(
            spool,
            override_num_blocks=len(spool),
            compute=TaskPoolStrategy(size=_READERS),
            num_cpus=0,
            label_selector={"ray.io/node-id": ray.get_runtime_context().get_node_id()},
        )
        return batches.map_batches(
            AnnotationActor,
            fn_constructor_args=([pipeline], task),
            batch_size=1,
            batch_format="pyarrow",
            compute=ActorPoolStrategy(size=size),
            num_cpus=1,
            num_gpus=gpus,
            max_restarts=MAX_RESTARTS,
            max_task_retries=MAX_RESTARTS,
        )


class _Spool(Datasource):
    """Batches in a private file of this machine. Its length is its number of read tasks."""

    def __init__(self, file: IO[bytes], records: Iterable[Record]) -> None:
        super().__init__()
        self.documents, self._path, self._offsets = 0, file.name, [0]
        for batch in batched(records):
            # A pickled Doc would bring its whole vocabulary.
            docs = [None if record.doc is None else record.doc.to_bytes() for record in batch]
            pairs = [(replace(r, doc=None), doc) for r, doc in zip(batch, docs, strict=True)]
            self._offsets.append(self._offsets[-1] + file.write(pickle.dumps(pairs)))
            self.documents += len(batch)
        file.flush()
        count = len(self._offsets) - 1
        self._starts = range(0, count, max(1, -(-count // _MAX_READ_TASKS)))

    def __len__(self) -> int:
        return len(self._starts)

    def estimate_inmemory_data_size(self) -> int:
        return self._offsets[-1]

    def get_read_tasks(self, *_: Any, **__: Any) -> list[ReadTask]:
        tasks = []
        for start in self._starts:
            offsets = self._offsets[start : start + self._starts.step + 1]
            metadata = BlockMetadata(
                num_rows=len(offsets) - 1,
                size_bytes=offsets[-1] - offsets[0],
                input_files=None,
                exec_stats=None,
            )
            tasks.append(ReadTask(partial(_read, self._path, offsets), metadata))
        return tasks


def _read(path: str, offsets: Sequence[int]) -> list[pa.Table]:
    with open(path, "rb") as file:
        file.seek(offsets[0])
        return [_table([file.read(end - file.tell()) for end in offsets[1:]])]


def _table(cells: list[bytes]) -> pa.Table:
    return pa.table({"batch": pa.array(cells, pa.large_binary())})


class AnnotationActor:
    """Loads the pipeline once, and turns each pickled batch into its pickled result."""

    def __init__(self, pipeline: list[Any], task: Task) -> None:
        self._pipeline, self._task = pipeline[0], task
        self._folders = ExitStack()  # They last as long as this process.

    def __call__(self, table: pa.Table) -> pa.Table:
        return _table([pickle.dumps(self._annotate(cell.as_py())) for cell in table["batch"]])

    @cached_property
    def _annotator(self) -> Annotator:
        text, data, max_length, encoders = ray.get(self._pipeline)
        use_device(self._task.device)
        config = spacy.util.load_config_from_str(text)
        if encoders:
            folder = self._folders.enter_context(ScratchFolder())
            unpack_encoders(encoders, config, folder)
        nlp = spacy.util.load_model_from_config(config)
        nlp.from_bytes(data).max_length = max_length
        pipe: Any = nlp.get_pipe(self._task.component)
        return Annotator(nlp, pipe, text=self._task.text, vectors=self._task.vectors)

    def _annotate(self, batch: bytes) -> tuple[int, Any]:
        vocab = Vocab()
        records = [
            replace(record, doc=Doc(vocab).from_bytes(doc)) if doc else record
            for record, doc in pickle.loads(batch)
        ]
        try:
            if self._task.kind != "docbin":
                return len(records), self._annotator.rows(records)
            with self._annotator.zone():
                return len(records), docbin_fields(self._annotator.docs(records))
        except (ValueError, OSError, ImportError) as error:
            return len(records), error  # The user's to mend, so it is shown as it is locally.
