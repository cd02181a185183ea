"""Review files as people have them: CSV, TSV, JSON Lines, Parquet and text, gzipped or not."""

import csv
import gzip
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from aste.errors import AsteError

TEXT_COLUMNS = frozenset({
    "review", "reviews", "reviewtext", "reviewbody", "reviewcontent", "text", "body", "content",
    "comment", "comments", "feedback",
})  # fmt: skip
SEPARATORS = ",;\t|"
# How many rows are searched for a CSV's header, and for the keys of JSON Lines.
HEADER_ROWS, KEY_ROWS = 30, 1000

Cells = list[Any] | None
"""The text, the id and the kept values of one row; `None` for a row that cannot be parsed."""


class Row(NamedTuple):
    """One review. `texts` is `None` only where the row cannot be parsed."""

    id: str | None
    texts: tuple[str, ...] | None
    kept: tuple[str | None, ...]


def _loose(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold()) or name


@dataclass(frozen=True)
class Columns:
    """The columns to read. Names match exactly, or else with case and punctuation ignored."""

    text: Sequence[str] = ()
    id: str | None = None
    keep: Sequence[str] = ()

    def _matches(self, wanted: str | None, header: Sequence[str]) -> list[int]:
        names = TEXT_COLUMNS if wanted is None else {_loose(wanted)}
        exact = [index for index, name in enumerate(header) if name == wanted]
        return exact or [index for index, name in enumerate(header) if _loose(name) in names]

    def has_text(self, header: Sequence[str]) -> bool:
        return all(self._matches(name, header) for name in self.text or [None])

    def _find(self, wanted: str | None, option: str, header: Sequence[str]) -> int:
        matches = self._matches(wanted, header)
        if len(matches) == 1:
            return matches[0]
        if matches:
            names = " and ".join(repr(header[index]) for index in matches)
            what = "the text" if wanted is None else repr(wanted)
            raise AsteError(f"the columns {names} could each be {what}. Choose with {option}.")
        what = (
            "no column is plainly the text" if wanted is None else f"there is no column {wanted!r}"
        )
        names = ", ".join(repr(name[:40]) for name in header[:50])
        raise AsteError(f"{what}. Give {option} one of: {names}.")

    def locate(self, header: Sequence[str]) -> list[int]:
        """The positions of the text, the id if one is named, and the kept columns."""
        return [
            *(self._find(name, "--text-column", header) for name in self.text or [None]),
            *([] if self.id is None else [self._find(self.id, "--id-column", header)]),
            *(self._find(name, "--keep", header) for name in self.keep),
        ]


def _open(path: Path, encoding: str) -> IO[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding=encoding, newline="")


def _find_header(file: IO[str], columns: Columns) -> tuple[str, int]:
    """The separator and the index of the header row, which a title may precede.

    The header is the row that names the text column and is as wide as the rows below it.
    """
    lines = list(islice(file, 50 * HEADER_ROWS))
    file.seek(0)
    ranks = {(",", 0): (False, False, False, 0)}
    for separator in SEPARATORS:
        rows = list(islice(csv.reader(lines, delimiter=separator), HEADER_ROWS))
        for index, row in enumerate(rows):
            if filled := sum(bool(cell.strip()) for cell in row):
                widths = Counter(len(below) for below in rows[index:] if below)
                usual = widths[len(row)] == max(widths.values())
                ranks[separator, index] = columns.has_text(row), filled > 1, usual, -index
    return max(ranks, key=ranks.__getitem__)


def _read_csv(path: Path, columns: Columns, encoding: str) -> Iterator[Cells]:
    csv.field_size_limit(2**31 - 1)
    with _open(path, encoding) as file:
        separator, skipped = _find_header(file, columns)
        above = csv.reader(file, delimiter=separator)
        header = next(islice(above, skipped, None), None)
        if header is None:
            return
        positions = columns.locate(header)
        spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
        reader = csv.reader(file, delimiter=separator, skipinitialspace=spaced, strict=True)
        while True:
            first_line = reader.line_num + 1
            try:
                row = next(reader)
            except StopIteration:
                return
            except csv.Error:
                if reader.line_num > first_line:  # It has swallowed rows that cannot be counted.
                    raise AsteError(
                        f"the row on line {above.line_num + first_line} opens a quote that is not "
                        'closed properly. Inside a quoted cell, write each " twice.'
                    ) from None
                yield None
                continue
            if len(header) == 1 and row:
                yield [separator.join(row)] * len(positions)
            elif "".join(row[len(header) :]).strip():
                yield None
            elif "".join(row).strip():
                yield [row[index] if index < len(row) else None for index in positions]


