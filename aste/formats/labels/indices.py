"""`text####[triplets]` lines with word indices: ASTE-Data-V2, the Polish sets and DMASTE."""

import json
from typing import Any

from aste.errors import AsteError
from aste.formats.labels.fields import given_words, named_sentiment, word_span
from aste.records import Example, Label, Span

SEPARATOR = "####"
POLISH_PADDING = "#### #### "
"""The Polish sets have two empty fields between the text and its triplets."""
SENTIMENT_NAMES = ("POS", "NEU", "NEG")
AS_JSON = str.maketrans("()'", '[]"')


def _span(words: list[Span], indices: Any, role: str, *, ends_only: bool) -> Span:
    if not (isinstance(indices, list) and indices and all(type(i) is int for i in indices)):
        raise AsteError(f"the {role} is {indices!r}, but should be a list of word indices.")
    span = word_span(words, indices[0], indices[-1], role)
    if ends_only and len(indices) > 2:
        raise AsteError(
            f"the {role} is {indices}, but a line with a third field is DMASTE's, "
            "which lists only the first and the last word."
        )
    if not ends_only and indices != list(range(indices[0], indices[-1] + 1)):
        raise AsteError(f"the {role} {indices} has a gap. List every word of it, in order.")
    return span


def from_indices(line: str) -> Example:
    """Parse one line. DMASTE's is known by its third field, the product's category."""
    text, separator, written = line.rpartition(SEPARATOR)
    if dmaste := text.endswith("]") and not written.lstrip().startswith("["):
        text, separator, written = text.rpartition(SEPARATOR)
    elif text.endswith(POLISH_PADDING):
        text = text.removesuffix(POLISH_PADDING).rstrip()
    try:
        triplets = [(a, o, s) for a, o, s in json.loads(written.translate(AS_JSON))]
    except ValueError, TypeError, RecursionError:
        separator = ""
    if not separator:
        raise AsteError(
            "expected a line like `Great soup####[([1], [0], 'POS')]`. "
            "If this is JSON Lines, name the file *.jsonl."
        )
    words = given_words(text)
    labels = (
        Label(
            None if dmaste and aspect == [-1] else _span(words, aspect, "aspect", ends_only=dmaste),
            _span(words, opinion, "opinion", ends_only=dmaste),
            named_sentiment(sentiment, SENTIMENT_NAMES),
        )
        for aspect, opinion, sentiment in triplets
    )
    return Example(text, tuple(labels))
