"""Where a job keeps unfinished work, so that the same command can resume it."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from aste.errors import AsteError

LOCK = "lock"


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


@contextmanager
def workspace(folder: Path, out: Path) -> Iterator[Path]:
    """Hold `folder` against other runs, and remove it once the job has succeeded.

    The lock is the operating system's, so it ends with its process.
    """
    out_is_new = not out.exists()
    lock = FileLock(folder / LOCK, blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise AsteError(f"Another run is writing {out}. Wait for it, or change --out.") from None
    except OSError as error:
        raise AsteError(f"Cannot write to {out}: {error.strerror}.") from None
    finished = False
    try:
        yield folder
        finished = True
    finally:
        if finished or all(path.name == LOCK for path in folder.iterdir()):
            shutil.rmtree(folder, ignore_errors=True)
        lock.release()
        if out_is_new and out.is_dir() and not any(out.iterdir()):
            out.rmdir()
