"""JSON Lines and JSON documents."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from more_itertools import spy

from aste.errors import AsteError
from aste.formats.reviews.cells import Cells, as_text
from aste.formats.reviews.columns import Columns
from aste.formats.reviews.json_shapes import KEY_ROWS, Record, find_records, is_nested, keys_of
from aste.formats.reviews.plain import open_file, read_lines

MAX_DOCUMENT_CHARACTERS = 200_000_000
PROBED_LINES = 10


class _AsWritten(float):
    """A JSON number that prints as it stood in the file."""

    __slots__ = ("written",)

    def __init__(self, written: str) -> None:
        self.written = written

    def __str__(self) -> str:
        return self.written


_DECODER = json.JSONDecoder(parse_float=_AsWritten, strict=False)


def _objects(lines: Iterable[str]) -> Iterator[Record | None]:
    """The object on each line that is not blank, or `None` where there is none."""
    for line in filter(None, map(str.strip, lines)):
        try:
            record, end = _DECODER.raw_decode(line)
        except ValueError, RecursionError:
            yield None
        else:
            yield record if end == len(line) and isinstance(record, dict) else None


def _cells(records: Iterable[Any], again: Iterable[Any], columns: Columns) -> Iterator[Cells]:
    """The cells of `records`. `again` gives them a second time, so that none has to be held."""
    first, again = spy(record for record in islice(again, KEY_ROWS) if isinstance(record, dict))
    if not (header := keys_of(again)):
        raise AsteError(
            f"none of the first {KEY_ROWS:,} records is a JSON object with keys. JSON Lines has "
            "one whole object a line; any other JSON file must be named .json."
        )
    keys = [header[index] for index in columns.locate(header)]
    if not columns.text and is_nested(first[0].get(keys[0])):
        raise AsteError(
            f"{keys[0]!r} holds objects, not text. Save each review as one object with its text at "
            "the top, or name another --text-column."
        )
    for record in records:
        yield tuple(map(as_text, map(record.get, keys))) if isinstance(record, dict) else None


def read_json_lines(path: Path, columns: Columns, encoding: str) -> Iterator[Cells]:
    first, records = spy(_objects(read_lines(path, encoding)))
    if not first:
        return iter(())
    return _cells(records, _objects(read_lines(path, encoding)), columns)


def _is_json_lines(path: Path, encoding: str) -> bool:
    """No JSON document goes on after a whole object, or has two in a row without a comma."""
    lines = read_lines(path, encoding, MAX_DOCUMENT_CHARACTERS)
    head = list(islice((line for line in lines if not line.isspace()), PROBED_LINES))
    if len(head) < 2:
        return not head
    whole = [record is not None for record in _objects(head)]
    return whole[0] or any(map(all, pairwise(whole)))


def _load(path: Path, encoding: str) -> Any:
    with open_file(path, encoding) as file:
        text = file.read(MAX_DOCUMENT_CHARACTERS + 1)
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise AsteError(
            f"the JSON document is longer than the limit of {MAX_DOCUMENT_CHARACTERS:,} "
            "characters. Save it as JSON Lines, one object a line, which may have any size."
        )
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise AsteError(
            f"this is neither one JSON document nor one object a line ({error})."
        ) from None


def read_json(path: Path, columns: Columns, encoding: str) -> Iterator[Cells]:
    """Read a JSON document, or JSON Lines under the name of one."""
    if _is_json_lines(path, encoding):
        return read_json_lines(path, columns, encoding)
    records = find_records(_load(path, encoding), columns)
    if any(isinstance(record, dict) for record in records):
        return _cells(records, records, columns)
    if records:
        columns.require_bare_text("the array has only texts")
    return ((as_text(text),) for text in records)
