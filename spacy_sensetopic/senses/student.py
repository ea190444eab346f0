"""The student: linear scores that assign a word's uses to its senses.

The best row wins. With rows that are the senses' centres, that is the nearest-centre rule.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from gensim_ext import frozen, kernel
from gensim_ext.storage.records import Array

from .tables import ByWord

_SHARPNESS = 12.0  # Turns scores into log odds, for a use with ample context.
_MARGIN = 0.45  # The lead in score that a use's own sense is trained to have.
_RIDGE = 0.5  # Tuned for agreement with the teacher on unseen uses. From 0.2 to 1 it is the same.


@dataclass(frozen=True, eq=False)
class Student(ByWord):
    """Rows for the words that have several senses.

    Attributes:
        senses: the sense that a row stands for.
        rounds: 0 for a word's first senses. An update or a lesson adds rows in a later round,
            whose scores count from the best score of the earlier rounds. So they take the uses
            that they score above 0, and all others keep their sense.
    """

    senses: Annotated[np.ndarray, Array(np.int16, "N", low=0)]
    rounds: Annotated[np.ndarray, Array(np.int16, "N", low=0)]
    weights: Annotated[np.ndarray, Array(np.float32, "N", None)]
    biases: Annotated[np.ndarray, Array(np.float32, "N")]

    @classmethod
    def of_word(cls, word: int, senses: np.ndarray, rows: np.ndarray, round: int = 0) -> "Student":
        """`rows` holds the weights, and in its last column the biases."""
        same = np.ones(len(rows), np.int16)
        parts = rows[:, :-1].astype(np.float32, "C"), rows[:, -1].astype(np.float32)
        return cls(np.full(len(rows), word, np.int32), same * senses, same * round, *parts)

    @classmethod
    def empty(cls, width: int) -> "Student":
        return cls.of_word(0, np.zeros(0, np.int16), np.zeros((0, width + 1)))

    def grown(self, word: int, senses: np.ndarray, rows: np.ndarray) -> "Student":
        """Return one word's rows, with these as a further round."""
        own = self.of(word)
        earlier = self.take(np.arange(own.start, own.stop))
        if not len(earlier.words):
            earlier = self.of_word(word, np.zeros(1, np.int16), np.zeros((1, rows.shape[1])))
        added = self.of_word(word, senses.astype(np.int16), rows, int(earlier.rounds[-1]) + 1)
        return self.join([earlier, added])

    def classify(
        self, points: np.ndarray, words: np.ndarray, amounts: np.ndarray | float = 1.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the senses, int16, of uses of these words, and their confidences.

        A confidence is the lead in probability over the second best sense. `amounts` says how much
        context each use has, from 0 to 1. One whose point is zero has none, and gets sense 0.
        """
        lows, highs = self.words.searchsorted(words), self.words.searchsorted(words, "right")
        scores = np.full((len(points), self.senses.max(initial=1) + 1), -1e9, np.float32)
        rows = self.senses, self.rounds, np.ascontiguousarray(self.weights), self.biases
        points = frozen(np.ascontiguousarray(points, np.float32))
        _score(points, lows, highs, *(frozen(one) for one in rows), scores)
        gaps = np.sort(scores - scores.max(axis=1, keepdims=True), axis=1)
        odds = np.exp(_SHARPNESS * np.reshape(amounts, (-1, 1)) * gaps) * (gaps > -1e8)
        leads = np.where(highs > lows, (1 - odds[:, -2]) / odds.sum(axis=1), 1)
        return scores.argmax(axis=1).astype(np.int16), leads.astype(np.float32)


@kernel(fastmath=True, _nrt=False)
def _score(
    points: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    senses: np.ndarray,
    rounds: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Raise each use's `scores` by its word's rows, from `lows` to `highs`. With none, all tie."""
    for use in range(len(points)):
        base, best, has_context = np.float32(0), np.float32(-1e9), False
        for column in range(points.shape[1]):
            has_context |= points[use, column] != 0
        if not has_context or lows[use] == highs[use]:
            for sense in range(scores.shape[1]):
                scores[use, sense] = 0
            continue
        for row in range(lows[use], highs[use]):
            if row > lows[use] and rounds[row] > rounds[row - 1]:
                base = best
            score = base + biases[row]
            for column in range(points.shape[1]):
                score += points[use, column] * weights[row, column]
            best = max(best, score)
            scores[use, senses[row]] = max(scores[use, senses[row]], score)


def train(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return a row of weights and a bias for each label, (labels, width + 1), by ridge regression.

    Every label counts the same, however few its uses. Otherwise a rare sense would win no new use.
    """
    targets = np.eye(labels.max() + 1)[labels]
    shares = 1 / (targets.sum(axis=0)[labels] * targets.shape[1])
    middle, roots = shares @ points, np.sqrt(shares * len(points))[:, None]
    offsets, errors = (points - middle) * roots, (targets - shares @ targets) * roots
    if len(points) < points.shape[1]:  # The same solution from the smaller system.
        weights = offsets.T @ _solve(offsets @ offsets.T, errors)
    else:
        weights = _solve(offsets.T @ offsets, offsets.T @ errors)
    return _MARGIN * np.column_stack([weights.T, -middle @ weights])


def _solve(moments: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return np.linalg.solve(moments + _RIDGE * np.eye(len(moments)), targets)
