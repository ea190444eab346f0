"""Time queries on two large indexes, each in a fresh process that opens it, as a server would.

    python benchmarks/search.py --data-dir assets

`search` has a million documents, made by joining halves of two random banking77 queries. `uses`
has ten million words of Wikipedia, and asks for the word with several senses whose number of uses
is the least above 10,000. The models are fitted on a part. Times are the process's CPU time.
"""

import resource
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from common import machine, parser, print_table

from spacy_sensetopic.corpus.collocations import RunningWords
from spacy_sensetopic.evaluation.sense_sets import load_wikipedia
from spacy_sensetopic.evaluation.short_texts import load_short

QUERIES, USES, FITTED_PASSAGES = 100, 10_000, 1_500


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def build(part: str, folder: Path, data_dir: Path, documents: int) -> str:
    nlp = spacy.blank("en")
    texts: Iterable[str]
    if part == "uses":
        texts = passages = load_wikipedia(data_dir, 10_000_000)
        fitted, config = passages[:: len(passages) // FITTED_PASSAGES], {}
    else:  # Search reads neither JTW nor the senses.
        fitted, config = load_short(data_dir, "banking77")[0], {"jtw": {"epochs": 0}}
        words = [text.split() for text in fitted]
        pairs = np.random.default_rng(0).integers(len(words), size=(documents, 2))
        texts = (
            " ".join(words[a][: len(words[a]) // 2] + words[b][len(words[b]) // 2 :])
            for a, b in pairs
        )
    pipe: Any = nlp.add_pipe("sense_topics", config={"workers": 1, **config})
    pipe.fit(fitted)
    folder.mkdir(parents=True, exist_ok=True)
    nlp.to_disk(folder / "model")
    seconds = cpu_seconds(lambda: pipe.index(texts).save(folder / "index"))
    size = sum(path.stat().st_size for path in (folder / "index").iterdir())
    return f"Indexed in {seconds:.0f} s and {peak_gigabytes():.2f} GB, into {size / 1e6:.0f} MB."


def search_queries(pipe: Any, index: Any) -> dict[str, list[Callable[[], object]]]:
    numbers = range(QUERIES)
    return {
        "a text": [partial(index.search, index.text(n)) for n in numbers],
        "a document": [partial(index.search, document=n) for n in numbers],
        "a theme": [partial(index.search, theme=n % len(pipe.themes)) for n in numbers],
        "a topic": [partial(index.search, topic=n % pipe.hct.num_topics) for n in numbers],
    }


def use_queries(pipe: Any, index: Any) -> dict[str, list[Callable[[], object]]]:
    words = RunningWords(index._store)
    counts = dict(zip(words.keys, words.totals.tolist(), strict=True))
    split = [word for word, _ in pipe.inventory.ambiguous_words() if counts.get(word, 0) >= USES]
    word = min(split, key=counts.__getitem__)
    label, groups = pipe.senses(word)[0].label, [n % 10 for n in range(len(index))]
    print(f"{word!r} has {counts[word]:,} uses among {len(words.ids):,} words.")
    pipe.index([f"The {word} of it"]).concordance(word)  # It loads the kernels.

    def refused() -> None:
        with suppress(ValueError):
            index.concordance("*e*")
            raise AssertionError("The pattern was not refused.")

    kinds = {
        "concordance": partial(index.concordance, word),
        "collocations of a sense": partial(index.collocations, label),
        "frequencies in ten groups": partial(index.frequencies, word, groups),
        "concordance, sorted right": partial(index.concordance, word, sort="right"),
        "concordance, typical first": partial(index.concordance, word, sort="typical"),
        "concordance of interest*": partial(index.concordance, "interest*"),
        "refusing *e*": refused,
    }
    return {kind: [ask] * 4 for kind, ask in kinds.items()}


def query(part: str, folder: Path) -> None:
    pipe: Any = spacy.load(folder / "model").get_pipe("sense_topics")
    index, rows = pipe.load_index(folder / "index"), []
    for kind, asks in (use_queries if part == "uses" else search_queries)(pipe, index).items():
        first, *later = map(cpu_seconds, asks)
        rows.append([kind, *(f"{1e3 * s:.0f}" for s in (first, np.median(later), max(later)))])
    print_table(["Query", "First, ms", "Later: median", "Later: slowest"], rows)
    print(f"Queries peak at {peak_gigabytes():.2f} GB.\n", flush=True)


def main() -> None:
    arguments = parser(__doc__, ["search", "uses"])
    arguments.add_argument("--documents", type=int, default=1_000_000)
    arguments.add_argument(
        "--keep", type=Path, help="a folder that keeps the indexes for next time"
    )
    options = arguments.parse_args()
    print(machine(), flush=True)
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        for part in options.only:
            folder = Path(options.keep or scratch, part)
            if not (folder / "index").exists():
                built = pool.submit(build, part, folder, options.data_dir, options.documents)
                print(built.result(), flush=True)
            pool.submit(query, part, folder).result()


if __name__ == "__main__":
    main()
