"""What an inventory tells about a word."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..corpus.collocations import Collocation
from ..corpus.sentences import Example as Example
from ..text.excerpts import Source


@dataclass(frozen=True)
class Sense:
    """One sense of a word.

    Attributes:
        label: such as "apollo#1", the value of `token._.sense`.
        count: the tokens of the training text that were assigned to it.
        context_words: the words that stand near it, the most telling first.
        examples: sentences from the training text, if the model has that.
        spans: for each example, the (start, end) of the word in characters.
        word, number: the two parts of the label.
        substitutes: words that could stand in its place, best first.
        name: such as "lead (zinc, iron)", the value of `token._.sense_name`.
        collocations: the context words, with their counts and scores.
        sources: each example's document, or None where that is not known.
    """

    label: str
    count: int
    context_words: list[str]
    examples: list[str]
    spans: list[tuple[int, int]] = field(repr=False)
    word: str = field(repr=False)
    number: int = field(repr=False)
    substitutes: list[str] = field(default_factory=list)
    name: str = ""
    collocations: Sequence[Collocation] = field(default=(), repr=False)
    sources: Sequence[Source | None] = field(default=(), repr=False)


@dataclass(frozen=True, eq=False)
class Portrait:
    """What to plot for an ambiguous word: P sampled occurrences, its S senses, and K topics.

    Attributes:
        points: (P, 2), the occurrences in the plane that shows the senses best. No unit.
        point_senses: (P,), each occurrence's sense number.
        point_weights: (P,), each occurrence's local sense weight μ in HCT.
        topics: (S, K), each sense's mean distribution over HCT's topics.
        context_topics: (S, K), the same for JTW's ζ.
        shares: (S,), each sense's share of the word's tokens.
        point_confidences: (P,), each occurrence's `sense_confidence`. None if it is not known,
            as for a word with a taught sense.
    """

    points: np.ndarray
    point_senses: np.ndarray
    point_weights: np.ndarray
    topics: np.ndarray
    context_topics: np.ndarray
    shares: np.ndarray
    point_confidences: np.ndarray | None = None

    @property
    def word_topics(self) -> np.ndarray:
        """(K,), the distribution over HCT's topics of all the word's tokens."""
        return self.shares @ self.topics

    @property
    def word_context_topics(self) -> np.ndarray:
        """(K,), the mean ζ of all the word's tokens."""
        return self.shares @ self.context_topics
