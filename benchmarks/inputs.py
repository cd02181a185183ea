"""The texts that are timed."""

import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from aste.formats.labels import read_labels
from aste.formats.reviews import Columns, read_reviews


def review_texts(files: Sequence[Path]) -> Iterator[str]:
    rows = (row for path in files for row in read_reviews(path, Columns(), "utf-8", str(path)))
    return (text for row in rows for text in row.texts or () if text)


def labelled_texts(file: Path) -> list[str]:
    return [example.text for example in read_labels(file)]


def sample(texts: Iterable[str], count: int) -> list[str]:
    """At most `count` distinct texts, the same in each run."""
    distinct = list(dict.fromkeys(texts))
    return random.Random(0).sample(distinct, min(count, len(distinct)))
