"""Reading mined output batch by batch. No path or column name of the user's enters a query."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from aste.errors import AsteError
from aste.formats.output import REVIEW_FIELDS, REVIEWS, TABLES
from aste.formats.storage import Place
from aste.jobs.mining.ledger import not_whole, part_name, stored_parts


class Tables(NamedTuple):
    """`parts` has the local files of each table."""

    parts: Mapping[str, Sequence[Path]]

    def schema(self, table: str) -> pa.Schema:
        return pq.read_schema(self.parts[table][0])

    @property
    def kept(self) -> list[str]:
        return self.schema(REVIEWS).names[len(REVIEW_FIELDS) :]

    def batches(self, table: str, columns: list[str]) -> Iterator[tuple[int, pa.RecordBatch]]:
        """Each batch, with the number of its first row in the table."""
        start = 0
        for path in self.parts[table]:
            with pq.ParquetFile(path) as file:
                for batch in file.iter_batches(columns=list(dict.fromkeys(columns))):
                    yield start, batch.select(columns)
                    start += len(batch)

    def stream(self, table: str, *same: str, **renamed: str | None) -> pa.RecordBatchReader:
        """Columns for one query, and each row's `number`. One renamed from `None` is null."""
        sources = {name: name for name in same} | {n: c for n, c in renamed.items() if c}
        absent = [name for name in renamed if name not in sources]
        stored = self.schema(table)
        schema = pa.schema(
            {name: stored.field(column).type for name, column in sources.items()}
            | dict.fromkeys(absent, pa.string())
            | {"number": pa.int64()}
        )

        def numbered() -> Iterator[pa.RecordBatch]:
            for start, batch in self.batches(table, list(sources.values())):
                nulls = [pa.nulls(len(batch), pa.string())] * len(absent)
                numbers = np.arange(start, start + len(batch))
                yield pa.record_batch([*batch.columns, *nulls, numbers], schema=schema)

        return pa.RecordBatchReader.from_batches(schema, numbered())

    def rows(
        self, table: str, columns: list[str], numbers: set[int]
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        wanted = np.array(sorted(numbers), np.int64)
        for start, batch in self.batches(table, columns):
            here = wanted[slice(*wanted.searchsorted([start, start + len(batch)]))]
            yield from zip(here.tolist(), batch.take(here - start).to_pylist(), strict=True)


@contextmanager
def open_tables(out: Place, summary: Mapping[str, Any], scratch: Path) -> Iterator[Tables]:
    """The tables, downloaded if they are in S3, once they are seen to be those of `summary`."""
    with ExitStack() as downloads:
        parts = {}
        for table in TABLES:
            places = [out / part_name(table, part) for part in stored_parts(out, table)]
            parts[table] = [downloads.enter_context(place.local(scratch)) for place in places]
            rows = 0
            for place, path in zip(places, parts[table], strict=True):
                try:
                    rows += pq.read_metadata(path).num_rows
                except pa.ArrowInvalid:
                    raise AsteError(f"{place} is damaged: it is not a Parquet file.") from None
            if not places or rows != summary[table]:
                raise not_whole(out)
        yield Tables(parts)
