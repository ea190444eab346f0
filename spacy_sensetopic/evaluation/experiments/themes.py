"""Themes and search on short texts, beside clustered sentence vectors, BERTopic and KeyNMF."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.metadata import version
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score

from gensim_ext.runtime.vectors import unit

from ...encoders import front_end_config, resolve_front_end
from .. import short_texts
from ..cache import source_digest
from ..protocol import MODELS
from ..results import Table
from ..workspace import Workspace

_QUERIES = 1_500
_HITS = 10
_TIMED_TEXTS = 300
_TABLES = {
    "nmi": ("Theme NMI, with as many themes as labels", "A text without a theme counts as -1."),
    "precision": (
        f"Precision at {_HITS}",
        f"Up to {_QUERIES:,} texts as queries: the share of the best other hits with their label.",
    ),
    "auto": ("Theme NMI, with the number that each model chooses", ""),
    "count": ("The number of themes that each model chooses", ""),
    "none": ("The share of texts left without a theme, at that number", ""),
    "seconds": (
        "CPU seconds to find as many themes as labels",
        "Ours leaves out the topics, senses and vectors of the same fit. No row includes encoding "
        f"the texts, which has a row of its own, scaled from {_TIMED_TEXTS} of them.",
    ),
}
_CODE = ("gensim_ext", *(f"spacy_sensetopic.{p}" for p in ("corpus", "summary", "analysis")))


def themes(work: Workspace) -> list[Table]:
    """Themes and search on four sets of short texts, beside BERTopic and KeyNMF."""
    tuning = work.protocol.split == "tune"
    names = short_texts.TUNING_SETS if tuning else short_texts.SHORT_SETS
    sets = [_ShortSet(work, name, *short_texts.load_short(work.data_dir, name)) for name in names]
    tables = {score: Table(*words) for score, words in _TABLES.items()}
    scorers: dict[str, Callable[[_ShortSet, int], dict[str, float]]] = {
        "themes": partial(_ShortSet.ours, joined=False),
        "themes-encoder": partial(_ShortSet.ours, joined=True),
        "tf-idf": _ShortSet.tf_idf,
        "sentence-encoder": _ShortSet.sentence_vectors,
        "bertopic": _ShortSet.bertopic,
        "keynmf": _ShortSet.keynmf,
    }
    for model, score in scorers.items():
        for seed in work.seeds(model, headline=model == "themes"):
            found = [one.cached(model, seed, score) for one in sets]
            for name in found[0]:
                values = [scores[name] for scores in found]
                row = dict(zip(names, values, strict=True)) | {"Mean": float(np.mean(values))}
                if name == "encoding":
                    tables["seconds"].add("Encoding the texts", row)
                else:
                    tables[name].add(MODELS[model], row)
    return list(tables.values())


@dataclass
class _ShortSet:
    work: Workspace
    name: str
    texts: list[str]
    labels: list[str]

    def cached(self, model: str, seed: int, score: Callable[..., dict[str, float]]) -> Any:
        protocol = self.work.protocol
        if model in ("bertopic", "keynmf"):
            code = version({"keynmf": "turftopic"}.get(model, model))
        else:
            code = source_digest(*_CODE) if model.startswith("themes") else ""
        code += source_digest(__name__, short_texts.__name__)
        key = [self.texts, self.labels, seed, protocol.sentence_encoder, code]
        return self.work.cache.value(model, key, lambda: score(self, seed))

    def ours(self, seed: int, joined: bool) -> dict[str, float]:
        corpus = self.work.tokenized(self.name, self.texts)
        nlp = self.work.pipeline(corpus, 0, attributes=["theme"])
        pipe: Any = nlp.get_pipe("sense_topics")
        encoder = self.work.protocol.sentence_encoder if joined else None
        if joined:
            _ = self._vectors  # The encoder's cache then holds them, as it does for the peers.

        def group(count: int | None) -> np.ndarray:
            settings = {"num_themes": count or "auto", "sentence_encoder": encoder}
            pipe.fit_themes(corpus.store, random_state=seed, **settings)
            return np.array([doc._.theme for doc in nlp.pipe(self.texts)])

        scores = self._automatic(group) | self._grouped(group)
        index = pipe.index(corpus.store)
        hits = (
            [hit.document for hit in index.search(self.texts[n], _HITS + 1)] for n in self._queries
        )
        return scores | self._precision(hits)

    def tf_idf(self, seed: int) -> dict[str, float]:
        vectorizer = TfidfVectorizer(stop_words="english", sublinear_tf=True)
        return self._clustered(vectorizer.fit_transform(self.texts), seed)

    def sentence_vectors(self, seed: int) -> dict[str, float]:
        some = self.texts[:: 1 + len(self.texts) // _TIMED_TEXTS]
        uncached: Any = resolve_front_end(self._encoder_config | {"cache_gb": 0})
        uncached.encode_texts(some[:1])  # Loading is not encoding.
        began = time.process_time()
        uncached.encode_texts(some)
        seconds = (time.process_time() - began) * len(self.texts) / len(some)
        return self._clustered(self._vectors, seed) | {"encoding": seconds}

    def bertopic(self, seed: int) -> dict[str, float]:
        group = partial(short_texts.bertopic, self.texts, self._vectors)
        return self._automatic(group) | self._grouped(group)

    def keynmf(self, seed: int) -> dict[str, float]:
        encoder = self.work.protocol.sentence_encoder
        return self._grouped(partial(short_texts.keynmf, self.texts, self._vectors, encoder))

    @property
    def _encoder_config(self) -> dict[str, Any]:
        return front_end_config(self.work.protocol.sentence_encoder)

    @cached_property
    def _vectors(self) -> np.ndarray:
        encoder: Any = resolve_front_end(self._encoder_config)
        return unit(encoder.encode_texts(self.texts))

    @cached_property
    def _queries(self) -> list[int]:
        return np.random.default_rng(0).permutation(len(self.texts))[:_QUERIES].tolist()

    def _clustered(self, vectors: Any, seed: int) -> dict[str, float]:
        cosines = vectors[self._queries] @ vectors.T
        cosines = cosines if isinstance(cosines, np.ndarray) else cosines.toarray()
        hits = np.argsort(-cosines, axis=1, kind="stable")[:, : _HITS + 1].tolist()
        scores = self._grouped(lambda count: KMeans(count, random_state=seed).fit_predict(vectors))
        return scores | self._precision(hits)

    def _grouped(self, group: Callable[[int], np.ndarray]) -> dict[str, float]:
        began = time.process_time()
        found = group(len(set(self.labels)))
        seconds = time.process_time() - began
        return {"nmi": normalized_mutual_info_score(self.labels, found), "seconds": seconds}

    def _automatic(self, group: Callable[[None], np.ndarray]) -> dict[str, float]:
        found = group(None)
        return {
            "auto": normalized_mutual_info_score(self.labels, found),
            "count": len(set(found.tolist()) - {-1}),
            "none": float(np.mean(found < 0)),
        }

    def _precision(self, hits: Any) -> dict[str, float]:
        """A query with fewer hits than asked for loses the rest."""
        right = sum(
            self.labels[other] == self.labels[query]
            for query, found in zip(self._queries, hits, strict=True)
            for other in [number for number in found if number != query][:_HITS]
        )
        return {"precision": right / (_HITS * len(self._queries))}
