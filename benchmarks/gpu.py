"""The GPU checks, then the GPU against the CPU in the same run, all on generated documents.

python benchmarks/gpu.py [--only kernels hct fit jtw] [--tokens N] [--topics K ...] [--minutes M]

It runs from a checkout that is not installed. Every part needs NumPy, SciPy, numba and tqdm, and is
skipped if it lacks a package in `NEEDS`. The exit status is 0 only if checks ran and all passed.
"""

import argparse
import re
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from common import machine, timed

sys.path.insert(0, str(ROOT := Path(__file__).resolve().parents[1]))

from gensim_ext import EncodedCorpus, resolve_workers
from gensim_ext.hct import settings
from gensim_ext.hct.backends import CPU, select_backend
from gensim_ext.hct.backends.base import Backend, Sampler
from gensim_ext.hct.backends.cuda.device import GPU, current_device
from gensim_ext.hct.backends.cuda.opening import make_backend
from gensim_ext.hct.backends.cuda.selfcheck import find_fault
from gensim_ext.hct.likelihood import word_log_likelihood
from gensim_ext.hct.rule import CONTEXTS, Rule
from gensim_ext.hct.schedule import Shard, count_rounds, sweep_key
from gensim_ext.hct.start import first_counts
from gensim_ext.runtime.vectors import unit

Check = tuple[str, str | None]
"""What was checked, and the fault or None."""

NEEDS = {
    "kernels": ("cupy",),
    "hct": ("cupy",),
    "fit": ("cupy", "gensim"),
    "jtw": ("gensim", "sklearn", "Stemmer", "pydantic", "torch"),
    "teacher": ("spacy", "torch", "transformers"),
}
EDGE_LENGTHS = (0, 1, 2, 31, 32, 33, 64, 0)
PLANTED_TOPICS = 50
FILLERS = 200
PASSAGE_WORDS = 100
LEAST_COSINE = 0.9
"""Between a teacher in float32 and in int8. DistilBERT has 0.96."""
TIMED_SWEEPS = 3
TOLERANCE = 0.03
"""The share by which two chains' log-likelihoods, or two trainings' losses, may differ."""
LEAST_TOKENS = 3500
"""On so many, two seeds' likelihoods differ by 1% (one SD), and on fewer by more."""


