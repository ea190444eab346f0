"""The senses' stage of a fit or an update."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..corpus import TrainingCorpus
from ..corpus.metadata import DocumentMetadata
from ..encoders.teacher import Teacher
from ..text.excerpts import source_of
from .inventory import SenseInventory
from .settings import SenseSettings
from .source import Inputs, SenseCorpus


def find_senses(
    training: TrainingCorpus,
    hct: Any,
    jtw: Any,
    *,
    earlier: SenseInventory | None = None,
    teacher: Teacher | None = None,
    inputs: Inputs | None = None,
    examples: bool = True,
    metadata: DocumentMetadata | None = None,
    skipped: int = 0,
    lang: str = "en",
    assigned: np.ndarray | None = None,
    checkpoint: Path | None = None,
    workers: int | None = None,
    **options: Any,
) -> SenseInventory:
    """Return the senses of a corpus that both models have learned, after any `earlier` ones.

    Args:
        inputs, assigned, options: as for `SenseInventory.induce`. An update keeps the options.
        examples: whether anything of the text is kept.
        metadata, skipped: the input's rows, and how many earlier fits have read, for the examples.
        checkpoint: a folder for the teacher's progress.
    """
    firsts = np.unique(training.rows, return_index=True)[1]
    before = None if earlier is None else earlier.findings
    source = SenseCorpus(
        training.corpus,
        hct,
        jtw,
        example=training.example if examples else None,
        inputs=inputs,
        text=training.text if inputs is None else None,
        workers=workers,
        earlier=before,
        training=training,
        source_of=cache(lambda document: source_of(metadata, int(firsts[document]), skipped)),
    )
    settings = SenseSettings.of(**options) if before is None else before.settings
    teaching = {"teacher": teacher, "checkpoint": checkpoint, "lang": lang}
    return SenseInventory.learn(source, settings, before, assigned, **teaching)
