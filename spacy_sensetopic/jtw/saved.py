"""All that a trained JTW model's answers depend on. It says nothing of the device."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from gensim_ext import check_int
from gensim_ext.storage.records import Array, Length, Record

from .parameters import NamedArrays, Sizes, Weights, shapes
from .settings import MAX_TOPICS, JTWSettings
from .statistics import WordStatistics
from .training import TERMS, History

# No trained weight comes near this, and below it the encoder cannot overflow.
_LARGEST_WEIGHT = 1e5


@dataclass(frozen=True, eq=False)
class SavedJTW(Record):
    """`counts` has each word's occurrences in all training, and `input_width` is an encoder's."""

    words: Annotated[list[str], Length("V")]
    fillers: list[str]
    settings: dict[str, Any]
    random_state: int
    input_width: int | None
    weights: Annotated[Weights, NamedArrays(_LARGEST_WEIGHT)]
    counts: Annotated[np.ndarray, Array(np.int64, "V", low=0)]
    statistics: WordStatistics
    history: History

    def __post_init__(self) -> None:
        """No kernel checks its bounds, so every shape is checked here."""
        settings, topics = JTWSettings.of(**self.settings), self.statistics.topics.shape[1]
        check_int("random_state", self.random_state, 0)
        check_int("num_topics", topics, 1, MAX_TOPICS)
        if not self.words or len(set(self.words)) < len(self.words):
            raise ValueError("its words are not distinct")
        if any(record.keys() != {"step", *TERMS} for record in self.history):
            raise ValueError("its history is malformed")
        wanted = shapes(
            settings, Sizes(len(self.words), topics, self.input_width, len(self.fillers))
        )
        if (
            {name: array.shape for name, array in self.weights.items()} != wanted
            or self.statistics.means.shape[1] != settings.vector_size
            or (self.input_width is not None and settings.recipe == "slot")
        ):
            raise ValueError("its arrays do not have the shapes that its settings give")
