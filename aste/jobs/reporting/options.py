"""A report's options. The output remembers them, so that a later run need not repeat them."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from aste.errors import AsteError
from aste.formats.reviews.columns import matching
from aste.formats.storage import Place
from aste.jobs.reporting.aspects import read_synonyms
from aste.jobs.reporting.dates import check_format
from aste.records import PathLike

REMEMBERED = ".report.json"
COLUMN_OPTIONS = {"group_by": "--group-by", "date_column": "--date-column"}


def kept_column(name: str, kept: Sequence[str]) -> str | None:
    """The output's column that `name` stands for, as it would in the input."""
    found = matching(name, kept) or matching(f"input_{name}", kept)
    return kept[found[0]] if name and found else None


@dataclass(frozen=True)
class Options:
    """An empty value is off. `synonyms` is the file's content, as the file may not be at hand."""

    group_by: str = ""
    date_column: str = ""
    date_format: str = ""
    synonyms: dict[str, str] = field(default_factory=dict)

    @classmethod
    def remembered(cls, out: Place) -> Options:
        file = out / REMEMBERED
        try:
            return TypeAdapter(cls).validate_json(file.read()) if file.is_file() else cls()
        except ValidationError:
            raise AsteError(f"{file} is damaged. Delete it, and give the options again.") from None

    def remember(self, out: Place) -> None:
        (out / REMEMBERED).write((json.dumps(asdict(self), indent=2) + "\n").encode())

    def unkept(self, kept: Sequence[str]) -> dict[str, str]:
        """The options that name a column which is not among `kept`."""
        named = {option: getattr(self, option) for option in COLUMN_OPTIONS}
        return {
            option: name for option, name in named.items() if name and not kept_column(name, kept)
        }

    def changed(self, changes: dict[str, Any]) -> Options:
        """A format belongs to its column, and goes with it."""
        if changes.get("date_column", self.date_column) != self.date_column:
            changes = {"date_format": ""} | changes
        options = replace(self, **changes)
        if options.date_format and not options.date_column:
            raise AsteError("--date-format needs --date-column.")
        return options


def given_options(
    group_by: str | None,
    date_column: str | None,
    date_format: str | None,
    synonyms: PathLike | None,
) -> dict[str, Any]:
    """The options that are not `None`, checked as far as they can be without the data."""
    if date_format:
        check_format(date_format)
    given = {
        "group_by": group_by,
        "date_column": date_column,
        "date_format": date_format,
        "synonyms": None if synonyms is None else read_synonyms(synonyms) if synonyms else {},
    }
    return {name: value for name, value in given.items() if value is not None}
