"""Review files as people have them: CSV, JSON, Excel, Parquet and text, gzipped or not."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from aste.errors import AsteError
from aste.formats.reviews.columns import Columns
from aste.formats.reviews.delimited import read_delimited
from aste.formats.reviews.excel import read_workbook
from aste.formats.reviews.json_records import read_json, read_json_lines
from aste.formats.reviews.parquet import read_parquet
from aste.formats.reviews.plain import read_text

__all__ = ["SUFFIXES", "Columns", "Row", "is_review_file", "read_reviews"]

READERS = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".json": read_json,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".parquet": read_parquet,
    ".txt": read_text,
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"], read_workbook),
}
SUFFIXES = tuple(READERS)


class Row(NamedTuple):
    """One review, every value as text."""

    id: str | None
    """`None` without an id column, or where the cell is blank."""
    texts: tuple[str, ...] | None
    """One for each text column, empty for null. `None` where the row cannot be parsed."""
    kept: tuple[str | None, ...]


def _kind(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


def is_review_file(name: str) -> bool:
    """Whether a file of this name can be read. Office's lock files cannot."""
    return _kind(name) in READERS and not Path(name).name.startswith("~$")


def read_reviews(path: Path, columns: Columns, encoding: str, label: str) -> Iterator[Row]:
    """Stream the reviews of a local file, whose name gives its kind. Messages call it `label`."""
    if (reader := READERS.get(_kind(path.name))) is None:
        raise AsteError(f"{label}: expected a file named {', '.join(SUFFIXES)}, gzipped or not.")
    count, has_id = len(columns.text) or 1, columns.id is not None
    unparsed = Row(None, None, (None,) * len(columns.keep))
    try:
        for cells in reader(path, columns, encoding):
            if cells is None:
                yield unparsed
                continue
            texts = cells[:count]
            if None in texts:
                texts = tuple(text or "" for text in texts)
            own_id = cells[count] if has_id else None
            if not own_id or own_id.isspace():
                own_id = None
            # `Row(...)` does the same through a Python call, which a million rows notice.
            yield tuple.__new__(Row, (own_id, texts, cells[count + has_id :]))
    except AsteError as error:
        raise AsteError(f"{label}: {error}") from None
    except UnicodeError:
        raise AsteError(
            f"{label} is not {encoding.removesuffix('-sig')} text. Name its encoding with "
            "--encoding, such as cp1252 or utf-16."
        ) from None
    except (OSError, EOFError, LookupError, zlib.error, pa.ArrowException) as error:
        raise AsteError(f"Cannot read {label}: {str(error).replace(str(path), label)}") from None
