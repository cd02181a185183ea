"""The small records that travel through every stage."""

import os
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

PathLike = str | os.PathLike[str]
Sentiment = Literal["positive", "neutral", "negative"]
SENTIMENTS: tuple[Sentiment, ...] = get_args(Sentiment)


class Span(NamedTuple):
    """Code points `[start, end)` of a text as the user gave it."""

    start: int
    end: int


class Label(NamedTuple):
    """Where a triplet is and what it says. An implicit aspect is `None`."""

    aspect: Span | None
    opinion: Span
    sentiment: Sentiment | None


class Example(NamedTuple):
    """A text with every triplet that it holds."""

    text: str
    labels: tuple[Label, ...]


class Region(NamedTuple):
    """A triplet as a rectangle of the aspect-by-opinion table. Word indices are inclusive."""

    aspect_first: int
    opinion_first: int
    aspect_last: int
    opinion_last: int

    def overlaps(self, other: "Region") -> bool:
        return (
            self.aspect_first <= other.aspect_last
            and other.aspect_first <= self.aspect_last
            and self.opinion_first <= other.opinion_last
            and other.opinion_first <= self.opinion_last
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

    @property
    def label(self) -> Label:
        """The part of the triplet that scoring compares."""
        aspect = None
        if self.aspect_start is not None and self.aspect_end is not None:
            aspect = Span(self.aspect_start, self.aspect_end)
        return Label(aspect, Span(self.opinion_start, self.opinion_end), self.sentiment)
