"""What is kept of each ambiguous word for plots and for export, within a fixed size."""

import numpy as np

from .points import Space
from .sampling import OccurrenceSample, ranks
from .source import SenseCorpus
from .student import Student
from .tables import Dots, Profiles
from .vectors import flatten, group_means
from .view import ModelView

_TOTAL_DOTS = 120_000  # Which bounds the size of the model and of its report.
_FEWEST_DOTS, _MOST_DOTS = 20, 300  # For a word.
_SENSE_DOTS = 8  # However small the sense.


def draw_portraits(
    source: SenseCorpus,
    space: Space,
    student: Student,
    sample: OccurrenceSample,
    numbers: np.ndarray,
    earlier: Profiles | None,
) -> tuple[Profiles, Dots]:
    """Portray the sample's words, given the sense of each of the source's topic words.

    A sense that the sample lacks keeps its earlier profile, or else takes its word's.
    """
    budget = np.clip(_TOTAL_DOTS // max(len(set(student.words)), 1), _FEWEST_DOTS, _MOST_DOTS)
    owners = sample.words
    senses = owners.astype(np.int64) << 16 | numbers[sample.positions]
    sample = sample.where((ranks(owners) < budget) | (ranks(senses) < _SENSE_DOTS))
    owners, labels = sample.words.astype(np.int32), numbers[sample.positions]
    widths = space.width, source.hct.num_topics + 1, source.jtw.num_topics, source.jtw.vector_size
    points, topics, zetas, vectors, amounts = (np.zeros((0, width)) for width in (*widths, 1))
    if len(owners):
        points, topics, zetas, vectors, amounts = source.read(
            sample.positions,
            space.points,
            ModelView.topics,
            lambda view, rows: view.encoded(rows, "topics"),
            lambda view, rows: view.encoded(rows, "mean"),
            ModelView.amounts,
        )
    outputs, planes = (topics[:, :-1], zetas, vectors), np.zeros((len(owners), 2), np.float16)
    profiles = [Profiles(owners[:0], *(output[:0] for output in outputs))]
    for word, uses in sample.spans():
        size = student.senses[student.of(word)].max() + 1
        present = np.bincount(labels[uses], minlength=size)[:, None] > 0
        columns = []
        for name, output in zip(("topics", "context_topics", "vectors"), outputs, strict=True):
            absent = np.tile(output[uses].mean(axis=0), (size, 1))
            if earlier is not None and word in earlier.words:
                before = getattr(earlier, name)[earlier.of(word)]
                absent[: len(before)] = before
            columns.append(np.where(present, group_means(output[uses], labels[uses], size), absent))
        profiles.append(Profiles(np.full(size, word, np.int32), *columns))
        planes[uses] = flatten(points[uses], labels[uses])
    found = Profiles.join(profiles)
    halves = found.topics.astype(np.float16), found.context_topics.astype(np.float16)
    confidences = student.classify(points, owners, amounts)[1].astype(np.float16)
    return (
        Profiles(found.words, *halves, found.vectors.astype(np.float32)),
        Dots(owners, planes, labels, topics[:, -1].astype(np.float16), confidences),
    )
