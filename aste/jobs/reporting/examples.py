"""Example sentences, cut into plain and marked parts.

The cutting is done here because offsets count code points, and a browser's strings do not.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from aste.formats.output import TRIPLETS
from aste.jobs.reporting.tables import Tables

ROLES = ("aspect", "opinion")
OFFSETS = [f"{role}_{edge}" for role in ROLES for edge in ("start", "end")]
MAX_PART = 200
Parts = list[tuple[str, str]]
"""Each stretch of a sentence, with its roles: none, `aspect`, `opinion` or both."""


def shortened(text: str, limit: int = MAX_PART) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]} … {text[-limit // 2 :]}"


def parts_of(triplet: Mapping[str, Any]) -> Parts:
    sentence, shift = triplet["sentence"], triplet["sentence_start"]
    spans = {
        role: (triplet[f"{role}_start"] - shift, triplet[f"{role}_end"] - shift)
        for role in ROLES
        if triplet[f"{role}_start"] is not None
    }
    cuts = sorted({0, len(sentence), *(edge for span in spans.values() for edge in span)})
    return [
        (
            shortened(sentence[start:end]),
            " ".join(role for role, (first, last) in spans.items() if first <= start < last),
        )
        for start, end in pairwise(cuts)
    ]


def read_examples(tables: Tables, numbers: set[int]) -> dict[int, tuple[str, Parts]]:
    """The review's id and the sentence of the triplets in these rows."""
    rows = tables.rows(TRIPLETS, ["review_id", "sentence", "sentence_start", *OFFSETS], numbers)
    return {number: (shortened(row["review_id"], 60), parts_of(row)) for number, row in rows}