class _AsWritten(float):
    """A JSON number that prints as it stood in the file."""

    def __init__(self, written: str) -> None:
        self.written = written

    def __str__(self) -> str:
        return self.written


def _json_object(line: str) -> dict[str, Any] | None:
    try:
        record = json.loads(line, parse_float=_AsWritten, strict=False)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _read_json_lines(path: Path, columns: Columns, encoding: str) -> Iterator[Cells]:
    with _open(path, encoding) as file:
        records = (_json_object(line) for line in file if line.strip())
        if not (head := list(islice(records, KEY_ROWS))):
            return
        if not (header := list(dict.fromkeys(key for record in head for key in record or ()))):
            raise AsteError("no line is a JSON object. JSON Lines has one whole object a line.")
        keys = [header[index] for index in columns.locate(header)]
        for record in chain(head, records):
            yield None if record is None else [record.get(key) for key in keys]


def _read_parquet(path: Path, columns: Columns, encoding: str) -> Iterator[Cells]:
    with pq.ParquetFile(path) as file:
        header = file.schema_arrow.names
        names = [header[index] for index in columns.locate(header)]
        for batch in file.iter_batches(4096, columns=list(set(names))):
            for record in batch.to_pylist():
                yield [record[name] for name in names]


def _read_lines(path: Path, columns: Columns, encoding: str) -> Iterator[Cells]:
    if columns.id or columns.keep or len(columns.text) > 1:
        raise AsteError(
            "a text file has one review a line, and no column for --id-column or --keep."
        )
    with _open(path, encoding) as file:
        yield from ([line.rstrip("\r\n")] for line in file if line.strip())


READERS = {
    ".csv": _read_csv,
    ".tsv": _read_csv,
    ".jsonl": _read_json_lines,
    ".ndjson": _read_json_lines,
    ".parquet": _read_parquet,
    ".txt": _read_lines,
}


SUFFIXES = tuple(READERS)


def _kind(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


def is_review_file(name: str) -> bool:
    """Whether a file of this name can be read. Office's lock files cannot."""
    return _kind(name) in READERS and not Path(name).name.startswith("~$")


def _string(value: Any, encoding: str) -> str | None:
    if isinstance(value, list | dict | bool):
        value = json.dumps(value, ensure_ascii=False, default=str)
    elif isinstance(value, bytes):
        value = value.decode(encoding)
    # JSON can hold half an emoji, and Parquet cannot.
    return None if value is None else re.sub("[\ud800-\udfff]", "\ufffd", str(value))


def read_reviews(path: Path, columns: Columns, encoding: str, label: str) -> Iterator[Row]:
    """Stream a file's reviews, every value as text. Messages call the file `label`."""
    count = len(columns.text) or 1
    try:
        for cells in READERS[_kind(path.name)](path, columns, encoding):
            if cells is None:
                yield Row(None, None, (None,) * len(columns.keep))
                continue
            values = [_string(cell, encoding) for cell in cells]
            own_id = None if columns.id is None else values.pop(count)
            texts = tuple(text or "" for text in values[:count])
            yield Row(own_id or None, texts, tuple(values[count:]))
    except AsteError as error:
        raise AsteError(f"{label}: {error}") from None
    except UnicodeError:
        raise AsteError(
            f"{label} is not {encoding.removesuffix('-sig')} text. Name its encoding with "
            "--encoding, such as cp1252 or utf-16."
        ) from None
    except (OSError, EOFError, LookupError, zlib.error, pa.ArrowException) as error:
        raise AsteError(f"Cannot read {label}: {error}") from None
