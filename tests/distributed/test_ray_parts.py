"""What can be checked without a cluster."""

import socket
import sys
from collections import Counter

import numpy as np
import pytest
from ray_support import planted

from gensim_ext import ClusterError, ClusterRequest, EncodedCorpus, HCTModel, connect_ray
from gensim_ext.hct.distributed.changes import Ledger
from spacy_sensetopic.jtw import JTWModel


@pytest.mark.parametrize("size", [0, 1, 12, 50, 5000])
def test_changes_are_the_nonzero_sums_of_the_moves(size):
    rng = np.random.default_rng(size)
    moves = rng.integers([40, 6, 6], size=(size, 3), dtype=np.int32)
    expected = Counter((word, new) for word, _, new in moves.tolist())
    expected.subtract((word, old) for word, old, _ in moves.tolist())
    ledger = Ledger(40, 6)
    changes = ledger.merge([ledger.net_moves(part) for part in np.array_split(moves, 3)])
    assert sorted(changes.rows(6).tolist()) == sorted([*c, n] for c, n in expected.items() if n)
    assert changes.nbytes == 5 * len(changes.cells)


@pytest.mark.parametrize("size", [127, 128, 32_767, 32_768])
def test_a_large_difference_gets_a_wider_type(size):
    changes = Ledger(3, 4).net_moves(np.tile(np.int32([2, 0, 3]), (size, 1)))
    assert changes.rows(4).tolist() == [[2, 0, -size], [2, 3, size]]


@pytest.mark.parametrize(
    ("wanted", "nodes", "placement"),
    [
        ({}, [(0, 0), (8, 0), (16, 0)], (2, 8, 0)),
        ({"actors": 4}, [(8, 0), (16, 0)], (4, 5, 0)),
        ({"actors": 2, "workers": 3}, [(8, 0), (8, 0)], (2, 3, 0)),
        ({"actors": 2, "workers": 64}, [(8, 0), (8, 0)], (2, 8, 0)),
        ({"device": "auto"}, [(8, 0), (8, 0)], (2, 8, 0)),
        ({"device": "auto"}, [(8, 0), (8, 4)], (4, 2, 1)),
        ({"device": "auto", "actors": 8}, [(8, 0), (8, 4)], (8, 2, 0)),
        ({"device": "cpu"}, [(8, 4)], (1, 8, 0)),
        ({"device": "cuda", "actors": 2}, [(8, 1), (8, 1)], (2, 8, 1)),
    ],
)
def test_a_request_is_fitted_to_the_nodes(wanted, nodes, placement):
    assert ClusterRequest(**wanted).fit(nodes) == placement


def test_a_cluster_without_cpus_is_an_error_even_for_a_shrinking_run():
    with pytest.raises(ClusterError, match="has room for 0"):
        ClusterRequest().fit([(0, 0)], shrink=True)


@pytest.mark.parametrize("model", [HCTModel, JTWModel])
def test_a_missing_extra_is_reported_before_the_corpus_is_read(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    corpus = iter(planted())
    with pytest.raises(ImportError, match=r"pip install '.\[ray\]'"):
        model(corpus, 5, distributed=True)
    assert len(list(corpus)) == 300


def test_a_wrong_address_is_an_error_at_once(monkeypatch):
    monkeypatch.setattr(pytest.importorskip("ray"), "is_initialized", lambda: False)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ClusterError, match="Nothing answers"):
            connect_ray(address)
        for wrong in (f"ray://{address}", "127.0.0.1", "127.0.0.1:port"):
            with pytest.raises(ValueError, match="HOST:PORT"):
                connect_ray(wrong)


def test_jtw_workers_get_equal_parts_that_keep_the_document_bounds():
    pytest.importorskip("ray")
    from spacy_sensetopic.jtw.distributed.driver import divide
    from spacy_sensetopic.jtw.sample import TrainingSample

    corpus = EncodedCorpus(np.arange(9, dtype=np.int32), np.int64([0, 3, 4, 8, 9]))
    parts = divide(TrainingSample(corpus, np.arange(9)[:, None]), 3)
    documents = [[document.tolist() for document in part.corpus] for part in parts]
    assert documents == [[[0, 1, 2]], [[3], [4, 5]], [[6, 7], [8]]]
    assert [part.inputs[0, 0] for part in parts] == [0, 3, 6]
