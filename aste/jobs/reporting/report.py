"""The job: mined output in, `report.html` out. It starts no Ray."""

import sys
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
from botocore.exceptions import BotoCoreError

from aste.errors import AsteError
from aste.formats.output import SUMMARY, read_summary
from aste.formats.storage import Place
from aste.jobs.database import connect
from aste.jobs.reporting.content import page_content
from aste.jobs.reporting.counts import count_aspects, load_reviews
from aste.jobs.reporting.dates import Periods, UnclearDates, define_day_text, read_dates
from aste.jobs.reporting.export import FORMULA, export
from aste.jobs.reporting.options import COLUMN_OPTIONS, Options, given_options, kept_column
from aste.jobs.reporting.page import PAGE, render, stored_stamp
from aste.jobs.reporting.rises import find_rises
from aste.jobs.reporting.tables import Tables, open_tables
from aste.jobs.workspace import fingerprint
from aste.records import PathLike

MEMORY = "1GB"


def stamp_of(summary: Mapping[str, Any], options: Options) -> str:
    return fingerprint(summary, asdict(options))


def _columns(out: Place, tables: Tables, options: Options) -> tuple[str | None, str | None]:
    kept = tables.kept
    for option, name in options.unkept(kept).items():
        choice = f"Give {COLUMN_OPTIONS[option]} one of {', '.join(map(repr, kept))}, or mine"
        raise AsteError(
            f"{out} has no kept column {name!r}. {choice if kept else 'Mine'} again with "
            f"--keep {name!r} and --overwrite."
        )
    return kept_column(options.group_by, kept), kept_column(options.date_column, kept)


def write_report(
    out: Place,
    summary: Mapping[str, Any],
    options: Options,
    csv: Place | None = None,
    needs_dates: bool = True,
) -> None:
    """Without `needs_dates`, dates that cannot be read only cost the report its trend."""
    with (
        TemporaryDirectory() as folder,
        open_tables(out, summary, scratch := Path(folder)) as tables,
        connect(scratch, MEMORY) as db,
    ):
        group_by, date_column = _columns(out, tables, options)
        define_day_text(db)
        load_reviews(db, tables, group_by, date_column)
        periods, note = Periods("day", []), None
        try:
            if date_column:
                periods = read_dates(db, date_column, options.date_format)
        except UnclearDates as error:
            if needs_dates:
                raise
            print(f"aste: the report has no trend. {(note := str(error))}", file=sys.stderr)
        count_aspects(db, tables, options.synonyms)
        find_rises(db, len(periods.starts))
        content = page_content(db, tables, len(periods.starts)) | {
            "groupBy": group_by,
            "unit": periods.unit,
            "periods": periods.labels,
            "dateNote": note,
            "triplets": summary["triplets"],
            "model": summary["model"]["fingerprint"],
            "formula": FORMULA,
        }
        if csv:
            export(db, tables, periods.starts, csv, scratch)
    # No lock is held, so that a report can be made while a long run is mining.
    if read_summary(out) != summary:
        raise AsteError(f"A run of aste mine changed {out} while it was being read. Try again.")
    (out / PAGE).write(render(content, stamp_of(summary, options)))


def report(
    out: PathLike,
    *,
    group_by: str | None = None,
    date_column: str | None = None,
    date_format: str | None = None,
    synonyms: PathLike | None = None,
    csv: PathLike | None = None,
) -> str:
    """Write `report.html` into mined output.

    Except for `csv`, an option that is `None` stays as it last was, and `""` turns it off.

    Args:
        out: A folder that `mine` has written, local or `s3://`.
        group_by: A kept column to filter by, such as the product.
        date_column: A kept column of dates, for trends and rising complaints.
        date_format: Such as `%d/%m/%Y`, where the dates do not show their own.
        synonyms: A file whose lines read `name, synonym, synonym`.
        csv: A folder, local or `s3://`, to export all counts and triplets to.

    Returns:
        The path or address of the report.
    """
    place, exports = Place.of(out), Place.of(csv) if csv else None
    try:
        given = given_options(group_by, date_column, date_format, synonyms)
        if not (place.is_folder() and (summary := read_summary(place))):
            raise AsteError(
                f"{out} is not finished output of aste mine: it has no {SUMMARY}. Give the "
                "folder that was its --out, and run it again if it was interrupted."
            )
        if exports and exports.is_file():
            raise AsteError(f"Cannot write to {csv}: it is a file, and --csv is a folder.")
        stored_stamp(place)
        options = (before := Options.remembered(place)).changed(given)
        write_report(place, summary, options, exports)
        if options != before:
            options.remember(place)
    except BotoCoreError as error:
        raise AsteError(f"Cannot use S3: {error}") from None
    except (duckdb.OperationalError, duckdb.InvalidInputException) as error:
        raise AsteError(f"Cannot report on {out}: {str(error).splitlines()[0]}") from None
    return str(place / PAGE)
