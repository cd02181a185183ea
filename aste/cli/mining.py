"""The commands that write and read a mining output."""

import sys
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

import aste
from aste.cli.common import Encoding, MinConfidence, Model, Overwrite

GroupBy = Annotated[str | None, Option(help="A column to filter the report by.")]
DateColumn = Annotated[str | None, Option(help="A column of dates, for the report's trends.")]
DateFormat = Annotated[str | None, Option(help="Such as %d/%m/%Y, if the dates are ambiguous.")]
Synonyms = Annotated[str | None, Option(help="A file of lines `aspect, synonym, synonym`.")]


def _counted(counts: dict[str, Any]) -> str:
    return ", ".join(f"{n:,} {status}" for status, n in counts["statuses"].items() if n)


def mine(
    inputs: Annotated[list[str], Argument(metavar="INPUT...")],
    out: Annotated[str, Option(help="The folder to write, local or s3://.")],
    text_column: Annotated[
        list[str] | None, Option(help="A column with review text; may be repeated.")
    ] = None,
    id_column: Annotated[str | None, Option(help="The column to use as review_id.")] = None,
    latest: Annotated[
        bool, Option("--latest", help="Of rows with the same id, mine the last.")
    ] = False,
    keep: Annotated[list[str] | None, Option(help="A column to copy; may be repeated.")] = None,
    encoding: Encoding = "utf-8-sig",
    language: Annotated[
        list[str] | None,
        Option(help="In place of the model's, a code such as en, or `any`; may be repeated."),
    ] = None,
    model: Model = None,
    engine: Annotated[
        Literal["int8", "cuda"] | None,
        Option(help="By default that of --out, or else cuda where Ray has a GPU."),
    ] = None,
    min_confidence: MinConfidence = 0.0,
    workers: Annotated[int | None, Option(help="By default, one for each GPU or CPU.")] = None,
    overwrite: Overwrite = False,
    group_by: GroupBy = None,
    date_column: DateColumn = None,
    date_format: DateFormat = None,
    synonyms: Synonyms = None,
) -> None:
    """Mine what is new in files, folders, globs or s3:// addresses into Parquet and a report.

    Reads CSV, TSV, JSON, JSON Lines, Parquet, Excel and text. Exits with 3 if most of the new
    reviews could not be mined.
    """
    summary = aste.mine(
        inputs,
        out,
        model=model,
        text_column=text_column,
        id_column=id_column,
        latest=latest,
        keep=keep or (),
        encoding=encoding,
        language=language,
        engine=engine,
        min_confidence=min_confidence,
        workers=workers,
        overwrite=overwrite,
        group_by=group_by,
        date_column=date_column,
        date_format=date_format,
        synonyms=synonyms,
    )
    triplets, reviews, last = summary["triplets"], summary["reviews"], summary["last_run"]
    print(f"{triplets:,} triplets from {reviews:,} reviews ({_counted(summary)}) in {out}")
    if last["mostly_failed"]:
        print(f"aste: most of the latest reviews failed ({_counted(last)}).", file=sys.stderr)
        raise typer.Exit(3)


def report(
    out: Annotated[str, Argument(metavar="DIR")],
    group_by: GroupBy = None,
    date_column: DateColumn = None,
    date_format: DateFormat = None,
    synonyms: Synonyms = None,
    csv: Annotated[str | None, Option(help="A folder to export counts and triplets to.")] = None,
) -> None:
    """Write DIR/report.html from what `aste mine` wrote to DIR, local or s3://.

    DIR remembers the options, except --csv. An empty value, as in --group-by '', turns one off.
    """
    page = aste.report(
        out,
        group_by=group_by,
        date_column=date_column,
        date_format=date_format,
        synonyms=synonyms,
        csv=csv,
    )
    print(page)
