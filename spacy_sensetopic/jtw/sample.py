"""Bounded samples of a corpus, for the steps that need their tokens in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from gensim_ext import EncodedCorpus, progress, require_memory

from .encoder import bag_order
from .parameters import unit

# inputs(first, end) gives a front end's vector for each token of `corpus.slice(first, end)`.
InputSource: TypeAlias = Callable[[int, int], np.ndarray]

_RUN = 2048


@dataclass(frozen=True)
class TrainingSample:
    """Known tokens in window order and, over a front end, their unit vectors (N, W) in float16."""

    corpus: EncodedCorpus
    inputs: np.ndarray | None = None

    def batches(self, max_tokens: int) -> list["TrainingSample"]:
        """Cut into runs of whole documents, which share this sample's memory."""
        offsets = self.corpus.offsets
        return [
            TrainingSample(
                self.corpus.slice(a, b),
                None if self.inputs is None else self.inputs[offsets[a] : offsets[b]],
            )
            for a, b in self.corpus.batch_bounds(max_tokens)
        ]


def check_inputs(inputs: Any, tokens: int, width: int | None) -> np.ndarray:
    """Return a front end's output as finite float32 (tokens, width), or say what is wrong."""
    array = np.asarray(inputs, np.float32)
    if tokens == 0 and array.size == 0:
        return np.zeros((0, width or 0), np.float32)
    if array.ndim != 2 or array.size == 0 or array.shape != (tokens, width or array.shape[1]):
        raise ValueError(
            f"The encoder's vectors have the shape {array.shape}, and ({tokens}, "
            f"{width or 'width'}) was expected. Give one row for every token, unknown ones too, "
            "from the front end that the model is trained on."
        )
    if not np.isfinite(array).all():
        raise ValueError("The encoder's vectors hold NaN or infinity. Check the front end.")
    return array


def draw_sample(
    corpus: EncodedCorpus,
    max_tokens: int,
    seed: int,
    inputs: InputSource | None = None,
    width: int | None = None,
) -> TrainingSample:
    """Return random runs of documents, in corpus order, with at most `max_tokens` known tokens."""
    runs = list(corpus.batch_bounds(max(_RUN, len(corpus.tokens) // 100_000)))
    chosen, room = {}, max_tokens
    for index in np.random.default_rng([seed, 2]).permutation(len(runs)):
        taken = min(room, int(np.count_nonzero(corpus.slice(*runs[index]).tokens >= 0)))
        if taken:
            chosen[runs[index]] = taken
        if (room := room - taken) == 0:
            break

    tokens, lengths, vectors, filled = np.empty(max_tokens - room, np.int32), [], None, 0
    description = "Encoder" if inputs else "Sampling"
    for (first, end), taken in progress(sorted(chosen.items()), description=description):
        run = corpus.slice(first, end)
        rows = np.flatnonzero(run.tokens >= 0)
        known = run.known()
        rows = (rows if run.ordered else rows[bag_order(known)])[:taken]
        tokens[filled : filled + taken] = run.tokens[rows]
        sizes = np.diff(np.minimum(known.offsets, taken))
        lengths.append(sizes[sizes > 0])
        if inputs is not None:
            block = check_inputs(inputs(first, end), len(run.tokens), width)
            if vectors is None:
                width = block.shape[1]
                require_memory(len(tokens) * width * 2, "JTW's sample", "Lower encoder_tokens.")
                vectors = np.empty((len(tokens), width), np.float16)
            vectors[filled : filled + taken] = unit(block[rows])
        filled += taken
    offsets = np.concatenate([[0], *lengths]).cumsum(dtype=np.int64)
    return TrainingSample(EncodedCorpus(tokens, offsets), vectors)
