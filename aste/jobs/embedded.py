"""A private Ray for the length of a job, and the patches to Ray that it needs."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from unittest import mock
from uuid import uuid4

import psutil

from aste.jobs.environment import environment

LOOPBACK = "lo" if sys.platform == "linux" else "lo0"
# Ray's core prints notices at the error level, such as one for every actor pool.
QUIET_ENVIRONMENT = {"RAY_BACKEND_LOG_LEVEL": "fatal"}
EMBEDDED_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Despite its name, binds to loopback on Linux too.
    "RAY_USAGE_STATS_ENABLED": "0",
    "GLOO_SOCKET_IFNAME": LOOPBACK,
    "NCCL_SOCKET_IFNAME": LOOPBACK,
    # By default glibc hands each freed tensor back to the kernel, and pays for it in page faults.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}


@contextmanager
def silenced() -> Iterator[None]:
    """Hide the notices that Ray's core prints as it starts. Its failures are exceptions."""
    standard_error = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)


@contextmanager
def on_loopback() -> Iterator[None]:
    """A Ray node that starts within this listens on loopback, and calls nothing beyond it."""
    with environment(QUIET_ENVIRONMENT | os.environ | EMBEDDED_ENVIRONMENT):
        from ray._private import node, ray_constants, utils

        # Even with the dashboard and usage statistics off, Ray starts an API server that asks
        # the cloud metadata addresses who hosts it. There is no switch, and we need no API.
        with (
            mock.patch.object(node.Node, "start_api_server"),
            mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
            # Where Serve's dependencies are installed, each node's agent would serve that API too.
            mock.patch.object(utils, "get_dashboard_dependency_error", return_value=ImportError()),
        ):
            yield


def keep_replica_on_loopback() -> None:
    """A Serve replica opens a gRPC port on every interface once it is built, with no switch."""
    import ray
    from ray.serve._private import replica

    if ray.util.get_node_ip_address() == "127.0.0.1":
        add_port = replica.add_port_to_grpc_server
        replica.add_port_to_grpc_server = lambda server, address: add_port(server, "127.0.0.1:0")


def _nothing(*arguments: object, **options: object) -> None:
    """A mock would keep the arguments of every call."""


@contextmanager
def _quick_start(meanwhile: Callable[[], object]) -> Iterator[None]:
    """A node that starts within this has no autoscaler or log relay, and is not waited for idly."""
    from ray._private.node import Node

    launch = Node.start_ray_processes

    def launch_and_work(node: Node) -> None:
        launch(node)
        import_module("ray.data")
        meanwhile()  # Not in a thread, where its imports would race with Ray's.

    with mock.patch.multiple(
        Node,
        start_ray_processes=launch_and_work,
        start_monitor=_nothing,
        start_log_monitor=_nothing,
    ):
        yield


@contextmanager
def _without_statistics() -> Iterator[None]:
    """Ray Data would start a process to collect them for the dashboard, and there is none."""
    with mock.patch.multiple(
        "ray.data._internal.stats._StatsManager",
        gen_dataset_id_from_stats_actor=lambda: uuid4().hex,
        register_dataset_to_stats_actor=_nothing,
        update_execution_metrics=_nothing,
        update_iteration_metrics=_nothing,
    ):
        yield


def _stop(daemons: set[psutil.Process]) -> None:
    """Shut Ray down and kill its workers, which would otherwise outlive it by seconds."""
    import ray

    processes = set(daemons)
    for daemon in daemons:
        with suppress(psutil.NoSuchProcess):
            processes.update(daemon.children(recursive=True))
    try:
        ray.shutdown()
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(list(daemons), timeout=2)  # The rest are for the system to reap.


@contextmanager
def embedded_ray(meanwhile: Callable[[], object]) -> Iterator[None]:
    with on_loopback():
        import ray
        from joblib import cpu_count

        before = set(psutil.Process().children())
        daemons: set[psutil.Process] = set()
        try:
            with silenced(), _quick_start(meanwhile):
                ray.init(
                    "local",
                    num_cpus=cpu_count(),  # Ray would count those that the process may not use.
                    include_dashboard=False,
                    log_to_driver=False,
                    logging_level=logging.ERROR,
                )
            daemons = set(psutil.Process().children()) - before
            with _without_statistics():
                yield
        finally:
            _stop(daemons or set(psutil.Process().children()) - before)
