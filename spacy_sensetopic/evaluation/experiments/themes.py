"""Themes and search: against labels and peers, between seeds, by their names, and in updates."""

import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from spacy.lang.en import STOP_WORDS

from gensim_ext.runtime.vectors import unit

from ...corpus.inflections import stem
from ...encoders import resolve_front_end
from .. import baselines, short_texts
from ..protocol import MODELS
from ..results import Table
from ..workspace import Workspace

_QUERIES = 1_500
_HITS = 10
_TITLES = {
    "nmi": "Theme NMI, with as many themes as labels. A text without a theme counts as -1",
    "precision": f"Precision at {_HITS}, of up to {_QUERIES:,} texts as queries",
    "auto": "Theme NMI, with the number that each model chooses",
    "count": "The number of themes that each model chooses",
}
Scores = dict[str, float]


def themes(work: Workspace) -> list[Table]:
    """Themes and search on four sets of short texts, beside k-means and BERTopic."""
    names = short_texts.TUNING_SETS if work.protocol.split == "tune" else short_texts.SHORT_SETS
    sets = [short_texts.load_short(work.data_dir, name) for name in names]
    tables = {score: Table(title) for score, title in _TITLES.items()}
    for model in ("themes", "themes-encoder", "tf-idf", "sentence-encoder", "bertopic"):
        for seed in work.seeds(model, headline=model == "themes"):
            score = partial(_ours if model.startswith("themes") else _peer, work, model, seed)
            key = seed, work.protocol.sentence_encoder
            found = [work.cache.value(model, [*one, *key], partial(score, *one)) for one in sets]
            for name in found[0]:
                row = {own: scores[name] for own, scores in zip(names, found, strict=True)}
                tables[name].add(MODELS[model], row | {"Mean": float(np.mean([*row.values()]))})
    return list(tables.values())


def theme_stability(work: Workspace) -> list[Table]:
    """How far three seeds agree on the themes, and how much of its group a name describes."""
    seeds = Table("Agreement between three seeds, on the distinct texts")
    names = Table("The share of a group's texts with a word of its name, and its least-used term")
    addresses = [text for _, text in short_texts.load_addresses(work.data_dir)]
    corpora = {"Addresses": addresses, "Alexa reviews": short_texts.load_reviews(work.data_dir)}
    for corpus, rows in corpora.items() if work.seeds("themes") else ():
        texts = list(dict.fromkeys(rows))
        nlp, found = work.pipeline(texts, 0, attributes=["theme", "topics"]), []
        pipe: Any = nlp.get_pipe("sense_topics")
        for seed in range(3):
            found.append(_themes_of(nlp, texts, random_state=seed))
            names.add(f"{corpus}, themes", _name_scores(pipe.theme_model.names, found[-1], texts))
        topics = np.array([doc._.topics.argmax() for doc in nlp.pipe(texts)])
        names.add(f"{corpus}, topics", _name_scores(pipe.topic_names, topics, texts))
        agreement = float(np.mean([adjusted_rand_score(*pair) for pair in combinations(found, 2)]))
        counts = [one.max() + 1 for one in found]
        seeds.add(corpus, {"ARI": agreement, "Fewest themes": min(counts), "Most": max(counts)})
    return [seeds, names]


def new_subjects(work: Workspace) -> list[Table]:
    """Which texts of an update get a new theme, where three of CLINC150's intents are new."""
    table = Table("The share of the batch's texts that are in a new theme")
    for draw in work.seeds("themes", headline=True):
        earlier, others, new = short_texts.load_arrivals(work.data_dir, draw)
        nlp = work.pipeline(earlier, 0, attributes=["theme"])
        pipe: Any = nlp.get_pipe("sense_topics")
        known = len(pipe.themes)
        with warnings.catch_warnings(action="ignore"):
            pipe.partial_fit(others + new)
        for name, texts in {"New subjects": new, "Others": others}.items():
            share = np.mean([doc._.theme >= known for doc in nlp.pipe(texts)])
            table.add(MODELS["themes"], {name: float(share)})
    return [table]


def _themes_of(nlp: Any, texts: list[str], **settings: Any) -> np.ndarray:
    nlp.get_pipe("sense_topics").fit_themes(texts, **settings)
    return np.array([doc._.theme for doc in nlp.pipe(texts)])


def _ours(work: Workspace, model: str, seed: int, texts: list[str], labels: list[str]) -> Scores:
    nlp: Any = work.pipeline(texts, 0, attributes=["theme"])
    encoder = work.protocol.sentence_encoder if model == "themes-encoder" else None
    group = partial(_themes_of, nlp, texts, random_state=seed, sentence_encoder=encoder)
    scores = _grouped(lambda count: group(num_themes=count or "auto"), labels, True)
    index = nlp.get_pipe("sense_topics").index(texts)
    return scores | _precision(
        lambda query: [hit.document for hit in index.search(texts[query], _HITS + 1)], labels
    )


def _peer(work: Workspace, model: str, seed: int, texts: list[str], labels: list[str]) -> Scores:
    if model == "tf-idf":
        vectors = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(texts)
    else:
        encoder: Any = resolve_front_end(work.encoder_config(work.protocol.sentence_encoder))
        vectors = unit(encoder.encode_texts(texts))
    if model == "bertopic":
        return _grouped(partial(baselines.bertopic, texts, vectors), labels, True)

    def hits(query: int) -> Iterable[int]:
        cosines = vectors @ vectors[query].T
        cosines = cosines.toarray()[:, 0] if model == "tf-idf" else cosines
        return np.argsort(-cosines, kind="stable")[: _HITS + 1]

    scores = _grouped(lambda count: KMeans(count, random_state=seed).fit_predict(vectors), labels)
    return scores | _precision(hits, labels)


def _grouped(
    group: Callable[[Any], np.ndarray], labels: list[str], chooses: bool = False
) -> Scores:
    """`group` takes a number of groups, or None if the model `chooses` it."""
    scores = {}
    if chooses:
        found = group(None)
        scores["auto"] = normalized_mutual_info_score(labels, found)
        scores["count"] = len(set(found) - {-1})
    return scores | {"nmi": normalized_mutual_info_score(labels, group(len(set(labels))))}


def _precision(hits: Callable[[int], Iterable[int]], labels: list[str]) -> Scores:
    """A query with fewer hits than asked for loses the rest."""
    queries = np.random.default_rng(0).permutation(len(labels))[:_QUERIES].tolist()
    right = sum(
        labels[other] == labels[query]
        for query in queries
        for other in [number for number in hits(query) if number != query][:_HITS]
    )
    return {"precision": right / (_HITS * len(queries))}


def _name_scores(names: Sequence[str], groups: np.ndarray, texts: list[str]) -> Scores:
    """Means over the groups. A text has a term if it has all its words, in any inflection."""

    def stems(text: str) -> set[str]:
        return set(stem([w for w in re.findall(r"\w+", text.lower()) if w not in STOP_WORDS], "en"))

    scores = []
    for group in set(groups) - {-1}:
        own = [stems(texts[number]) for number in np.flatnonzero(groups == group)]
        terms = [stems(term) for term in names[group].split(", ")]
        least = min(np.mean([term <= text for text in own]) for term in terms)
        scores.append([np.mean([any(term & text for term in terms) for text in own]), least])
    return dict(zip(("Any word", "Least-used term"), np.mean(scores, axis=0), strict=True))
