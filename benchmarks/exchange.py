"""The bytes that distributed HCT exchanges, and what they imply for a large cluster.

python benchmarks/exchange.py --data-dir DATA [--only measure project]

`measure` fits news on two actors of a two-node Ray cluster on this machine. `project` needs no Ray:
it times each part of one round of a 10-billion-token corpus on one core, and adds the parts up.
"""

import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np
from common import machine, parser, print_table

from gensim_ext import EncodedCorpus, HCTModel, encode_corpus
from gensim_ext.hct import training
from gensim_ext.hct.backends import CPU
from gensim_ext.hct.distributed.changes import Ledger
from gensim_ext.hct.schedule import Shard, count_rounds, sweep_key
from spacy_sensetopic.evaluation import corpora

TOPICS = 100
# What the projection assumes.
TOKENS = 10**10
CORES = 16
BYTES_PER_SECOND = 10e9 / 8
CALL_SECONDS, ROUND_TRIP_SECONDS = 0.0005, 0.005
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
    size, table = len(corpus.tokens) / count_rounds(len(corpus.tokens)), model.word_topic_counts
    print(
        f"news, K = {TOPICS}: {size:,.0f} tokens a round, {table.nbytes / 1e6:.1f} MB of counts\n"
    )
    shown = {str(number): traffic[number - 1] for number in (1, 10, 30, len(traffic))}
    rows = [
        [name, f"{up / 2e3:,.0f}", f"{down / 1e3:,.0f}", f"{(up + 2 * down) / size:.1f}"]
        for name, (up, down) in (shown | {"Mean": np.mean(traffic, axis=0)}).items()
    ]
    print_table(
        ["Sweep", "From each actor, kB", "To each actor, kB", "In all, bytes a token"], rows
    )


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
    sampler, ledger = CPU.sampler(shard, counts, rule, 1, 1), Ledger(*counts.shape)
    # A round is as many independent passes over news as give it the right number of tokens.
    passes, sampling = [], 0.0
    for number in range(max(1, round(TOKENS / rounds / len(start)))):
        shard.assignments[:] = start
        sampler.begin_sweep(sweep_key(1, number), alpha)
        seconds, moves = on_one_core(sampler.sample_round, 0)
        passes.append(moves)
        sampling += seconds
    moves, scale = np.concatenate(passes), TOKENS / rounds / (len(passes) * len(start))
    del passes
    for size in (1, 10**6):  # Compiles the kernels, if not yet cached.
        ledger.merge([ledger.net_moves(moves[:size])]).rows(TOPICS)
    sampler.apply(np.zeros((0, 3), np.int32))

    rows = []
    for nodes in (1, 2, 4, 8, 16, 32, 64):
        netting, parts = zip(
            *(on_one_core(ledger.net_moves, part) for part in np.array_split(moves, nodes)),
            strict=True,
        )
        merging, merged = on_one_core(ledger.merge, parts)
        merging += on_one_core(merged.add_to, counts.copy())[0]
        applying, _ = on_one_core(lambda changes: sampler.apply(changes.rows(TOPICS)), merged)
        up = sum(part.nbytes for part in parts)
        on_actors = (sampling / CORES + sum(netting)) * scale / nodes + applying
        network = (up + nodes * merged.nbytes) / BYTES_PER_SECOND
        network += ROUND_TRIP_SECONDS + nodes * CALL_SECONDS
        sweep = rounds * (on_actors + merging + network)
        sizes = [f"{size / 1e6:.1f}" for size in (up / nodes, merged.nbytes)]
        times = [f"{1000 * seconds:.0f}" for seconds in (on_actors, merging, network)]
        rows.append([nodes, *sizes, *times, f"{sweep:.0f}"])
    print(f"Projection for {TOKENS:,} tokens, in {rounds} rounds a sweep, on {CORES}-core nodes.")
    print(
        f"Measured: {1e9 * sampling * scale * rounds / TOKENS:.0f} ns a token on one core, and "
        f"{len(moves) * scale * rounds / TOKENS:.0%} of the tokens move.\n"
    )
    sizes = ["From each, MB", "To each, MB"]
    print_table(["Nodes", *sizes, "Actors, ms", "Driver, ms", "Network, ms", "Sweep, s"], rows)


def main() -> None:
    chosen = parser(__doc__, ["measure", "project"]).parse_args()
    print(machine(), "\n")
    news = encode_corpus(*corpora.standard_tokens(corpora.load_news(chosen.data_dir)[0]))
    for part in (measure, project):
        if part.__name__ in chosen.only:
            part(*news)


if __name__ == "__main__":
    main()
