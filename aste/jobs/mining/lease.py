"""A lock in S3 that ends with its holder, on conditional writes and with no shared clock."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from aste.errors import AsteError
from aste.formats.storage import Place
from aste.jobs.workspace import busy

# The holder rewrites the lock this often. One that stays the same for longer is a dead run's.
RENEW_SECONDS, DEAD_SECONDS = 2.0, 20.0
CONFLICTS = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")


def _write(lock: Place, etag: str | None) -> str | None:
    """Replace the version `etag`, or create the lock. `None` if another run got there first."""
    condition = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
    try:
        return str(lock.fs.pipe_file(lock.path, uuid.uuid4().bytes, **condition)["ETag"])
    except OSError as error:
        if getattr(error.__cause__, "response", {}).get("Error", {}).get("Code") in CONFLICTS:
            return None
        raise


def _version(lock: Place) -> str | None:
    return lock.facts().get("ETag")


def _acquire(lock: Place) -> str | None:
    found, deadline = _version(lock), time.monotonic() + DEAD_SECONDS
    while found and time.monotonic() < deadline and _version(lock) == found:
        time.sleep(RENEW_SECONDS / 2)
    return _write(lock, found if _version(lock) else None)


@contextmanager
def lease(lock: Place, out: Place) -> Iterator[Callable[[], None]]:
    """Hold `lock`. Call what it yields before each change: it raises if the lease has lapsed."""
    etag, renewed = _acquire(lock), time.monotonic()
    if not etag:
        raise busy(out)
    turn, stopped = threading.Lock(), threading.Event()

    def hold() -> None:
        nonlocal etag, renewed
        with turn:
            if etag and (now := time.monotonic()) > renewed + RENEW_SECONDS:
                etag, renewed = _write(lock, etag), now
        if not etag:
            raise AsteError(f"This run was silent for so long that another took over {out}.")

    def keep_renewing() -> None:
        while not stopped.wait(RENEW_SECONDS / 2):
            with suppress(Exception):  # The job meets a lasting fault itself, at its next change.
                hold()

    renewer = threading.Thread(target=keep_renewing, daemon=True)
    renewer.start()
    try:
        yield hold
    finally:
        stopped.set()
        renewer.join()
        with suppress(Exception):  # A lock that is left behind lapses.
            hold()
            lock.remove()
