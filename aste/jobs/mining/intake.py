"""Reading the input files that have changed since the last run into one scratch table."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from more_itertools import constrained_batches

from aste.formats.reviews import Row, read_reviews
from aste.formats.sources import Source
from aste.jobs.mining.recipe import Recipe
from aste.text.clean import MAX_CHARACTERS

HEAD_ROWS = 1000
# A row's size is its characters, and some more so that empty rows count too.
BATCH_SIZE, ROW_SIZE = 2_000_000, 20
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
Record = tuple[Any, ...]
"""A row of `SCHEMA`."""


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


def _records(name: str, rows: Iterable[Row]) -> Iterator[Record]:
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


def _read_files(
    sources: Sequence[Source], intake: Intake, recipe: Recipe, scratch: Path
) -> Iterator[Record]:
    """A file keeps the name that it was first mined under, so that no move doubles its rows."""
    files, locations = intake.files, {str(source.place) for source in sources}
    names = {file.location: name for name, file in files.items()}
    gone = {file.head: name for name, file in files.items() if file.location not in locations}
    for source in sources:
        location, stamp = str(source.place), source.stamp()
        name = names.get(location)
        if not name or files[name].stamp != stamp:
            with source.place.local(scratch) as path:
                rows = read_reviews(path, recipe.columns, recipe.encoding, location)
                first = list(islice(rows, HEAD_ROWS))
                heads = list(accumulate(first, lambda head, row: _digest((head, *row)), initial=0))
                name = name or next((gone.pop(h) for h in heads[:0:-1] if h in gone), None)
                free = source.name, location, f"{location}#{len(files)}"
                name = name or next(each for each in free if each not in files)
                yield from _records(name, chain(first, rows))
            files[name] = KnownFile(location, stamp, heads[-1])
            intake.read.add(name)
        intake.given.append(name)


def read_changed(
    sources: Sequence[Source], known: Mapping[str, KnownFile], recipe: Recipe, scratch: Path
) -> Intake:
    intake = Intake(scratch / "intake", dict(known), [], set())
    records = _read_files(sources, intake, recipe, scratch)
    with pq.ParquetWriter(intake.table, SCHEMA, compression="zstd") as writer:
        for batch in constrained_batches(records, BATCH_SIZE, get_len=itemgetter(-1), strict=False):
            writer.write_batch(pa.record_batch(list(zip(*batch, strict=True)), schema=SCHEMA))
    return intake
