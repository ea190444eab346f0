"""Real processes and threads."""

import json
import logging
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import spacy
from planted_texts import doc_values, texts

needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="Forking is safe only on Linux.")


@pytest.mark.parametrize("method", [pytest.param("fork", marks=needs_fork), "spawn"])
def test_n_process_matches_one_process_after_a_fit(make_nlp, monkeypatch, method):
    monkeypatch.setattr("spacy.language.mp", multiprocessing.get_context(method))
    nlp, pipe = make_nlp(workers=2)
    pipe.fit(texts(60))
    batch = [*texts(9, seed=2), ""]
    expected = [doc_values(doc) for doc in nlp.pipe(batch)]
    assert [doc_values(doc) for doc in nlp.pipe(batch, n_process=2, batch_size=3)] == expected


def test_threads_match_one_thread(nlp, pipe):
    batches = [texts(10, seed=seed) for seed in range(8)]
    expected = [[doc_values(doc) for doc in nlp.pipe(batch)] for batch in batches]
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda batch: [doc_values(doc) for doc in nlp.pipe(batch)], batches)
        assert list(found) == expected


@needs_fork
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_fit_stopped_by_a_signal_resumes_to_the_same_model(
    pipe, make_nlp, tmp_path, caplog, stop
):
    _, resumed = make_nlp()
    context = multiprocessing.get_context("fork")
    midway = context.Event()

    def fit_until_stopped():
        replace = os.replace

        def replace_and_wait(source, target):
            replace(source, target)
            if Path(target).name == "model.json" and Path(target).is_relative_to(tmp_path / "hct"):
                midway.set()
                time.sleep(60)

        os.replace = replace_and_wait
        signal.signal(signal.SIGINT, signal.default_int_handler)
        resumed.fit(texts(), checkpoint=tmp_path)

    process = context.Process(target=fit_until_stopped, daemon=True)
    process.start()
    assert midway.wait(120)
    os.kill(process.pid, stop)
    process.join(30)
    assert process.exitcode not in (0, None)
    shards = {path: path.stat().st_mtime_ns for path in tmp_path.glob("tokens/**/*.npy")}
    with caplog.at_level(logging.INFO):
        resumed.fit(iter(texts()), checkpoint=tmp_path)
    assert "after sweep 1 of 30" in caplog.text
    # Nothing is tokenised twice.
    assert shards and shards == {path: path.stat().st_mtime_ns for path in shards}
    assert resumed.to_bytes() == pipe.to_bytes()


spacy.registry.misc("tests.Stopping.v1", func=lambda: sys.exit)


def test_finished_stages_are_not_trained_again(pipe, make_nlp, tmp_path):
    _, resumed = make_nlp()
    _, stopped = make_nlp(namer={"@misc": "tests.Stopping.v1"})  # Naming is the last stage.
    with pytest.raises(SystemExit):
        stopped.fit(texts(), checkpoint=tmp_path)
    written = {path: path.stat().st_mtime_ns for path in tmp_path.glob("[hj]*/**/model.json")}
    assert resumed.fit(texts(), checkpoint=tmp_path).to_bytes() == pipe.to_bytes()
    assert len(written) == 2 and written == {path: path.stat().st_mtime_ns for path in written}
    # The folder of a finished fit serves the next one.
    assert "rose" in resumed.fit(["rose hedge"], checkpoint=tmp_path).keyed_vectors()


def test_the_entry_point_is_light_and_needs_no_import_of_ours():
    script = """
import json, sys, spacy
before = set(sys.modules)
assert spacy.blank("xx").has_factory("sense_topics")
# The names that old pickles use are modules without a file.
print(json.dumps(sorted(n for n in set(sys.modules) - before if sys.modules[n].__spec__)))
"""
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    assert [name for name in loaded if name.startswith(("spacy_sensetopic", "gensim_ext"))] == [
        "gensim_ext",
        "gensim_ext.runtime",
        "gensim_ext.runtime.checks",
        "gensim_ext.runtime.devices",
        "gensim_ext.runtime.imports",
        "gensim_ext.runtime.lazy",
        "gensim_ext.runtime.settings",
        "spacy_sensetopic",
        "spacy_sensetopic.model",
        "spacy_sensetopic.model.attributes",
        "spacy_sensetopic.model.settings",
        "spacy_sensetopic.pipeline",
        "spacy_sensetopic.pipeline.factory",
    ]
    heavy = {"numba", "gensim", "sklearn", "scipy", "tqdm", "cupy", "ray"}
    assert heavy.isdisjoint(name.split(".")[0] for name in loaded)


# Each step hung once. The libraries are told to start more threads than the machine has cores.
_FORKS = """
import multiprocessing, threading, spacy
from planted_texts import CONFIG, texts
from threadpoolctl import threadpool_limits

nlp = spacy.blank("xx")
pipe = nlp.add_pipe("sense_topics", config=CONFIG | {"workers": 4, "vector_size": 100})
threadpool_limits(8)
pipe.fit(texts(60))

child = multiprocessing.get_context("fork").Process(target=pipe.fit, args=[texts(60)])
child.start()
child.join()
assert child.exitcode == 0
pipe.fit(texts(60))  # The parent's own thread pools have now been through a fork.

long_texts = [" ".join(texts(20))] * 40
for doc in nlp.pipe(long_texts, n_process=2, batch_size=4):
    break

done = threading.Event()
def serve():
    while not done.is_set():
        nlp(long_texts[0])
threading.Thread(target=serve).start()
try:
    for _ in range(5):
        assert len(list(nlp.pipe(texts(8), n_process=2, batch_size=2))) == 8
finally:
    done.set()
"""


@needs_fork
def test_nothing_hangs_across_a_fork():
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "8")
    with subprocess.Popen(
        [sys.executable, "-W", "ignore", "-c", _FORKS],
        cwd=os.path.dirname(__file__),
        env=os.environ | threads,
        start_new_session=True,
    ) as process:
        try:
            assert process.wait(400) == 0
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
