"""Labelled files: ASTE-Data-V2's `####` lines, and JSON Lines with character offsets."""

import json
import re
from pathlib import Path
from typing import Any

from aste.errors import AsteError
from aste.records import SENTIMENTS, Example, Label, Sentiment, Span
from aste.text.clean import check_length

V2_SENTIMENTS: dict[str, Sentiment] = {"POS": "positive", "NEU": "neutral", "NEG": "negative"}
V2_AS_JSON = str.maketrans("()'", '[]"')


def _word_span(words: list[Span], indices: Any, role: str) -> Span:
    if not (isinstance(indices, list) and indices and all(type(i) is int for i in indices)):
        raise AsteError(f"the {role} is {indices!r}, but should be a list of word indices.")
    for index in indices:
        if not 0 <= index < len(words):
            raise AsteError(
                f"the {role} points at word {index}, but the sentence has {len(words)} words. "
                "Indices start at 0; check whether the text was split anew after it was labelled."
            )
    if indices != list(range(indices[0], indices[-1] + 1)):
        raise AsteError(f"the {role} {indices} has a gap. List every word of it, in order.")
    return Span(words[indices[0]].start, words[indices[-1]].end)


def _parse_v2(line: str) -> Example:
    text, separator, written = line.rpartition("####")
    try:
        triplets = [(a, o, s) for a, o, s in json.loads(written.translate(V2_AS_JSON))]
    except (ValueError, TypeError, RecursionError):
        separator = ""
    if not separator:
        raise AsteError(
            "expected a line like `Great soup####[([1], [0], 'POS')]`. "
            "If this is JSON Lines, name the file *.jsonl."
        )
    words = [Span(*word.span()) for word in re.finditer(r"\S+", text)]
    labels = []
    for aspect, opinion, sentiment in triplets:
        if str(sentiment) not in V2_SENTIMENTS:
            raise AsteError(f"the sentiment is {sentiment!r}; use {', '.join(V2_SENTIMENTS)}.")
        spans = _word_span(words, aspect, "aspect"), _word_span(words, opinion, "opinion")
        labels.append(Label(*spans, V2_SENTIMENTS[sentiment]))
    return Example(text, tuple(labels))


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
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise AsteError(f"not valid JSON ({error}).") from None
    match record:
        case {"text": str(text), "triplets": [*triplets]} if all(type(t) is dict for t in triplets):
            pass
        case _:
            raise AsteError('expected an object with a "text" and a list of "triplets".')
    labels = []
    for triplet in triplets:
        if (sentiment := triplet.get("sentiment")) not in SENTIMENTS:
            raise AsteError(f"the sentiment is {sentiment!r}; use {', '.join(SENTIMENTS)}.")
        implicit = triplet.get("aspect_start", 0) is None and triplet.get("aspect") is None
        aspect = None if implicit else _character_span(text, triplet, "aspect")
        labels.append(Label(aspect, _character_span(text, triplet, "opinion"), sentiment))
    return Example(text, tuple(labels))


def read_labels(path: Path) -> list[Example]:
    """Read and check a whole file: JSON Lines if it is named `*.jsonl`, else the V2 format."""
    parse = from_json if path.suffix.lower() == ".jsonl" else _parse_v2
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise AsteError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise AsteError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    examples = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                examples.append(parse(line))
                check_length(examples[-1].text)
        except AsteError as error:
            raise AsteError(f"{path}:{number}: {error}") from None
    if not examples:
        raise AsteError(f"{path} holds no labelled text.")
    return examples


def to_json(example: Example) -> str:
    """One line of the JSON Lines format."""
    triplets = [
        dict(zip(("aspect_start", "aspect_end"), aspect or (None, None), strict=True))
        | {"opinion_start": opinion.start, "opinion_end": opinion.end, "sentiment": sentiment}
        for aspect, opinion, sentiment in example.labels
    ]
    return json.dumps({"text": example.text, "triplets": triplets})
