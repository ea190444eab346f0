"""How time and memory grow with the corpus, on one machine with two workers.

python benchmarks/scale.py --data-dir DATA [--only fit sweeps]

The large corpora are resampled: documents drawn with replacement from the small one, so the
vocabulary does not grow with them. Each measurement has a process of its own. The temporary
folder ($TMPDIR) needs 2 GB, and should be on a disk.
"""

import json
import multiprocessing
import os
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import wraps
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import psutil
from common import WORKERS, machine, parser, print_table, timed

SAMPLE_SECONDS = 0.1


class Peak(NamedTuple):
    """Bytes, summed over a process tree, so pages that forked processes share count for each.

    `private` leaves out mapped files, which the system can drop at any time.
    """

    private: int
    resident: int


def in_new_process(work: Callable[..., Any], *arguments: Any) -> tuple[Any, Peak]:
    """Return the result of `work`, and the peak memory of its process and their children."""
    private = resident = 0
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        root = psutil.Process(pool.submit(os.getpid).result())
        future = pool.submit(work, *arguments)
        while not wait([future], SAMPLE_SECONDS).done:
            sizes = []
            for process in [root, *root.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    sizes.append(process.memory_info())
            private = max(private, sum(size.rss - getattr(size, "shared", 0) for size in sizes))
            resident = max(resident, sum(size.rss for size in sizes))
        return future.result(), Peak(private, resident)


@contextmanager
def stopwatch(stages: dict[str, tuple[Any, str]]) -> Iterator[Counter[str]]:
    """Add up the seconds spent in each stage, which is a function given as (owner, name)."""
    seconds: Counter[str] = Counter()

    def watched(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(*arguments: Any, **options: Any) -> Any:
            began = time.perf_counter()
            result = function(*arguments, **options)
            seconds[stage] += time.perf_counter() - began
            return result

        return call

    with ExitStack() as stack:
        for stage, (owner, name) in stages.items():
            replacement = watched(stage, getattr(owner, name))
            stack.enter_context(mock.patch.object(owner, name, replacement))
        yield seconds


def stream(path: Path) -> Iterator[str]:
    with path.open(encoding="ascii") as file:
        yield from map(json.loads, file)


def fit_pipeline(path: Path) -> tuple[dict[str, float], int]:
    """Return the seconds of `pipe.fit` and of its stages, and the spaCy tokens that it read."""
    import spacy

    from spacy_sensetopic.pipeline import fitting

    def new_pipe() -> Any:
        config = {"workers": WORKERS, "device": "cpu"}
        return spacy.blank("en").add_pipe("sense_topics", config=config)

    new_pipe().fit(islice(stream(path), 100))  # Imports and compiling are no part of the growth.
    stages = {
        "Tokenising": (fitting, "read_words"),
        "HCT": (fitting.HCTModel, "update"),
        "JTW": (fitting.JTWModel, "__init__"),
        "Senses": (fitting.SenseInventory, "induce"),
    }
    pipe = new_pipe()
    with stopwatch(stages) as seconds:
        total, _ = timed(lambda: pipe.fit(stream(path)))
    return {**seconds, "The rest": total - seconds.total(), "pipe.fit": total}, pipe.summary.tokens


def whole_fit(data_dir: Path, folder: Path, documents: int | None, times: int) -> None:
    from spacy_sensetopic.evaluation import corpora

    texts, rng = corpora.load_mixed(data_dir), np.random.default_rng(0)
    once = np.sort(rng.permutation(len(texts))[:documents])
    runs = []
    for chosen in (once, rng.choice(once, times * len(once))):
        path = folder / "texts.jsonl"
        with path.open("w", encoding="ascii") as file:
            file.writelines(json.dumps(texts[index]) + "\n" for index in chosen)
        (seconds, tokens), peak = in_new_process(fit_pipeline, path)
        figures = {"Million tokens": tokens / 1e6}
        figures |= {f"{stage}, s": value for stage, value in seconds.items()}
        figures["Peak private memory, GB"] = peak.private / 1e9
        figures["With mapped files, GB"] = peak.resident / 1e9
        runs.append(figures)
    small, large = runs
    print(f"pipe.fit with defaults, on {len(once):,} documents of mixed and on resampled text\n")
    rows = [[k, f"{v:.2f}", f"{large[k]:.2f}", f"{large[k] / v:.1f}"] for k, v in small.items()]
    print_table(["", "1×", f"{times}×", "Growth"], rows)


def write_corpus(corpus: Any, chosen: np.ndarray, folder: Path) -> int:
    """Write the `chosen` documents as two flat files, and return their tokens."""
    with (folder / "tokens").open("wb") as file:
        for document in chosen:
            file.write(corpus[document].tobytes())
    offsets = np.concatenate([[0], np.diff(corpus.offsets)[chosen].cumsum()])
    np.save(folder / "offsets.npy", offsets)
    return int(offsets[-1])


def fit_hct(folder: Path, words: list[str], sweeps: int, repeats: int) -> tuple[float, float]:
    """Return the median seconds of the sweeps alone, and of the whole call."""
    from gensim_ext import EncodedCorpus, HCTModel
    from gensim_ext.hct.backends.cpu.sampler import CPUSampler

    def fit(documents: EncodedCorpus) -> tuple[float, float]:
        options: dict[str, Any] = {"iterations": sweeps, "workers": WORKERS, "device": "cpu"}
        with stopwatch({"sweeps": (CPUSampler, "sweep")}) as seconds:
            total, _ = timed(lambda: HCTModel(documents, 100, words, **options))
        return seconds["sweeps"], total

    tokens = np.memmap(folder / "tokens", np.int32, "r")
    corpus = EncodedCorpus(tokens, np.load(folder / "offsets.npy"))
    fit(corpus.slice(0, 100))  # Compiles the kernels, if not yet cached.
    alone, whole = zip(*(fit(corpus) for _ in range(repeats)), strict=True)
    return statistics.median(alone), statistics.median(whole)


def sweep_rates(data_dir: Path, folder: Path, tokens: float, sweeps: int) -> None:
    from gensim_ext import encode_corpus
    from spacy_sensetopic.evaluation import corpora

    news, dictionary = encode_corpus(*corpora.standard_tokens(corpora.load_news(data_dir)[0]))
    words = [dictionary[index] for index in range(len(dictionary))]
    drawn = np.random.default_rng(0).choice(
        len(news), int(2 * tokens * len(news) / news.offsets[-1])
    )
    enough = np.searchsorted(np.diff(news.offsets)[drawn].cumsum(), tokens) + 1
    rows, figures = [], []
    for name, chosen, repeats in (
        ("news", np.arange(len(news)), 5),
        ("resampled", drawn[:enough], 1),
    ):
        size = write_corpus(news, chosen, folder)
        (alone, whole), peak = in_new_process(fit_hct, folder, words, sweeps, repeats)
        figures.append((size, size * sweeps / alone, peak.resident))
        values = (size / 1e6, figures[-1][1] / 1e6, whole, peak.private / 1e9, peak.resident / 1e9)
        rows.append([name, *(f"{value:.2f}" for value in values)])
    (few, small_rate, less), (many, rate, more) = figures
    print(f"HCT, K = 100, the first {sweeps} sweeps: {rate / small_rate:.0%} of the rate on news.")
    print(
        f"Each further token takes {(more - less) / (many - few):.1f} bytes, its mapped id too.\n"
    )
    speed = ["Million tokens", "Million tokens swept/s", "Whole call, s"]
    print_table(["Corpus", *speed, "Peak private memory, GB", "With mapped files, GB"], rows)


def main() -> None:
    arguments = parser(__doc__, ["fit", "sweeps"])
    arguments.add_argument("--documents", type=int, help="fit: use only so many of mixed")
    arguments.add_argument("--times", type=int, default=10, help="fit: the large corpus's size")
    arguments.add_argument("--tokens", type=float, default=1e8, help="sweeps: the large corpus")
    arguments.add_argument("--sweeps", type=int, default=10)
    chosen = arguments.parse_args()
    print(machine(), "\n")
    with tempfile.TemporaryDirectory() as folder:
        if "fit" in chosen.only:
            whole_fit(chosen.data_dir, Path(folder), chosen.documents, chosen.times)
        if "sweeps" in chosen.only:
            sweep_rates(chosen.data_dir, Path(folder), chosen.tokens, chosen.sweeps)


if __name__ == "__main__":
    main()
