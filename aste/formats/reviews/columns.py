"""Which columns of a file are read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from aste.errors import AsteError

TEXT_COLUMNS = frozenset({
    "review", "reviews", "reviewtext", "reviewbody", "reviewcontent", "text", "body", "content",
    "comment", "comments", "feedback",
})  # fmt: skip
MAX_NAME_CHARACTERS = 1000
"""A longer cell, such as a review in the rows searched for the header, is no loose match."""


def _loose(name: str) -> str:
    return (
        name if len(name) > MAX_NAME_CHARACTERS else re.sub(r"[\W_]+", "", name.casefold()) or name
    )


def matching(wanted: str | None, header: Sequence[str]) -> list[int]:
    names = TEXT_COLUMNS if wanted is None else {_loose(wanted)}
    exact = [index for index, name in enumerate(header) if name == wanted]
    return exact or [index for index, name in enumerate(header) if _loose(name) in names]


def missing(wanted: str | None, option: str, header: Sequence[str]) -> AsteError:
    """The error for a column that is not in the header. `None` stands for the plain text column."""
    what = "no column is plainly the text" if wanted is None else f"there is no column {wanted!r}"
    choices = ", ".join(repr(name[:60]) for name in header[:50] if name.strip())
    return AsteError(f"{what}. Give {option} one of: {choices}.")


def _find(wanted: str | None, option: str, header: Sequence[str]) -> int:
    matches = matching(wanted, header)
    if len(matches) == 1:
        return matches[0]
    if matches:
        names = [repr(header[index]) for index in matches]
        advice = f"Choose with {option}" + (", or repeat it to mine each" if wanted is None else "")
        raise AsteError(
            f"the columns {' and '.join(names)} could each be "
            f"{'the text' if wanted is None else repr(wanted)}. "
            f"{advice if len(set(names)) > 1 else 'Rename all but one'}."
        )
    raise missing(wanted, option, header)


@dataclass(frozen=True)
class Columns:
    """The columns to read. Names match exactly, or else with case and punctuation ignored."""

    text: Sequence[str] = ()
    """All are read. Empty stands for the one column that is plainly the text."""
    id: str | None = None
    keep: Sequence[str] = ()

    def texts_in(self, header: Sequence[str]) -> list[int]:
        """The positions of the names that could be a text column."""
        wanted: Sequence[str | None] = self.text or (None,)
        return [index for name in wanted for index in matching(name, header)]

    def count_in(self, header: Sequence[str]) -> int:
        """How many of the columns that were asked for by name are there."""
        names = (*self.text, self.id, *self.keep)
        return sum(bool(matching(name, header)) for name in names if name is not None)

    def locate(self, header: Sequence[str]) -> list[int]:
        """The positions of the texts, the id if one is named, and the kept columns.

        A lone column is the text whatever its name, so `header` must be known to be no review.
        """
        texts: Sequence[str | None] = self.text or (header if len(header) == 1 else (None,))
        return [
            *(_find(name, "--text-column", header) for name in texts),
            *([] if self.id is None else [_find(self.id, "--id-column", header)]),
            *(_find(name, "--keep", header) for name in self.keep),
        ]

    def require_bare_text(self, what: str) -> None:
        """Refuse to look for columns in `what`, which holds only texts."""
        if self.id or self.keep or len(self.text) > 1:
            raise AsteError(
                f"{what}, and no column for --id-column, --keep or a second --text-column."
            )
