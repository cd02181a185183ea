import functools
import hashlib
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import aste
from aste.jobs.fetch import BENCHMARKS, Benchmark

LINE = b"Great soup####[([1], [0], 'POS')]\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The one file of a benchmark `toy` on a local server."""
    path = tmp_path / "site/toy/train.txt"
    path.parent.mkdir(parents=True)
    path.write_bytes(LINE)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, files = (
            f"http://127.0.0.1:{server.server_port}/toy",
            {path.name: hashlib.sha256(LINE).hexdigest()},
        )
        monkeypatch.setitem(BENCHMARKS, "toy", Benchmark(url, "Toy data.", files))
        yield path
        server.shutdown()


def test_a_benchmark_is_downloaded_once_with_its_credit(served, tmp_path):
    folder = aste.fetch("toy", tmp_path)
    served.unlink()

    assert aste.fetch("toy", tmp_path) == folder
    assert (folder / "train.txt").read_bytes() == LINE
    assert (folder / "SOURCE.md").read_text() == "Toy data.\n"


def test_a_mirror_replaces_the_source(served, tmp_path):
    mirror = BENCHMARKS["toy"].url.removesuffix("toy")
    BENCHMARKS["toy"] = BENCHMARKS["toy"]._replace(url=f"{mirror}gone")

    with pytest.raises(aste.AsteError, match=r"Cannot download.*404"):
        aste.fetch("toy", tmp_path)
    assert (aste.fetch("toy", tmp_path, mirror=mirror) / "train.txt").read_bytes() == LINE


def test_a_changed_download_is_not_saved(served, tmp_path):
    served.write_bytes(b"something else")

    with pytest.raises(aste.AsteError, match="SHA-256"):
        aste.fetch("toy", tmp_path)
    assert not (tmp_path / "toy").exists()


def test_a_file_that_the_user_edited_is_not_replaced(served, tmp_path):
    edited = aste.fetch("toy", tmp_path) / "train.txt"
    edited.write_text("mine")

    with pytest.raises(aste.AsteError, match="differs"):
        aste.fetch("toy", tmp_path)
    assert edited.read_text() == "mine"
