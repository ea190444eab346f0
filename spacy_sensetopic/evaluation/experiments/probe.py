"""How well contextual vectors separate the senses of ordinary words."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
import spacy
from spacy.util import minibatch

from ...encoders import resolve_front_end
from ..datasets import Occurrence
from ..protocol import MODELS
from ..results import Table
from ..sense_scores import balanced_probe, scored_words
from ..sense_sets import SenseUse, load_sense_sets
from ..workspace import Workspace
from .words import context_vectors, jtw_models

_BATCH = 1024


def probe(work: Workspace) -> list[Table]:
    """The balanced probe on the four sense sets."""
    sets = {
        name: [uses[row] for rows in scored_words(uses) for row in rows]
        for name, uses in load_sense_sets(work.data_dir, work.protocol.split).items()
    }
    places = {name: _tokenized(uses) for name, uses in sets.items()}
    sizes = ", ".join(f"{name} {len(uses):,}" for name, uses in sets.items())
    recall = Table("Balanced probe, fitted on wide", f"Uses: {sizes}.")

    def add(row: str, vectors: dict[str, np.ndarray]) -> None:
        scores = {name: balanced_probe(sets[name], vectors[name]) for name in sets}
        recall.add(row, scores | {"Mean": fmean(scores.values())})

    for row, jtw in jtw_models(work, work.wide):
        add(row, {name: context_vectors(jtw, places[name]) for name in sets})
    protocol = work.protocol
    encoders = {"sentence-encoder": protocol.sentence_encoder, "encoder": protocol.encoder}
    for model, encoder in encoders.items():
        for _ in work.seeds(model):
            vectors = {name: _last_layer(work, encoder, places[name]) for name in sets}
            add(f"{MODELS[model]}, last layer", vectors)
    return [recall]


def _tokenized(uses: Sequence[SenseUse]) -> list[Occurrence]:
    """Return the sentences as spaCy splits them in wide."""
    docs = spacy.blank("en").pipe(use.text for use in uses)
    return [
        Occurrence(
            [token.text for token in doc],
            int(np.searchsorted(doc.to_array("IDX"), use.start, "right")) - 1,
        )
        for use, doc in zip(uses, docs, strict=True)
    ]


def _last_layer(work: Workspace, name: str, occurrences: Sequence[Occurrence]) -> np.ndarray:
    """Only each use's own vector is cached, a thirtieth of what the encoder gives."""
    encoder: Any = resolve_front_end(work.encoder_config(name) | {"cache_gb": 0})

    def compute() -> np.ndarray:
        vectors = []
        for batch in minibatch(occurrences, _BATCH):
            outputs = encoder.encode_words([use.tokens for use in batch])
            vectors += [rows[use.position].copy() for use, rows in zip(batch, outputs, strict=True)]
        return np.array(vectors)

    key = [encoder.identity, work.protocol.encoder_precision, occurrences]
    return work.cache.value("uses", key, compute)
