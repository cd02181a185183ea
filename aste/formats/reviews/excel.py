"""Excel and OpenDocument workbooks, read by calamine."""

import zipfile
from collections.abc import Iterator
from datetime import date, time
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from aste.errors import AsteError
from aste.formats.reviews.cells import Cells, as_text, picker
from aste.formats.reviews.columns import Columns
from aste.formats.reviews.header import SAMPLE_ROWS, find_header
from aste.formats.reviews.plain import open_file

MAX_WORKBOOK_BYTES = 500_000_000
"""Of the unpacked content, since calamine holds a whole sheet in memory."""


def _cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):  # Excel has no integers, and shows 15 digits.
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, date | time):
        return value.isoformat()
    return value.value if isinstance(value, CellError) else as_text(value) or ""


def _load(path: Path) -> CalamineWorkbook:
    with open_file(path) as file:
        content = BytesIO(file.read(MAX_WORKBOOK_BYTES + 1))
    size = len(content.getvalue())
    if size <= MAX_WORKBOOK_BYTES and content.getvalue().startswith(b"PK"):
        with zipfile.ZipFile(content) as archive:
            size = sum(part.file_size for part in archive.infolist())
    if size > MAX_WORKBOOK_BYTES:
        raise AsteError(
            f"the workbook unpacks to more than the limit of {MAX_WORKBOOK_BYTES:,} bytes. "
            "Save it as CSV, which may have any size."
        )
    content.seek(0)
    # Given bytes, calamine goes by the content: exports are often named for the wrong format.
    return CalamineWorkbook.from_filelike(content)


def _visible_sheets(path: Path) -> Iterator[CalamineSheet]:
    try:
        with _load(path) as workbook:
            for sheet in workbook.sheets_metadata:
                if (sheet.typ, sheet.visible) == (
                    SheetTypeEnum.WorkSheet,
                    SheetVisibleEnum.Visible,
                ):
                    yield workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        if "Cell limit" in str(error):  # calamine has no exception class for it.
            raise AsteError(
                f"a sheet spans too many cells ({error}). Delete any stray cell far from the "
                "table, or save the sheet as CSV."
            ) from None
        raise AsteError(
            f"the workbook is damaged, protected by a password, or no workbook ({error}). Save it "
            "again from a spreadsheet program without a password, or as CSV."
        ) from None


def read_workbook(path: Path, columns: Columns, encoding: str) -> Iterator[Cells]:
    """The rows of every visible sheet that has the text column."""
    was_read, refusal = False, None
    for sheet in _visible_sheets(path):
        every_row = (list(map(_cell_text, row)) for row in sheet.iter_rows(preserve_errors=True))
        rows = (row for row in every_row if "".join(row).strip())
        head = list(islice(rows, SAMPLE_ROWS))
        if (header := find_header(head, columns)) is None:
            continue
        try:
            pick = picker(header.locate(columns))
        except AsteError as error:
            named = AsteError(f"in the sheet {sheet.name!r}, {error}")
            if header.rank.names_text:
                raise named from None
            refusal = refusal or named
            continue
        was_read = True
        yield from map(pick, chain(head[header.position + 1 :], rows))
    if refusal and not was_read:
        raise refusal
