"""Cutting the rows to mine into even pieces of work."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from aste.formats.output import to_parquet

# In characters. The mean is about 2,000 sentences: enough to fill batches of equal length, few
# enough to share out evenly.
SMALLEST, SPREAD, LARGEST = 110_000, 40_000, 250_000


class Shard(NamedTuple):
    """`file` is named by a hash of its rows, of which the first has `position` in the intake."""

    file: Path
    rows: int
    position: int


def _cut(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Rows decide where a shard ends, so input added after a crash shifts few finished shards."""
    held: list[pa.Table] = []
    filled = 0
    for table in tables:
        start = 0
        sizes, digests = table["size"].to_pylist(), table["digest"].to_pylist()
        for end, (size, digest) in enumerate(zip(sizes, digests, strict=True), 1):
            filled += size
            if filled >= LARGEST or (filled >= SMALLEST and digest % SPREAD < size):
                yield pa.concat_tables([*held, table[start:end]])
                held, filled, start = [], 0, end
        held.append(table[start:])
    if filled:
        yield pa.concat_tables(held)


def write_shards(tables: Iterable[pa.Table], folder: Path) -> list[Shard]:
    shards = []
    for table in _cut(tables):
        content = to_parquet(
            table.select(["review_id", "status", "texts", "kept"]).combine_chunks()
        )
        file = folder / hashlib.sha256(content).hexdigest()[:32]
        file.write_bytes(content)
        shards.append(Shard(file, len(table), table["position"][0].as_py()))
    return shards
