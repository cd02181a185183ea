"""Where the reviews are in a JSON document, in the shapes that exports and pandas give it."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from aste.errors import AsteError
from aste.formats.reviews.columns import Columns

KEY_ROWS = 1000
"""The columns are the keys of this many first records."""
OUTER = "the outer object"

Record = dict[str, Any]


def keys_of(records: Iterable[Any]) -> list[str]:
    objects = (record for record in islice(records, KEY_ROWS) if isinstance(record, dict))
    return list(dict.fromkeys(key for record in objects for key in record))


def is_nested(value: Any) -> bool:
    """Whether the value is an object, or an array with one."""
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, dict) for item in items)


def _arrays(wrapper: Record) -> Iterator[tuple[str, list[Any]]]:
    """The arrays at any depth of objects, each with its key."""
    for key, value in wrapper.items():
        if isinstance(value, dict):
            yield from _arrays(value)
        elif isinstance(value, list):
            yield key, value


def _as_table(table: Record, columns: Columns) -> list[Any] | None:
    """The rows of an object that is a table by row or by column, as `DataFrame.to_json` writes."""
    values = list(table.values())
    match table:
        case {"columns": [*names], "data": [[*_], *_] as rows}:
            return [
                dict(zip(map(str, names), row, strict=False)) if isinstance(row, list) else None
                for row in rows
            ]
    if all(isinstance(value, dict) for value in values):
        if columns.texts_in(keys_of(values)):
            return values
        labels = dict.fromkeys(label for column in values for label in column)
        return [{name: column.get(label) for name, column in table.items()} for label in labels]
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(table, row, strict=True)) for row in zip(*values, strict=True)]
    return None


def _has_text(records: list[Any], columns: Columns) -> bool:
    """Whether the first records have a text column that holds text, not counts or structure."""
    names = keys_of(records)
    return any(
        isinstance(record, dict) and isinstance(record.get(names[index]), str)
        for index in columns.texts_in(names)
        for record in records[:KEY_ROWS]
    )


def find_records(document: Any, columns: Columns) -> list[Any]:
    """The document's reviews: objects, or else bare texts."""
    if not isinstance(document, dict):
        if isinstance(document, list) and not (document and isinstance(document[0], list)):
            return document
        raise AsteError("expected an array of objects or of strings, or an object that holds one.")
    arrays, table = list(_arrays(document)), _as_table(document, columns)
    places = [*arrays, (OUTER, [document] if table is None else table)]
    found = [place for place in places if _has_text(place[1], columns)] or [
        (key, array) for key, array in arrays if array and columns.texts_in([key])
    ]
    if len(found) > 1:
        names = (key if key == OUTER else repr(key) for key, _ in found[:5])
        raise AsteError(f"{' and '.join(names)} could each hold the reviews. Save only one array.")
    if found:
        return found[0][1]
    if any(columns.texts_in([key]) for key, _ in arrays):
        return []
    # No column is plainly the text. Pass on the likeliest table, whose names will be offered.
    has_own_text = any(isinstance(value, str) for value in document.values())
    if len(arrays) == 1 and (not has_own_text or len(keys_of(arrays[0][1])) > 1):
        return arrays[0][1]
    return places[-1][1]
