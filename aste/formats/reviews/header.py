"""Finding the header of a CSV file or a sheet, which a title and notes may precede."""

import re
from collections.abc import Sequence
from itertools import dropwhile
from statistics import median_low
from typing import NamedTuple

from aste.errors import AsteError
from aste.formats.reviews.columns import Columns, missing

HEADER_ROWS = 30
SAMPLE_ROWS = HEADER_ROWS + 10
"""Even the last row that may be the header is judged by some rows below it."""

_NUMBER = re.compile(r"\s*-?\d+([.,]\d+)?\s*")


class Rank(NamedTuple):
    """How much a row looks like the header. Earlier fields weigh more."""

    names_text: bool
    named_columns: int
    several_names: bool
    is_not_prose: bool
    spans_table: bool


class Header(NamedTuple):
    rank: Rank
    position: int
    names: Sequence[str]

    def locate(self, columns: Columns) -> list[int]:
        """As `Columns.locate`, but refuses a row that may be a review, since it would be lost."""
        if self.rank.names_text:
            return columns.locate(self.names)
        if len(filled(self.names)) > 1 or columns.text:
            raise missing(columns.text[0] if columns.text else None, "--text-column", self.names)
        raise AsteError(
            f"{''.join(self.names).strip()[:60]!r} could be the column's name or the first review. "
            "If it is the name, give it to --text-column. If not, add a first row that says "
            "'review'."
        )


def filled(row: Sequence[str]) -> list[int]:
    """The positions of the cells that are not blank."""
    return [index for index, cell in enumerate(row) if cell.strip()]


def _is_prose(row: Sequence[str]) -> bool:
    """Whether the row may be a sentence that was cut at its commas."""
    return any(cell.startswith(" ") for cell in row[1:])


def _by_chance(rows: Sequence[Sequence[str]], position: int, column: int) -> bool:
    """Whether a cell such as `Reviews` is a title or a value, and so not a column's name."""
    row = rows[position]
    count = len(filled(row))
    below = [other for other in rows[position + 1 :] if filled(other)]
    if count == 1:  # A title over a table, unless the commas below are those of prose.
        if len(row) > 1:
            return bool(below) and median_low(filled(other)[-1] for other in below) > column
        table = list(dropwhile(lambda other: len(other) == 1, below))
        return len(table) > 2 and len(set(map(len, table))) == 1 and not _is_prose(table[0])
    has_number = any(_NUMBER.fullmatch(cell) for cell in row)
    repeats = any(other != row and row[column] in other[column : column + 1] for other in rows)
    inside_table = any(len(filled(above)) >= count for above in rows[:position])
    return (has_number and count == 2) or (inside_table and (has_number or repeats))


def _rank(rows: Sequence[Sequence[str]], position: int, columns: Columns) -> Rank:
    row = rows[position]
    texts = columns.texts_in(row)
    below = [other for other in rows[position + 1 :] if filled(other)] or [row]
    last_value = median_low(filled(other)[-1] for other in below)
    names_text = bool(texts and (columns.text or not _by_chance(rows, position, texts[0])))
    if _is_prose(row) and len(below[0]) == 1 and columns.texts_in(below[0]):
        names_text = False  # "Comments, March" over a single column.
    return Rank(
        names_text=names_text,
        named_columns=columns.count_in(row),
        several_names=len(filled(row)) > 1 and (names_text or not _is_prose(row)),
        is_not_prose=not _is_prose(row),
        spans_table=last_value <= filled(row)[-1] < median_low(map(len, below)),
    )


def find_header(rows: Sequence[Sequence[str]], columns: Columns) -> Header | None:
    """The first of the best-ranked rows, or `None` if all that may be the header are blank."""
    headers = [
        Header(_rank(rows, position, columns), position, row)
        for position, row in enumerate(rows[:HEADER_ROWS])
        if filled(row)
    ]
    return max(headers, key=lambda header: header.rank, default=None)
