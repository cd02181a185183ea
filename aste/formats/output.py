"""What `mine` writes."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from aste.errors import AsteError

FORMAT_VERSION = 1
REVIEWS, TRIPLETS, SUMMARY = "reviews", "triplets", "summary.json"
STATUSES = ("ok", "empty", "too_long", "malformed")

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


def kept_names(keep: Sequence[str]) -> list[str]:
    """The output names of kept columns. One that is taken, in any case, gets `input_` in front."""
    taken = {*REVIEW_FIELDS, *TRIPLET_FIELDS}
    names = []
    for name in keep:
        while name.casefold() in taken:
            name = f"input_{name}"
        taken.add(name.casefold())
        names.append(name)
    return names


def write_whole(table: pa.Table, path: Path) -> None:
    """Write Parquet so that the file is either complete or absent."""
    unfinished = path.with_name(f".{path.name}")
    pq.write_table(table, unfinished, compression="zstd")
    unfinished.replace(path)


def read_summary(out: Path) -> dict[str, Any] | None:
    """The summary of a finished run, or `None` if `out` has none of ours."""
    try:
        summary = json.loads((out / SUMMARY).read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        return None
    match summary:
        case {"format_version": int(version), "model": _, "statuses": _}:
            if version > FORMAT_VERSION:
                raise AsteError(f"{out} has the newer output format {version}. Upgrade aste.")
            return dict(summary)
    return None
