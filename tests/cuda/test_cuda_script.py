"""The command of the GPU checks, on the shim. Its speeds mean nothing there."""

import runpy
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from cuda_cases import plant

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "gpu.py"
SMALL = ["--tokens", "3500", "--words", "30", "--topics", "7", "--sweeps", "2"]

BARE = """
import runpy, sys

for name in "safetensors sklearn spacy thinc typer ray gensim".split():
    sys.modules[name] = None
# An editable install must not be what finds the package.
sys.meta_path[:] = [each for each in sys.meta_path if "editable" not in repr(each).lower()]
tests, benchmarks, *small = sys.argv[1:]
sys.path[:0] = [tests, benchmarks]
from cuda_standin import StandIn

sys.modules["cupy"] = StandIn()
main = runpy.run_path(f"{benchmarks}/gpu.py")["main"]
print("status", main(small))
del sys.modules["gensim"], sys.modules["sklearn"]
print("status", main([*small, "--only", "fit", "jtw", "--torch-device", "cpu"]))

from gensim_ext import require_memory

require_memory(1 << 27, "", "")
"""


@pytest.fixture
def main(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPT.parent)
    return runpy.run_path(SCRIPT)["main"]


def test_it_runs_from_a_checkout_with_few_packages(cupy, tmp_path):
    command = [sys.executable, "-c", BARE, Path(__file__).parent, SCRIPT.parent, *SMALL]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    without_gensim, with_gensim, _ = done.stdout.split("status 0\n")
    assert "skip  fit: it needs gensim." in without_gensim
    assert "skip  jtw: it needs gensim and sklearn." in without_gensim
    assert "HCT sampling, K = 7: GPU" in without_gensim
    assert without_gensim.endswith("All 12 checks passed.\n")
    assert "HCTModel, whole fit: GPU" in with_gensim
    assert "JTW on cpu, encoding: GPU" in with_gensim
    assert with_gensim.endswith("All 3 checks passed.\n")


def test_it_times_the_teacher(main, tmp_path, capsys):
    transformers = pytest.importorskip("transformers")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "a", "."]
    sizes = {"hidden_size": 16, "intermediate_size": 8, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes)
    transformers.BertForMaskedLM(config).save_pretrained(tmp_path)
    (tmp_path / "vocab.txt").write_text("\n".join(pieces))
    flags = [*SMALL, "--only", "teacher", "--torch-device", "cpu", "--teacher"]
    assert main([*flags, str(tmp_path)]) == 0
    assert "The teacher on cpu, reading: GPU" in capsys.readouterr().out


def test_it_fails_if_every_part_is_skipped(main, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert main([*SMALL, "--only", "kernels", "hct"]) == 1
    assert capsys.readouterr().out.endswith("to install.\nNo check ran.\n")


def test_it_stops_at_its_time_limit(main, monkeypatch, capsys):
    monkeypatch.setitem(main.__globals__, "run", lambda *_: signal.pause())
    assert main(["--minutes", "0.001"]) == 1
    assert "Stopped in kernels" in capsys.readouterr().out


def test_it_fails_on_a_bug_that_the_self_check_is_too_small_for(cupy, main, capsys):
    cupy.edit = plant("mine > window ? topics", "mine > window && mine < 72 ? topics")
    assert main([*SMALL, "--only", "kernels"]) == 1
    assert "FAIL  host shim, K = 7, window 40: one step" in capsys.readouterr().out


def test_without_a_gpu_it_gives_the_remedy(cupy, main, capsys):
    cupy.devices = 0
    assert main([*SMALL, "--only", "kernels"]) == 1
    assert "nvidia-smi" in capsys.readouterr().out