def generate(tokens: int, words: int, spread: float) -> EncodedCorpus:
    """Return documents of log-normal length (median 100), each from four Zipfian topics."""
    random = np.random.default_rng(0)
    ends = np.cumsum(np.ceil(random.lognormal(4.6, spread, tokens // 50 + 1)), dtype=np.int64)
    offsets = np.concatenate([[0], ends[ends < tokens], [tokens]])
    corpus = EncodedCorpus(np.empty(tokens, np.int32), offsets)
    vocabularies = np.array([random.permutation(words) for _ in range(PLANTED_TOPICS)])
    for batch in corpus.batches(1 << 22):
        size, documents = len(batch.tokens), np.arange(len(batch))
        chosen = random.integers(PLANTED_TOPICS, size=(len(batch), 4))
        passages = random.integers(4, size=size // 8 + 1).repeat(8)[:size]
        topics = chosen[documents.repeat(np.diff(batch.offsets)), passages]
        batch.tokens[:] = vocabularies[topics, (words ** random.random(size)).astype(int) - 1]
    return corpus


def default_rule(context: str) -> Rule:
    return Rule(
        context=context,
        window=5,
        eta=settings.DEFAULT_ETA,
        gamma=settings.DEFAULT_GAMMA,
        strength=settings.HYBRID_STRENGTH if context == "hybrid" else 0.0,
        inference_steps=settings.INFERENCE_STEPS,
    )


class Chain:
    """Random first topics for a corpus, from which samplers start."""

    def __init__(self, corpus: EncodedCorpus, shape: tuple[int, int], context: str) -> None:
        size = len(corpus.tokens)
        topics = np.random.default_rng(1).integers(shape[1], size=size, dtype=np.uint16)
        weights = np.full(size if context == "paper" else 0, 0.5, np.float32)
        self.shard, self.shape = Shard(corpus, topics, weights), shape
        self.rule, self.alpha = default_rule(context), np.full(shape[1], 0.1)

    def open(self, backend: Backend, *, copy: bool = True) -> Sampler:
        shard, counts = self.shard, np.zeros(self.shape, np.int32)
        if copy:
            shard = replace(
                shard, assignments=shard.assignments.copy(), weights=shard.weights.copy()
            )
        rounds = count_rounds(len(shard.assignments))
        workers = resolve_workers(None)
        counts = first_counts(shard, counts, None, workers)
        return backend.sampler(shard, counts, self.rule, rounds, workers)

    def sweep(self, sampler: Sampler, numbers: range) -> np.ndarray:
        """Return the counts after these sweeps. Asking for them waits for the device."""
        for number in numbers:
            sampler.sweep(sweep_key(0, number), self.alpha)
        return sampler.counts()

    def run(self, backend: Backend, sweeps: int, *, copy: bool = True) -> np.ndarray:
        with self.open(backend, copy=copy) as sampler:
            counts = self.sweep(sampler, range(sweeps))
            sampler.sync()
        return counts

    def speed(self, backend: Backend, first_sweep: int) -> float:
        """Return the tokens sampled a second, after one sweep that is not timed."""
        with self.open(backend) as sampler:
            self.sweep(sampler, range(first_sweep, first_sweep + 1))
            numbers = range(first_sweep + 1, first_sweep + 1 + TIMED_SWEEPS)
            seconds, _ = timed(partial(self.sweep, sampler, numbers))
        return TIMED_SWEEPS * len(self.shard.assignments) / seconds


def differ(gpu: float, cpu: float) -> str | None:
    close = abs(gpu - cpu) <= TOLERANCE * abs(cpu)
    return None if close else f"{gpu:.4f} on the GPU and {cpu:.4f} on the CPU"


def compare(work: str, gpu: float, cpu: float) -> None:
    print(f"      {work}: GPU {gpu:,.0f} tokens/s, CPU {cpu:,.0f} tokens/s, ratio {gpu / cpu:.2f}")


def kernels(options: argparse.Namespace) -> Iterator[Check]:
    """Steps against the dense reference, and whole runs against each other and the CPU's."""
    small = min(options.tokens // 32, 500_000)
    for topics in options.topics:
        gpu = GPU(current_device(), topics)
        backend = make_backend(gpu)
        for window in (1, 40):
            fault = find_fault(backend, topics, (*EDGE_LENGTHS, min(small, 3000)), window)
            yield f"{gpu.name}, K = {topics}, window {window}: one step", fault
    topics, words = options.topics[0], min(options.words, 5000)
    corpus, gpu = generate(small, words, options.spread), GPU(current_device(), topics)
    for context in CONTEXTS:
        chain = Chain(corpus, (words, topics), context)
        counts = chain.run(make_backend(gpu), options.sweeps)
        # With no memory for the corpus, every round passes through the device.
        for name, memory in (("a second run", None), ("a run in shards", 0)):
            changed = np.count_nonzero(
                chain.run(make_backend(gpu, memory), options.sweeps) != counts
            )
            yield f"{context}: {name} is identical", f"{changed} counts differ" if changed else None
        large = generate(max(small, LEAST_TOKENS), words, options.spread)
        chain = Chain(large, (words, topics), context)
        tables = (chain.run(backend, options.sweeps) for backend in (make_backend(gpu), CPU))
        scores = [word_log_likelihood(table, chain.rule.eta) for table in tables]
        yield f"{context}: the log-likelihood is the CPU's", differ(*scores)


def hct(options: argparse.Namespace) -> Iterator[Check]:
    """Both back ends go on from one burnt-in state, since the CPU's kernel gains from sparsity."""
    corpus = generate(options.tokens, options.words, options.spread)
    for topics in options.topics:
        backend = select_backend("cuda", topics)
        chain = Chain(corpus, (options.words, topics), "hybrid")
        counts = chain.run(backend, options.sweeps, copy=False)
        intact = (counts.sum(axis=1) == corpus.word_counts(options.words)).all() & (
            counts >= 0
        ).all()
        yield f"K = {topics}: every token is counted once", None if intact else "the sums are wrong"
        speeds = [chain.speed(each, options.sweeps) for each in (backend, CPU)]
        compare(f"HCT sampling, K = {topics}", *speeds)


def mismatch(found: Sequence[np.ndarray], wanted: Sequence[np.ndarray]) -> str | None:
    error = np.max([np.abs(a - b).max() for a, b in zip(found, wanted, strict=True)])
    return None if error < 5e-3 else f"they differ by up to {error:.2g}"


def fit(options: argparse.Namespace) -> Iterator[Check]:
    """`HCTModel` from end to end, so that the work that stays on the host counts."""
    from gensim_ext import HCTModel

    corpus = generate(max(options.tokens // 8, LEAST_TOKENS), options.words, options.spread)
    words, size = {i: f"w{i}" for i in range(options.words)}, len(corpus.tokens)
    make, runs = partial(HCTModel, corpus, options.topics[0], words), []
    for device in ("cuda", "cpu"):
        make(iterations=1, device=device)
        runs.append(timed(partial(make, iterations=options.sweeps, device=device)))
    scores = (model.trace[-1][1] for _, model in runs)
    yield "HCTModel: the log-likelihood is the CPU's", differ(*scores)
    compare("HCTModel, whole fit", *(size / seconds for seconds, _ in runs))


def jtw(options: argparse.Namespace) -> Iterator[Check]:
    """The default encoder, which reads fillers too: whole fits, and encoding with its transfer."""
    from gensim_ext import HCTModel
    from spacy_sensetopic.jtw import JTWModel

    corpus = generate(options.tokens // 32, options.words, options.spread)
    words, size = {i: f"w{i}" for i in range(options.words)}, len(corpus.tokens)
    topics = HCTModel(corpus, options.topics[0], words, iterations=options.sweeps, device="cpu")
    # As in English, every other token is a filler, and most of those are the common ones.
    ranks = (FILLERS ** np.random.default_rng(2).random(size)).astype(np.int32) - 1
    tokens = np.column_stack([corpus.tokens, options.words + ranks]).ravel()
    text, fillers = EncodedCorpus(tokens, 2 * corpus.offsets), [f"f{i}" for i in range(FILLERS)]
    make, runs = partial(JTWModel, hct=topics, fillers=fillers), []
    for device in (options.torch_device, "cpu"):
        make(next(text.batches(1 << 14)), device=device, max_steps=2)  # Compiles, and starts torch.
        runs.append(timed(partial(make, text, device=device)))
    trained, name = runs[0][1], f"JTW on {options.torch_device}"
    yield f"{name}: the loss is the CPU's", differ(*(m.history[-1]["loss"] for _, m in runs))
    compare(f"{name}, whole fit", *(size / seconds for seconds, _ in runs))

    sample, runs = next(text.batches(1 << 18)), []
    for model in (trained, JTWModel.from_bundle(trained.to_bundle(), device="cpu")):
        model.encode(sample)
        runs.append(timed(partial(model.encode, sample)))
    yield f"{name}: encoding is the CPU's", mismatch(*(found.arrays() for _, found in runs))
    compare(f"{name}, encoding", *(len(sample.tokens) / seconds for seconds, _ in runs))


def teacher(options: argparse.Namespace) -> Iterator[Check]:
    """The senses' teacher reads this project's docs. On a CPU it computes in int8."""
    from spacy_sensetopic.encoders.teacher import Passage, load_teacher

    text = " ".join(page.read_text("utf-8") for page in sorted(ROOT.glob("docs/*.md")))
    words = re.findall(r"[A-Za-z]+|[.,]", text)[: max(options.tokens // 4096, PASSAGE_WORDS)]
    parts = (words[start : start + PASSAGE_WORDS] for start in range(0, len(words), PASSAGE_WORDS))
    passages, runs = [Passage(p, [True] * len(p), np.arange(len(p))) for p in parts], []
    for device in (options.torch_device, "cpu"):
        runs.append(timed(partial(load_teacher(options.teacher, "en", device).read, passages)))
    name, (found, wanted) = f"The teacher on {options.torch_device}", (unit(s) for _, s in runs)
    cosine = (found * wanted).sum(axis=1).mean()
    fault = None if cosine > LEAST_COSINE else f"their mean cosine is {cosine:.3f}"
    yield f"{name}: its vectors are the CPU's", fault
    compare(f"{name}, reading", *(len(words) / seconds for seconds, _ in runs))


def run(part: Callable[..., Iterator[Check]], options: argparse.Namespace) -> Iterator[Check]:
    """Yield the part's checks, or none if it must be skipped."""
    name = part.__name__
    if missing := [package for package in NEEDS[name] if find_spec(package) is None]:
        print(f"skip  {name}: it needs {' and '.join(missing)}. docs/gpu.md says what to install.")
        return
    try:
        for topics in options.topics if "cupy" in NEEDS[name] else ():
            select_backend("cuda", topics)  # Its error says what is missing.
        yield from part(options)
    except (RuntimeError, MemoryError, ValueError) as error:
        yield f"{name} could not run", str(error)


@contextmanager
def time_limit(minutes: float) -> Iterator[None]:
    """Raise TimeoutError in the block after so long, where the system has an alarm."""

    def ring(*_: object) -> None:
        raise TimeoutError

    if not hasattr(signal, "SIGALRM"):
        yield
        return
    earlier = (
        signal.signal(signal.SIGALRM, ring),
        signal.setitimer(signal.ITIMER_REAL, 60 * minutes),
    )
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *earlier[1])
        signal.signal(signal.SIGALRM, earlier[0])


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=list(NEEDS), default=list(NEEDS))
    parser.add_argument("--tokens", type=int, default=1 << 26, help="the timed corpus's size")
    parser.add_argument("--words", type=int, default=30_000, help="the vocabulary's size")
    parser.add_argument("--spread", type=float, default=0.7, help="SD of log(document length)")
    parser.add_argument("--topics", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--sweeps", type=int, default=60, help="sweeps before a comparison")
    parser.add_argument("--torch-device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--teacher", default="auto", help="a masked language model, or its folder")
    parser.add_argument("--minutes", type=float, default=7.5, help="stop after so long")
    options = parser.parse_args(arguments)
    if not 0 < options.minutes < 1e6:
        parser.error("--minutes must be above 0 and below a million")
    if not 0 <= options.spread <= 5:
        parser.error("--spread must be from 0 to 5")
    if options.tokens < 1000 or options.words < 10 or min(options.sweeps, *options.topics) < 1:
        parser.error("it needs at least 1,000 tokens, 10 words, one topic and one sweep")
    print(f"{machine()}; {resolve_workers(None)} CPU workers")
    checks = failures = 0
    try:
        with time_limit(options.minutes):
            for part in (kernels, jtw, teacher, fit, hct):  # The longest is last.
                for name, fault in run(part, options) if part.__name__ in options.only else ():
                    print(f"FAIL  {name}: {fault}" if fault else f"ok    {name}", flush=True)
                    checks, failures = checks + 1, failures + (fault is not None)
    except TimeoutError:
        print(f"Stopped in {part.__name__}. Raise --minutes or lower --tokens for the rest.")
        return 1
    if failures or not checks:
        print(f"Failed checks: {failures}. Disregard the speeds." if checks else "No check ran.")
        return 1
    print(f"All {checks} checks passed.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
