"""What an output remembers of its input: each file's stamp, and each row's digest and part."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from aste.errors import AsteError
from aste.formats.output import REVIEWS, TRIPLETS, from_parquet
from aste.formats.storage import Place
from aste.jobs.mining.intake import KnownFile

FILES, ROWS = ".ledger/files.json", ".ledger/rows.parquet"
SCHEMA = pa.schema(
    {"review_id": pa.string(), "digest": pa.uint64(), "file": pa.string(), "part": pa.int32()}
)


def part_name(table: str, part: int) -> str:
    return f"{table}/part-{part:06}.parquet"


def stored_parts(out: Place, table: str) -> list[int]:
    matches = (re.fullmatch(r"part-(\d{6,})\.parquet", name) for name in (out / table).names())
    return sorted(int(match[1]) for match in matches if match)


def not_whole(out: Place) -> AsteError:
    return AsteError(
        f"Files have been added to or removed from the tables in {out}. Restore them, or mine "
        "everything again with --overwrite."
    )


def files_record(files: Mapping[str, KnownFile], parts: list[int]) -> bytes:
    """The content of `FILES`."""
    record = {"parts": parts, "files": {name: file._asdict() for name, file in files.items()}}
    return json.dumps(record).encode()


class Ledger(NamedTuple):
    """What a run builds on. `summary` is `None` if that is nothing."""

    out: Place
    summary: dict[str, Any] | None
    files: dict[str, KnownFile]
    parts: list[int]

    @classmethod
    def open(cls, out: Place, summary: dict[str, Any] | None) -> Ledger:
        if summary is None:
            return cls(out, None, {}, [])
        parts = stored_parts(out, REVIEWS)
        record: dict[str, Any] = {"files": {}, "parts": parts}
        if (out / FILES).is_file() and (out / ROWS).is_file():
            record = json.loads((out / FILES).read())
        if not parts or not parts == record["parts"] == stored_parts(out, TRIPLETS):
            raise not_whole(out)
        files = {name: KnownFile(**file) for name, file in record["files"].items()}
        return cls(out, summary, files, parts)

    @contextmanager
    def rows(self, scratch: Path) -> Iterator[Path]:
        """A local table of the mined rows.

        Format 1 has no ledger, and a copy may lack it. Then the rows come from `reviews/`, and
        having no digest, each counts as changed when the input next offers it.
        """
        if self.files:
            with (self.out / ROWS).local(scratch) as path:
                yield path
            return
        with pq.ParquetWriter(path := scratch / "ledger", SCHEMA) as writer:
            for part in self.parts:
                ids = from_parquet((self.out / part_name(REVIEWS, part)).read())["review_id"]
                blank = pa.nulls(len(ids))
                writer.write_table(pa.table([ids, blank, blank, [part] * len(ids)], schema=SCHEMA))
        if self.summary and self.summary["reviews"] != pq.read_metadata(path).num_rows:
            raise not_whole(self.out)
        yield path
