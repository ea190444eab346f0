"""Progress bars leave multiprocessing alone."""

import subprocess
import sys

import pytest

FORK_BESIDE_A_BAR = """
import os, signal, threading
holding = threading.Event()

def hold():
    with progress().get_lock():
        holding.set()
        threading.Event().wait()

threading.Thread(target=hold, daemon=True).start()
holding.wait()
if not (child := os.fork()):
    signal.alarm(60)
    os._exit(sum(progress([0], disable=False)))
assert os.waitpid(child, 0)[1] == 0
os._exit(0)
"""


def run(script):
    first = "from gensim_ext import progress; list(progress([0], disable=False))\n"
    subprocess.run([sys.executable, "-c", first + script], check=True, timeout=120)


def test_the_start_method_can_be_chosen_after_a_bar():
    run("import multiprocessing; multiprocessing.set_start_method('spawn')")


@pytest.mark.skipif(sys.platform != "linux", reason="Forking is safe only on Linux.")
def test_a_child_that_is_forked_while_a_bar_is_drawn_has_its_own():
    run(FORK_BESIDE_A_BAR)
