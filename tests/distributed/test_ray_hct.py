"""HCT on two nodes must give the local model, bit for bit, whatever happens to its actors."""

import os
import subprocess
import sys

import pytest
from gensim.corpora import Dictionary
from ray_support import add_node, addresses, kill_node, node_processes, planted, processes
from training_hooks import before_each_round

from gensim_ext import ClusterError, ClusterRequest, HCTModel
from gensim_ext.runtime import cluster as cluster_module

pytest.importorskip("ray")
from gensim_ext.hct.distributed import sampler, team

pytestmark = pytest.mark.usefixtures("cluster")
DOCUMENTS = planted()
SETTINGS = {"iterations": 4, "alpha": "auto", "device": "cpu"}


def saved(model):
    return model.to_bundle().to_bytes()


def fit(corpus=DOCUMENTS, **options):
    return HCTModel(corpus, 5, **SETTINGS | options)


def kill_one(cluster):
    processes(cluster, "ray::ShardActor")[-1].kill()


def test_two_actors_on_two_nodes_give_the_local_model(cluster, monkeypatch, tmp_path, caplog):
    caplog.set_level("INFO", "gensim_ext")
    nodes, seen = set(), set()

    def look(call, _):
        if call == 20:
            actors = set(processes(cluster, "ray::ShardActor"))
            nodes.update(n for n in cluster.list_all_nodes() if actors & set(node_processes(n)))
            seen.update(addresses(cluster))

    with before_each_round(look):
        model = fit(iterations=12, distributed=True, actors=2)  # α is learned in the tenth.
    assert saved(model) == saved(fit(iterations=12))
    assert len(nodes) == 2
    assert caplog.text.count("on 2 CPU threads of node 127.0.0.1") == 2
    assert "127.0.0.1" in seen and seen <= {"127.0.0.1", "::1"}
    assert not processes(cluster, "dashboard.py")

    model.save(tmp_path / "model")
    monkeypatch.setitem(sys.modules, "ray", None)
    loaded = HCTModel.load(tmp_path / "model")
    assert loaded[DOCUMENTS[0]] == model[DOCUMENTS[0]]
    loaded.update(DOCUMENTS[:20], iterations=1)


def test_plain_lda_on_bags_with_three_actors_and_two_slices(monkeypatch):
    monkeypatch.setattr(team, "_ROUND_OBJECTS", 6)
    words = Dictionary(DOCUMENTS)
    words.add_documents([map(str, range(300))])  # With a table this large, both slices get cells.
    bags = [[*words.doc2bow(document), (300 + n % 90, 1)] for n, document in enumerate(DOCUMENTS)]
    options = {"corpus": bags, "id2word": words, "context": "none"}
    assert saved(fit(**options, distributed=True, actors=3)) == saved(fit(**options))


def test_an_update_with_more_actors_than_documents():
    local, remote = fit(), fit().configure(distributed=True, actors=4)
    for model in (local, remote):
        model.update([DOCUMENTS[0] * 20, ["new", "words", "new"]], iterations=2)
    assert saved(remote) == saved(local)


def test_an_actor_killed_midway_without_a_checkpoint_folder(cluster, monkeypatch, caplog):
    """The paper's context has μ to restore too."""

    def disturb(call, _):
        monkeypatch.setattr(sampler, "SNAPSHOT_SECONDS", 1e9)
        if call == 16 * 3 + 5:
            kill_one(cluster)

    monkeypatch.setattr(sampler, "SNAPSHOT_SECONDS", 0)  # One snapshot, after the first sweep.
    with before_each_round(disturb):
        model = fit(context="paper", distributed=True, actors=2)
    assert "from the last checkpoint, 2 sweeps back" in caplog.text
    assert saved(model) == saved(fit(context="paper"))


def test_a_node_dies_and_the_smaller_cluster_finishes(cluster, tmp_path):
    sizes = []

    def disturb(call, actors):
        sizes.append(actors)
        if call == 16 + 2:
            kill_node(cluster, next(iter(cluster.worker_nodes)))

    try:
        with before_each_round(disturb):
            model = fit(distributed=True, actors=3, checkpoint=tmp_path / "checkpoint")
    finally:
        if not cluster.worker_nodes:
            add_node(cluster, 2)
    assert (sizes[0], sizes[-1]) == (3, 2)
    assert saved(model) == saved(fit())


def test_actors_that_keep_dying_end_the_run_and_it_resumes_locally(cluster, monkeypatch, tmp_path):
    def disturb(call, _):
        if call >= 16 * 2 and call % 16 == 0:
            kill_one(cluster)

    monkeypatch.setattr(sampler, "MAX_RESTARTS", 1)
    with before_each_round(disturb), pytest.raises(ClusterError, match="died 2 times"):
        fit(distributed=True, actors=1, checkpoint=tmp_path / "checkpoint")
    assert any((tmp_path / "checkpoint").iterdir())
    assert saved(fit(checkpoint=tmp_path / "checkpoint")) == saved(fit())


@pytest.mark.parametrize(
    ("options", "message"),
    [({"actors": 5}, "has room for 4"), ({"device": "cuda"}, r"1 GPU\).* has room for 0")],
)
def test_too_small_a_cluster_is_an_error(options, message):
    with pytest.raises(ClusterError, match=message):
        fit(distributed=True, **options)


def test_a_busy_cluster_is_an_error_not_a_hang(monkeypatch):
    with ClusterRequest(actors=4).reserve():
        monkeypatch.setattr(cluster_module, "WAIT_SECONDS", 0.5)
        with pytest.raises(ClusterError, match="no room free"):
            fit(distributed=True)


def test_the_autoscalers_record_is_read(monkeypatch):
    from ray._private.state import state
    from ray.core.generated.autoscaler_pb2 import ClusterConfig

    assert cluster_module._nodes()[1] == []
    kinds = [{"resources": {"CPU": 8}, "max_count": 2}, {"resources": {"CPU": 4, "GPU": 1}}]
    monkeypatch.setattr(
        state, "get_cluster_config", lambda: ClusterConfig(node_group_configs=kinds)
    )
    assert cluster_module._nodes()[1] == [(8, 0), (8, 0)]
    monkeypatch.setattr(cluster_module, "GROWTH_SECONDS", 0.1)
    with pytest.raises(ClusterError, match=r"2 × \{'CPU': 8\} within 0.1 seconds"):
        fit(distributed=True, actors=2)


def test_a_refused_token_is_an_error_and_starts_no_local_cluster():
    script = "from gensim_ext import connect_ray; connect_ray()"
    wrong = os.environ | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": "wrong"}
    done = subprocess.run([sys.executable, "-c", script], env=wrong, capture_output=True, text=True)
    assert "ClusterError: Cannot join" in done.stderr and "token" in done.stderr.splitlines()[-1]
    assert "Found no Ray cluster" not in done.stderr
