"""From the files, folders and globs that a user names to the review files behind them."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from aste.errors import AsteError
from aste.formats.reviews import SUFFIXES, is_review_file
from aste.formats.storage import Place
from aste.records import PathLike


class Source(NamedTuple):
    """A review file. `name` is its path below the folder that all inputs share."""

    name: str
    place: Place
    etag: str | None

    def stamp(self) -> str:
        """Changes whenever the content does, which a size and a date would not promise."""
        if self.etag:
            return self.etag
        with open(self.place.path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _is_within(place: Place, folder: Place) -> bool:
    def parts(each: Place) -> tuple[str, ...]:
        return PurePosixPath(os.path.realpath(each.path) if each.is_local else str(each)).parts

    return parts(place)[: len(outer := parts(folder))] == outer


def _search(given: Place, without: Place) -> tuple[str, dict[str, dict[str, Any]]]:
    """The folder that an input stands in, and the facts of its files by path."""
    fs, path, facts = given.fs, given.path, given.facts()

    def kind(name: str) -> str | None:  # A listing does not say what a link leads to.
        return (Place(fs, name).facts() if found[name].get("islink") else found[name]).get("type")

    if facts.get("type") == "file":
        return os.path.dirname(path), {path: facts}
    if facts.get("type") == "directory":
        folder, found = path, fs.find(path, detail=True)
    elif wildcard := re.search(r"[*?\[]", path):
        folder, found = os.path.dirname(path[: wildcard.start()]), fs.glob(path, detail=True)
        if not path.endswith("**"):  # Which has matched the folders' content already.
            for match in [match for match in found if kind(match) == "directory"]:
                found |= fs.find(match, detail=True)
    else:
        raise FileNotFoundError(path)
    return folder, {
        file: found[file]
        for file in sorted(found, key=lambda file: file.split("/"))
        if kind(file) == "file"
        and "/." not in file.removeprefix(folder)
        and not _is_within(Place(fs, file), without)
    }


def find_sources(inputs: Sequence[PathLike], without: Place) -> list[Source]:
    """Each review file once, in order. Hidden files and those in `without` are not searched."""
    folders: dict[bool, list[str]] = {True: [], False: []}
    files: dict[str, tuple[Place, str | None]] = {}
    for name in inputs:
        try:
            folder, found = _search(given := Place.of(name), without)
        except FileNotFoundError:
            raise AsteError(f"There is no file or folder {name}.") from None
        except OSError as error:
            raise AsteError(f"Cannot list {name}: {error}") from None
        paths = [path for path in found if is_review_file(os.path.basename(path))]
        if not paths:
            raise AsteError(f"{name}: expected files named {', '.join(SUFFIXES)}, gzipped or not.")
        folders[given.is_local].append(folder)
        for path in paths:
            place = Place(given.fs, path)
            files[str(place)] = place, found[path].get("ETag")
    roots = {is_local: os.path.commonpath(each) for is_local, each in folders.items() if each}
    return [
        Source(place.path.removeprefix(roots[place.is_local]).lstrip("/"), place, etag)
        for place, etag in files.values()
    ]
