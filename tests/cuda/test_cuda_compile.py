"""NVRTC compiles the kernels for real architectures. `pytest -rP` shows their registers."""

import pytest

from gensim_ext.hct.backends import MAX_CUDA_TOPICS
from gensim_ext.hct.backends.cuda.source import read_signatures, read_source

pytest.importorskip("cuda.bindings.nvrtc")

from cuda_nvrtc import compile_cubin, resources


@pytest.mark.parametrize(
    ("architecture", "num_topics"),
    [("sm_75", 100), ("sm_80", 100), ("sm_90", 100), ("sm_90", MAX_CUDA_TOPICS)],
)
def test_the_kernels_compile_and_sample_from_registers(architecture, num_topics):
    cubin, log = compile_cubin(read_source(), num_topics, architecture)
    assert cubin and cubin.startswith(b"\x7fELF"), log
    assert "warning" not in log
    used = resources(log)
    print(*used.items(), sep="\n")
    assert used.keys() == read_signatures(read_source()).keys()
    assert used["sample_hybrid"]["local"] == 0


def test_a_mistake_is_reported_in_its_own_file():
    cubin, log = compile_cubin(read_source().replace("(i64)*used", "(i64)*unknown"), 1, "sm_90")
    assert cubin is None
    assert "counts.cu(" in log
