"""What `mine` writes."""

import json
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from aste.errors import AsteError
from aste.formats.storage import Place

FORMAT_VERSION = 2
REVIEWS, TRIPLETS, SUMMARY = "reviews", "triplets", "summary.json"
TABLES = (REVIEWS, TRIPLETS)
FAILURES = ("too_long", "malformed", "other_language")
STATUSES = ("ok", "empty", *FAILURES)

REVIEW_FIELDS = {"review_id": pa.string(), "status": pa.string()}
TRIPLET_FIELDS = {
    "review_id": pa.string(),
    "sentence": pa.string(),
    "sentence_start": pa.int32(),
    "aspect": pa.string(),
    "opinion": pa.string(),
    "sentiment": pa.string(),
    "confidence": pa.float64(),
    "aspect_start": pa.int32(),
    "aspect_end": pa.int32(),
    "opinion_start": pa.int32(),
    "opinion_end": pa.int32(),
}
TEXT_COLUMN = "text_column"
"""A further field of triplets where several text columns are mined."""


def kept_names(keep: Sequence[str], text_columns: Sequence[str]) -> list[str]:
    """The output names of kept columns. One that is taken, in any case, gets `input_` in front."""
    taken = {*REVIEW_FIELDS, *TRIPLET_FIELDS, *([TEXT_COLUMN] if len(text_columns) > 1 else [])}
    names = []
    for name in keep:
        while name.casefold() in taken:
            name = f"input_{name}"
        taken.add(name.casefold())
        names.append(name)
    return names


def to_parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd")
    return sink.getvalue().to_pybytes()


def from_parquet(content: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)


def read_summary(out: Place) -> dict[str, Any] | None:
    """The summary of finished output, or `None` if `out` has none of ours."""
    try:
        summary = json.loads((out / SUMMARY).read())
    except FileNotFoundError, ValueError:
        return None
    match summary:
        case {"format_version": int(version), "model": _, "statuses": _}:
            if version > FORMAT_VERSION:
                raise AsteError(f"{out} has the newer output format {version}. Upgrade aste.")
            return dict(summary)
    return None
