"""Our own format: JSON Lines of raw text, with character offsets."""

import json
from typing import Any

from aste.errors import AsteError
from aste.formats.labels.fields import named_sentiment, parse_json
from aste.records import Example, Label, Span


def _character_span(text: str, triplet: dict[str, Any], role: str) -> Span:
    start, end = triplet.get(f"{role}_start"), triplet.get(f"{role}_end")
    if type(start) is not int or type(end) is not int:
        raise AsteError(f"a triplet needs whole numbers as {role}_start and {role}_end.")
    if not 0 <= start < end <= len(text):
        raise AsteError(
            f"the {role} runs from {start} to {end}, but the text has {len(text)} characters. "
            "Offsets start at 0 and the end is exclusive."
        )
    found = text[start:end]
    if triplet.get(role, found) != found or found.isspace():
        raise AsteError(
            f"the {role} is {triplet.get(role)!r}, but its offsets point at {found!r}. "
            "Offsets count code points, not bytes or UTF-16 units."
        )
    return Span(start + len(found) - len(found.lstrip()), start + len(found.rstrip()))


def from_json(line: str) -> Example:
    """Parse and check one line of the JSON Lines format."""
    match parse_json(line):
        case {"text": str(text), "triplets": [*triplets]} if all(type(t) is dict for t in triplets):
            pass
        case _:
            raise AsteError('expected an object with a "text" and a list of "triplets".')
    labels = []
    for triplet in triplets:
        sentiment = named_sentiment(triplet.get("sentiment"))
        implicit = triplet.get("aspect_start", 0) is None and triplet.get("aspect") is None
        aspect = None if implicit else _character_span(text, triplet, "aspect")
        labels.append(Label(aspect, _character_span(text, triplet, "opinion"), sentiment))
    return Example(text, tuple(labels))


def to_json(example: Example) -> str:
    """One line of the JSON Lines format."""
    triplets = [
        dict(zip(("aspect_start", "aspect_end"), aspect or (None, None), strict=True))
        | {"opinion_start": opinion.start, "opinion_end": opinion.end, "sentiment": sentiment}
        for aspect, opinion, sentiment in example.labels
    ]
    return json.dumps({"text": example.text, "triplets": triplets})
