"""Files on a local disk or in S3, written so that each is either complete or absent."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import fsspec

from aste.errors import AsteError
from aste.records import PathLike

S3 = "s3://"


def _sync(path: str | Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@dataclass(frozen=True)
class Place:
    """A file or folder. Only fsspec's single-file calls are used: the others expand `*` and `[`."""

    fs: fsspec.AbstractFileSystem
    path: str

    @classmethod
    def of(cls, name: PathLike) -> Place:
        name = os.fspath(name)
        if name.startswith(S3):
            fs = fsspec.filesystem("s3", use_listings_cache=False)
            return cls(fs, name.removeprefix(S3).rstrip("/"))
        if re.match(r"\w+://", name):
            raise AsteError(f"{name} is neither a local path nor an {S3} address.")
        return cls(fsspec.filesystem("file"), os.path.abspath(name))

    @property
    def is_local(self) -> bool:
        return "file" in self.fs.protocol

    def __str__(self) -> str:
        return self.path if self.is_local else S3 + self.path

    def __truediv__(self, name: str) -> Place:
        return Place(self.fs, f"{self.path}/{name}")

    def names(self) -> set[str]:
        """What a folder holds; nothing if it does not exist."""
        paths = self.fs.ls(self.path, detail=False) if self.is_folder() else []
        return {PurePosixPath(path).name for path in paths if path != f"{self.path}/"}

    def facts(self) -> dict[str, Any]:
        """Empty only if nothing is here. fsspec's `isfile` would take any failure for that."""
        try:
            return self.fs.info(self.path)
        except FileNotFoundError, NotADirectoryError:
            return {}

    def is_file(self) -> bool:
        return self.facts().get("type") == "file"

    def is_folder(self) -> bool:
        return self.facts().get("type") == "directory"

    def read(self) -> bytes:
        return self.fs.cat_file(self.path)

    @contextmanager
    def local(self, scratch: Path) -> Iterator[Path]:
        """The file itself, or a download of the same name."""
        if self.is_local:
            yield Path(self.path)
            return
        with TemporaryDirectory(dir=scratch) as folder:
            copy = Path(folder, PurePosixPath(self.path).name)
            self.fs.get_file(self.path, str(copy))
            yield copy

    def write(self, content: bytes) -> None:
        if self.is_local:
            unfinished = Path(f"{self.path}.tmp")
            unfinished.parent.mkdir(parents=True, exist_ok=True)
            unfinished.write_bytes(content)
            self.take(unfinished)
        else:
            self.fs.pipe_file(self.path, content)

    def take(self, file: Path) -> None:
        """Make a finished local file this one, in a way that outlasts a power cut."""
        if self.is_local:
            _sync(file)
            Path(self.path).parent.mkdir(parents=True, exist_ok=True)
            file.replace(self.path)
            _sync(Path(self.path).parent)
        else:
            self.fs.put_file(str(file), self.path)

    def move(self, target: Place) -> None:
        if self.is_local:
            target.take(Path(self.path))
        else:
            self.fs.cp_file(self.path, target.path)
            self.remove()

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            self.fs.rm_file(self.path)
