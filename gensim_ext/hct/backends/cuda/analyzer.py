"""Inference on a GPU."""

from dataclasses import fields
from weakref import WeakKeyDictionary

import numpy as np

from ....corpus.encoded import EncodedCorpus
from ....runtime.devices import usable_device
from ...rule import Tables
from ..base import Analysis
from ..cpu.analyzer import analyze as analyze_on_cpu
from .device import GPU, DeviceArray

_BATCH_BYTES = 1 << 31
_SCRATCH = 5
"""The ints of working memory that the kernel needs for a token."""
_RESULTS = [field.name for field in fields(Analysis)][1:]


class CUDAAnalyzer:
    """A back end's `analyze`. A model's tables stay on the device for as long as it lives."""

    def __init__(self, gpu: GPU) -> None:
        self._gpu = gpu
        self._uploaded: WeakKeyDictionary[Tables, dict[str, DeviceArray]] = WeakKeyDictionary()

    def __call__(self, corpus: EncodedCorpus, tables: Tables, out: Analysis, workers: int) -> None:
        """Fill `out` with the results for `corpus`, in batches that fit the device."""
        if usable_device("cuda") == "cpu":
            return analyze_on_cpu(corpus, tables, out, workers)
        keep, row = len(out.sense_weights) > 0, 8 * (len(tables.alpha) + 2)
        with self._gpu.active():
            if tables not in self._uploaded:
                self._uploaded[tables] = self._upload(tables)
            # A batch has no more documents than it may have tokens.
            each = 4 * (1 + _SCRATCH) + row * (1 + keep)
            limit = max(1, min(self._gpu.usable_memory(), _BATCH_BYTES) // each)
            for start, stop in corpus.batch_bounds(limit):
                tokens = slice(corpus.offsets[start], corpus.offsets[stop])
                rows = [tokens] * 4 + [slice(start, stop)] * 2
                results = [array[part] for array, part in zip(out.results, rows, strict=True)]
                self._analyze(corpus.slice(start, stop), tables, results, keep)

    def _upload(self, tables: Tables) -> dict[str, DeviceArray]:
        arrays = {
            "counts": tables.counts,
            "alpha": tables.alpha,
            "topic_scale": tables.topic_scale,
            "global_vectors": tables.global_vectors,
            "word_weights": tables.word_weights,
            "transform": tables.context_transform,
        }
        return {name: self._gpu.upload(np.asarray(a, np.float32)) for name, a in arrays.items()}

    def _analyze(
        self, batch: EncodedCorpus, tables: Tables, results: list[np.ndarray], keep: bool
    ) -> None:
        gpu, rule = self._gpu, tables.rule
        shapes = [result.shape for result in results]
        shapes[-1] = shapes[-2]  # The kernel always makes the Bag of Senses.
        outputs = [gpu.empty(shape, np.float32) for shape in shapes]
        gpu.launch(
            "analyze_documents",
            len(batch),
            order=gpu.upload(np.argsort(-np.diff(batch.offsets)).astype(np.int64)),
            offsets=gpu.upload(batch.offsets),
            tokens=gpu.upload(batch.tokens),
            scratch=gpu.empty(_SCRATCH * len(batch.tokens), np.int32),
            num_topics=len(tables.alpha),
            ordered=batch.ordered,
            paper=rule.context == "paper",
            keep=keep,
            steps=rule.inference_steps,
            **vars(rule),
            **self._uploaded[tables],
            **dict(zip(_RESULTS, outputs, strict=True)),
        )
        for output, result in zip(outputs, results, strict=True):
            gpu.download(output[: len(result)], result)
