"""The small records that travel through every stage."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

PathLike = str | os.PathLike[str]
Sentiment = Literal["positive", "neutral", "negative"]
SENTIMENTS: tuple[Sentiment, ...] = get_args(Sentiment)


def listed_paths(paths: PathLike | Sequence[PathLike]) -> Sequence[PathLike]:
    """An argument that takes one path or several."""
    return [paths] if isinstance(paths, str | os.PathLike) else paths


class Span(NamedTuple):
    """Code points `[start, end)` of a text as the user gave it."""

    start: int
    end: int

    def overlaps(self, other: Span) -> bool:
        return self.start < other.end and other.start < self.end


class Label(NamedTuple):
    """Where a triplet is and what it says. An implicit aspect is `None`."""

    aspect: Span | None
    opinion: Span
    sentiment: Sentiment | None


class Example(NamedTuple):
    """A text with every triplet that it holds; without `marks_implicit`, every explicit one."""

    text: str
    labels: tuple[Label, ...]
    marks_implicit: bool = False


class Region(NamedTuple):
    """A triplet as a rectangle of the aspect-by-opinion table. Word indices are inclusive."""

    aspect_first: int
    opinion_first: int
    aspect_last: int
    opinion_last: int

    @property
    def is_diagonal(self) -> bool:
        """An opinion with an implicit aspect takes the aspect's place too."""
        return self[::2] == self[1::2]

    @property
    def longest_span(self) -> int:
        return 1 + max(self.aspect_last - self.aspect_first, self.opinion_last - self.opinion_first)

    def shares_columns(self, other: Region) -> bool:
        return self.opinion_first <= other.opinion_last and other.opinion_first <= self.opinion_last

    def overlaps(self, other: Region) -> bool:
        return (
            self.aspect_first <= other.aspect_last
            and other.aspect_first <= self.aspect_last
            and self.shares_columns(other)
        )


@dataclass(frozen=True, slots=True)
class Triplet:
    """An opinion about an aspect. `text[aspect_start:aspect_end] == aspect`, likewise `opinion`.

    `sentiment` is `None` only from a model that was trained with `task=pair`.
    """

    aspect: str | None
    opinion: str
    sentiment: Sentiment | None
    confidence: float
    aspect_start: int | None
    aspect_end: int | None
    opinion_start: int
    opinion_end: int

    @classmethod
    def of(cls, text: str, label: Label, confidence: float) -> Triplet:
        aspect, opinion, sentiment = label
        words = text[slice(*aspect)] if aspect else None, text[slice(*opinion)]
        start, end = aspect or (None, None)
        return cls(*words, sentiment, confidence, start, end, *opinion)

    @property
    def label(self) -> Label:
        """The part of the triplet that scoring compares."""
        aspect = None
        if self.aspect_start is not None and self.aspect_end is not None:
            aspect = Span(self.aspect_start, self.aspect_end)
        return Label(aspect, Span(self.opinion_start, self.opinion_end), self.sentiment)
