"""What every reader yields, and how a typed value becomes text."""

import json
import math
import re
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

Cells = tuple[str | None, ...] | None
"""The texts, the id if one is named, and the kept values; `None` if the row cannot be parsed."""

_SURROGATE = re.compile("[\ud800-\udfff]")


def as_text(value: Any) -> str | None:
    """The value as text that Parquet can hold. Lists and objects become JSON, and NaN is null."""
    if isinstance(value, str):
        # JSON can hold half an emoji.
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, (list, dict, bool)):
        return as_text(json.dumps(value, ensure_ascii=False, default=str))
    return str(value)


def picker(positions: Sequence[int]) -> Callable[[Sequence[Any]], tuple[Any, ...]]:
    """Like `itemgetter`, but gives a tuple for one position too."""
    first = positions[0]
    return itemgetter(*positions) if len(positions) > 1 else lambda row: (row[first],)
