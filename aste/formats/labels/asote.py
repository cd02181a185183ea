"""ASOTE: a line of JSON for each sentence and aspect, with word offsets."""

from collections.abc import Iterable
from typing import Any

from aste.errors import AsteError
from aste.formats.labels.fields import given_words, named_sentiment, parse_json, word_span
from aste.records import Example, Label, Span


def is_asote(line: str) -> bool:
    return line.lstrip().startswith("{") and "####" not in line


def _span(text: str, opinion: dict[str, Any], role: str) -> Span:
    match opinion.get(f"{role}_term"):
        case {"start": int(start), "end": int(end), **rest}:
            span = word_span(given_words(text), start, end - 1, role)
        case _:
            raise AsteError(f'{role}_term needs whole numbers as "start" and "end".')
    found = text[slice(*span)]
    if "".join(str(rest.get("term", found)).split()) != "".join(found.split()):
        raise AsteError(
            f"the {role} is {rest['term']!r}, but its offsets point at {found!r}. "
            "They count words from 0, and the end is exclusive."
        )
    return span


def from_asote(line: str) -> Example:
    """Parse one line. An aspect with no opinion term gives no triplet."""
    match parse_json(line):
        case {"sentence": str(text), **rest}:
            opinions = rest.get("opinions", [])
        case _:
            raise AsteError(
                'expected an ASOTE object with a "sentence". '
                "If this is JSON Lines with character offsets, name the file *.jsonl."
            )
    if not (isinstance(opinions, list) and all(type(each) is dict for each in opinions)):
        raise AsteError('"opinions" should be a list of objects.')
    labels = (
        Label(
            _span(text, each, "aspect"),
            _span(text, each, "opinion"),
            named_sentiment(each.get("polarity")),
        )
        for each in opinions
        if "opinion_term" in each
    )
    return Example(text, tuple(labels))


def join_aspects(lines: Iterable[Example]) -> list[Example]:
    """One example for each sentence, whose lines need not be neighbours."""
    joined: dict[str, dict[Label, None]] = {}
    for text, labels, _ in lines:
        joined.setdefault(text, {}).update(dict.fromkeys(labels))
    return [Example(text, tuple(labels)) for text, labels in joined.items()]
