"""How each stage's time and memory grow with the corpus. It needs Linux.

python benchmarks/scale.py --data-dir DATA [--only 1.6 16 100]

The sizes are millions of words of Wikipedia. The data has 16, so the texts beyond those each join
halves of two passages, and add no word to the vocabulary. Each fit has a process of its own, with
one worker. The temporary folder ($TMPDIR) needs 2 GB, and should be on a disk.
"""

import json
import multiprocessing
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from itertools import islice
from pathlib import Path

import numpy as np
from common import machine, parser, print_table

SAMPLE_SECONDS = 0.05
STAGES = {
    "spacy_sensetopic.corpus": "Tokens and vocabulary",
    "gensim_ext.hct": "HCT",
    "spacy_sensetopic.jtw": "JTW",
    "spacy_sensetopic.senses": "Senses",
    "spacy_sensetopic.themes": "Themes",
}
REST, WHOLE = "The summary and the rest", "The whole fit"


def present_stage() -> str:
    """The stage whose package the fit called first, on any thread."""
    stage = REST
    for top in sys._current_frames().values():
        frame = top
        while frame is not None:
            package = ".".join(frame.f_globals.get("__name__", "").split(".")[:2])
            stage, frame = STAGES.get(package, stage), frame.f_back  # type: ignore[assignment]
    return stage


def private_bytes() -> int:
    """It leaves out mapped files, which the system can drop at any time."""
    return 1024 * int(re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def fit(path: Path) -> tuple[Counter[str], Counter[str]]:
    """Return each stage's CPU seconds and peak memory."""
    import spacy

    def run(documents: int | None) -> None:
        pipe = spacy.blank("en").add_pipe("sense_topics", config={"workers": 1, "device": "cpu"})
        with path.open(encoding="ascii") as file:
            pipe.fit(map(json.loads, islice(file, documents)))  # type: ignore[attr-defined]

    run(100)  # Imports and compiling are no part of the growth.
    seconds, peaks, before = Counter[str](), Counter[str](), time.process_time()
    with ThreadPoolExecutor(1) as pool:
        fitting = pool.submit(run, None)
        while not wait([fitting], SAMPLE_SECONDS).done:
            stage, size, now = present_stage(), private_bytes(), time.process_time()
            for name in (stage, WHOLE):
                seconds[name] += now - before  # type: ignore[assignment]
                peaks[name] = max(peaks[name], size)
            before = now
        fitting.result()
    return seconds, peaks


def texts(passages: list[str], words: float) -> Iterator[str]:
    """The first passages, and then halves of two: a fit reads copies of a text only once."""
    random, real = np.random.default_rng(0), iter(passages)
    while words > 0:
        if (text := next(real, None)) is None:
            first, second = (passages[i].split() for i in random.integers(len(passages), size=2))
            text = " ".join(first[: len(first) // 2] + second[len(second) // 2 :])
        words -= len(text.split())
        yield text


def main() -> None:
    from spacy_sensetopic.evaluation.sense_sets import load_wikipedia

    options = parser(__doc__, ["1.6", "16", "100"]).parse_args()
    print(machine(), "\n", flush=True)
    passages, runs = load_wikipedia(options.data_dir, None), []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "texts.jsonl")
        for millions in options.only:
            with path.open("w", encoding="ascii") as file:
                file.writelines(
                    json.dumps(t) + "\n" for t in texts(passages, 1e6 * float(millions))
                )
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                runs.append(pool.submit(fit, path).result())
    rows = [
        [
            stage,
            *(f"{seconds[stage]:.0f} s, {peaks[stage] / 1e9:.1f} GB" for seconds, peaks in runs),
        ]
        for stage in (*STAGES.values(), REST, WHOLE)
    ]
    print_table(["CPU time and peak memory", *(f"{n} million words" for n in options.only)], rows)


if __name__ == "__main__":
    main()
