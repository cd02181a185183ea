"""Comparing the intake with the ledger of mined rows, in DuckDB, which spills to disk."""

import glob
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from aste.errors import AsteError
from aste.jobs.database import connect
from aste.jobs.mining.intake import Intake

MEMORY = "512MB"

# Every row of this run's files. One of an unread file is known from the ledger and has no position.
OFFERED = """
    create table offered as
    select review_id, digest, file, rank, position from intake join given using (file)
    union all
    select review_id, digest, file, rank, null from ledger join given using (file) where not is_read
"""
REPEATS = """
    select review_id, count(*), min(file), max(file) from offered
    group by review_id having count(*) > 1 order by min(position) limit 1
"""
SUPERSEDED = """
    delete from offered where rowid in (
        select rowid from offered
        qualify row_number() over (partition by review_id order by rank desc, position desc) > 1
    )
"""
# A row that has left the input stays, unless its id only numbered a line that its file has lost.
FATES = r"""
    create table fates as
    with was_read as (select file from given where is_read)
    select
        review_id, part, position, coalesce(offered.digest, ledger.digest) as digest,
        coalesce(offered.file, if(ledger.file in (from was_read), null, ledger.file)) as file,
        case
            when part is null then 'new'
            when rank is not null then if(offered.digest = ledger.digest, 'same', 'changed')
            when regexp_extract(review_id, '(?s)^(.*):\d+$', 1) in (from was_read) then 'removed'
            else 'same'
        end as fate
    from offered full join ledger using (review_id);
    create table stale as
    select part, review_id from fates where fate in ('changed', 'removed') order by part
"""
NEXT_LEDGER = """
    select review_id, digest, file, if(fate = 'same', fates.part, starts.part)::int as part
    from fates asof left join starts on fates.position >= starts.position where fate != 'removed'
"""


class Plan:
    """`counts` has how many rows are `new`, `changed`, `removed` and `superseded`."""

    def __init__(self, db: duckdb.DuckDBPyConnection, latest: bool) -> None:
        self.db = db
        db.execute(OFFERED)
        superseded = 0
        if repeat := db.execute(REPEATS).fetchone():
            if not latest:
                review_id, rows, *files = repeat
                raise AsteError(
                    f"The id {review_id!r} stands on {rows} rows, in "
                    f"{' and '.join(dict.fromkeys(files))}. If these are versions of one review, "
                    "pass --latest to mine the last. If not, give --id-column a unique column, or "
                    "pass this one to --keep."
                )
            [(superseded,)] = db.execute(SUPERSEDED).fetchall()
        db.execute(FATES)
        fates = Counter(dict(db.execute("select fate, count(*) from fates group by 1").fetchall()))
        self.counts = {fate: fates[fate] for fate in ("new", "changed", "removed")}
        self.changes_rows = any(self.counts.values())
        self.counts["superseded"] = superseded

    def to_mine(self, intake: Intake) -> Iterator[pa.Table]:
        """The intake's new and changed rows, in order, each with its `position`."""
        file = pq.ParquetFile(intake.table)
        wanted = np.zeros(file.metadata.num_rows, bool)
        query = "select position from fates where fate in ('new', 'changed')"
        for positions in self.db.sql(query).to_arrow_reader():
            wanted[positions["position"]] = True
        start = 0
        for group in range(file.num_row_groups):
            end = start + file.metadata.row_group(group).num_rows
            if len(rows := np.flatnonzero(wanted[start:end])):
                table = file.read_row_group(group).take(rows)
                yield table.append_column("position", pa.array(start + rows))
            start = end

    def stale(self) -> Iterator[tuple[int, pa.ChunkedArray]]:
        """Each stored part that has rows to give up, and their ids."""
        for (part,) in self.db.execute("select distinct part from stale order by 1").fetchall():
            ids = self.db.sql(f"select review_id from stale where part = {part}")
            yield part, ids.to_arrow_table()["review_id"]

    def write_ledger(self, starts: Mapping[int, int], path: Path) -> None:
        """`starts` gives the position of the first row of each new part."""
        columns = {"part": list(starts), "position": list(starts.values())}
        self.db.register("starts", pa.table(columns, pa.schema(dict.fromkeys(columns, pa.int64()))))
        self.db.sql(NEXT_LEDGER).write_parquet(str(path), compression="zstd")


@contextmanager
def planning(intake: Intake, ledger: Path, latest: bool, scratch: Path) -> Iterator[Plan]:
    given = {
        "file": intake.given,
        "rank": range(len(intake.given)),
        "is_read": [name in intake.read for name in intake.given],
    }
    try:
        with connect(scratch, MEMORY) as db:
            db.register("given", pa.table(given))
            db.read_parquet(glob.escape(str(ledger))).create_view("ledger")
            rows = db.read_parquet(glob.escape(str(intake.table)), file_row_number=True)
            rows.select("*, file_row_number as position").create_view("intake")
            yield Plan(db, latest)
    except duckdb.OperationalError as error:
        raise AsteError(f"Cannot compare the input with the output: {error}") from None
