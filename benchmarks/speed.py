"""The speed table: each figure is a ratio in one run, on two workers.

python benchmarks/speed.py --data-dir DATA [--only hct100 hct1000 fit annotate commands first]

It needs the package's `benchmarks` extra and a quiet machine. These parts run only when named:
`peers100` and `peers1000` race every topic sampler, and `annotators` times two trained pipelines.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
import spacy
from common import WORKERS, machine, parser, print_table, timed
from gensim.models import LdaMulticore, Word2Vec
from spacy.language import Language
from topic_peers import FASTEST, hct
from topic_tables import SWEEPS, TopicRace

from spacy_sensetopic.evaluation import corpora
from spacy_sensetopic.evaluation.short_texts import load_addresses, load_reviews

Row = tuple[str, float, str]
"""The work, its ratio, and the times behind it."""
SENSETOPIC = (sys.executable, "-m", "spacy_sensetopic")
EPOCHS = 5
"""Skip-gram's. They are equal work, so one is timed."""


def fit_pipeline(texts: list[str]) -> Language:
    nlp = spacy.blank("en")
    nlp.add_pipe("sense_topics", config={"workers": WORKERS, "device": "cpu"}).fit(texts)
    return nlp


def command_seconds(*command: Any, **variables: str) -> float:
    options = {"env": os.environ | variables, "stdout": subprocess.DEVNULL, "check": True}
    return timed(partial(subprocess.run, list(map(str, command)), **options))[0]


def words_a_second(work: Callable[[], int]) -> float:
    seconds, words = timed(work)
    return words / seconds


