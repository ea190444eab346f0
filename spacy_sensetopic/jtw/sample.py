"""What a fit trains on: a bounded sample of the corpus, held in memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from gensim_ext import ClusterRequest, EncodedCorpus, progress, require_memory
from gensim_ext.runtime.vectors import unit

from .parameters import FIRST_FILLER_ROW
from .settings import JTWSettings
from .windows import bag_order, neighbour_rows

# inputs(first, end) gives an encoder's vector for each token of `corpus.slice(first, end)`.
InputSource: TypeAlias = Callable[[int, int], np.ndarray]

_RUN, _RUNS = 2048, 512  # A run's fewest tokens, and the runs that fill a large sample.


@dataclass(frozen=True)
class TrainingSample:
    """Topic words in window order, and what the encoder reads beside them.

    Attributes:
        inputs: over an encoder, their unit vectors (N, W) in float16.
        near: in the slot recipe, their neighbours, as in `Windows`.
    """

    corpus: EncodedCorpus
    inputs: np.ndarray | None = None
    near: np.ndarray | None = None

    def batches(self, max_tokens: int) -> Iterator["TrainingSample"]:
        """Cut into runs of whole documents, which share this sample's memory."""
        for first, end in self.corpus.batch_bounds(max_tokens):
            rows = slice(*self.corpus.offsets[[first, end]])
            beside = (None if each is None else each[rows] for each in (self.inputs, self.near))
            yield TrainingSample(self.corpus.slice(first, end), *beside)


@dataclass(frozen=True, kw_only=True)
class Run:
    """What one call trains on, and with what."""

    settings: JTWSettings
    seed: int
    steps: int  # The minibatches that the settings ask for.
    sample: TrainingSample
    counts: np.ndarray  # (V,) occurrences of each word, earlier training included
    topic_counts: np.ndarray  # (V, K): HCT's, or zeros
    topic_vectors: Any  # (V, K): HCT's global vectors, or None
    encoder: str | None  # The identity of the encoder that gave the sample's inputs.
    workers: int
    device: str
    cluster: ClusterRequest | None  # Where gradients are computed, if not in this process.

    @property
    def width(self) -> int | None:
        """The width of the encoder's vectors, if there is one."""
        return None if self.sample.inputs is None else self.sample.inputs.shape[1]


def check_inputs(inputs: Any, tokens: int, width: int | None) -> np.ndarray:
    """Return an encoder's output as finite float32 (tokens, width), or say what is wrong."""
    array = np.asarray(inputs, np.float32)
    if tokens == 0 and array.size == 0:
        return np.zeros((0, width or 0), np.float32)
    if array.ndim != 2 or array.size == 0 or array.shape != (tokens, width or array.shape[1]):
        raise ValueError(
            f"The encoder's vectors have the shape {array.shape}, and ({tokens}, "
            f"{width or 'width'}) was expected. Give one row for every token, unknown ones too, "
            "from the encoder that the model is trained on."
        )
    if not np.isfinite(array).all():
        raise ValueError("The encoder's vectors hold NaN or infinity. Check the encoder.")
    return array


def draw_sample(
    text: EncodedCorpus,
    num_terms: int,
    max_tokens: int,
    seed: int,
    num_fillers: int = 0,
    side: int = 0,
    inputs: InputSource | None = None,
    width: int | None = None,
) -> TrainingSample:
    """Return random runs of documents, in corpus order, with at most `max_tokens` topic words.

    It keeps `side` neighbours on each side of them.
    """

    def topic_words(run: EncodedCorpus) -> np.ndarray:
        return np.flatnonzero((run.tokens >= 0) & (run.tokens < num_terms))

    runs = list(text.batch_bounds(max(_RUN, max_tokens // _RUNS)))
    chosen, room = {}, max_tokens
    for index in np.random.default_rng([seed, 2]).permutation(len(runs)):
        if taken := min(room, len(topic_words(text.slice(*runs[index])))):
            chosen[runs[index]] = taken
        if (room := room - taken) == 0:
            break

    size, lengths, vectors, near, filled = max_tokens - room, [], None, None, 0
    require_memory(size * (4 + 8 * side), "JTW's sample", "Lower epochs or max_steps.")
    tokens = np.empty(size, np.int32)
    if side:
        kind = np.min_scalar_type(FIRST_FILLER_ROW + num_fillers + num_terms)
        near = np.empty((size, 2 * side), kind)
    description = "Encoder" if inputs else "Sampling"
    for (first, end), taken in progress(sorted(chosen.items()), description=description):
        run, place = text.slice(first, end), slice(filled, filled + taken)
        rows = topic_words(run)
        known = EncodedCorpus(run.tokens[rows], np.searchsorted(rows, run.offsets).astype(np.int64))
        rows = (rows if run.ordered else rows[bag_order(known)])[:taken]
        tokens[place] = run.tokens[rows]
        sizes = np.diff(np.minimum(known.offsets, taken))
        lengths.append(sizes[sizes > 0])
        if near is not None:
            near[place] = neighbour_rows(run, num_terms, num_fillers, side, rows)
        if inputs is not None:
            block = check_inputs(inputs(first, end), len(run.tokens), width)
            if vectors is None:
                width = block.shape[1]
                require_memory(size * width * 2, "JTW's sample", "Lower encoder_tokens.")
                vectors = np.empty((size, width), np.float16)
            vectors[place] = unit(block[rows])
        filled += taken
    offsets = np.concatenate([[0], *lengths]).cumsum(dtype=np.int64)
    return TrainingSample(EncodedCorpus(tokens, offsets), vectors, near)
