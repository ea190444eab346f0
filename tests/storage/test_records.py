"""A dataclass saves itself, and its private parts stay out of what is saved."""

import threading
from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np
import pytest
from scipy import sparse

from gensim_ext import Bundle, ModelFileError
from gensim_ext.storage.records import Array, Length, Record, Sparse


@dataclass(frozen=True, eq=False)
class Quotes(Record):
    texts: Annotated[list[str], Length("G")]
    tokens: Annotated[np.ndarray, Array(np.int32, None)]


@dataclass(frozen=True, eq=False)
class Groups(Record):
    names: Annotated[list[str], Length("G")]
    starts: Annotated[np.ndarray, Array(np.int64, "G+1", low=0, below="V")]
    counts: Annotated[sparse.csr_array, Sparse(np.float32, "G", "V")]
    spans: list[tuple[int, int]]
    private: Quotes | None = None
    cache: dict = field(default_factory=dict, compare=False)


GROUPS = Groups(
    ["a", "b"],
    np.array([0, 1, 3]),
    sparse.csr_array(np.eye(2, 4)),
    [(1, 2)],
    Quotes(["secret one", "secret two"], np.array([7, 8, 9])),
    {"unsaved": object()},
)


def test_a_record_comes_back_and_its_private_part_only_when_joined():
    outer = Bundle("outer")
    outer.add("groups", GROUPS.to_bundle())
    data, text = outer.to_bytes(), outer.split()[1].to_bytes()
    assert b"secret" not in data and b"private" not in data
    public = Bundle.from_bytes(data, "outer")
    found = Groups.from_bundle(public.part("groups"), V=4)
    assert (found.names, found.spans, found.private) == (["a", "b"], [(1, 2)], None)
    assert found.starts.tolist() == [0, 1, 3] and (found.counts != GROUPS.counts).nnz == 0
    whole = Groups.from_bundle(public.joined(Bundle.from_bytes(text, "text")).part("groups"), V=4)
    assert whole.private.texts == GROUPS.private.texts and whole.private.tokens.sum() == 24


@pytest.mark.parametrize(
    "wrong",
    [
        {"names": ["a"]},
        {"starts": np.array([0, 1, 4])},
        {"starts": np.array([0, -1, 3])},
        {"counts": sparse.csr_array((2, 5))},
        {"private": Quotes(["one"], np.zeros(0))},
    ],
)
def test_sizes_and_ranges_are_checked_across_fields(wrong):
    with pytest.raises(ModelFileError, match="damaged"):
        Groups.from_bundle(replace(GROUPS, **wrong).to_bundle(), V=4)


def test_saves_at_once_take_turns_and_a_reader_always_finds_a_whole_model(tmp_path):
    def bundle(number):
        return Bundle("test", {"n": number}, {f"a{i}": np.full(9, number + i) for i in range(6)})

    def save(first):
        for number in range(first, first + 100, 10):
            bundle(number).save(tmp_path)

    bundle(0).save(tmp_path)
    writers = [threading.Thread(target=save, args=[first]) for first in (1000, 2000, 3000)]
    for writer in writers:
        writer.start()
    while any(writer.is_alive() for writer in writers):
        found = Bundle.load(tmp_path, "test")
        assert found.arrays["a5"][0] == found.meta["n"] + 5
    assert Bundle.load(tmp_path, "test").meta["n"] % 1000 == 90
    assert len(list(tmp_path.iterdir())) == 7
