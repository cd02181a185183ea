"""The output folder as one run holds it. Only the driver writes, and only whole files.

A run saves mined shards in `.unfinished`, and then stages there every file that it will change.
Writing the list of those changes commits it: whichever run finds that list carries it out.
"""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from aste.errors import AsteError
from aste.formats.output import TABLES, from_parquet, read_summary
from aste.formats.storage import Place
from aste.jobs.mining.lease import lease
from aste.jobs.mining.recipe import Recipe
from aste.jobs.workspace import LOCK, fingerprint, workspace

WORK = ".unfinished"
COMMIT = "commit.json"


class Store:
    """`scratch` is a local folder that lasts as long as the run."""

    def __init__(self, out: Place, scratch: Path, hold: Callable[[], None]) -> None:
        self.out, self.work, self.scratch, self.hold = out, out / WORK, scratch, hold
        self.staged: list[str] = []

    def _shards(self, recipe: Recipe) -> Place:
        return self.work / "mined" / fingerprint(recipe.summarised())

    def mined(self, recipe: Recipe) -> set[str]:
        """The shards that an interrupted run has finished."""
        return set.intersection(*((self._shards(recipe) / table).names() for table in TABLES))

    def save_mined(self, recipe: Recipe, shard: str, tables: Mapping[str, bytes]) -> None:
        self.hold()
        for table, content in tables.items():
            (self._shards(recipe) / table / shard).write(content)

    def load_mined(self, recipe: Recipe, shard: str, table: str) -> pa.Table:
        return from_parquet((self._shards(recipe) / table / shard).read())

    def stage(self, name: str, content: bytes | Path) -> None:
        """Prepare the file `name` of the output. Files appear in the order of their staging."""
        self.hold()
        place = self.work / "staged" / str(len(self.staged))
        if isinstance(content, Path):
            place.take(content)
        else:
            place.write(content)
        self.staged.append(name)

    def commit(self, remove: Sequence[str]) -> None:
        """Remove files of the output and then add the staged ones: all of it, or none."""
        self.hold()
        (self.work / COMMIT).write(json.dumps({"remove": remove, "add": self.staged}).encode())
        self.finish_commit()

    def finish_commit(self) -> None:
        if not (self.work / COMMIT).is_file():
            return
        changes, waiting = json.loads((self.work / COMMIT).read()), (self.work / "staged").names()
        if "0" in waiting:  # Or else the removals are done, and their names may be in use again.
            for name in changes["remove"]:
                self.hold()
                (self.out / name).remove()
        for number, name in enumerate(changes["add"]):
            if str(number) in waiting:
                self.hold()
                (self.work / "staged" / str(number)).move(self.out / name)
        (self.work / COMMIT).remove()


def _check_is_ours(out: Place) -> None:
    if out.is_file():
        raise AsteError(f"Cannot write to {out}: it is a file, and --out is a folder.")
    names = {name for name in out.names() if not name.startswith(".")}
    if names and not ((out / WORK / COMMIT).is_file() or read_summary(out)):
        raise AsteError(f"{out} holds other files, such as {min(names)}. Choose a new --out.")


@contextmanager
def _in_s3(out: Place) -> Iterator[Store]:
    work = out / WORK
    with lease(work / LOCK, out) as hold, TemporaryDirectory() as scratch:
        yield Store(out, Path(scratch), hold)
        for path in set(out.fs.find(work.path)) - {(work / LOCK).path}:
            hold()
            Place(out.fs, path).remove()


@contextmanager
def _on_disk(out: Place) -> Iterator[Store]:
    with workspace(Path(out.path, WORK), Path(out.path)) as work, ExitStack() as stack:
        scratch = work / "scratch"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        yield Store(out, scratch, lambda: None)


@contextmanager
def holding(out: Place) -> Iterator[Store]:
    """Lock the output and finish a dead run's commit. On success, clear the unfinished work."""
    _check_is_ours(out)
    with (_on_disk if out.is_local else _in_s3)(out) as store:
        store.finish_commit()
        yield store
