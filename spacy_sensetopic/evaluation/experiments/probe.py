"""How well contextual vectors separate the senses of ordinary words, and what σ adds."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
import spacy
from sklearn.metrics import roc_auc_score

from ...encoders import resolve_front_end
from ...jtw import Encoding, JTWModel
from ..cache import digest
from ..datasets import Occurrence
from ..protocol import MODELS
from ..results import Table
from ..sense_scores import balanced_probe, probe_hits, scored_words
from ..sense_sets import SenseUse, load_sense_sets
from ..workspace import Workspace
from .words import jtw_models

_TUNING_SETS = ("TWSI", "SemCor")
_BATCH = 256


def probe(work: Workspace) -> list[Table]:
    """The balanced probe on the four sense sets, and whether σ foretells its errors."""
    sets = scored_uses(work)
    places = {name: tokenized_uses(uses) for name, uses in sets.items()}
    sizes = ", ".join(f"{name} {len(uses):,}" for name, uses in sets.items())
    recall = Table("Balanced probe, fitted on wide", f"Uses: {sizes}.")
    doubt = Table(
        "Whether a use's mean σ foretells the probe's error",
        "The area under the ROC curve, as a mean over words. Chance is 0.5.",
    )

    def add(table: Table, row: str, scores: dict[str, float]) -> None:
        table.add(row, scores | {"Mean": fmean(scores.values())})

    for row, jtw in jtw_models(work, work.wide):
        found = {name: encode_uses(jtw, places[name]) for name in sets}
        add(recall, row, {name: balanced_probe(sets[name], found[name].mean) for name in sets})
        if row == MODELS["jtw"]:
            add(doubt, row, {name: _foresight(sets[name], found[name]) for name in sets})
    protocol = work.protocol
    encoders = {"sentence-encoder": protocol.sentence_encoder, "encoder": protocol.encoder}
    for model, encoder in encoders.items():
        for _ in work.seeds(model):
            vectors = {name: _last_layer(work, encoder, places[name]) for name in sets}
            scores = {name: balanced_probe(sets[name], vectors[name]) for name in sets}
            add(recall, f"{MODELS[model]}, last layer", scores)
    return [recall, doubt]


def scored_uses(work: Workspace) -> dict[str, list[SenseUse]]:
    """Return the uses that the probe scores, in each set of the protocol's split."""
    return {
        name: [uses[row] for rows in scored_words(uses) for row in rows]
        for name, uses in load_sense_sets(work.data_dir).items()
        if name in _TUNING_SETS or work.protocol.split == "test"
    }


def tokenized_uses(uses: Sequence[SenseUse]) -> list[Occurrence]:
    """Return the sentences as spaCy splits them in wide."""
    docs = spacy.blank("en").pipe(use.text for use in uses)
    return [
        Occurrence(
            [token.text for token in doc],
            int(np.searchsorted(doc.to_array("IDX"), use.start, "right")) - 1,
        )
        for use, doc in zip(uses, docs, strict=True)
    ]


def encode_uses(jtw: JTWModel, occurrences: Sequence[Occurrence]) -> Encoding:
    text = jtw.read([[token.lower() for token in tokens] for tokens, _ in occurrences])
    return jtw.encode_at(text, text.offsets[:-1] + [position for _, position in occurrences])


def _last_layer(work: Workspace, name: str, occurrences: Sequence[Occurrence]) -> np.ndarray:
    """Only each use's own vector is cached, a thirtieth of what the encoder gives."""
    encoder: Any = resolve_front_end(work.encoder_config(name) | {"cache_gb": 0})

    def compute() -> dict[str, np.ndarray]:
        vectors = {}
        order = sorted(range(len(occurrences)), key=lambda row: len(occurrences[row].tokens))
        for first in range(0, len(order), _BATCH):
            rows = order[first : first + _BATCH]
            outputs = encoder.encode_words([occurrences[row].tokens for row in rows])
            for row, output in zip(rows, outputs, strict=True):
                vectors[row] = output[occurrences[row].position].copy()
        return {"vectors": np.array([vectors[row] for row in range(len(order))])}

    key = [encoder.identity, work.protocol.encoder_precision, digest(occurrences)]
    return work.cache.arrays("uses", key, compute)["vectors"]


def _foresight(uses: Sequence[SenseUse], found: Encoding) -> float:
    areas = [
        roc_auc_score(~hits, found.sigma[rows].mean(axis=1))
        for rows, _, hits in probe_hits(uses, found.mean)
        if 0 < hits.sum() < len(hits)
    ]
    return fmean(areas or [np.nan])
