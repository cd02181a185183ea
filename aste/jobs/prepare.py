"""Building the boundary tables on Ray Data. They are kept as files, which outlive any node."""

import math
import shutil
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from aste.errors import AsteError
from aste.formats.folder import ModelFolder
from aste.formats.labels import from_json, to_json
from aste.jobs.workspace import fingerprint
from aste.learning.splits import Splits
from aste.learning.tables import Table, build_tables, held_out_identities
from aste.learning.variations import variations
from aste.records import Example
from aste.settings import ModelSettings, Settings
from aste.text.pieces import PieceSplitter

BLOCK_EXAMPLES = 10_000
SCHEMA = pa.schema(
    {
        "example": pa.int64(),
        "window": pa.int64(),
        "piece_ids": pa.list_(pa.int32()),
        "word_of_piece": pa.list_(pa.int8()),
        "word_count": pa.int64(),
        "regions": pa.list_(pa.int8()),
        "shares": pa.list_(pa.float32()),
        "knows_diagonal": pa.bool_(),
        "labels": pa.int64(),
    }
)


def tables_key(settings: Settings) -> str:
    """The same for all settings that turn the same texts into the same tables."""
    model, training = settings.model, settings.training
    generated = (training.variations, training.seed) if training.variations else None
    limits = model.max_span_words, model.max_sentence_words
    return fingerprint(
        model.encoder, model.task, model.template, model.implicit_aspects, limits, generated
    )


def table_rows(by_example: Iterable[tuple[int, Sequence[Table]]]) -> pa.Table:
    rows = [
        {"example": number, "window": window, **table._asdict()}
        for number, tables in by_example
        for window, table in enumerate(tables)
    ]
    return pa.Table.from_pylist(rows, SCHEMA)


def _build(folder: ModelFolder, held_out: set[str], batch: Any) -> pa.Table:
    splitter, settings = PieceSplitter(folder.tokenizer()), folder.settings.model
    examples = (
        from_json(line)._replace(marks_implicit=bool(marks))
        for line, marks in zip(batch["line"], batch["marks_implicit"], strict=True)
    )
    tables = (build_tables(example, splitter, settings, held_out) for example in examples)
    return table_rows(zip(batch["number"], tables, strict=True))


def _check_labels(train: Sequence[Example], settings: ModelSettings, tables: Path) -> None:
    originals = pq.read_table(tables, columns=["labels"], filters=[("example", "<", len(train))])
    usable = originals["labels"].to_numpy().sum()
    if lost := sum(len(example.labels) for example in train) - usable:
        cause = "a span past max_span_words, spans in two sentences, or a dev or test sentence"
        cause = cause if settings.implicit_aspects else f"no explicit aspect, {cause}"
        if not usable:
            raise AsteError(f"No label can be learnt: each has {cause}.")
        print(f"Training leaves out {lost} labels that have {cause}.", file=sys.stderr)


def prepare(splits: Splits, start: ModelFolder, job: Path) -> Path:
    """A Parquet folder in `job`, with a row for each window of each text and its variations.

    One that `job` has from earlier is used again.
    """
    import ray.data

    tables = job / f"tables-{tables_key(start.settings)}"
    if tables.exists():
        return tables
    train, training = splits.train, start.settings.training
    examples = [*train, *variations(train, round(training.variations * len(train)), training.seed)]
    lines = pa.table({"number": range(len(examples)), "line": list(map(to_json, examples))})
    lines = lines.append_column("marks_implicit", [[each.marks_implicit for each in examples]])
    held_out = held_out_identities(splits.held_out, start.settings.model.max_sentence_words)
    blocks = math.ceil(len(examples) / BLOCK_EXAMPLES)
    dataset = ray.data.from_arrow(lines, override_num_blocks=blocks)
    unfinished = job / "unfinished-tables"
    shutil.rmtree(unfinished, ignore_errors=True)
    built = dataset.map_batches(partial(_build, start, held_out), batch_size=None)
    built.write_parquet(str(unfinished))
    _check_labels(train, start.settings.model, unfinished)
    return unfinished.rename(tables)


def read_tables(tables: Path) -> list[Table]:
    """All tables, in the same order on every worker."""
    rows = pq.read_table(tables).sort_by([("example", "ascending"), ("window", "ascending")])
    columns = (rows[name].to_numpy() for name in Table._fields)
    return [Table(*fields) for fields in zip(*columns, strict=True)]
