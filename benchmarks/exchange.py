"""Ray nodes that share only a slow link, and what a large cluster would do.

python benchmarks/exchange.py --data-dir DATA [--only project faults] [--sentence-encoder FOLDER]

It needs Linux, root and iproute2. It runs in network namespaces of its own, with no route out.
`project` measures a round's latency and bytes, times each part of one round of a 10-billion-token
corpus on one core, and adds the parts up. `faults` cuts a node's link during `train`, and another's
during `annotate`, and compares the results with one machine's.
"""

import json
import logging
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from common import machine, parser, print_table
from gpu import Chain
from namespaces import MEGABITS, Network, isolated_cluster

from gensim_ext import EncodedCorpus, HCTModel, encode_corpus
from gensim_ext.hct.backends import CPU
from gensim_ext.hct.distributed.changes import ChangeNetter, Changes
from gensim_ext.hct.distributed.team import count_slices
from gensim_ext.hct.schedule import count_rounds, sweep_key
from spacy_sensetopic.evaluation import corpora

TOPICS = 100
TYPICAL_SWEEP = 30
# What the projection assumes.
TOKENS = 10**10
CORES = 16
BYTES_PER_SECOND = 10e9 / 8


@contextmanager
def at_reviews(action: Callable[[int], None]) -> Iterator[None]:
    """Call `action(sweep)` whenever HCT logs its likelihood, which is every ten sweeps."""

    def watch(record: Any) -> bool:
        action(record.args[0])
        return False

    logger = logging.getLogger("gensim_ext.hct.training")
    logger.setLevel(logging.INFO)
    logger.addFilter(watch)
    try:
        yield
    finally:
        logger.removeFilter(watch)


def typical_round(network: Network, corpus: EncodedCorpus, words: Any, actors: int) -> np.ndarray:
    """Return a round's seconds, and the bytes that cross a node's link, near `TYPICAL_SWEEP`."""
    readings = {}
    options = {"device": "cpu", "iterations": 40, "workers": 1}
    with at_reviews(lambda sweep: readings.update({sweep: [time.monotonic(), network.traffic()]})):
        remote = HCTModel(corpus, TOPICS, words, distributed=True, actors=actors, **options)
    local = HCTModel(corpus, TOPICS, words, **options)
    assert remote.to_bundle().to_bytes() == local.to_bundle().to_bytes()
    # Ten sweeps also send the counts to the driver once, for the likelihood.
    spent = np.subtract(readings[TYPICAL_SWEEP], readings[TYPICAL_SWEEP - 10])
    return spent / (10 * count_rounds(len(corpus.tokens))) / [1, min(actors, len(network.nodes))]


