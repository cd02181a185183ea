"""`aste serve`: run the application until it is told to stop."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Literal

from aste.errors import AsteError
from aste.extraction.extractor import Extractor
from aste.extraction.locate import open_model
from aste.formats.folder import MODEL_FILES
from aste.jobs.cluster import cluster, would_embed
from aste.jobs.registry import pinned, resolve_model
from aste.jobs.serving.access import KEY_VARIABLE, Access
from aste.jobs.serving.scale import check_scale, scale
from aste.records import PathLike


def _address(host: str, port: int, access: Access) -> str:
    """The IP address of `host`, if the server may and can listen there."""
    if not 0 < port < 2**16:
        raise AsteError(f"--port is {port}, but must be from 1 to 65535.")
    try:
        family, *_, where = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        if not access.may_listen_on(address := str(where[0])):
            raise AsteError(
                f"Other machines could reach {host}. Set {KEY_VARIABLE} to a key that callers "
                "must send, or pass --no-auth to answer anyone."
            )
        if would_embed():  # Serve would share a taken port with another Serve.
            socket.create_server(where, family=family).close()
    except (OSError, UnicodeError) as error:
        raise AsteError(f"Cannot listen on {host}, port {port}: {error}.") from None
    return address


def _read(model: PathLike | None) -> tuple[str, dict[str, bytes]]:
    """The name and the files of a model that loads."""
    name = pinned(os.fspath(model or "bundled"))
    with TemporaryDirectory() as scratch:
        folder = open_model(resolve_model(name, scratch)).path
        Extractor.load(folder)
        return name, {file: (folder / file).read_bytes() for file in MODEL_FILES}


def _redeploy(deploy: Callable[[str, dict[str, bytes]], None], model: PathLike | None) -> None:
    try:
        deploy(*_read(model))
    except (AsteError, OSError) as error:
        print(f"aste: not redeployed. {error}", file=sys.stderr, flush=True)


@contextmanager
def _reloads() -> Iterator[SimpleQueue[int]]:
    """Each SIGHUP, to be acted on between deployments. SIGTERM ends the process in good order."""
    reloads: SimpleQueue[int] = SimpleQueue()
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGHUP, lambda number, _: reloads.put(number))
            stack.callback(signal.signal, signal.SIGHUP, before)
            before = signal.signal(signal.SIGTERM, lambda *_: sys.exit())
            stack.callback(signal.signal, signal.SIGTERM, before)
        yield reloads


def serve(
    model: PathLike | None = None,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    no_auth: bool = False,
    engine: Literal["int8", "cuda"] | None = None,
    min_replicas: int | None = None,
    max_replicas: int | None = None,
) -> None:
    """Serve the HTTP API until Ctrl-C or SIGTERM. SIGHUP looks `model` up and deploys it again.

    Args:
        model: A folder, a Hugging Face id or an MLflow URI; by default the bundled model.
        host: Any but loopback needs a key in `ASTE_API_KEY`, or `no_auth`.
        no_auth: Answer anyone who can reach `host`.
        engine: By default `cuda` where Ray has a GPU.
        min_replicas: By default two, if there is room.
        max_replicas: By default one for each GPU or CPU.
    """
    access = Access.from_environment(no_auth)
    address = _address(host, port, access)
    check_scale(engine, min_replicas, max_replicas)
    first = _read(model)
    # Ray prints when a worker dies, and reports the end of Serve's controller as such a death.
    with redirect_stdout(sys.stderr), ExitStack() as quiet, cluster(), _reloads() as reloads:
        from aste.jobs.serving.server import server

        with server(address, port, access, scale(engine, min_replicas, max_replicas)) as deploy:
            deploy(*first)
            del first
            try:
                while reloads.get():
                    _redeploy(deploy, model)
            finally:
                quiet.enter_context(redirect_stdout(None))
