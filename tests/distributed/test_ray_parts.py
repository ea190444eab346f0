"""What can be checked without a cluster."""

import os
import shutil
import socket
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import spacy
from ray_support import planted

from gensim_ext import ClusterError, ClusterRequest, HCTModel, connect_ray
from gensim_ext.hct.distributed.changes import ChangeNetter
from gensim_ext.runtime import local_cluster
from spacy_sensetopic.jtw import JTWModel


@pytest.mark.parametrize("size", [0, 1, 12, 50, 5000])
def test_changes_are_the_nonzero_sums_of_the_moves(size):
    rng = np.random.default_rng(size)
    moves = rng.integers([400, 6, 6], size=(size, 3), dtype=np.int32)
    expected = Counter((word, new) for word, _, new in moves.tolist())
    expected.subtract((word, old) for word, old, _ in moves.tolist())
    netter = ChangeNetter(400, 6)
    parts = [netter.net_moves(part).split(2) for part in np.array_split(moves, 3)]
    merged = [netter.merge(column) for column in zip(*parts, strict=True)]
    rows = [row for changes in merged for row in changes.rows(6).tolist()]
    assert sorted(rows) == sorted([*cell, n] for cell, n in expected.items() if n)
    assert sum(changes.nbytes for changes in merged) == 5 * len(rows)
    assert size < 50 or all(len(changes.cells) for changes in merged)


@pytest.mark.parametrize("size", [127, 128, 32_767, 32_768])
def test_a_large_difference_gets_a_wider_type(size):
    changes = ChangeNetter(3, 4).net_moves(np.tile(np.int32([2, 0, 3]), (size, 1)))
    assert changes.rows(4).tolist() == [[2, 0, -size], [2, 3, size]]


@pytest.mark.parametrize(
    ("wanted", "nodes", "placement"),
    [
        ({}, [(0, 0), (8, 0), (8, 0)], (2, 8, 0)),
        ({}, [(0, 0), (8, 0), (16, 0)], (3, 8, 0)),
        ({}, [(2, 0), (64, 0), (64, 0)], (2, 64, 0)),
        ({"device": "auto"}, [(16, 0)] * 8 + [(16, 1)], (9, 16, 0)),
        ({"device": "auto"}, [(0, 0), (4, 0), (16, 1), (16, 1)], (2, 16, 1)),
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


@pytest.mark.parametrize(
    ("wanted", "living", "possible", "plan"),
    [
        ({}, [], [(16, 0)] * 10, ((1, 16, 0), True)),
        ({}, [(16, 0)] * 2, [(16, 0)] * 10, ((2, 16, 0), False)),
        ({"actors": 8}, [(16, 0)], [(16, 0)] * 10, ((8, 16, 0), True)),
        ({"actors": 2}, [(16, 0)] * 3, [(16, 0)] * 10, ((2, 16, 0), False)),
        ({"device": "cuda"}, [(16, 0)], [(16, 0)] * 10 + [(8, 1)] * 4, ((1, 8, 1), True)),
        ({"actors": 3, "workers": 4}, [], [], ((3, 4, 0), True)),
    ],
)
def test_an_autoscaling_cluster_is_asked_for_nodes(wanted, living, possible, plan):
    assert ClusterRequest(**wanted).choose([(0, 0), *living], possible) == plan


def test_a_local_cluster_leaves_no_trace_and_starts_no_dashboard(monkeypatch, caplog):
    """The dashboard's process would contact metadata servers, so here it cannot be started."""
    ray, started = pytest.importorskip("ray"), []
    monkeypatch.setattr(
        ray._private.services, "start_ray_process", lambda *a, **_: started.append(a)
    )
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    before = dict(os.environ), ray._private.ray_constants.ENABLE_RAY_CLUSTER
    with local_cluster.loopback_only():
        assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
        port, unused = local_cluster.NODE_OPTIONS["dashboard_port"], ["unused"] * 6
        result = ray._private.services.start_api_server(
            False, False, "127.0.0.1", *unused, port=port
        )
    assert (result, started, caplog.text) == ((None, None), [], "")
    assert (dict(os.environ), ray._private.ray_constants.ENABLE_RAY_CLUSTER) == before


def test_a_local_encoder_travels_to_the_workers(monkeypatch, tmp_path):
    pytest.importorskip("ray")
    from spacy_sensetopic.cli import ray_encoders

    for name in ("config.json", "sub/weights", ".git/history"):
        (tmp_path / "encoder" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "encoder" / name).write_text(name)
    nlp, block = spacy.blank("en"), {"@misc": "sensetopic.HFEncoder.v1", "layer": 2}
    for name, encoder in (("local", str(tmp_path / "encoder")), ("hub", "some/model")):
        config = {"prefix": name, "encoder": block | {"name": encoder}}
        nlp.add_pipe("sense_topics", name, config=config)
    monkeypatch.setattr(ray_encoders, "ray", SimpleNamespace(put=bytes, get=bytes))
    packed, config = ray_encoders.pack_encoders(nlp), nlp.config.copy()
    shutil.rmtree(tmp_path / "encoder")
    ray_encoders.unpack_encoders(packed, ray_encoders.configured(config), tmp_path / "worker")
    local, hub = (config["components"][name]["encoder"] for name in ("local", "hub"))
    files = {path.read_text() for path in Path(local["name"]).rglob("*") if path.is_file()}
    assert files == {"config.json", "sub/weights"} and Path(local["name"], "sub/weights").exists()
    assert (local["layer"], hub["name"]) == (2, "some/model")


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