def on_one_core(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    began = time.process_time()
    result = work(*arguments)
    return time.process_time() - began, result


def project(network: Network, data_dir: Path) -> None:
    corpus, words = encode_corpus(*corpora.standard_tokens(corpora.load_news(data_dir)[0]))
    # On so few tokens, a round is all latency. An actor fetches twice as many objects as there are
    # actors, and three nodes on one machine say little about how that grows, so it counts in full.
    tiny = EncodedCorpus(np.arange(600, dtype=np.int32) % 100, np.arange(0, 601, 5))
    latency = typical_round(network, tiny, range(100), 3)[0]
    seconds, wire = typical_round(network, corpus, words, 3)

    chain = Chain(corpus, (len(words), TOPICS), "hybrid")
    counts, shard = chain.run(CPU, TYPICAL_SWEEP - 5, copy=False), chain.shard
    start, rounds = shard.assignments.copy(), count_rounds(TOKENS)
    sampler, netter = CPU.sampler(shard, counts, chain.rule, 1, 1), ChangeNetter(*counts.shape)

    def net(part: np.ndarray, slices: int) -> list[Changes]:
        changes = netter.net_moves(part)
        return [changes] if slices == 1 else changes.split(slices)

    def apply(merged: Sequence[Changes]) -> None:
        for changes in merged:
            sampler.apply(changes.rows(TOPICS))

    def exchange(moves: np.ndarray, nodes: int) -> tuple[float, float]:
        """The seconds on one thread, and the bytes that the busiest node fetches and sends."""
        slices = count_slices(nodes)
        netted = (on_one_core(net, part, slices) for part in np.array_split(moves, nodes))
        netting, parts = zip(*netted, strict=True)
        columns = list(zip(*parts, strict=True))
        merging, merged = zip(*(on_one_core(netter.merge, c) for c in columns), strict=True)
        # It merges a slice: it fetches that of each actor, and sends the result to each.
        gathered = max(sum(part.nbytes for part in column) for column in columns)
        spread = nodes * max(changes.nbytes for changes in merged)
        serial = np.mean(netting) + max(merging) + on_one_core(apply, merged)[0]
        return serial, (gathered + spread) * (nodes - 1) / nodes

    # A round is as many independent passes over news as give it the right number of tokens.
    passes, sampling = [], 0.0
    for number in range(round(TOKENS / rounds / len(start))):
        shard.assignments[:] = start
        sampler.begin_sweep(sweep_key(1, number), chain.alpha)
        spent, moves = on_one_core(sampler.sample_round, 0)
        passes.append(moves)
        sampling += spent
    # A link's counters hold both directions: the node also sends its parts, and fetches the slices.
    payload = 2 * exchange(passes[0][:: count_rounds(len(start))].copy(), 3)[1]
    moves, tokens, rows = np.concatenate(passes), len(passes) * len(start), []
    for nodes in (1, 8, 16, 32, 64):
        serial, traffic = exchange(moves, nodes)
        traffic *= wire / payload
        waiting = traffic / BYTES_PER_SECOND + latency * (nodes + count_slices(nodes)) / 6
        times = sampling / CORES / nodes, serial, waiting
        sweep = sum(times) * TOKENS / tokens
        totals = [f"{100 * sweep / 60:.0f}", f"{100 * sweep * nodes / 3600:.1f}"]
        rows.append([nodes, f"{traffic / 1e6:.0f}", *(f"{1000 * t:.0f}" for t in times), *totals])
    print(
        f"Three nodes on {MEGABITS} Mbit/s links give one machine's model. An empty round takes "
        f"{1000 * latency:.0f} ms. One of news takes {1000 * seconds:.0f} ms, and "
        f"{wire / 1e3:,.0f} kB cross a node's link, which is {wire / payload:.2f} times its "
        f"changes. Sampling takes {1e9 * sampling / tokens:.0f} ns a token, and "
        f"{len(moves) / tokens:.0%} of them move.\n\n"
        f"Projection for {TOKENS:,} tokens, in {rounds} rounds a sweep, on {CORES}-core nodes:\n"
    )
    a_round = ["Busiest node, MB a round", "Sampling, ms", "On one thread, ms", "Network, ms"]
    print_table(["Nodes", *a_round, "100 sweeps, minutes", "Node-hours"], rows)


def faults(network: Network, data_dir: Path, sentence_encoder: Path | None) -> None:
    from spacy_sensetopic.cli import main as command

    def run(*arguments: Any) -> None:
        began = time.monotonic()
        try:
            command(list(map(str, arguments)))
        except SystemExit as stop:
            assert not stop.code, arguments
        print(f"That took {time.monotonic() - began:.0f} s.\n", flush=True)

    folder, flags = network.private, ["--workers", 1]
    texts, on_ray = folder / "texts.jsonl", ["--ray", network.address]
    posts = [json.dumps({"text": text[:300]}) for text in corpora.load_news(data_dir)[0][::4]]
    texts.write_text("\n".join(posts[::8]))
    if sentence_encoder:
        flags += ["--sentence-encoder", shutil.copytree(sentence_encoder, folder / "encoder")]
    with at_reviews(lambda sweep: network.cut(0) if sweep == TYPICAL_SWEEP else None):
        run("train", texts, "--output", folder / "remote", *flags, *on_ray)
    run("train", texts, "--output", folder / "local", *flags)
    saved = [
        (folder / name / "sense_topics/model.json").read_bytes() for name in ("remote", "local")
    ]
    assert len(network.nodes) == 2 and saved[0] == saved[1]
    print("`train` lost a node, and gave one machine's model.", flush=True)

    texts.write_text("\n".join(posts[::3]))
    with network.cut_after_an_answer(1):
        run("annotate", folder / "remote", texts, "--output", folder / "ray.jsonl", *on_ray)
    run("annotate", folder / "remote", texts, "--output", folder / "local.jsonl")
    assert len(network.nodes) == 1
    assert (folder / "ray.jsonl").read_bytes() == (folder / "local.jsonl").read_bytes()
    print("`annotate` lost a node, and wrote one machine's file.")


def main() -> None:
    arguments = parser(__doc__, ["project", "faults"])
    arguments.add_argument("--sentence-encoder", type=Path, help="a folder that no node can see")
    options = arguments.parse_args()
    with isolated_cluster(nodes=3) as network:
        print(machine(), "\n", flush=True)
        if "project" in options.only:
            project(network, options.data_dir)
        if "faults" in options.only:
            faults(network, options.data_dir, options.sentence_encoder)


if __name__ == "__main__":
    main()
