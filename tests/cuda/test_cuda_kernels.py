"""The .cu source, run on the host through the real launcher, against the plain equations."""

from dataclasses import replace

import numpy as np
import pytest
from cuda_cases import (
    SELF_COUNTED,
    backend_for,
    copy_of,
    count,
    make_rule,
    make_shard,
    plant,
)
from cuda_standin import CUDARuntimeError

from gensim_ext.hct.backends.cuda.device import GPU
from gensim_ext.hct.backends.cuda.selfcheck import find_fault
from gensim_ext.hct.equations import conditional
from gensim_ext.hct.rule import CONTEXTS
from gensim_ext.hct.schedule import sweep_key
from gensim_ext.runtime.primitives import uniform

LENGTHS = [0, 1, 2, 32, 0, 33, 75]


def assert_step_follows_the_equations(num_topics, rule, ordered=True, lengths=LENGTHS):
    """Each topic must be the one that the CPU's random number selects from the dense conditional.

    The kernel lays the topics out lane by lane: 0, 32, 64, ..., 1, 33, ...
    """
    before = replace(make_shard(lengths, num_topics, ordered), first_token=3 << 32)
    after, counts, key = copy_of(before), count(before, num_topics), sweep_key(5, 1)
    alpha = np.random.default_rng(0).uniform(1, 9, num_topics) / num_topics
    with backend_for(num_topics).sampler(after, counts.copy(), rule, 1, 1) as sampler:
        sampler.sweep(key, alpha)
        sampler.sync()
        assert (sampler.counts() == count(after, num_topics)).all()
    order = [k for lane in range(32) for k in range(lane, num_topics, 32)]
    for document in range(len(lengths)):
        old, new = before.slice(document, document + 1), after.slice(document, document + 1)
        words, topics = old.corpus.tokens, old.assignments.copy()
        for i, drawn in enumerate(new.assignments):
            p, mu = conditional(rule, alpha, counts, (words, topics), i, old.weights[i], ordered)
            through = np.cumsum(p[order])[order.index(drawn)]
            number = uniform(key, old.first_token + i)
            assert through - p[drawn] - 1e-6 < number < through + 1e-6, "a wrong draw"
            if rule.context == "paper":
                assert new.weights[i] == pytest.approx(mu[drawn], rel=1e-4)
            topics[i] = drawn


@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize("context", CONTEXTS)
@pytest.mark.parametrize("num_topics", [1, 7, 32, 100, 1000, 1024])
def test_a_step_equals_the_dense_reference(cupy, num_topics, context, ordered):
    assert_step_follows_the_equations(num_topics, make_rule(context), ordered)


@pytest.mark.parametrize("context", ["hybrid", "paper"])
@pytest.mark.parametrize("window", [1, 30, 31, 32, 33, 10_000])
def test_windows_reach_across_tiles(cupy, context, window):
    assert_step_follows_the_equations(7, make_rule(context, window), lengths=[101])


def test_very_long_documents(cupy):
    """Long enough for a topic's uses to leave the table of common counts."""
    assert find_fault(backend_for(7), 7, [2100, 0, 1]) is None


def test_a_planted_bug_fails_the_step_test(cupy):
    cupy.edit = plant(*SELF_COUNTED)
    with pytest.raises(AssertionError, match="a wrong draw"):
        assert_step_follows_the_equations(7, make_rule("hybrid"))


def test_the_shim_catches_what_a_device_would_not_report(cupy):
    source = """
    #define KERNEL extern "C" void
KERNEL diverge(int* out) { if (threadIdx.x < 5) out[0] = __shfl_sync(~0u, 1, 0); }
KERNEL overrun(int* out) { out[threadIdx.x] = 0; }
KERNEL overindex(int* out) { __shared__ int table[31]; out[0] = table[threadIdx.x]; }
KERNEL mistype(float* out) {}
KERNEL race(int* out) { out[0] = threadIdx.x; }
    """
    module, out = cupy.RawModule(code=source, options=()), cupy.empty(31, np.int32)
    problems = {
        "diverge": "divergent collective",
        "overrun": "illegal address",
        "overindex": "illegal address or index",
        "mistype": "argument 0 has the wrong type",
    }
    for name, problem in problems.items():
        with pytest.raises(CUDARuntimeError, match=problem):
            module.get_function(name)((1,), (32,), (out,))
    winners = set()
    for _ in range(5):
        module.get_function("race")((1,), (32,), (out,))
        winners.add(out.values[0])
    assert len(winners) > 1


def test_the_launcher_refuses_an_array_of_another_type(cupy):
    gpu = GPU(0, 7)
    arguments = {"rows": 1, "counts": gpu.upload(np.zeros((2, 7), np.int32)), "num_topics": 7}
    for changes in (gpu.upload(np.zeros((1, 3), np.int64)), np.zeros((1, 3), np.int32)):
        with pytest.raises(TypeError, match="changes must be a device array of int32"):
            gpu.launch("apply_changes", 1, changes=changes, **arguments)


def test_a_table_may_have_more_cells_than_32_bits_can_index(cupy):
    gpu, word = GPU(0, 1024), (1 << 21) + 5
    try:
        counts = gpu.empty((word + 1, 1024), np.int32)  # Only the touched pages take memory.
    except OSError:
        pytest.skip("this system does not lend 8 GiB of addresses")
    arrays = {
        "counts": counts,
        "changes": gpu.upload(np.array([[word, 1000, 10**6], [word, 3, 1]], np.int32)),
        "offsets": gpu.upload(np.array([0, 1])),
        "origins": gpu.upload(np.zeros(1, np.int64)),
        "words": gpu.upload(np.array([word], np.int32)),
        "topics": gpu.upload(np.array([3], np.uint16)),
        "alpha": gpu.upload(np.ones(1024, np.float32)),
        "scales": gpu.upload(np.ones((4, 1024), np.float32)),
        "moves": gpu.empty((1, 3), np.int32),
        "used": gpu.upload(np.zeros(1, np.uint64)),
    }
    for kernel in ("apply_changes", "sample_hybrid", "apply_moves"):
        rule = vars(make_rule("hybrid"))
        gpu.launch(kernel, 1, rows=2, key=1, num_topics=1024, ordered=True, **rule, **arrays)
    assert counts.values[word, [3, 1000]].tolist() == [0, 10**6 + 1]
