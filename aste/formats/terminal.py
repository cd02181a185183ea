"""Triplets for a person at a terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from aste.records import Triplet

SIGNS = {"positive": "+", "negative": "-", "neutral": "=", None: ""}
COLOURS = {"positive": "green", "negative": "red", "neutral": "blue", None: "magenta"}


def printable(text: str | None) -> str:
    """Of the same length, but unable to break a row or steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text or "")


def highlighted(text: str, triplets: Sequence[Triplet]) -> Text:
    """Aspects in bold and opinions underlined, linked by number, and then a row for each pair."""
    review, rows, tags = Text(printable(text)), Text(), []
    for number, triplet in enumerate(triplets, 1):
        aspect, opinion, sentiment = triplet.label
        colour = COLOURS[sentiment]
        tag = Text.styled(f"[{number}{SIGNS[sentiment]}]", colour)
        for span, style in ((aspect, "bold"), (opinion, "underline")):
            if span:
                review.stylize(f"{style} {colour}", *span)
                tags.append((span.end, tag))
        rows += Text.assemble(
            "\n  ",
            tag,
            " ",
            (printable(triplet.aspect), "bold") if aspect else "(implied)",
            ": ",
            (printable(triplet.opinion), "underline"),
            (f"  {sentiment}" if sentiment else "", colour),
            (f"  {triplet.confidence:.2f}", "dim"),
        )
    tags.sort(key=lambda each: each[0])
    *parts, rest = review.divide(end for end, _ in tags)
    tagged = Text().join(part + tag for part, (_, tag) in zip(parts, tags, strict=True))
    return tagged + rest + (rows or Text.styled("\n  No opinion found.", "dim"))


def show(text: str, triplets: Sequence[Triplet]) -> None:
    Console(soft_wrap=True).print(highlighted(text, triplets))
