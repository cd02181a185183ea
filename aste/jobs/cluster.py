"""Joining a Ray cluster, or embedding a private one for the length of a job."""

import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from unittest import mock
from urllib.parse import urlsplit

import psutil

from aste.errors import AsteError

CONNECT_SECONDS = 10
LOOPBACK = "lo" if sys.platform == "linux" else "lo0"
# Ray's core prints notices at the error level, such as one for every actor pool.
QUIET_ENVIRONMENT = {"RAY_BACKEND_LOG_LEVEL": "fatal"}
# Despite its name, the number of attempts to reach the head. The default is twenty.
ONE_ATTEMPT = {"RAY_gcs_server_port_wait_time_s": "1"}
EMBEDDED_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Despite its name, binds to loopback on Linux too.
    "RAY_USAGE_STATS_ENABLED": "0",
    "GLOO_SOCKET_IFNAME": LOOPBACK,
    "NCCL_SOCKET_IFNAME": LOOPBACK,
    # By default glibc hands each freed tensor back to the kernel, and pays for it in page faults.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}


def _stop(daemons: set[psutil.Process]) -> None:
    """Shut Ray down and wait for its workers, which would otherwise outlive it by seconds."""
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
        psutil.wait_procs(list(processes), timeout=2)


@contextmanager
def _silenced() -> Iterator[None]:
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
    with mock.patch.dict(os.environ, QUIET_ENVIRONMENT | os.environ | EMBEDDED_ENVIRONMENT):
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


@contextmanager
def _embedded() -> Iterator[None]:
    with on_loopback():
        import ray

        before = set(psutil.Process().children())
        daemons: set[psutil.Process] = set()
        try:
            with _silenced():
                ray.init(
                    "local",
                    include_dashboard=False,
                    log_to_driver=False,
                    logging_level=logging.ERROR,
                )
            daemons = set(psutil.Process().children()) - before
            yield
        finally:
            _stop(daemons or set(psutil.Process().children()) - before)


def _knock(address: str) -> None:
    """Fail at once where nothing listens; Ray would keep trying for minutes."""
    if "://" not in address and (head := urlsplit(f"//{address}")).port:
        socket.create_connection((head.hostname, head.port), CONNECT_SECONDS).close()


@contextmanager
def _joined(address: str) -> Iterator[None]:
    with mock.patch.dict(os.environ, QUIET_ENVIRONMENT | ONE_ATTEMPT | os.environ):
        import ray

        try:
            _knock(address)
            with _silenced():
                ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, ValueError) as error:
            raise AsteError(
                f"Cannot join the Ray cluster at RAY_ADDRESS={address}: {str(error).rstrip('.')}. "
                "Run this on one of its nodes with the head's HOST:PORT, or unset RAY_ADDRESS."
            ) from None
        try:
            yield
        finally:
            ray.shutdown()


def _is_running() -> bool:
    ray = sys.modules.get("ray")
    return bool(ray and ray.is_initialized())


def would_embed() -> bool:
    return not _is_running() and os.environ.get("RAY_ADDRESS", "") in ("", "local")


@contextmanager
def cluster() -> Iterator[bool]:
    """Use the caller's Ray, or `RAY_ADDRESS`, or else embed one. Yields whether embedded."""
    embedded = would_embed()
    with ExitStack() as stack:
        if not _is_running():
            stack.enter_context(_embedded() if embedded else _joined(os.environ["RAY_ADDRESS"]))
        import ray.data

        # It logs each failure with a traceback as well as raising it, even one that a job survives.
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        yield embedded


def usable_gpus() -> int:
    """The cluster's GPUs, or 0 if this build of PyTorch cannot use them."""
    import ray

    if gpus := int(ray.cluster_resources().get("GPU", 0)):
        import torch

        return gpus if torch.backends.cuda.is_built() else 0
    return 0


def cpus() -> int:
    import ray

    return max(1, int(ray.cluster_resources().get("CPU", 0)))
