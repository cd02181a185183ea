"""Parquet."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from aste.formats.reviews.cells import Cells, as_text
from aste.formats.reviews.columns import Columns


def _as_texts(column: pa.Array, encoding: str) -> list[str | None]:
    kind = column.type
    if pa.types.is_integer(kind) or kind in (pa.string(), pa.large_string()):
        return column.cast(pa.large_string()).to_pylist()
    return [
        as_text(value.decode(encoding) if isinstance(value, bytes) else value)
        for value in column.to_pylist()
    ]


def read_parquet(path: Path, columns: Columns, encoding: str) -> Iterator[Cells]:
    # Read through a small buffer, or else Arrow loads whole row groups.
    with pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file:
        header = file.schema_arrow.names
        names = [header[index] for index in columns.locate(header)]
        for batch in file.iter_batches(2048, columns=list(set(names)), use_threads=False):
            yield from zip(*(_as_texts(batch[name], encoding) for name in names), strict=True)
