"""Whole sweeps: the schedule, shards and device memory."""

import logging

import numpy as np
import pytest
from cuda_cases import backend_for, copy_of, count, make_rule, make_shard, run

from gensim_ext.hct.backends import CPU
from gensim_ext.hct.backends.cuda.rounds import Round
from gensim_ext.hct.schedule import sweep_key

LENGTHS = [0, 1, 40, 3, 0, 0, 90, 17, 33, 2, 64, 0, 5, 70, 1, 0, 28]
ALPHA = np.full(7, 0.3)


def assert_same(first, second):
    for a, b in zip(first, second, strict=True):
        np.testing.assert_array_equal(a, b)


@pytest.mark.parametrize("context", ["hybrid", "paper"])
def test_the_order_of_blocks_and_lanes_changes_nothing(cupy, context):
    shard, results = make_shard(LENGTHS, 100), []
    for cupy.seed in range(3):
        results.append(run(backend_for(100), shard, make_rule(context), 100))
    assert (results[0][0] != shard.assignments).any()
    assert_same(results[0], results[1])
    assert_same(results[0], results[2])


@pytest.mark.parametrize("limit", ["memory", "limit"])
@pytest.mark.parametrize("context", ["hybrid", "paper"])
def test_a_corpus_larger_than_the_device_gives_the_same_chain(cupy, caplog, context, limit):
    shard, rule = make_shard([60, 0, 35, 1, 50] * 16, 2), make_rule(context)
    whole = run(backend_for(2), shard, rule, 2, rounds=16, sweeps=1)
    assert cupy.used == 0
    setattr(cupy, limit, cupy.peak - 4000)
    with caplog.at_level(logging.INFO):
        assert_same(run(backend_for(2), shard, rule, 2, rounds=16, sweeps=1), whole)
    assert "of the corpus's 16 shards" in caplog.text
    assert "holds 0 of" not in caplog.text
    assert_same(run(backend_for(2, memory=0), shard, rule, 2, rounds=16, sweeps=1), whole)


@pytest.mark.parametrize("context", ["hybrid", "paper"])
@pytest.mark.parametrize("parts", [3, 20])
def test_shards_that_exchange_their_moves_give_the_same_chain(cupy, context, parts):
    shard, rule, backend = make_shard(LENGTHS, 7), make_rule(context), backend_for(7)
    whole, shard = run(backend, shard, rule, 7), copy_of(shard)
    samplers = [backend.sampler(part, count(shard, 7), rule, 5, 1) for part in shard.split(parts)]
    for sweep in range(2):
        for sampler in samplers:
            sampler.begin_sweep(sweep_key(0, sweep), ALPHA)
        for number in range(5):
            moves = np.concatenate([sampler.sample_round(number) for sampler in samplers])
            assert moves.dtype == np.int32
            changes = [(w, k, d) for w, old, new in moves for k, d in ((old, -1), (new, 1))]
            for sampler in samplers:
                sampler.apply(np.array(changes, np.int32).reshape(-1, 3))
    for sampler in samplers:
        sampler.sync()
        sampler.apply(np.empty((0, 3), np.int32))
        assert (sampler.counts() == whole[2]).all()
    assert_same((shard.assignments, shard.weights), whole[:2])
    usage = np.concatenate([sampler.topic_usage() for sampler in samplers])
    assert usage.dtype == np.int64
    assert usage[:, 2].sum() == whole[3][:, 2].sum()


def test_topic_usage_equals_the_cpus(cupy):
    shard = make_shard([*LENGTHS, 510, 512, 2000, 2000], 2)
    found, wanted = (run(b, shard, make_rule("none"), 2, sweeps=0) for b in (backend_for(2), CPU))
    assert found[3][:, 1].max() > 256
    assert_same(found, wanted)


@pytest.mark.parametrize("context", ["hybrid", "paper"])
def test_a_sweep_copies_nothing_but_alpha(cupy, context):
    shard = make_shard(LENGTHS, 7)
    with backend_for(7).sampler(shard, count(shard, 7), make_rule(context), 5, 1) as sampler:
        cupy.copies.clear()
        for sweep in range(2):
            sampler.sweep(sweep_key(0, sweep), ALPHA)
        assert cupy.copies == [4 * len(ALPHA)] * 2


def test_long_documents_start_first(cupy):
    backend, shard = backend_for(7), make_shard(LENGTHS, 7)
    packed = Round(shard, 0, 2, weighted=False).upload(backend.sampler.keywords["gpu"])
    assert np.diff(packed.offsets.values).tolist() == [90, 64, 40, 33, 28, 5, 1]


def test_a_full_device_gives_the_remedy(cupy):
    cupy.memory = 100
    with pytest.raises(MemoryError, match=r"GPU's memory is full.*set device to 'cpu'"):
        run(backend_for(7), make_shard(LENGTHS, 7), make_rule("none"), 7)
