"""The application on a running Ray."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import ray
from ray import serve
from ray.exceptions import RayError
from ray.serve.context import _get_global_client
from ray.serve.exceptions import RayServeException
from ray.serve.handle import DeploymentHandle

from aste.errors import AsteError
from aste.jobs.serving.access import Access
from aste.jobs.serving.application import application
from aste.jobs.serving.limits import PROXY_ENVIRONMENT
from aste.jobs.serving.scale import Scale
from aste.jobs.serving.source import Source

NAME = "aste"
TIMEOUT_SECONDS = 120
Deploy = Callable[[str, dict[str, bytes]], None]


def _start(address: str, port: int) -> str:
    """Returns the URL. A Serve that is running already keeps its own."""
    logging.getLogger("ray.serve").disabled = True
    serve.start(
        proxy_location="HeadOnly",
        http_options={"host": address, "port": port, "request_timeout_s": TIMEOUT_SECONDS},
        controller_options={"runtime_env": {"env_vars": PROXY_ENVIRONMENT}},
    )
    client = _get_global_client()
    assert client
    http = client.http_config
    return f"http://{f'[{http.host}]' if ':' in str(http.host) else http.host}:{http.port}"


def _stop(gateway: DeploymentHandle[Any] | None) -> None:
    """Left to itself, Serve would stop its proxy and the model under the last requests."""
    if gateway:
        with suppress(RayError, RayServeException, TimeoutError):
            gateway.close.remote().result(timeout_s=TIMEOUT_SECONDS)
    serve.delete(NAME)
    if not serve.status().applications:
        serve.shutdown()


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except (RayError, RuntimeError, TimeoutError) as error:
        lines = str(error).strip().split("\n")  # Between the first and the last is a traceback.
        cause = " ".join(dict.fromkeys((lines[0], lines[-1])))
        raise AsteError(f"Ray Serve failed: {cause}") from None


@contextmanager
def server(address: str, port: int, access: Access, scale: Scale) -> Iterator[Deploy]:
    """Yields a function that deploys a model's name and files, in place of any before."""
    gateway: DeploymentHandle[Any] | None = None

    def deploy(name: str, files: dict[str, bytes]) -> None:
        nonlocal gateway
        source = Source(name, {file: ray.put(content) for file, content in files.items()})
        deployments = application(source, scale.engine, access, **scale.options)
        with _reported():
            gateway = serve.run(deployments, name=NAME)
        print(f"Serving {name} at {url}", file=sys.stderr, flush=True)

    with _reported():
        url = _start(address, port)
    try:
        yield deploy
    finally:
        with _reported():
            _stop(gateway)
