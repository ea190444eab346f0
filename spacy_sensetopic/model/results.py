"""What many documents are about, as rows of plain values or as arrays, with the edits applied."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from spacy.tokens import Doc

from ..analysis.contrast import DocumentProfiles
from ..analysis.sample import number_alike, size_of
from ..codes.files import result_columns
from .batch import Batch, batches
from .fit import Fit

_BATCH_DOCUMENTS = 1024
_SHARE_DIGITS, _VECTOR_DIGITS, _CONFIDENCE_DIGITS = 6, 8, 3


def result_rows(fit: Fit, docs: Iterable[Doc], vectors: bool) -> Iterator[dict[str, Any]]:
    """A row for each Doc, which is left as it is."""
    for group in batches(fit, docs, _BATCH_DOCUMENTS):
        batch, book = Batch(fit, group, jtw_rows=vectors).checked(), fit.codebook
        theta, mains, spans = batch.analysis.document_topics, _main_topics(batch), _spans(batch)
        codes = result_columns(book, batch.texts, batch.codes) if book else batch.codes
        pooled = fit.overlays.topics.pool(theta.astype(float)).tolist()
        contexts = batch.filled(batch.encoding.mean) if vectors else None
        for number, (shares, own, coded) in enumerate(zip(pooled, spans, codes, strict=True)):
            topic = fit.topic_labels.get(mains[number])
            row = {
                "topic": topic and topic.id,
                "topic_share": topic and round(max(shares), _SHARE_DIGITS),
                "topic_words": topic and ", ".join(topic.words),
                "senses": own,
                "topics": _numbers(theta[number]),
            }
            for one, share in zip(fit.topic_labels.values(), shares, strict=True):
                if len(one.members) > 1:
                    row[f"merged_topic_{one.id}"] = round(share, _VECTOR_DIGITS)
            if contexts is not None:
                start, end = batch.corpus.offsets[number : number + 2]
                total = contexts[start:end].sum(axis=0, dtype=np.float64)
                row["sense_vector"] = _numbers(batch.analysis.document_vectors[number])
                row["context_vector"] = _numbers(np.float32(total / max(end - start, 1)))
            row["topic_name"] = topic and topic.name
            row["theme"], row["theme_name"] = batch.themes[number]
            names = (f"{span['sense']}={span['name']}" for span in own)
            row["sense_names"] = "; ".join(dict.fromkeys(names))
            row["sense_confidences"] = " ".join(str(span["confidence"]) for span in own)
            yield row | coded


def profiles(fit: Fit, docs: Iterable[Doc]) -> DocumentProfiles:
    theta, mains, themes, codes, sizes, used = [], [], [], [], [], []
    texts: list[int] = []  # Hashes, which are equal for copies of a text.
    names = fit.codebook.names if fit.codebook else []
    for group in batches(fit, docs, _BATCH_DOCUMENTS):
        batch = Batch(fit, group).checked()
        rows, documents = _uses(batch)
        used.append((documents + len(texts), batch.corpus.tokens[rows], batch.senses[0][rows]))
        theta += list(batch.analysis.document_topics)
        mains += _main_topics(batch)
        themes += [-1 if number is None else number for number, _ in batch.themes]
        codes += [[name in own for name in names] for own in batch.codes]
        sizes += size_of(np.diff(batch.corpus.offsets), _has_known_word(batch)).tolist()
        texts += [hash("".join(text.lower().split())) for text in batch.texts]
    documents, words, numbers = np.hstack(used)
    senses = {
        word << 16 | number: sense  # In order of their words, and then of their numbers.
        for word in np.unique(words).tolist()
        for number, sense in fit.senses_of(word).items()
    }
    columns = np.searchsorted(list(senses), words << 16 | numbers)
    entries = np.ones(len(words), np.int32), (documents, columns)
    return DocumentProfiles(
        names={
            "topics": {number: topic.name for number, topic in fit.topic_labels.items()},
            "themes": {theme.id: theme.name for theme in fit.shown_themes} if fit.themes else {},
            "codes": dict(enumerate(names)),
        },
        topics=fit.overlays.topics.pool(np.array(theta, np.float64)),
        theta=np.array(theta),
        main_topics=np.array(mains),
        themes=np.array(themes),
        codes=np.array(codes, np.int8),
        sizes=np.array(sizes),
        copies=number_alike(texts, 2),
        weights=np.ones(len(texts)),
        uses=sparse.csr_array(entries, shape=(len(texts), len(senses))),
        senses=list(senses.values()),
    )


def _has_known_word(batch: Batch) -> np.ndarray:
    known = np.flatnonzero(batch.corpus.tokens >= 0)
    return np.diff(known.searchsorted(batch.corpus.offsets)) > 0


def _main_topics(batch: Batch) -> list[int]:
    """The number of each document's largest topic, or -1 if that is hidden."""
    largest = batch.fit.overlays.topics.largest(batch.analysis.document_topics.astype(float))
    # With no known word the distribution is just the prior, whose peak is no finding.
    return list(np.where(_has_known_word(batch), largest, -1).tolist())


def _uses(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """The rows at which an ambiguous word or phrase starts, and their documents."""
    ids = batch.corpus.tokens
    rows = np.flatnonzero((ids >= 0) & (batch.fit.senses.num_senses[ids] > 1))
    return rows, batch.corpus.offsets.searchsorted(rows, "right") - 1


def _spans(batch: Batch) -> list[list[dict[str, Any]]]:
    """For each document, its uses of ambiguous words."""
    (rows, documents), (numbers, confidences) = _uses(batch), batch.senses
    sure = confidences[rows].astype(float).round(_CONFIDENCE_DIGITS)
    columns = documents, batch.corpus.tokens[rows], numbers[rows], *batch.characters[rows].T, sure
    uses = zip(*(column.tolist() for column in columns), strict=True)
    spans: list[list[dict[str, Any]]] = [[] for _ in batch.docs]
    for document, word, number, start, end, confidence in uses:
        sense = batch.fit.senses_of(word)[number]
        place = {"sense": sense.label, "start": start, "end": end}
        spans[document].append(place | {"name": sense.name, "confidence": confidence})
    return spans


def _numbers(array: Any) -> list[float]:
    return list(array.astype(float).round(_VECTOR_DIGITS).tolist())
