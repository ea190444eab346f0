"""What many documents are about, as rows of plain values or as arrays, with the edits applied."""

from collections.abc import Iterable, Iterator
from itertools import tee
from typing import Any

import numpy as np
from scipy import sparse
from spacy.tokens import Doc

from ..analysis.contrast import DocumentProfiles
from ..analysis.sample import number_alike, size_of
from ..edits.topics import shown_topics
from ..senses import Sense
from .annotation import batches, make_blocks
from .attributes import fields_for
from .blocks import Block
from .fit import Fit

_BATCH_DOCUMENTS = 1024
_TOPIC_WORDS = 5
_DIGITS = 6
_CONFIDENCE_DIGITS = 3


class ResultReader:
    """Runs one model over Docs, whatever attributes they would store, and leaves them as is."""

    def __init__(self, model: Fit) -> None:
        self.model = model
        self._ambiguous = model.senses.num_senses > 1
        names = model.overlays.topics.named(model.topic_names)
        self._topics = {
            topic.id: topic
            for topic in shown_topics(model.hct, model.overlays.topics, names, _TOPIC_WORDS)
        }
        self._senses: dict[int, dict[int, Sense]] = {}

    def rows(self, docs: Iterable[Doc], vectors: bool) -> Iterator[dict[str, Any]]:
        wanted = ["doc.sense_vector", "context_vectors"] * vectors
        for block in self._blocks(docs, wanted, "code_columns"):
            shares, main = self._shown_topics(block)
            topic = self._topics.get(main)
            spans = self._spans(block)
            row = {
                "topic": topic and topic.id,
                "topic_share": topic and round(float(shares.max()), _DIGITS),
                "topic_words": topic and ", ".join(topic.words),
                "senses": [
                    {"sense": one.label, "start": a, "end": b, "name": one.name, "confidence": sure}
                    for one, a, b, sure in spans
                ],
                "topics": _numbers(block["document_topics"]),
            }
            for one, share in zip(self._topics.values(), shares.tolist(), strict=True):
                if len(one.members) > 1:
                    row[f"merged_topic_{one.id}"] = round(share, _DIGITS + 2)
            if vectors:
                rows = block["context_vectors"]
                mean = rows.sum(axis=0, dtype=np.float64) / max(len(rows), 1)
                row["sense_vector"] = _numbers(block["document_vector"])
                row["context_vector"] = _numbers(mean.astype(np.float32))
            row["topic_name"] = topic and topic.name
            row["theme"], row["theme_name"] = block["theme"], block["theme_name"]
            names = (f"{sense.label}={sense.name}" for sense, *_ in spans)
            row["sense_names"] = "; ".join(dict.fromkeys(names))
            row["sense_confidences"] = " ".join(str(sure) for *_, sure in spans)
            yield row | block["code_columns"]

    def profiles(self, docs: Iterable[Doc]) -> DocumentProfiles:
        topics, mains, themes, codes, keys, sizes, texts = [], [], [], [], [], [], []
        names = self.model.codebook.names if self.model.codebook else []
        docs, same = tee(docs)
        for doc, block in zip(same, self._blocks(docs, ["codes"]), strict=True):
            uses = self._uses(block)
            topics.append(block["document_topics"])
            mains.append(self._shown_topics(block)[1])
            themes.append(-1 if block["theme"] is None else block["theme"])
            keys.append(_key(block["ids"][uses], block["senses"][uses]))
            codes.append([name in block["codes"] for name in names])
            sizes.append(size_of(len(doc), (block["senses"] >= 0).any()))
            texts.append(hash("".join(doc.text.lower().split())))
        used = np.concatenate([np.zeros(0, np.int64), *keys])
        senses = {
            _key(word, number): sense
            for word in np.unique(used >> 16).tolist()
            for number, sense in self._senses_of(word).items()
        }
        documents = np.repeat(np.arange(len(keys)), [len(own) for own in keys])
        entries = np.ones(len(used), np.int32), (documents, np.searchsorted(list(senses), used))
        shown_themes = [] if self.model.themes is None else self.model.shown_themes
        return DocumentProfiles(
            names={
                "topics": {number: topic.name for number, topic in self._topics.items()},
                "themes": {theme.id: theme.name for theme in shown_themes},
                "codes": dict(enumerate(names)),
            },
            topics=self.model.overlays.topics.pool(np.array(topics, np.float64)),
            theta=np.array(topics),
            main_topics=np.array(mains),
            themes=np.array(themes),
            codes=np.array(codes, np.int8),
            sizes=np.array(sizes),
            copies=number_alike(texts, 2),
            weights=np.ones(len(texts)),
            uses=sparse.csr_array(entries, shape=(len(keys), len(senses))),
            senses=list(senses.values()),
        )

    def _blocks(self, docs: Iterable[Doc], attributes: list[str], *more: str) -> Iterator[Block]:
        fields = fields_for(["sense_confidence", "doc.topics", "theme_name", *attributes]) | {"ids"}
        for batch in batches(self.model, docs, _BATCH_DOCUMENTS):
            yield from make_blocks(self.model, batch, fields | set(more))

    def _shown_topics(self, block: Block) -> tuple[np.ndarray, int]:
        """The shares of the shown topics, and the largest one's number, or -1 if it is hidden."""
        view, theta = self.model.overlays.topics, block["document_topics"].astype(np.float64)
        # With no known word the distribution is just the prior, whose peak is no finding.
        return view.pool(theta), int(view.largest(theta)) if (block["senses"] >= 0).any() else -1

    def _uses(self, block: Block) -> np.ndarray:
        """The rows at which an ambiguous word or phrase starts."""
        known = np.flatnonzero(block["ids"] >= 0)
        return known[self._ambiguous[block["ids"][known]]]

    def _spans(self, block: Block) -> list[tuple[Sense, int, int, float]]:
        uses, ids, numbers = self._uses(block), block["ids"], block["senses"]
        # The later tokens of a phrase or term have its sense, and no id of their own.
        firsts = np.flatnonzero(np.append((ids >= 0) | (numbers < 0), True))
        last = firsts[np.searchsorted(firsts, uses) + 1] - 1
        starts, ends = block["tokens"][uses, 0], block["tokens"][last, :2].sum(axis=1)
        confidences = block["sense_confidences"][uses].astype(float).round(_CONFIDENCE_DIGITS)
        columns = (ids[uses], numbers[uses], starts, ends, confidences)
        return [
            (self._senses_of(word)[number], start, end, sure)
            for word, number, start, end, sure in zip(
                *(one.tolist() for one in columns), strict=True
            )
        ]

    def _senses_of(self, word: int) -> dict[int, Sense]:
        if word not in self._senses:
            found = self.model.senses.senses(self.model.vocabulary.words[word])
            self._senses[word] = {sense.number: sense for sense in found}
        return self._senses[word]


def reader_of(fit: Fit) -> ResultReader:
    """One for each fit, since making it takes longer than a batch of results."""
    if "result_reader" not in vars(fit):
        vars(fit)["result_reader"] = ResultReader(fit)
    return vars(fit)["result_reader"]


def _key(word: Any, number: Any) -> Any:
    """Sorts senses by word, and then by number."""
    return np.int64(word) << 16 | number


def _numbers(array: np.ndarray) -> list[float]:
    return list(array.astype(float).round(_DIGITS + 2).tolist())
