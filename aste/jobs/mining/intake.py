"""Reading the input files that have changed since the last run into one scratch table."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from more_itertools import constrained_batches

from aste.formats.reviews import Row, read_reviews
from aste.formats.sources import Source
from aste.jobs.mining.recipe import Recipe
from aste.text.clean import MAX_CHARACTERS

HEAD_ROWS = 1000
BATCH_SIZE = 4_000_000
ROW_SIZE = 20
SCHEMA = pa.schema(
    {
        "review_id": pa.string(),
        "file": pa.string(),
        "status": pa.string(),
        "texts": pa.list_(pa.string()),
        "kept": pa.list_(pa.string()),
        "digest": pa.uint64(),
        "size": pa.int64(),
    }
)


class KnownFile(NamedTuple):
    """`head` is a digest of the file's first rows, by which it is recognised after a move."""

    location: str
    stamp: str
    head: int


class Intake(NamedTuple):
    """`table` has the rows of the files that were `read`.

    Attributes:
        files: Every file that the output has seen, by its name in default ids.
        given: The names of this run's files, in order.
    """

    table: Path
    files: dict[str, KnownFile]
    given: list[str]
    read: set[str]


def _digest(value: object) -> int:
    return int.from_bytes(hashlib.blake2b(ascii(value).encode(), digest_size=8).digest())


def _batches(name: str, rows: Iterable[Row]) -> Iterator[pa.RecordBatch]:
    def records() -> Iterator[tuple[object, ...]]:
        for number, (own_id, texts, kept) in enumerate(rows, 1):
            digest, text = _digest((texts, kept)), "\n".join(texts or ())
            if texts is None:
                status, texts = "malformed", ()
            elif len(text) > MAX_CHARACTERS:
                status, texts, text = "too_long", (), ""
            else:
                status = "ok" if text.strip() else "empty"
            size = ROW_SIZE + len(text) + sum(map(len, filter(None, kept)))
            yield own_id or f"{name}:{number}", name, status, texts, kept, digest, size

    for batch in constrained_batches(records(), BATCH_SIZE, get_len=lambda r: r[-1], strict=False):
        yield pa.record_batch(list(zip(*batch, strict=True)), schema=SCHEMA)


def read_changed(
    sources: Sequence[Source], known: Mapping[str, KnownFile], recipe: Recipe, scratch: Path
) -> Intake:
    """A file keeps the name that it was first mined under, so that no move doubles its rows."""
    intake = Intake(scratch / "intake", dict(known), [], set())
    names = {file.location: name for name, file in known.items()}
    locations = {str(source.place) for source in sources}
    gone = {file.head: name for name, file in known.items() if file.location not in locations}
    with pq.ParquetWriter(intake.table, SCHEMA, compression="zstd") as writer:
        for source in sources:
            location, stamp = str(source.place), source.stamp()
            name = names.get(location)
            if name and known[name].stamp == stamp:
                intake.given.append(name)
                continue
            with source.place.local(scratch) as path:
                rows = read_reviews(path, recipe.columns, recipe.encoding, location)
                first = list(islice(rows, HEAD_ROWS))
                heads = list(accumulate(map(tuple, first), lambda *both: _digest(both), initial=0))
                name = name or next((gone.pop(h) for h in heads[:0:-1] if h in gone), None)
                free = source.name, location, f"{location}#{len(intake.files)}"
                name = name or next(each for each in free if each not in intake.files)
                for batch in _batches(name, chain(first, rows)):
                    writer.write_batch(batch)
            intake.files[name] = KnownFile(location, stamp, heads[-1])
            intake.given.append(name)
            intake.read.add(name)
    return intake
