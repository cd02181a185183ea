"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from more_itertools import consume

from aste.errors import AsteError
from aste.formats.reviews.cells import Cells, picker
from aste.formats.reviews.columns import Columns
from aste.formats.reviews.header import HEADER_ROWS, SAMPLE_ROWS, Header, find_header
from aste.formats.reviews.plain import MAX_LINE_CHARACTERS, open_file, read_lines

SEPARATORS = ",;\t|"
SAMPLE_LINES = 50 * SAMPLE_ROWS
SNIFFED_CHARACTERS = 8000

_DECLARED = re.compile(r'"?sep=([^"\r\n])"?[,;\t ]*(?:[\r\n]|$)', re.IGNORECASE)


def _sniff(start: str) -> str | None:
    try:
        return csv.Sniffer().sniff(start, SEPARATORS).delimiter
    except csv.Error:
        return None


def _layout(path: Path, columns: Columns, encoding: str) -> tuple[str, Header] | None:
    """The separator and the header, or `None` for a file without content.

    Titles, broken rows and decimal commas mislead the sniffer, so its separator gives way to one
    that yields a better header.
    """
    with open_file(path, encoding) as file:
        start = file.read(SNIFFED_CHARACTERS)
    declared = _DECLARED.match(start)
    headers = {}
    for separator in declared[1] if declared else SEPARATORS:
        lines = islice(read_lines(path, encoding), SAMPLE_LINES)
        try:
            rows = list(islice(csv.reader(lines, delimiter=separator), SAMPLE_ROWS))
        except csv.Error as error:
            raise AsteError(f"a cell is too long, or its quote is never closed: {error}.") from None
        if header := find_header([[], *rows[1:]] if declared else rows, columns):
            headers[separator] = header
    if not headers:
        if any(re.search(r"\w", line) for line in islice(read_lines(path, encoding), 1, None)):
            raise AsteError(f"there is no header in the first {HEADER_ROWS} rows.")
        return None
    # Under a wrong separator, any file looks like one column.
    tables = {
        separator: header
        for separator, header in headers.items()
        if header.rank.several_names or (header.rank.names_text and len(header.names) > 1)
    }
    sniffed = _sniff(start) if len(tables) > 1 else None
    return max(
        (tables or headers).items(),
        key=lambda item: (item[1].rank, item[0] == sniffed, -item[1].position),
    )


def _rows(lines: Iterator[str], separator: str, header: Header) -> Iterator[list[str] | None]:
    """The rows below the header; `None` for a line with broken quotes."""
    line = ""
    watched = (line := each for each in lines)
    above = csv.reader(watched, delimiter=separator)
    consume(above, header.position + 1)
    width, ends_in_newline = len(header.names), line.endswith("\n")
    spaced = width > 1 and all(name.startswith(" ") for name in header.names[1:])
    reader = csv.reader(watched, delimiter=separator, skipinitialspace=spaced, strict=True)
    lines_done = 0
    # Where rows end in "\n", writers leave a lone "\r" unquoted, and `csv` ends the row there.
    cut: list[str] = []
    while True:
        try:
            for row in reader:
                lines_done = reader.line_num
                if cut:
                    first, *rest = row or [""]
                    if width == 1 or len(cut) + len(rest) <= width:
                        row = [*cut[:-1], f"{cut[-1]}\r{first}", *rest]
                    else:
                        yield cut
                    cut = []
                if line[-1] == "\r" and ends_in_newline and row:
                    cut = row
                else:
                    yield row
        except csv.Error:
            if reader.line_num > lines_done + 1:  # It has swallowed rows that cannot be counted.
                raise AsteError(
                    f"the row on line {above.line_num + lines_done + 1} opens a quote that is not "
                    'closed properly. Inside a quoted cell, write each " twice.'
                ) from None
            yield from (cut, None)
            lines_done, cut = reader.line_num, []
        else:
            yield cut
            return


def read_delimited(path: Path, columns: Columns, encoding: str) -> Iterator[Cells]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    if (layout := _layout(path, columns, encoding)) is None:
        return
    separator, header = layout
    pick, width = picker(header.locate(columns)), len(header.names)
    for row in _rows(read_lines(path, encoding), separator, header):
        if row is None:
            yield None
        elif width == 1 and row:  # Its commas need no quotes.
            yield pick([separator.join(row)])
        elif not any(map(str.strip, row)):
            continue
        elif len(row) == width:
            yield pick(row)
        elif any(map(str.strip, row[width:])):
            yield None
        else:
            yield pick([*row, *[None] * width])
