"""The sense probe and the induced ARI on CoarseWSD-20."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import spacy
from sklearn.cluster import KMeans
from spacy.language import Language
from spacy.tokens import Doc

from ...senses.silhouette import best_k_means
from ..baselines import window_mean
from ..corpora import SenseExample, load_coarsewsd
from ..datasets import Occurrence
from ..metrics import by_word, mean_ari, probe_accuracy, unit
from ..protocol import MODELS
from ..results import Table
from ..workspace import Workspace
from .words import context_vectors

SAMPLE = {"train": 150, "test": 100}
"""The sentences of each word that an encoder is evaluated on."""
MAX_CLUSTERS = 10


@dataclass(frozen=True, eq=False)
class Gold:
    """Labelled sentences. Those that are not `scored` give the probe its centroids."""

    examples: list[SenseExample]
    words: np.ndarray
    labels: np.ndarray
    scored: np.ndarray

    @classmethod
    def of(cls, train: list[SenseExample], test: list[SenseExample], split: str) -> "Gold":
        """For tuning, every second training sentence stands in for the test split."""
        if split == "tune":
            train, test = train[::2], train[1::2]
        examples = train + test
        words, labels = [each.word for each in examples], [each.label for each in examples]
        scored = np.arange(len(examples)) >= len(train)
        return cls(examples, np.array(words), np.array(labels), scored)

    def vector_scores(self, vectors: np.ndarray) -> dict[str, float]:
        """Return the probe, and the ARI of k-means that is told each word's number of senses."""
        points, labels = unit(vectors[self.scored]), self.labels[self.scored]
        clusters = np.zeros(len(points), int)
        for rows in by_word(self.words[self.scored]):
            count = min(len(set(labels[rows])), len(np.unique(points[rows], axis=0)))
            clusters[rows] = KMeans(count, n_init=5, random_state=0).fit_predict(points[rows])
        probe = probe_accuracy(vectors, self.words, self.labels, self.scored)
        return {"Probe": probe, "ARI, true k given": self.cluster_scores(clusters)["ARI"]}

    def cluster_scores(self, clusters: np.ndarray) -> dict[str, float]:
        """Score the scored sentences' clusters."""
        words = self.words[self.scored]
        found = fmean([len(set(clusters[rows])) for rows in by_word(words)])
        return {"ARI": mean_ari(clusters, words, self.labels[self.scored]), "Senses a word": found}

    def by_silhouette(self, vectors: np.ndarray) -> np.ndarray:
        """Cluster the scored sentences as the HCT paper does."""
        points = np.ascontiguousarray(vectors[self.scored], np.float32)
        clusters = np.zeros(len(points), int)
        for rows in by_word(self.words[self.scored]):
            clusters[rows] = best_k_means(points[rows], MAX_CLUSTERS, 0)
        return clusters


def senses(work: Workspace) -> list[Table]:
    """The sense probe and induced ARI on CoarseWSD-20, with models fitted on mixed."""
    train, test = (load_coarsewsd(work.data_dir, split) for split in ("train", "test"))
    gold = Gold.of(train, test, work.protocol.split)
    vectors, induced = _tables(gold, "CoarseWSD-20")
    tokenized = _tokenized(gold.examples)
    lowered = [Occurrence([word.lower() for word in words], at) for words, at in tokenized]
    for seed in work.seeds("jtw", headline=True):
        means, sense_vectors, labels = _annotate(work.mixed_pipeline(seed), tokenized)
        vectors.add("JTW: context_vector", gold.vector_scores(means))
        vectors.add("HCT: sense_vector, square root", gold.vector_scores(np.sqrt(sense_vectors)))
        induced.add("token._.sense", gold.cluster_scores(labels[gold.scored]))
        if seed == 0:
            clusters = gold.by_silhouette(sense_vectors)
            induced.add("HCT: sense_vector, k by silhouette", gold.cluster_scores(clusters))
    for model in ("jtw-warm", "jtw-random"):
        for seed in work.seeds(model, headline=model == "jtw-warm"):
            means = context_vectors(work.mixed_jtw(model, seed), lowered)
            vectors.add(MODELS[model], gold.vector_scores(means))
    for seed in work.seeds("skip-gram", headline=True):
        table, corpus = work.skip_gram(work.mixed, seed=seed), work.mixed
        means = np.array([window_mean(table, corpus.ids(words), at) for words, at in lowered])
        vectors.add("Skip-gram, mean of the window", gold.vector_scores(means))
        if seed == 0:
            clusters = gold.by_silhouette(means)
            induced.add("Skip-gram, k by silhouette", gold.cluster_scores(clusters))
    return [vectors, induced]


