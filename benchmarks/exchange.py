"""The bytes that distributed HCT exchanges, and what they imply for a large cluster.

python benchmarks/exchange.py --data-dir DATA [--only measure project]

`measure` fits news on two actors of a two-node Ray cluster on this machine. `project` starts none:
it times each part of one round of a 10-billion-token corpus on one core, and adds the parts up.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any
from unittest import mock

import numpy as np
from common import machine, parser, print_table

from gensim_ext import EncodedCorpus, HCTModel, encode_corpus
from gensim_ext.hct import training
from gensim_ext.hct.backends import CPU
from gensim_ext.hct.distributed.changes import ChangeNetter, Changes
from gensim_ext.hct.distributed.team import count_slices
from gensim_ext.hct.schedule import Shard, count_rounds, sweep_key
from spacy_sensetopic.evaluation import corpora

TOPICS = 100
# What the projection assumes.
TOKENS = 10**10
CORES = 16
BYTES_PER_SECOND = 10e9 / 8
STEP_SECONDS = 0.005  # To start a task whose arguments are ready. A round has two in a row.
OBJECT_SECONDS = 0.0005  # To fetch one object, beside its bytes.
TYPICAL_SWEEP = 30


def measure(corpus: EncodedCorpus, dictionary: Any) -> None:
    from gensim_ext.hct.distributed.sampler import RaySampler
    from gensim_ext.runtime.local_cluster import rehearsal_cluster

    sweep, traffic = RaySampler.sweep, []

    def recorded(sampler: RaySampler, *arguments: Any) -> None:
        sweep(sampler, *arguments)
        traffic.append(np.mean(sampler.traffic, axis=0))

    with rehearsal_cluster(nodes=2, cpus=1), mock.patch.object(RaySampler, "sweep", recorded):
        model = HCTModel(corpus, TOPICS, dictionary, device="cpu", distributed=True, actors=2)
    tokens, table = len(corpus.tokens), model.word_topic_counts
    rounds = count_rounds(tokens)
    print(f"news, K = {TOPICS}: {tokens / rounds:,.0f} tokens a round, and ", end="")
    print(f"{table.nbytes / 1e6:.1f} MB of counts\n")
    shown = {str(number): traffic[number - 1] for number in (1, 10, len(traffic))}
    rows = [
        [name, *(f"{size / rounds / 1e3:,.0f}" for size in sizes)]
        for name, sizes in (shown | {"Mean": np.mean(traffic, axis=0)}).items()
    ]
    print_table(["Sweep", "An actor's own changes, kB a round", "The merged ones, kB"], rows)


def on_one_core(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    began = time.process_time()
    result = work(*arguments)
    return time.process_time() - began, result


def typical_state(corpus: EncodedCorpus, dictionary: Any) -> tuple[Shard, np.ndarray, Any, Any]:
    """Return the shard, counts, rule and α of a fit on news after `TYPICAL_SWEEP` sweeps."""
    with mock.patch.object(training, "_open_sampler", wraps=training._open_sampler) as opened:
        model = HCTModel(corpus, TOPICS, dictionary, iterations=TYPICAL_SWEEP, device="cpu")
    shard, counts, rule, _ = opened.call_args.args
    counts = np.zeros_like(counts)
    np.add.at(counts, (corpus.tokens, shard.assignments), 1)
    return shard, counts, rule, model.alpha


def project(corpus: EncodedCorpus, dictionary: Any) -> None:
    shard, counts, rule, alpha = typical_state(corpus, dictionary)
    start, rounds = shard.assignments.copy(), count_rounds(TOKENS)
    sampler, netter = CPU.sampler(shard, counts, rule, 1, 1), ChangeNetter(*counts.shape)
    # A round is as many independent passes over news as give it the right number of tokens.
    passes, sampling = [], 0.0
    for number in range(max(1, round(TOKENS / rounds / len(start)))):
        shard.assignments[:] = start
        sampler.begin_sweep(sweep_key(1, number), alpha)
        seconds, moves = on_one_core(sampler.sample_round, 0)
        passes.append(moves)
        sampling += seconds
    moves, tokens = np.concatenate(passes), len(passes) * len(start)
    del passes

    def net(part: np.ndarray, slices: int) -> list[Changes]:
        changes = netter.net_moves(part)
        return [changes] if slices == 1 else changes.split(slices)

    def apply(merged: Sequence[Changes]) -> None:
        for changes in merged:
            sampler.apply(changes.rows(TOPICS))

    apply([netter.merge(net(moves[:1000], 2))])  # Compiles the kernels, if not yet cached.
    rows = []
    for nodes in (1, 8, 16, 32, 64):
        slices = count_slices(nodes)
        netted = (on_one_core(net, part, slices) for part in np.array_split(moves, nodes))
        netting, parts = zip(*netted, strict=True)
        columns = list(zip(*parts, strict=True))
        merging, merged = zip(*(on_one_core(netter.merge, c) for c in columns), strict=True)
        serial = np.mean(netting) + max(merging) + on_one_core(apply, merged)[0]
        # The busiest node merges a slice: it fetches that of each actor, and sends it to each.
        gathered = max(sum(part.nbytes for part in column) for column in columns)
        spread = nodes * max(changes.nbytes for changes in merged)
        traffic = (gathered + spread) * (nodes - 1) / nodes
        network = traffic / BYTES_PER_SECOND + 2 * STEP_SECONDS + (nodes + slices) * OBJECT_SECONDS
        times = sampling / CORES / nodes, serial, network
        sweep = sum(times) * TOKENS / tokens
        totals = [f"{sweep:.1f}", f"{100 * sweep / 60:.0f}", f"{100 * sweep * nodes / 3600:.1f}"]
        rows.append([nodes, f"{traffic / 1e6:.0f}", *(f"{1000 * t:.0f}" for t in times), *totals])
    print(f"Projection for {TOKENS:,} tokens, in {rounds} rounds a sweep, on {CORES}-core nodes.")
    print(
        f"Measured: {1e9 * sampling / tokens:.0f} ns a token on one core, and "
        f"{len(moves) / tokens:.0%} of the tokens move.\n"
    )
    a_round = ["Busiest node, MB a round", "Sampling, ms", "On one thread, ms", "Network, ms"]
    print_table(["Nodes", *a_round, "A sweep, s", "100 sweeps, minutes", "Node-hours"], rows)


def main() -> None:
    chosen = parser(__doc__, ["measure", "project"]).parse_args()
    print(machine(), "\n")
    news = encode_corpus(*corpora.standard_tokens(corpora.load_news(chosen.data_dir)[0]))
    for part in (measure, project):
        if part.__name__ in chosen.only:
            part(*news)


if __name__ == "__main__":
    main()
