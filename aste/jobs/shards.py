"""Checking the input of `mine` and cutting it into even pieces of work, before Ray starts."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from more_itertools import constrained_batches

from aste.errors import AsteError
from aste.formats.reviews import Row
from aste.text.clean import MAX_CHARACTERS

# About 2,000 sentences: enough to fill batches of equal length, few enough to share out evenly.
SHARD_CHARACTERS = 150_000
ROW_CHARACTERS = 20
SCHEMA = pa.schema(
    {
        "review_id": pa.string(),
        "status": pa.string(),
        "text": pa.string(),
        "kept": pa.list_(pa.string()),
    }
)


class Shards(NamedTuple):
    """`sizes` gives the rows of each shard, and `digest` is a hash of all their content."""

    sizes: dict[Path, int]
    statuses: Counter[str]
    digest: str


def _status(text: str | None) -> str:
    if text is None:
        return "malformed"
    if len(text) > MAX_CHARACTERS:
        return "too_long"
    return "ok" if text.strip() else "empty"


def _record(row: Row) -> dict[str, Any]:
    status = _status(row.text)
    return row._asdict() | {"text": row.text if status == "ok" else "", "status": status}


def _size(record: dict[str, Any]) -> int:
    return ROW_CHARACTERS + len(record["text"])


def _check_distinct(ids: pa.ChunkedArray) -> None:
    counts = pc.value_counts(ids)
    if len(counts) < len(ids):
        first = counts.filter(pc.greater(counts.field("counts"), 1))[0].as_py()
        raise AsteError(
            f"The id {first['values']!r} stands on {first['counts']} rows, so their triplets could "
            "not be told apart. Give --id-column a unique column, or pass this one to --keep."
        )


def write_shards(rows: Iterable[Row], folder: Path) -> Shards:
    sizes, ids = {}, []
    statuses: Counter[str] = Counter()
    digest = hashlib.sha256()
    cut = constrained_batches(map(_record, rows), SHARD_CHARACTERS, get_len=_size, strict=False)
    for number, shard in enumerate(cut):
        table = pa.Table.from_pylist(shard, SCHEMA)
        path = folder / f"part-{number:06}.parquet"
        pq.write_table(table, path)
        sizes[path] = len(shard)
        ids += table["review_id"].chunks
        statuses.update(table["status"].to_pylist())
        digest.update(json.dumps(shard).encode())
    if not sizes:
        raise AsteError("The input holds no review.")
    _check_distinct(pa.chunked_array(ids))
    return Shards(sizes, statuses, digest.hexdigest())