class SpeedTable:
    """Each part is a method that yields its rows."""

    def __init__(self, data_dir: Path, folder: Path) -> None:
        self.data_dir, self.folder = data_dir, folder

    @cached_property
    def race(self) -> TopicRace:
        return TopicRace(self.data_dir)

    @cached_property
    def mixed(self) -> list[str]:
        return corpora.load_mixed(self.data_dir)

    @cached_property
    def fitted(self) -> tuple[float, Language]:
        fit_pipeline(self.mixed[:300])  # Compiles the kernels, if they are not yet cached.
        return timed(partial(fit_pipeline, self.mixed))

    @cached_property
    def sample(self) -> list[str]:
        return [self.mixed[i] for i in np.random.default_rng(0).permutation(len(self.mixed))[:4000]]

    def _against_peer(self, num_topics: int, ours: float) -> Row:
        peer = FASTEST[num_topics]
        theirs = timed(partial(peer.fit, self.race.task(num_topics), SWEEPS))[0]
        work = f"HCT on news, K = {num_topics:,}, against {peer.name}"
        return work, theirs / ours, f"{ours:.1f} s and {theirs:.1f} s"

    def hct100(self) -> Iterator[Row]:
        run = partial(hct, self.race.task(100), SWEEPS)
        before, alone, after = (timed(partial(run, n))[0] for n in (WORKERS, 1, WORKERS))
        ours = mean([before, after])
        yield self._against_peer(100, ours)
        yield "Two threads against one, at K = 100", alone / ours, f"{ours:.1f} s and {alone:.1f} s"

    def hct1000(self) -> Iterator[Row]:
        yield self._against_peer(1000, timed(partial(hct, self.race.task(1000), SWEEPS))[0])

    def fit(self) -> Iterator[Row]:
        """`pipe.fit` from raw strings, against two Gensim models that are given ready tokens."""
        ours, nlp = self.fitted
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        num_topics = nlp.get_pipe("sense_topics").hct.num_topics  # type: ignore[attr-defined]
        documents, dictionary = corpora.standard_tokens(self.mixed)
        bags = [dictionary.doc2bow(document) for document in documents]
        options = {"passes": 10, "eval_every": None}
        lda = timed(partial(LdaMulticore, bags, num_topics, dictionary, WORKERS, **options))[0]
        vectors = Word2Vec(sg=1, workers=WORKERS)
        skip_gram = timed(partial(vectors.build_vocab, documents))[0]
        epoch = partial(vectors.train, documents, total_examples=len(documents), epochs=1)
        skip_gram += EPOCHS * timed(epoch)[0]
        times = f"{ours:.0f} s in {peak:.1f} GB, and {lda:.0f} s + {skip_gram:.0f} s"
        yield "A whole fit on mixed, against LDA plus skip-gram", (lda + skip_gram) / ours, times

    def _tokenize(self) -> int:
        return sum(map(len, self.fitted[1].tokenizer.pipe(self.sample)))

    def _shares(self, works: dict[str, Callable[[], int]], passes: int) -> Iterator[Row]:
        """Medians of interleaved passes, after one that warms the caches."""
        every = [self._tokenize, *works.values()]
        rates = [list(map(words_a_second, every)) for _ in range(passes + 1)]
        alone, *others = np.median(rates[1:], axis=0)
        for name, rate in zip(works, others, strict=True):
            work = f"{name}, as a share of the tokenizer's speed"
            yield work, rate / alone, f"{rate:,.0f} and {alone:,.0f} words/s"

    def annotate(self) -> Iterator[Row]:
        nlp = self.fitted[1]
        nlp.to_disk(self.folder / "mixed")
        chosen = {"components.sense_topics.attributes": ["doc.topics", "theme_name"]}
        light = spacy.load(self.folder / "mixed", config=chosen)
        light.tokenizer = nlp.tokenizer

        def everything() -> int:
            docs = nlp.pipe(self.sample)
            return sum(min(len(doc._.context_vectors), len(doc._.sense_vectors)) for doc in docs)

        def themes() -> int:
            return sum(len(doc) for doc in light.pipe(self.sample) if doc._.theme_name is not None)

        works = {"Annotation with every attribute": everything, "With topics and themes": themes}
        return self._shares(works, 3)

    def annotators(self) -> Iterator[Row]:
        small, docs = spacy.load("en_core_web_sm"), list(spacy.blank("en").pipe(self.sample[:100]))
        make = spacy.registry.misc.get("sensetopic.HFEncoder.v1")
        encoder = make(name="distilbert/distilbert-base-uncased", cache_gb=0)
        works = {
            "en_core_web_sm": lambda: sum(map(len, small.pipe(self.sample[:200]))),
            "DistilBERT": lambda: sum(map(len, encoder(docs))),
        }
        return self._shares(works, 1)

    def commands(self) -> Iterator[Row]:
        model, path = self.folder / "addresses", self.folder / "addresses.jsonl"
        lines = load_addresses(self.data_dir)
        path.write_text("\n".join(json.dumps({"text": t, "date": name[:4]}) for name, t in lines))
        command_seconds(*SENSETOPIC, "train", path, "--output", model, "--workers", WORKERS)
        runs = {name: (*SENSETOPIC, name, model) for name in ("themes", "topics", "senses")}
        runs["report"] = (*SENSETOPIC, "report", model, "--output", self.folder / "report.html")
        every = [(sys.executable, "-c", "import spacy"), *runs.values()]
        passes = [[command_seconds(*command) for command in every] for _ in range(3)]
        bare, *others = map(median, zip(*passes, strict=True))
        for name, seconds in zip(runs, others, strict=True):
            work = f"`{name}` on addresses, against the time of `import spacy`"
            yield work, seconds / bare, f"{seconds:.2f} s and {bare:.2f} s"

    def first(self) -> Iterator[Row]:
        path = self.folder / "alexa.jsonl"
        path.write_text("\n".join(json.dumps({"text": t}) for t in load_reviews(self.data_dir)))
        train = partial(command_seconds, *SENSETOPIC, "train", path, "--workers", WORKERS)
        cache = {"NUMBA_CACHE_DIR": str(self.folder / "kernels")}
        first, second = (train("--output", self.folder / name, **cache) for name in "ab")
        work = "The first fit after installing, against the second, on the Alexa reviews"
        yield work, first / second, f"{first:.1f} s and {second:.1f} s"

    def peers100(self) -> Iterator[Row]:
        self.race.report(100)
        return iter(())

    def peers1000(self) -> Iterator[Row]:
        self.race.report(1000)
        return iter(())


def main() -> None:
    # The fit is first, so that the process's peak memory is its own.
    usual = ["fit", "annotate", "hct100", "hct1000", "commands", "first"]
    arguments = parser(__doc__, [*usual, "annotators", "peers100", "peers1000"])
    arguments.set_defaults(only=usual)
    options, began, rows = arguments.parse_args(), time.monotonic(), []
    with tempfile.TemporaryDirectory() as folder:
        table = SpeedTable(options.data_dir, Path(folder))
        for part in options.only:
            for work, ratio, times in getattr(table, part)():
                rows.append([work, f"{ratio:.3g}", times])
                print(*rows[-1], sep="; ", file=sys.stderr)
    print(f"{machine()}; {time.monotonic() - began:.0f} s in all\n")
    print_table(["Work", "Ratio", "Measured"], rows)


if __name__ == "__main__":
    main()
