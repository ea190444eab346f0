"""Planted documents, and a view of the test cluster's own processes."""

from contextlib import suppress
from ipaddress import ip_address

import numpy as np
import psutil


def planted(count=300, seed=0, prefix="w"):
    """Documents of very different lengths, some empty, each on two of five topics."""
    rng = np.random.default_rng(seed)
    documents = []
    for _ in range(count):
        topics = rng.choice(rng.choice(5, 2), int(rng.exponential(40)))
        documents.append([f"{prefix}{20 * topic + rng.integers(26)}" for topic in topics])
    return documents


def processes(cluster, title=""):
    """The cluster's processes whose command line has `title`."""
    found = []
    for node in cluster.list_all_nodes():
        for (started,) in node.all_processes.values():
            root = psutil.Process(started.process.pid)
            for process in [root, *root.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    if title in " ".join(process.cmdline()):
                        found.append(process)
    return found


def addresses(cluster):
    """Every address that the cluster listens on or is connected to."""
    found = set()
    for process in processes(cluster):
        with suppress(psutil.NoSuchProcess):
            for connection in process.net_connections("inet"):
                found.update(ip_address(end.ip) for end in connection[3:5] if end)
    return {str(getattr(address, "ipv4_mapped", None) or address) for address in found}
