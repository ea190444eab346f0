"""HCT against its peers on news: at equal sweeps, and to a common quality."""

import statistics
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import print_table, timed
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC
from topic_peers import HCT, PEERS, Contender, Task, hct

from gensim_ext import encode_corpus
from spacy_sensetopic.analysis.coherence import TOP_WORDS, topic_coherence
from spacy_sensetopic.evaluation import corpora

SWEEPS = 100
FEWER, MORE = (50, 25, 12, 6), (200, 400, 800)
"""The sweeps that are tried, in turn, for the common quality."""
PATIENCE = 75
"""The seconds of the longest run that is tried for the common quality."""


class Run(NamedTuple):
    """`npmi` is of plain counts, as every sampler has them, and `weighted` of HCT's own topics."""

    sweeps: int
    seconds: float
    npmi: float
    f1: float
    weighted: float | None

    def cells(self) -> list[str]:
        weighted = "" if self.weighted is None else f" ({self.weighted:.3f})"
        return [f"{self.seconds:.1f}", f"{self.npmi:.3f}{weighted}", f"{self.f1:.3f}"]


class TopicRace:
    """Only the fits are timed, and not their scoring."""

    def __init__(self, data_dir: Path) -> None:
        raw, labels = corpora.load_news(data_dir)
        texts, dictionary = corpora.standard_tokens(raw)
        self.labels = np.array([label for label, text in zip(labels, texts, strict=True) if text])
        self.texts, self.dictionary = [text for text in texts if text], dictionary
        self.corpus = encode_corpus(self.texts, dictionary)[0]

    def task(self, num_topics: int) -> Task:
        task = Task(self.texts, self.dictionary, num_topics, 0)
        hct(task._replace(texts=self.texts[:200]), 4)  # Compiles, if not yet cached.
        return task

    def npmi(self, topics: np.ndarray, words: list[str]) -> float:
        best = np.argsort(-topics, axis=1, kind="stable")[:, :TOP_WORDS]
        top = np.array(self.dictionary.doc2idx(list(words)))[best]
        return topic_coherence(top, self.corpus).mean

    def f1(self, theta: np.ndarray) -> float:
        """Of a classifier that is trained on the tuning documents, and scored on the others."""
        scored, training = corpora.split_documents(len(theta))
        classifier = LinearSVC(random_state=0).fit(np.sqrt(theta[training]), self.labels[training])
        found = classifier.predict(np.sqrt(theta[scored]))
        return float(f1_score(self.labels[scored], found, average="macro"))

    def run(self, contender: Contender, task: Task, sweeps: int) -> Run:
        seconds, fit = timed(partial(contender.fit, task, sweeps))
        npmi, f1 = self.npmi(fit.topics, fit.words), self.f1(fit.theta)
        if fit.plain_topics is None:
            return Run(sweeps, seconds, npmi, f1, None)
        return Run(sweeps, seconds, self.npmi(fit.plain_topics, fit.words), f1, npmi)

    def report(self, num_topics: int) -> None:
        task = self.task(num_topics)
        runs = {each: self.run(each, task, SWEEPS) for each in (HCT, *PEERS)}
        print(f"news, K = {num_topics}, {SWEEPS} sweeps. HCT's NPMI as shown is in brackets.\n")
        rows = [[each.name, each.threads, *run.cells()] for each, run in runs.items()]
        print_table(["Model", "Threads", "Seconds", "NPMI", "F1 of θ"], rows)

        npmi = statistics.median(runs[peer].npmi for peer in PEERS)
        f1 = statistics.median(runs[peer].f1 for peer in PEERS)
        print(f"To the peers' median quality above: NPMI {npmi:.3f} and F1 {f1:.3f}\n")
        rows = []
        for each, run in runs.items():
            remark, found = self.shortest(each, task, run, npmi, f1)
            rows.append([each.name, remark.format(found.sweeps), *found.cells()])
        print_table(["Model", "Sweeps", "Seconds", "NPMI", "F1 of θ"], rows)

    def shortest(
        self, contender: Contender, task: Task, run: Run, npmi: float, f1: float
    ) -> tuple[str, Run]:
        """Halve the sweeps of `run` while both scores hold, or else double them until they do."""

        def passes(run: Run) -> bool:
            return run.npmi >= npmi and run.f1 >= f1

        passed = passes(run)
        for sweeps in FEWER if passed else MORE:
            if run.seconds * sweeps / run.sweeps > PATIENCE:
                return "{} or fewer" if passed else "over {}", run
            tried = self.run(contender, task, sweeps)
            if passes(tried) != passed:
                return "{}", run if passed else tried
            run = tried
        return "{} or fewer" if passed else "over {}", run
