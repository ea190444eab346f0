"""The text that an inventory keeps, so that many small updates find what one fit would.

It is kept as ids and not as vectors, because an update changes JTW and so every vector. Only a
pretrained encoder's vectors stay true, and they are kept in the text's place.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gensim_ext import Bundle, EncodedCorpus

from .vectors import quantized

if TYPE_CHECKING:
    from .source import SenseCorpus

_PASSAGE = 1024  # Tokens. Longer documents are cut, so that no one of them takes all the room.
_BYTES_A_TOKEN = 32  # Over an encoder, the room for vectors that each of `kept_tokens` buys.


@dataclass(frozen=True, eq=False)
class KeptText:
    """Passages, the latest first.

    Attributes:
        text: ids as JTW reads them. Its fillers are numbered from `num_words`.
        senses: int16 (tokens,), each topic word's sense number.
        origins: int64 (passages,), equal for the passages of one document.
        codes, scales: over an encoder, its vectors as int8 (tokens, width) times float32 (tokens,).
        complete: whether this is all the text that the inventory has seen.
    """

    text: EncodedCorpus
    senses: np.ndarray
    origins: np.ndarray
    codes: np.ndarray
    scales: np.ndarray
    num_words: int
    complete: bool

    @classmethod
    def of(
        cls, source: "SenseCorpus", senses: np.ndarray, limit: int, seed: int, complete: bool
    ) -> "KeptText":
        """Keep the new text and then the earlier, up to `limit` tokens.

        Args:
            senses: the sense number of each of the source's topic words.
        """
        text, width = source.text, 0 if source.rows is None else source.rows.shape[1]
        limit = limit * _BYTES_A_TOKEN // max(width, _BYTES_A_TOKEN)
        pieces = -(-np.diff(text.offsets) // _PASSAGE)
        documents = np.repeat(np.arange(len(text)), pieces)
        numbers = np.arange(len(documents)) - (np.cumsum(pieces) - pieces)[documents]
        starts = text.offsets[documents] + numbers * _PASSAGE
        sizes = np.minimum(text.offsets[documents + 1] - starts, _PASSAGE)
        earlier = int(np.searchsorted(documents, source.first_new))
        fresh = earlier + np.random.default_rng(seed).permutation(len(documents) - earlier)
        order = np.concatenate([fresh, np.arange(earlier)])
        chosen = order[np.cumsum(sizes[order]) <= limit]
        offsets = np.concatenate([[0], np.cumsum(sizes[chosen])])
        rows = np.arange(offsets[-1]) + np.repeat(starts[chosen] - offsets[:-1], sizes[chosen])
        vectors = np.empty((len(rows), 0)) if source.rows is None else source.rows[rows]
        return cls(
            EncodedCorpus(np.asarray(text.tokens[rows]), offsets),
            _senses_at(source, senses, rows),
            np.unique(source.origins[documents[chosen]], return_inverse=True)[1],
            *quantized(np.asarray(vectors, np.float32)),
            len(source.words),
            complete and len(chosen) == len(order),
        )

    def text_for(self, num_words: int) -> EncodedCorpus:
        """Return the text for a vocabulary that has grown, which moves the fillers' ids up."""
        tokens = self.text.tokens
        shift = np.int32(num_words - self.num_words) * (tokens >= self.num_words)
        return EncodedCorpus(tokens + shift, self.text.offsets)

    def to_bundle(self) -> Bundle:
        arrays = {name: getattr(self, name) for name in ("senses", "origins", "codes", "scales")}
        arrays |= {"tokens": self.text.tokens, "offsets": self.text.offsets}
        return Bundle("sense-evidence", {"complete": self.complete}, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle, num_senses: np.ndarray) -> "KeptText":
        tokens = bundle.array("tokens", np.int32, (None,), -1)
        size, words = len(tokens), np.where(tokens < len(num_senses), tokens, -1)
        try:
            text = EncodedCorpus(tokens, bundle.array("offsets", np.int64, (None,)))
        except ValueError as error:
            raise bundle.damaged("its passages do not match their offsets") from error
        senses = bundle.array("senses", np.int16, (size,), 0)
        if (senses >= num_senses[words])[words >= 0].any():
            raise bundle.damaged("a kept word has a sense that it lacks")
        return cls(
            text,
            senses,
            bundle.array("origins", np.int64, (len(text),), 0, len(text)),
            bundle.array("codes", np.int8, (size, None)),
            bundle.array("scales", np.float32, (size,), 0),
            len(num_senses),
            bundle.value("complete", bool),
        )


def _senses_at(source: "SenseCorpus", senses: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the senses of these rows of the source's text, with 0 for all but topic words."""
    found, order = np.zeros(len(rows), np.int16), np.argsort(rows)
    bounds = np.searchsorted(rows[order], source.text.offsets[source.cuts])
    for batch in np.flatnonzero(np.diff(bounds)):
        first, end = source.cuts[batch : batch + 2]
        view, part = source.view(first, end), order[bounds[batch] : bounds[batch + 1]]
        spread = np.zeros(len(view.text.tokens), np.int16)
        spread[view.places] = senses[slice(*source.known.offsets[[first, end]])]
        found[part] = spread[rows[part] - source.text.offsets[first]]
    return found
