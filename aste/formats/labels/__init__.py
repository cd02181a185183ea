"""Labelled files: our own JSON Lines, and the public benchmarks as they are published."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from aste.errors import AsteError
from aste.formats.labels.asote import from_asote, is_asote, join_aspects
from aste.formats.labels.indices import from_indices
from aste.formats.labels.offsets import from_json, to_json
from aste.formats.labels.tags import entries, from_tags
from aste.records import Example
from aste.text.clean import check_length

__all__ = ["from_json", "read_labels", "to_json"]


@contextmanager
def _at(place: object) -> Iterator[None]:
    try:
        yield
    except AsteError as error:
        raise AsteError(f"{place}: {error}") from None


def _parse_each(parse: Callable[[Any], Example], by_place: Mapping[str, Any]) -> list[Example]:
    examples = []
    for place, record in by_place.items():
        with _at(place):
            examples.append(parse(record))
            check_length(examples[-1].text)
    return examples


def _parse(path: Path, content: str) -> list[Example]:
    if path.suffix.lower() == ".json":
        with _at(path):
            listed = {f"{path}, entry {n}": entry for n, entry in enumerate(entries(content), 1)}
        return _parse_each(from_tags, listed)
    lines = {f"{path}:{n}": line for n, line in enumerate(content.split("\n"), 1) if line.strip()}
    if path.suffix.lower() == ".jsonl":
        return _parse_each(from_json, lines)
    if is_asote(next(iter(lines.values()), "")):
        return join_aspects(_parse_each(from_asote, lines))
    return _parse_each(from_indices, lines)


def read_labels(path: Path) -> list[Example]:
    """Read and check a whole file.

    `*.jsonl` is our own format and `*.json` is V1. Any other file has `####` lines or ASOTE's.
    A file without a single implicit aspect is taken not to mark them.
    """
    try:
        content = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise AsteError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise AsteError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if not (examples := _parse(path, content)):
        raise AsteError(f"{path} holds no labelled text.")
    if any(label.aspect is None for example in examples for label in example.labels):
        return [example._replace(marks_implicit=True) for example in examples]
    return examples
