"""Document classification and NPMI (HCT's Tables II to V), and the sweep over windows."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse
from spacy.util import minibatch

from .. import baselines, metrics
from ..cache import digest, source_digest
from ..corpora import split_documents
from ..protocol import MODELS
from ..results import Table
from ..workspace import CONTEXTS, HCT_S_VARIANTS, Corpus, Workspace
from .topics import TopicScorer

_LSA_SIZE = 200  # As HCT-S, which it is compared with.

Classifier = Callable[[Any], dict[str, float]]


def news(work: Workspace) -> list[Table]:
    """Document classification and NPMI on 20 Newsgroups."""
    return _compare(work, work.news)


def tweets(work: Workspace) -> list[Table]:
    """Document classification and NPMI on the Sanders tweets."""
    return _compare(work, work.tweets)


def labelled(work: Workspace) -> list[Table]:
    """Document classification and NPMI on your own labelled file."""
    if work.labelled is None:
        raise ValueError("The experiment `labelled` needs documents. Pass --labelled FILE.")
    return _compare(work, work.tokenized("the labelled file", *work.labelled, lang=work.lang))


def windows(work: Workspace) -> list[Table]:
    """Document F1 and NPMI against HCT's window."""
    tables, topics = [], work.protocol.topics[0]
    for corpus in (work.news, work.tweets):
        if (split := _split(work, corpus)) is None:
            continue
        documents, classify = split
        scorer = TopicScorer(work, corpus)
        table = Table(
            f"Window sizes on {corpus.name}, K = {topics}", "The paper's L is twice this."
        )
        for window in work.protocol.windows:
            for seed in work.seeds("hct"):
                hct = work.hct(corpus, topics, seed, window=window)
                found = hct.analyze(corpus.encoded, workers=work.workers, per_token=False)
                vectors = {"Bag of Senses": found.document_vectors, "θ": found.document_topics}
                scores = {
                    f"F1, {name}": classify(np.sqrt(rows[documents]))["F1"]
                    for name, rows in vectors.items()
                }
                table.add(f"window={window}", scores | {"NPMI": scorer(hct.get_topics())})
        tables.append(table)
    return tables


def _compare(work: Workspace, corpus: Corpus) -> list[Table]:
    if (split := _split(work, corpus)) is None:
        return []
    documents, classify = split
    scorer, tables = TopicScorer(work, corpus), []
    note = f"LinearSVC, {work.protocol.folds} folds of {len(documents):,} documents, macro means."
    for topics in work.protocol.topics:
        classes = Table(f"Classification on {corpus.name}, K = {topics}", note)
        quality = Table(f"Topics on {corpus.name}, K = {topics}", scorer.description)
        for name, vectors, phi in _models(work, corpus, topics):
            for part, rows in vectors.items():
                classes.add(f"{name}{part}", classify(rows[documents]))
            if phi is not None:
                quality.add(name, scorer.scores(phi))
        tables += [classes, quality]

    others = Table(f"Classification on {corpus.name}, without topics", note)
    for _ in work.seeds("tf-idf"):
        weights = baselines.tf_idf(corpus.encoded, len(corpus.words))
        others.add(f"TF-IDF, {len(corpus.words):,} dimensions", classify(weights[documents]))
    for seed in work.seeds("lsa"):
        size = work.protocol.skipgram.get("vector_size", _LSA_SIZE)
        rows = baselines.lsa(corpus.encoded, len(corpus.words), size, seed)
        others.add(f"{MODELS['lsa']}, {rows.shape[1]} dimensions", classify(rows[documents]))
    for _ in work.seeds("encoder"):
        if (encoded := _encoded(work, corpus, documents)) is not None:
            others.add(f"{MODELS['encoder']}, mean of the words", classify(encoded))
    return [*tables, others]


def _models(
    work: Workspace, corpus: Corpus, topics: int
) -> Iterator[tuple[str, dict[str, np.ndarray], np.ndarray | None]]:
    """Yield each model's name, its document vectors at length 1, and its topics if it has any."""
    headline = topics == work.protocol.topics[0]
    for model, context in CONTEXTS.items():
        for seed in work.seeds(model, headline):
            hct = work.hct(corpus, topics, seed, context=context)
            found = hct.analyze(corpus.encoded, workers=work.workers, per_token=False)
            bags, theta = np.sqrt(found.document_vectors), np.sqrt(found.document_topics)
            yield MODELS[model], {": Bag of Senses": bags, ": θ": theta}, hct.get_topics()
    for model, options in HCT_S_VARIANTS.items():
        for seed in work.seeds(model, headline):
            vectors = work.hct_s(corpus, topics, seed, **options).document_vectors(corpus.encoded)
            yield f"{MODELS[model]}, {vectors.shape[1]} dimensions", {"": vectors}, None
    for model in ("tomotopy", "gensim-lda"):
        for seed in work.seeds(model, headline and model == "tomotopy"):
            peer = work.peer(model, corpus, topics, seed)
            yield MODELS[model], {": θ": np.sqrt(peer["theta"])}, peer["topics"]
    for seed in work.seeds("skip-gram"):
        vectors = baselines.mean_vectors(corpus.encoded, work.skip_gram(corpus, topics, seed))
        yield f"{MODELS['skip-gram']}, {topics} dimensions", {"": vectors}, None


def _split(work: Workspace, corpus: Corpus) -> tuple[np.ndarray, Classifier] | None:
    """Return the documents to classify and the classifier, or None if the split is empty."""
    protocol, labels = work.protocol, np.array(corpus.labels, object)
    documents = split_documents(len(labels), protocol.scored_documents)[protocol.split == "tune"]
    if len(documents) == 0:
        work.note(f"No tuning split: all the documents of {corpus.name} are scored ones.")
        return None
    sizes = Counter(labels[documents])
    usable = {label for label, size in sizes.items() if label and size >= protocol.folds}
    if len(usable) < 2:
        raise ValueError(
            f"In {corpus.name}, {len(usable)} of {len(sizes):,} labels have the {protocol.folds} "
            "documents that the folds need, and two must. Check --label-column, or set fewer "
            "folds with --set folds=3."
        )
    kept = documents[[label in usable for label in labels[documents]]]
    if len(kept) < len(documents):
        work.note(
            f"{len(documents) - len(kept):,} documents of {corpus.name} are not classified: they "
            f"have no label, or one with fewer than {protocol.folds} documents."
        )
    return kept, partial(_classify, work, np.unique(labels[kept], return_inverse=True)[1])


def _classify(work: Workspace, labels: np.ndarray, features: Any) -> dict[str, float]:
    parts = (features.data, features.indices, features.indptr) if issparse(features) else [features]
    folds = work.protocol.folds
    key = [digest(*parts, labels), folds, source_digest(metrics.__name__)]
    return work.cache.value("f1", key, lambda: metrics.cross_validate(features, labels, folds))


def _encoded(work: Workspace, corpus: Corpus, documents: np.ndarray) -> np.ndarray | None:
    """Return the encoder's mean vector of each document, unless that would take too long."""
    texts = [corpus.texts[document].split() or ["."] for document in documents]
    if (size := sum(map(len, texts))) > work.protocol.encoder_words:
        work.note(
            f"The encoder is left out: the documents of {corpus.name} hold {size:,} words, and "
            f"encoder_words is {work.protocol.encoder_words:,}."
        )
        return None
    outputs = (
        rows for batch in minibatch(texts, 1024) for rows in work.encoder.encode_words(batch)
    )
    means = np.array([rows.mean(axis=0) for rows in outputs])
    return metrics.unit(means - means.mean(axis=0))
