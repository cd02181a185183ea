"""Downloading public benchmarks from pinned commits."""

import hashlib
import json
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from aste.errors import AsteError
from aste.formats.storage import Place
from aste.learning.splits import SOURCE_FILE
from aste.records import PathLike


class Benchmark(NamedTuple):
    """`files` maps the name of each file under `url` to its SHA-256."""

    url: str
    credit: str
    files: dict[str, str]


BENCHMARKS = {
    name: Benchmark(**fields)
    for name, fields in json.loads(Path(__file__).with_name("benchmarks.json").read_text()).items()
}


def _download(url: str, sha256: str) -> bytes:
    try:
        with urlopen(url, timeout=60) as response:
            content: bytes = response.read()
    except (OSError, ValueError, HTTPException) as error:
        raise AsteError(f"Cannot download {url}: {error}.") from None
    if hashlib.sha256(content).hexdigest() != sha256:
        raise AsteError(f"{url} does not have its pinned SHA-256, {sha256}. It was not saved.")
    return content


def fetch(name: str, out: PathLike = "data", *, mirror: str | None = None) -> Path:
    """Download a benchmark into `out/name`, which is returned. Files already there are checked.

    Args:
        mirror: A URL that serves `<name>/<file>`, in place of the pinned source.
    """
    if name not in BENCHMARKS:
        raise AsteError(f"There is no benchmark {name!r}. Choose from: {', '.join(BENCHMARKS)}.")
    benchmark, folder = BENCHMARKS[name], Path(out) / name
    source = f"{mirror.rstrip('/')}/{name}" if mirror else benchmark.url
    for file, sha256 in benchmark.files.items():
        path = folder / file
        if not path.exists():
            Place.of(path).write(_download(f"{source}/{file}", sha256))
        elif hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
            raise AsteError(f"{path} differs from the published file. Move it away to fetch anew.")
    (folder / SOURCE_FILE).write_text(benchmark.credit + "\n", encoding="utf-8")
    return folder
