"""The counts and the triplets as CSV in which no cell is a spreadsheet's formula."""

import codecs
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from aste.formats.output import TRIPLETS
from aste.formats.storage import Place
from aste.jobs.database import Database
from aste.jobs.reporting.counts import VERDICTS
from aste.jobs.reporting.tables import Tables

FORMULA = '(^|[;\t\r\n])([\\s"]*[-=+@－＝＋＠])'
"""An apostrophe goes between the two groups. Some locales begin a new cell after a semicolon."""
MERGED = "merged_aspect"

AGGREGATES = {
    "aspects": ("cells", f"reviews, {', '.join(VERDICTS)}", "cell.reviews desc, name"),
    "opinions": (
        "opinions_of(cells)",
        "opinion, sentiment::text as sentiment, reviews",
        "name, reviews desc, opinion, sentiment",
    ),
    "trend": (
        "trend_of(cells)",
        "$starts[period + 1] as period, reviews, negative",
        "name, period",
    ),
    "rises": (
        "rises",
        "$starts[since + 1] as since, cell.* exclude (scope, aspect, since)",
        "adjusted_p, name",
    ),
}
"""The source, the columns and the order of each."""
AGGREGATE = """
    select if(scope = 0, 'all', 'group') as scope, group_name as "group", name as aspect, {1}
    from {0} as cell join scopes using (scope) join aspects using (aspect)
    order by cell.scope, {2}
"""


def _defused(texts: pa.Array) -> pa.Array:
    if not pa.types.is_string(texts.type):
        return texts
    return pc.replace_substring_regex(texts, FORMULA, r"\1'\2")


def _write(
    place: Place, schema: pa.Schema, batches: Iterable[pa.RecordBatch], scratch: Path
) -> None:
    names = _defused(pa.array(schema.names)).to_pylist()
    schema = pa.schema(zip(names, schema.types, strict=True))
    with TemporaryDirectory(prefix=".", dir=scratch) as folder:
        with open(path := Path(folder, "table"), "wb") as file:
            file.write(codecs.BOM_UTF8)  # Without it, Excel does not read UTF-8.
            with pyarrow.csv.CSVWriter(file, schema) as writer:
                for batch in batches:
                    writer.write(pa.record_batch(list(map(_defused, batch.columns)), schema=schema))
        place.take(path)


def _triplets(db: Database, tables: Tables) -> Iterator[pa.RecordBatch]:
    names = dict(db.execute("select spelling, name from named").fetchall())
    for _, batch in tables.batches(TRIPLETS, tables.schema(TRIPLETS).names):
        merged = list(map(names.get, batch.column("aspect").to_pylist()))
        yield batch.append_column(MERGED, pa.array(merged, pa.string()))


def export(db: Database, tables: Tables, starts: list[date], folder: Place, scratch: Path) -> None:
    """`starts` has the first day of each period."""
    if folder.is_local:  # A finished file is renamed, which only works within one disk.
        scratch = Path(folder.path)
        scratch.mkdir(parents=True, exist_ok=True)
    for name, clauses in AGGREGATES.items():
        query, file = AGGREGATE.format(*clauses), folder / f"{name}.csv"
        is_dated = "$starts" in query
        if starts or not is_dated:
            rows = db.sql(query, params={"starts": starts} if is_dated else None).to_arrow_reader()
            _write(file, rows.schema, rows, scratch)
    schema = tables.schema(TRIPLETS).append(pa.field(MERGED, pa.string()))
    _write(folder / f"{TRIPLETS}.csv", schema, _triplets(db, tables), scratch)