def encoder_senses(work: Workspace) -> list[Table]:
    """The same over a pretrained encoder, on a fixed sample of CoarseWSD-20."""
    train, test = (sample(load_coarsewsd(work.data_dir, part), n) for part, n in SAMPLE.items())
    gold = Gold.of(train, test, work.protocol.split)
    vectors, induced = _tables(gold, f"a sample of {len(train + test):,} CoarseWSD-20 sentences")
    occurrences = [Occurrence(_words(each), each.index) for each in gold.examples]
    text = [_words(each) for each in train + test]

    def add(name: str, nlp: Language) -> None:
        means, _, labels = _annotate(nlp, occurrences)
        vectors.add(name, gold.vector_scores(means))
        induced.add(name, gold.cluster_scores(labels[gold.scored]))

    for _ in work.seeds("encoder"):
        outputs = work.encoder.encode_words([words for words, _ in occurrences])
        means = np.array([rows[at] for rows, (_, at) in zip(outputs, occurrences, strict=True)])
        vectors.add(MODELS["encoder"], gold.vector_scores(means))
        clusters = gold.by_silhouette(unit(means))
        induced.add(f"{MODELS['encoder']}, k by silhouette", gold.cluster_scores(clusters))
    for seed in work.seeds("jtw-encoder", headline=True):
        add(f"{MODELS['jtw-encoder']}, fitted on the sample", work.pipeline(text, seed, True))
    for seed in work.seeds("jtw"):
        add("JTW, fitted on the sample", work.pipeline(text, seed))
        add("JTW, fitted on mixed", work.mixed_pipeline(seed))
    return [vectors, induced]


def sample(examples: list[SenseExample], size: int) -> list[SenseExample]:
    """Return at most `size` sentences of each word, always the same ones."""
    chosen = [
        np.sort(rows[np.random.default_rng(0).permutation(len(rows))[:size]])
        for rows in by_word(np.array([each.word for each in examples]))
    ]
    return [examples[index] for index in np.concatenate(chosen)]


def _words(example: SenseExample) -> list[str]:
    """Two spaces in a row give an empty token, which a Doc refuses."""
    return [token or " " for token in example.tokens]


def _tables(gold: Gold, name: str) -> tuple[Table, Table]:
    note = f"Means over {len(set(gold.words))} words, on {gold.scored.sum():,} sentences."
    words, labels = gold.words[gold.scored], gold.labels[gold.scored]
    true = np.mean([len(set(labels[rows])) for rows in by_word(words)])
    induced = f"No label and no sense count is given. The words have {true:.2f} senses on average."
    return Table(f"Vectors on {name}", note), Table(f"Induced senses on {name}", induced)


def _tokenized(examples: Sequence[SenseExample]) -> list[Occurrence]:
    """Return the sentences as spaCy splits them in mixed, where they are plain text."""
    tokenizer, occurrences = spacy.blank("en").tokenizer, []
    for example in examples:
        doc = tokenizer(" ".join(example.tokens))
        start = sum(len(token) + 1 for token in example.tokens[: example.index])
        position = np.searchsorted(doc.to_array("IDX"), start, "right") - 1
        occurrences.append(Occurrence([token.text for token in doc], int(position)))
    return occurrences


def _annotate(nlp: Language, occurrences: Sequence[Occurrence]) -> tuple[np.ndarray, ...]:
    """Return the occurrences' `context_vector`, `sense_vector` and `sense` attributes."""
    docs: Iterable[Doc] = nlp.pipe(Doc(nlp.vocab, words) for words, _ in occurrences)
    tokens = (doc[at]._ for doc, (_, at) in zip(docs, occurrences, strict=True))
    # Copies, since a view would keep its whole Doc's matrix alive.
    rows = [(np.array(t.context_vector), np.array(t.sense_vector), t.sense) for t in tokens]
    return tuple(np.array(column) for column in zip(*rows, strict=True))
