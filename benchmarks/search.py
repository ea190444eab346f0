"""Time queries over a million documents, beside bm25s alone on the same weights, with the memory.

    python benchmarks/search.py --data-dir assets

The documents are made by joining halves of two random banking77 queries. The model is fitted on
the real ones. Queries run in a fresh process that opens the saved index, as a server would.
"""

import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from common import machine, parser, print_table, timed

from spacy_sensetopic.evaluation.short_texts import load_short

QUERIES = 100


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def build(folder: Path, texts: list[str], documents: int) -> tuple[float, float]:
    """Return the seconds that indexing takes, and the peak memory of fitting and indexing."""
    nlp = spacy.blank("en")
    # Search reads neither JTW nor the senses.
    pipe: Any = nlp.add_pipe("sense_topics", config={"workers": 1, "jtw": {"epochs": 0}})
    pipe.fit(texts)
    nlp.to_disk(folder / "model")
    words = [text.split() for text in texts]
    pairs = np.random.default_rng(0).integers(len(texts), size=(documents, 2))
    made = (
        " ".join(words[a][: len(words[a]) // 2] + words[b][len(words[b]) // 2 :]) for a, b in pairs
    )
    seconds, index = timed(partial(pipe.index, made))
    index.save(folder / "index")
    return seconds, peak_gigabytes()


def query(folder: Path, texts: list[str]) -> tuple[dict[str, list[float]], float]:
    """Return each kind of query's seconds, and the peak memory."""
    from bm25s import BM25
    from bm25s.selection import topk

    from spacy_sensetopic.analysis.search import lexical_stems

    pipe: Any = spacy.load(folder / "model").get_pipe("sense_topics")
    index = pipe.load_index(folder / "index")
    lexical, peer = index._indexed.lexical, BM25()
    peer.scores = {name: getattr(lexical.weights, name) for name in ("data", "indices", "indptr")}
    peer.scores["num_docs"], peer.nonoccurrence_array = len(index), None

    def bm25s_alone(text: str) -> Any:
        stems = set(lexical_stems(text.lower().rstrip("?.").split(), "en")) & set(lexical.numbers)
        return topk(peer.get_scores_from_ids([lexical.numbers[s] for s in stems]), 10, "numpy")

    kinds = {
        "a text": lambda n: index.search(texts[n]),
        "a document": lambda n: index.search(document=n),
        "a theme": lambda n: index.search(theme=n % len(pipe.themes)),
        "a topic": lambda n: index.search(topic=n % pipe.hct.num_topics),
        "a text, by bm25s alone": lambda n: bm25s_alone(texts[n]),
    }
    found = {}
    for kind, search in kinds.items():
        search(0)  # It compiles the kernels and reads the index from disk.
        found[kind] = [timed(partial(search, n))[0] for n in range(len(texts))]
    return found, peak_gigabytes()


def main() -> None:
    arguments = parser(__doc__, ["search"])
    arguments.add_argument("--documents", type=int, default=1_000_000)
    options = arguments.parse_args()
    texts, _ = load_short(options.data_dir, "banking77")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        seconds, building = pool.submit(build, Path(folder), texts, options.documents).result()
        size = sum(path.stat().st_size for path in Path(folder, "index").iterdir())
        queries = texts[:: len(texts) // QUERIES][:QUERIES]
        found, querying = pool.submit(query, Path(folder), queries).result()
    print(f"{machine()}\n\n{options.documents:,} documents were indexed in {seconds:.0f} s, at a")
    print(
        f"peak of {building:.2f} GB, into {size / 1e6:.0f} MB. Queries peak at {querying:.2f} GB.\n"
    )
    rows = [
        [kind, *(f"{1e3 * value:.0f}" for value in np.quantile(times, [0.5, 0.95, 1]))]
        for kind, times in found.items()
    ]
    print_table(["Query by", "Median ms", "95th percentile", "Slowest"], rows)


if __name__ == "__main__":
    main()
