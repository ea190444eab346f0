"""What a pretrained model makes of the uses: a teacher of a bounded sample, an encoder of all."""

from dataclasses import dataclass
from itertools import pairwise, repeat
from pathlib import Path
from typing import Any

import numpy as np

from gensim_ext import Bundle, progress
from gensim_ext.runtime.lazy import cached
from gensim_ext.runtime.vectors import unit
from gensim_ext.storage.checkpoints import CheckpointFolder, fingerprint

from ..corpus.sentences import ends_sentence
from ..encoders.teacher import Passage, Teacher
from .clustering import spread_of
from .sampling import OccurrenceSample, ranks
from .source import SenseCorpus, cut, room_for_states
from .view import documents_of

NEVER = -1e4  # The logit of a word that is no substitute, as a `WordPredictor` gives it.
_SURVEYED = 40  # Uses of each word, for its spread.
_SHORTEST, _LONGEST = 12, 80  # Tokens of a passage: a sentence, joined or cut to this length.
_SOUGHT_USES = 100  # Of each word. More are read where they share a passage with another word's.
_TOKENS_A_WORD = 250  # Of the budget, for each word whose uses are sought.
_PASSAGES_AT_ONCE = 500  # Between two checkpoints: about ten seconds on one core.
_BACKGROUND = 20_000  # Uses from which the mean state is taken.


@dataclass(frozen=True, eq=False)
class Readings:
    """`states` has a row for each of the rising `positions`.

    `predictor` scores substitutes from them, if the model has a head for that. `sample` holds the
    uses that were offered.
    """

    positions: np.ndarray
    states: np.ndarray
    predictor: Any
    sample: OccurrenceSample

    def has(self, positions: np.ndarray) -> np.ndarray:
        """Return which of these uses were read."""
        return self.positions.take(self.positions.searchsorted(positions), mode="clip") == positions

    def at(self, positions: np.ndarray) -> np.ndarray:
        return self.states[self.positions.searchsorted(positions)].astype(np.float32)

    def points(self, positions: np.ndarray) -> np.ndarray:
        """Return unit vectors from the mean state, which all uses have in common."""
        return unit(self.at(positions) - self._centre)

    def logits(self, states: dict[int, np.ndarray], stems: np.ndarray) -> dict[int, np.ndarray]:
        """Return by word the logits of all words for its mean states, less its own forms'."""
        scores = self.predictor.scores(np.vstack(list(states.values())))
        parts = np.split(scores, np.cumsum(list(map(len, states.values())))[:-1])
        others = (stems != stems[word] for word in states)
        return dict(zip(states, map(np.where, others, parts, repeat(NEVER)), strict=True))

    @cached
    def usual_spread(self) -> float:
        """The mean `spread_of` a word's uses, which is the model's own unit of distance."""
        read = self.sample.where(self.has(self.sample.positions))
        uses = (read.positions[span][:_SURVEYED] for _, span in read.spans())
        return float(np.mean([spread_of(self.points(one)) for one in uses if len(one) > 5] or [1]))

    @cached
    def _centre(self) -> np.ndarray:
        return self.states[:: -(-len(self.states) // _BACKGROUND)].mean(axis=0, dtype=np.float32)


def encoder_readings(source: SenseCorpus, sample: OccurrenceSample) -> Readings | None:
    if source.states is None or not len(source.states):
        return None
    predictor = None if source.encoder is None else source.encoder.word_predictor(source.words)
    return Readings(np.arange(len(source.states)), source.states, predictor, sample)


def teacher_readings(
    source: SenseCorpus,
    teacher: Teacher,
    sample: OccurrenceSample,
    sought: np.ndarray,
    budget: int,
    checkpoint: Path | None,
) -> Readings | None:
    """Have the teacher read up to `budget` tokens, with uses of every word marked in `sought`.

    Each word's first use is read before any word's second, so a rare word is covered as soon as a
    common one. Where the budget could not cover them all, the rarest words are not sought.
    """
    bounds, owners = _passages(source), sample.words
    passages = np.searchsorted(bounds, source.rows[sample.positions], "right") - 1
    commonest = np.argsort(-source.counts * sought, kind="stable")[: budget // _TOKENS_A_WORD + 1]
    turns, seeking = np.full(len(bounds) - 1, _SOUGHT_USES), np.isin(owners, commonest)
    seeking &= sought[owners]
    np.minimum.at(turns, passages[seeking], ranks(owners)[seeking])
    order = np.argsort(turns, kind="stable")[: np.count_nonzero(turns < _SOUGHT_USES)]
    chosen = np.sort(order[np.cumsum(np.diff(bounds)[order]) <= budget])
    positions = np.sort(sample.positions[np.isin(passages, chosen)])
    if not len(positions):
        return None

    rows, states = source.rows[positions], room_for_states(len(positions), teacher.width)
    lows, highs = bounds[chosen], bounds[chosen + 1]
    firsts, documents = (
        np.append(rows.searchsorted(lows), len(rows)),
        documents_of(source.text, lows),
    )
    total = int((highs - lows).sum())
    with progress(total=total, description="The teacher is reading", unit="token") as bar:
        for first, end in pairwise([*range(0, len(chosen), _PASSAGES_AT_ONCE), len(chosen)]):
            part = [
                _passage(
                    source.written(int(documents[at]), int(lows[at]), int(highs[at])),
                    rows[firsts[at] : firsts[at + 1]] - lows[at],
                )
                for at in range(first, end)
            ]
            folder = None if checkpoint is None else checkpoint / f"passages-{first}"
            states[firsts[first] : firsts[end]] = _read(teacher, part, source.workers, folder)
            bar.update(int((highs - lows)[first:end].sum()))
    return Readings(positions, states, teacher.word_predictor(source.words), sample)


def _passages(source: SenseCorpus) -> np.ndarray:
    """Return the rows at which passages begin, and the number of rows."""
    text, fillers = source.text, source.jtw.fillers
    stops = [len(source.words) + at for at, filler in enumerate(fillers) if ends_sentence(filler)]
    bounds = np.union1d(np.flatnonzero(np.isin(text.tokens, stops)) + 1, text.offsets)
    sizes = np.diff(bounds)
    between = bounds[1:-1][np.minimum(sizes[:-1], sizes[1:]) >= _SHORTEST]
    return cut(np.union1d(between, text.offsets), _LONGEST)


def _passage(written: list[str], wanted: np.ndarray) -> Passage:
    spaces = [word.endswith(" ") for word in written]
    return Passage([word.removesuffix(" ") for word in written], spaces, wanted)


def _read(teacher: Teacher, part: list[Passage], workers: int, folder: Path | None) -> np.ndarray:
    """Read some passages, or take their states from the `folder` of a run that was stopped."""
    if folder is None:
        return teacher.read(part, workers)
    run = fingerprint([teacher.identity, [one[:2] for one in part]], *(one.wanted for one in part))
    checkpoint = CheckpointFolder(folder, "teacher-states", run)
    if (saved := checkpoint.load()) is not None:
        return saved.array("states", np.float16, (None, teacher.width))
    states = teacher.read(part, workers).astype(np.float16)
    checkpoint.save(Bundle("", {}, {"states": states}))
    return states
