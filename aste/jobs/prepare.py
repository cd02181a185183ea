"""Building the boundary tables on Ray Data."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import ray.data

from aste.formats.folder import ModelFolder
from aste.formats.labels import from_json, to_json
from aste.learning.tables import Table, build_tables
from aste.records import Example
from aste.text.pieces import PieceSplitter

BLOCK_EXAMPLES = 10_000


def _build(folder: ModelFolder, batch: Any) -> pa.Table:
    splitter = PieceSplitter(folder.tokenizer())
    return pa.Table.from_pylist(
        [
            {"example": number, "window": window, **table._asdict()}
            for number, line in zip(batch["number"], batch["line"], strict=True)
            for window, table in enumerate(
                build_tables(from_json(line), splitter, folder.settings.model)
            )
        ]
    )


def prepare(examples: Sequence[Example], folder: ModelFolder) -> ray.data.Dataset:
    """One row for each window of each example, computed before training takes the CPUs."""
    lines = pa.table({"number": range(len(examples)), "line": list(map(to_json, examples))})
    blocks = math.ceil(len(examples) / BLOCK_EXAMPLES)
    dataset = ray.data.from_arrow(lines, override_num_blocks=blocks)
    return dataset.map_batches(partial(_build, folder), batch_size=None).materialize()


def _rows(shard: ray.data.DataIterator) -> Iterator[tuple[tuple[int, int], Table]]:
    block: pa.Table
    for block in shard.iter_batches(batch_size=BLOCK_EXAMPLES, batch_format="pyarrow"):
        columns = [block[name].to_numpy() for name in ("example", "window", *Table._fields)]
        for example, window, *fields in zip(*columns, strict=True):
            yield (example, window), Table(*fields)


def read_tables(shard: ray.data.DataIterator) -> list[Table]:
    """All tables, in the same order on every worker."""
    return [table for _, table in sorted(_rows(shard), key=lambda row: row[0])]
