"""A Ray cluster on one machine, whose nodes each have a network and temporary folders of their own.

The head has no CPU to give. It reaches the nodes through a bridge, over links of a limited rate.
"""

import os
import secrets
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE, Popen, run

from gensim_ext.runtime.local_cluster import NODE_OPTIONS, environment, loopback_only

MEGABITS = 1000
_LIMIT = f"root tbf rate {MEGABITS}mbit burst 256kb latency 50ms"
_INSIDE = "SENSETOPIC_BENCHMARK_NAMESPACE"
_ANSWER_BYTES = 100_000
"""More than a node sends in a second while it has no result to return."""


def shell(*commands: str) -> None:
    for command in commands:
        run(command.split(), check=True)


@dataclass
class Network:
    """`private` is a folder that no node sees, and `nodes` are those that still have their link."""

    address: str
    private: Path
    nodes: set[int]

    def traffic(self, *nodes: int, sent_only: bool = False) -> int:
        """The bytes that have crossed the links of these nodes, or of all."""
        lines = (line.replace(":", " ") for line in Path("/proc/net/dev").read_text().splitlines())
        counters = {name: rest for name, *rest in map(str.split, lines)}
        links = [counters[f"link{node}"] for node in nodes or self.nodes]
        return sum(int(link[0]) + (0 if sent_only else int(link[8])) for link in links)

    def cut(self, node: int) -> None:
        """Pull a node's cable: nothing tells the others."""
        shell(f"ip link set link{node} down")
        self.nodes.discard(node)

    @contextmanager
    def cut_after_an_answer(self, node: int) -> Iterator[None]:
        """Cut the node off in the block, as soon as it has returned a result."""

        def watch() -> None:
            before = self.traffic(node, sent_only=True)
            while not done.wait(0.1):
                if (sent := self.traffic(node, sent_only=True)) > before + _ANSWER_BYTES:
                    return self.cut(node)
                before = sent

        done = threading.Event()
        threading.Thread(target=watch).start()
        try:
            yield
        finally:
            done.set()


@contextmanager
def isolated_cluster(nodes: int) -> Iterator[Network]:
    """Join a new cluster. The script first starts again, in a network with no route out."""
    if _INSIDE not in os.environ:
        command = ["unshare", "--net", sys.executable, *sys.argv]
        os.execvpe(command[0], command, os.environ | {_INSIDE: "1"})
    import ray
    from ray.cluster_utils import Cluster

    shell("ip link set lo up", "ip link add name hub type bridge")
    shell("ip address add 10.0.0.1/24 dev hub", "ip link set hub up")
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        variables = {"RAY_TMPDIR": folder, "TMPDIR": folder, "RAY_worker_niceness": "0"}
        variables |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
        stack.enter_context(environment(**variables, HF_HUB_OFFLINE="1"))
        stack.enter_context(loopback_only())  # It only keeps Ray from looking for its address.
        cluster = Cluster()
        stack.callback(cluster.shutdown)
        cluster.add_node(num_cpus=0, node_ip_address="10.0.0.1", no_monitor=True, **NODE_OPTIONS)
        for node in range(nodes):
            # When the first process of a PID namespace ends, so do all the others.
            command = ["unshare", "--net", "--mount-proc", "--pid", "--fork", "--kill-child"]
            command += [sys.executable, __file__, str(node), cluster.address, folder]
            process = stack.enter_context(Popen(command, stdin=PIPE, stdout=PIPE))
            stack.callback(process.kill)
            process.stdout.readline()  # type: ignore[union-attr]
            shell(
                f"ip link add name link{node} type veth peer name cable netns {process.pid}",
                f"ip link set link{node} master hub up",
                f"tc qdisc add dev link{node} {_LIMIT}",
            )
            process.stdin.close()  # type: ignore[union-attr]
        stack.callback(ray.shutdown)
        ray.init(cluster.address, _node_ip_address="10.0.0.1", log_to_driver=False)
        deadline = time.monotonic() + 300
        while ray.cluster_resources().get("CPU", 0) < nodes:
            assert time.monotonic() < deadline, "The nodes did not start."
            time.sleep(0.5)
        yield Network(cluster.address, Path(folder), set(range(nodes)))


def run_node(number: int, head: str, folder: str) -> None:
    """Wait for the cable, hide the head's folders, and serve the cluster."""
    print(flush=True)
    sys.stdin.read()
    address = f"10.0.0.{number + 2}"
    shell("ip link set lo up", f"ip address add {address}/24 dev cable", "ip link set cable up")
    shell(f"tc qdisc add dev cable {_LIMIT}")
    shell(*(f"mount -t tmpfs tmpfs {hidden}" for hidden in (folder, "/dev/shm")))
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    options = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 500 << 20, **NODE_OPTIONS}
    node = Node(RayParams(gcs_address=head, node_ip_address=address, **options))
    signal.pause()
    del node


if __name__ == "__main__":
    run_node(int(sys.argv[1]), *sys.argv[2:])
