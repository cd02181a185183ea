"""Checks that the label formats share."""

import json
import re
from collections.abc import Sequence
from typing import Any

from aste.errors import AsteError
from aste.records import SENTIMENTS, Sentiment, Span


def parse_json(written: str) -> Any:
    try:
        return json.loads(written)
    except (ValueError, RecursionError) as error:
        raise AsteError(f"not valid JSON ({error}).") from None


def named_sentiment(written: object, names: Sequence[str] = SENTIMENTS) -> Sentiment:
    """`names` are a format's words for `SENTIMENTS`, in that order."""
    if written not in names:
        raise AsteError(f"the sentiment is {written!r}; use {', '.join(names)}.")
    return SENTIMENTS[names.index(written)]


def given_words(text: str) -> list[Span]:
    """The words that a benchmark's labels count: whatever stands between spaces."""
    return [Span(*word.span()) for word in re.finditer(r"\S+", text)]


def word_span(words: Sequence[Span], first: int, last: int, role: str) -> Span:
    """The characters of the words from `first` to `last`, inclusive."""
    for index in (first, last):
        if not 0 <= index < len(words):
            raise AsteError(
                f"the {role} points at word {index}, but the sentence has {len(words)} words. "
                "Indices start at 0; check whether the text was split anew after it was labelled."
            )
    if last < first:
        raise AsteError(f"the {role} ends before it starts, at word {first}.")
    return Span(words[first].start, words[last].end)
