import errno
import gc
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from gensim_ext import Bundle
from gensim_ext.storage.scratch import ScratchFolder
from spacy_sensetopic.writers import atomic_file

WRITER = """
import sys
from pathlib import Path
from spacy_sensetopic.writers import atomic_file
with atomic_file(Path(sys.argv[1])) as file:
    file.write(b"half")
    print(flush=True)
    sys.stdin.read()
"""


def test_a_scratch_folder_goes_with_its_owner(tmp_path):
    kept, dropped = ScratchFolder(tmp_path), ScratchFolder(tmp_path)
    assert len(os.listdir(tmp_path)) == 2
    del dropped
    gc.collect()
    assert list(tmp_path.iterdir()) == [kept.path]
    with kept as folder:
        (folder / "a").touch()
    assert not os.listdir(tmp_path)


def test_the_next_write_clears_what_a_killed_one_left_but_not_a_live_ones(tmp_path):
    command = [sys.executable, "-c", WRITER, tmp_path / "a.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        with atomic_file(tmp_path / "b.csv"):
            pass
        assert len(list(tmp_path.glob("*/.a.csv.*"))) == 1
        writer.kill()
    with atomic_file(tmp_path / "b.csv"):
        pass
    assert os.listdir(tmp_path) == ["b.csv"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_saving_arrays_on_a_full_disk_says_so_and_where(tmp_path, monkeypatch):
    def full(path, mode):
        return io.BufferedWriter(io.FileIO("/dev/full", "w"))

    monkeypatch.setattr(Path, "open", full)
    with pytest.raises(OSError, match=r"model.+counts") as caught:
        Bundle("hct", {}, {"counts": np.zeros(100_000)}).save(tmp_path / "model")
    assert caught.value.errno == errno.ENOSPC
