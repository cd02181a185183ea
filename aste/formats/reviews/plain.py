"""Opening a file, and the reader of one review a line."""

import codecs
import gzip
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from aste.errors import AsteError
from aste.formats.reviews.cells import Cells
from aste.formats.reviews.columns import Columns

MAX_LINE_CHARACTERS = 50_000_000


def open_file(path: Path, encoding: str | None = None) -> IO[Any]:
    """Open a file that may be gzipped: as text with its line ends untouched, or else as bytes."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    if encoding is None:
        return opener(path, "rb")
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    return opener(path, "rt", encoding="utf-8-sig" if is_utf8 else encoding, newline="")


def read_lines(path: Path, encoding: str, limit: int | None = None) -> Iterator[str]:
    """The lines of a file, with their ends. An endless one is refused before it fills memory."""
    limit = limit or MAX_LINE_CHARACTERS
    with open_file(path, encoding) as file:
        line, number = file.readline(limit + 1), 1
        if line.count("\0") > max(1, len(line) / 3):  # UTF-16 can pass for UTF-8 with NULs.
            raise UnicodeError
        while line:
            if len(line) > limit:
                raise AsteError(
                    f"line {number} is longer than the limit of {limit:,} characters. Write one "
                    "review a line, as CSV or JSON Lines."
                )
            yield line
            line = file.readline(limit + 1)
            number += 1


def read_text(path: Path, columns: Columns, encoding: str) -> Iterator[Cells]:
    columns.require_bare_text("a text file has one review a line")
    return ((line.rstrip("\r\n"),) for line in read_lines(path, encoding) if not line.isspace())
