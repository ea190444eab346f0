"""Planted documents, a test cluster, and a view of its own processes."""

import secrets
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from ipaddress import ip_address

import numpy as np
import psutil

from gensim_ext.runtime.local_cluster import NODE_OPTIONS, environment, loopback_only


def planted(count=300, seed=0, prefix="w"):
    """Documents of very different lengths, some empty, each on two of five topics."""
    rng = np.random.default_rng(seed)
    documents = []
    for _ in range(count):
        topics = rng.choice(rng.choice(5, 2), int(rng.exponential(40)))
        documents.append([f"{prefix}{20 * topic + rng.integers(26)}" for topic in topics])
    return documents


def node_processes(node):
    """The processes that one node started, with their children."""
    roots = [psutil.Process(started.process.pid) for (started,) in node.all_processes.values()]
    return [process for root in roots for process in [root, *root.children(recursive=True)]]


def processes(cluster, title=""):
    """The cluster's processes whose command line has `title`."""
    found = []
    for node in cluster.list_all_nodes():
        for process in node_processes(node):
            with suppress(psutil.NoSuchProcess):
                if title in " ".join(process.cmdline()):
                    found.append(process)
    return found


def kill(victims):
    """Return those that it killed. Ray may have ended an idle process since it was listed."""
    killed = []
    for process in victims:
        with suppress(psutil.NoSuchProcess):
            process.kill()
            killed.append(process)
    return killed


def kill_node(cluster, node):
    """End all of a node at once. After `remove_node` alone, its workers go on for a second."""
    kill(node_processes(node))
    cluster.remove_node(node, allow_graceful=False)


def addresses(cluster):
    """Every address that the cluster listens on or is connected to."""
    found = set()
    for process in processes(cluster):
        with suppress(psutil.NoSuchProcess):
            for connection in process.net_connections("inet"):
                found.update(ip_address(end.ip) for end in connection[3:5] if end)
    return {str(getattr(address, "ipv4_mapped", None) or address) for address in found}


@contextmanager
def rehearsal_cluster(nodes, cpus):
    """Run a cluster of several nodes on this machine, and join it."""
    import ray
    from ray.cluster_utils import Cluster

    with ExitStack() as stack:
        # Its own folder keeps `ray.init("auto")` elsewhere on the machine from being led here.
        folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        private = {"RAY_TMPDIR": folder, "RAY_AUTH_TOKEN": secrets.token_hex()}
        # Ray lowers its workers' priority, and on a busy machine they would then hardly run.
        stack.enter_context(environment(**private, RAY_worker_niceness="0"))
        stack.enter_context(loopback_only())
        cluster = Cluster()
        stack.callback(cluster.shutdown)
        for _ in range(nodes):
            add_node(cluster, cpus)
        stack.callback(ray.shutdown)
        ray.init(cluster.address, logging_level="ERROR", log_to_driver=False)
        yield cluster


def add_node(cluster, cpus, gpus=0):
    """Start one more node of a `rehearsal_cluster`."""
    return cluster.add_node(
        num_cpus=cpus, num_gpus=gpus, node_ip_address="127.0.0.1", no_monitor=True, **NODE_OPTIONS
    )
