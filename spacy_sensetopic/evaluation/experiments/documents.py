"""Classification and NPMI (HCT's Tables II to V), windows, and c_v against K (JTW's Figure 2)."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from ...analysis.coherence import TOP_WORDS, diversity, topic_coherence
from .. import baselines, metrics
from ..corpora import split_documents
from ..protocol import MODELS
from ..results import Table
from ..workspace import CONTEXTS, HCT_S_VARIANTS, Corpus, Workspace

_LSA_SIZE = 200  # As HCT-S, which it is compared with.

Scorer = Callable[[Any], dict[str, float]]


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
        if (classify := _classifier(work, corpus)) is None:
            continue
        scorer = _topic_scorer(work, corpus)
        table = Table(f"Windows on {corpus.name}, K = {topics}", "The paper's L is twice this.")
        for window in work.protocol.windows:
            for seed in work.seeds("hct"):
                hct = work.hct(corpus, topics, seed, window=window)
                found = hct.analyze(corpus.encoded, workers=work.workers, per_token=False)
                scores = {"F1, Bag of Senses": classify(np.sqrt(found.document_vectors))["F1"]}
                table.add(f"window={window}", scores | scorer(hct.get_topics()))
        tables.append(table)
    return tables


def topic_counts(work: Workspace) -> list[Table]:
    """c_v against the number of topics on 20 Newsgroups, plotted."""
    corpus, scorer = work.news, _topic_scorer(work, work.news, "c_v")
    tables = {name: Table(f"{name} on news", axis="Topics") for name in ("c_v", "Diversity")}
    fits = {
        "jtw": lambda k, seed: work.jtw(corpus, work.hct(corpus, k, seed), seed).get_topics(),
        "hct": lambda k, seed: work.hct(corpus, k, seed).get_topics(),
        "tomotopy": lambda k, seed: work.peer("tomotopy", corpus, seed, k)["topics"],
        "gensim-lda": lambda k, seed: work.peer("gensim-lda", corpus, seed, k)["topics"],
    }
    for (model, fit), count in product(fits.items(), sorted(work.protocol.coherence_topics)):
        for seed in work.seeds(model):
            for name, score in scorer(fit(count, seed)).items():
                tables[name].add(MODELS[model], {str(count): score})
    return list(tables.values())


def _topic_scorer(work: Workspace, corpus: Corpus, measure: str = "c_npmi") -> Scorer:
    """Return what scores topics (K, words), on the reference text if there is one."""
    text = corpus.encoded if work.reference is None else corpus.encode(work.reference)

    def score(topics: np.ndarray) -> dict[str, float]:
        top = np.argsort(-topics, axis=1, kind="stable")[:, :TOP_WORDS]
        found = topic_coherence(top, text, measure)
        if missing := [corpus.words[index] for index in np.unique(top[found.missing])]:
            named = ", ".join(missing[:20])
            work.note(f"{len(missing)} top words that the text lacks are not scored: {named}.")
        return {"NPMI" if measure == "c_npmi" else measure: found.mean, "Diversity": diversity(top)}

    if work.reference is not None:
        work.note("Coherence is counted in the reference text.")
    return score


def _compare(work: Workspace, corpus: Corpus) -> list[Table]:
    if (classify := _classifier(work, corpus)) is None:
        return []
    scorer, tables = _topic_scorer(work, corpus), []
    note = f"LinearSVC, {work.protocol.folds} folds, macro means."
    for topics in work.protocol.topics:
        classes = Table(f"Classification on {corpus.name}, K = {topics}", note)
        quality = Table(f"Topics on {corpus.name}, K = {topics}")
        for name, vectors, phi in _models(work, corpus, topics):
            for part, rows in vectors.items():
                classes.add(f"{name}{part}", classify(rows))
            if phi is not None:
                quality.add(name, scorer(phi))
        tables += [classes, quality]

    others = Table(f"Classification on {corpus.name}, without topics", note)
    for _ in work.seeds("tf-idf"):
        weights = baselines.tf_idf(corpus.encoded, len(corpus.words))
        others.add(f"TF-IDF, {len(corpus.words):,} dimensions", classify(weights))
    for seed in work.seeds("lsa"):
        size = work.protocol.skipgram.get("vector_size", _LSA_SIZE)
        rows = work.peer("lsa", corpus, seed, size)
        others.add(f"{MODELS['lsa']}, {rows.shape[1]} dimensions", classify(rows))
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
            peer = work.peer(model, corpus, seed, topics)
            yield MODELS[model], {": θ": np.sqrt(peer["theta"])}, peer["topics"]
    for seed in work.seeds("skip-gram"):
        words = work.peer("skip-gram", corpus, seed, topics)
        vectors = baselines.mean_vectors(corpus.encoded, words)
        yield f"{MODELS['skip-gram']}, {topics} dimensions", {"": vectors}, None


def _classifier(work: Workspace, corpus: Corpus) -> Scorer | None:
    """Return what classifies the split's documents by their features, or None if it has none."""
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
    work.note(f"{len(kept):,} documents of {corpus.name} are classified.")
    if rest := len(documents) - len(kept):
        work.note(f"{rest:,} more have no label, or one with under {protocol.folds} documents.")
    codes = np.unique(labels[kept], return_inverse=True)[1]

    def classify(features: Any) -> dict[str, float]:
        given = features[kept], codes, protocol.folds
        return work.cache.value("f1", given, lambda: metrics.cross_validate(*given))

    return classify
