"""Where a job keeps unfinished work, so that the same command can resume it."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from aste.errors import AsteError

LOCK = "lock"


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def busy(out: object) -> AsteError:
    return AsteError(f"Another run is writing {out}. Wait for it, or change --out.")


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
        raise busy(out) from None
    except OSError as error:
        raise AsteError(f"Cannot write to {out}: {error.strerror}.") from None
    try:
        yield folder
        for path in set(folder.iterdir()) - {folder / LOCK}:
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink()
    finally:
        (folder / LOCK).unlink(missing_ok=True)  # Last: from here on, another run may be inside.
        lock.release()
        with suppress(OSError):  # Only an empty folder goes.
            folder.rmdir()
            if out_is_new:
                out.rmdir()
