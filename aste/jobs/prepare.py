"""Building the boundary tables on Ray Data. They are kept as files, which outlive any node."""

import math
import shutil
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from aste.errors import AsteError
from aste.formats.folder import ModelFolder
from aste.formats.labels import from_json, to_json
from aste.jobs.workspace import fingerprint
from aste.learning.tables import Table, build_tables
from aste.learning.variations import variations
from aste.records import Example
from aste.settings import Settings
from aste.text.pieces import PieceSplitter

BLOCK_EXAMPLES = 10_000


def tables_key(settings: Settings) -> str:
    """The same for all settings that turn the same texts into the same tables."""
    model, training = settings.model, settings.training
    generated = (training.variations, training.seed) if training.variations else None
    limits = model.max_span_words, model.max_sentence_words
    return fingerprint(model.encoder, model.task, model.template, limits, generated)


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


def _check_labels(train: Sequence[Example], tables: Path) -> None:
    originals = pq.read_table(tables, columns=["labels"], filters=[("example", "<", len(train))])
    usable = originals["labels"].to_numpy().sum()
    if lost := sum(len(example.labels) for example in train) - usable:
        cause = "no explicit aspect, a span past max_span_words, or spans in different sentences"
        if not usable:
            raise AsteError(f"No label can be learnt: each has {cause}.")
        print(f"Training leaves out {lost} labels that have {cause}.", file=sys.stderr)


def prepare(train: Sequence[Example], start: ModelFolder, job: Path) -> Path:
    """A Parquet folder in `job`, with a row for each window of each text and its variations.

    One that `job` has from earlier is used again.
    """
    import ray.data

    tables = job / f"tables-{tables_key(start.settings)}"
    if tables.exists():
        return tables
    training = start.settings.training
    examples = [*train, *variations(train, round(training.variations * len(train)), training.seed)]
    lines = pa.table({"number": range(len(examples)), "line": list(map(to_json, examples))})
    blocks = math.ceil(len(examples) / BLOCK_EXAMPLES)
    dataset = ray.data.from_arrow(lines, override_num_blocks=blocks)
    unfinished = job / "unfinished-tables"
    shutil.rmtree(unfinished, ignore_errors=True)
    dataset.map_batches(partial(_build, start), batch_size=None).write_parquet(str(unfinished))
    _check_labels(train, unfinished)
    return unfinished.rename(tables)


def read_tables(tables: Path) -> list[Table]:
    """All tables, in the same order on every worker."""
    rows = pq.read_table(tables).sort_by([("example", "ascending"), ("window", "ascending")])
    columns = (rows[name].to_numpy() for name in Table._fields)
    return [Table(*fields) for fields in zip(*columns, strict=True)]
