"""Senses that a user teaches from a few sentences."""

from dataclasses import dataclass

import numpy as np

from gensim_ext import Bundle


@dataclass(frozen=True, eq=False)
class Lesson:
    """What the model makes of the n uses of a word in a user's sentences.

    Attributes:
        points: (n, W), the uses in the space in which senses are assigned.
        vectors: (n, D), their contextual vectors.
        topics, context_topics: (n, K), their topics under HCT and under JTW.
        spans: for each sentence, the (start, end) of the word's first use in characters.
    """

    points: np.ndarray
    vectors: np.ndarray
    topics: np.ndarray
    context_topics: np.ndarray
    spans: list[tuple[int, int]]
    context_words: list[str]
    substitutes: list[str]

    def to_bundle(self) -> Bundle:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        meta = {"context_words": self.context_words, "substitutes": self.substitutes}
        return Bundle("lesson", meta, arrays | {"spans": np.array(self.spans, np.int64)})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "Lesson":
        uses = len(bundle.array("points", np.float32, (None, None)))
        return cls(
            **{name: bundle.array(name, np.float32, (uses, None)) for name in _ARRAYS},
            spans=list(map(tuple, bundle.array("spans", np.int64, (None, 2), 0).tolist())),
            context_words=bundle.value("context_words", list),
            substitutes=bundle.value("substitutes", list),
        )


_ARRAYS = ("points", "vectors", "topics", "context_topics")
