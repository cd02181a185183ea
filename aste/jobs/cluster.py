"""Joining a Ray cluster, or embedding a private one for the length of a job."""

import logging
import os
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

from aste.errors import AsteError
from aste.jobs.embedded import QUIET_ENVIRONMENT, embedded_ray, silenced
from aste.jobs.environment import environment

CONNECT_SECONDS = 10
# Despite its name, the number of attempts to reach the head. The default is twenty.
ONE_ATTEMPT = {"RAY_gcs_server_port_wait_time_s": "1"}


def _knock(address: str) -> None:
    """Fail at once where nothing listens; Ray would keep trying for minutes."""
    if "://" not in address and (head := urlsplit(f"//{address}")).port:
        socket.create_connection((head.hostname, head.port), CONNECT_SECONDS).close()


@contextmanager
def _joined(address: str) -> Iterator[None]:
    with environment(QUIET_ENVIRONMENT | ONE_ATTEMPT | os.environ):
        import ray

        try:
            _knock(address)
            with silenced():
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
def cluster(meanwhile: Callable[[], object] = lambda: None) -> Iterator[bool]:
    """Use the caller's Ray, or `RAY_ADDRESS`, or else embed one. Yields whether embedded.

    Args:
        meanwhile: Called only if Ray is embedded, while its processes start.
    """
    embedded = would_embed()
    with ExitStack() as stack:
        if not _is_running():
            address = os.environ.get("RAY_ADDRESS", "")
            stack.enter_context(embedded_ray(meanwhile) if embedded else _joined(address))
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
