"""Start Ray so that it listens on loopback alone and contacts no other address."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_ENVIRONMENT = {
    # Despite its name this holds on Linux too. With it Ray takes 127.0.0.1 as its address, and
    # without it Ray finds one by opening a socket to a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_enable_metrics_collection": "0",
    "RAY_TRAIN_METRICS_ENABLED": "0",
}
NODE_OPTIONS = {
    "include_dashboard": False,
    # Even so, and with usage statistics off, Ray starts a process for them that asks three clouds'
    # metadata servers where it is. Given a port that cannot exist, Ray goes on without it.
    "dashboard_port": 1 << 16,
    # Told nothing, Ray looks for TPUs, and asks Google's metadata server about any that it finds.
    "resources": {"TPU": 0},
}


@contextmanager
def environment(**variables: str) -> Iterator[None]:
    """Set variables for the block and the processes that it starts, and then put them back."""
    earlier = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(earlier)


@contextmanager
def loopback_only() -> Iterator[None]:
    """Nodes started in this block, with `NODE_OPTIONS`, keep to loopback, as do their workers."""
    from ray._private import ray_constants, services

    def is_news(record: logging.LogRecord) -> bool:
        return not isinstance(record.msg, OverflowError)  # What comes of the dashboard's port.

    with ExitStack() as stack:
        stack.enter_context(environment(**_ENVIRONMENT))
        # Ray has read the first variable when it was imported, which the caller may have done, and
        # no argument stands in for it: even a given address of 127.0.0.1 is replaced.
        stack.callback(
            setattr, ray_constants, "ENABLE_RAY_CLUSTER", ray_constants.ENABLE_RAY_CLUSTER
        )
        ray_constants.ENABLE_RAY_CLUSTER = False
        services.logger.addFilter(is_news)
        stack.callback(services.logger.removeFilter, is_news)
        yield
