"""The picture that `explain` writes."""

import textwrap
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle

from aste.records import Region, Triplet

FORMATS = (".png", ".svg", ".pdf")
COLOURS = {"positive": "#007f5f", "neutral": "#0072b2", "negative": "#d55e00", None: "#8e44ad"}
CORNERS = (
    "Top-left corners\nwhere an aspect and its opinion start",
    "Bottom-right corners\nwhere an aspect and its opinion end",
)
MAX_LABEL, MAX_CAPTION = 14, 1000
CELL_INCHES, MARGIN_INCHES, LINE_INCHES = 0.2, 1.5, 0.24
# A "$" in a review is no formula.
STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "font.size": 9,
}


class Explanation(NamedTuple):
    """One sentence.

    Attributes:
        corners: Float `[aspect_word, opinion_word, 2]`, each corner's probability.
        prompt_maps: Float `[aspect_word, opinion_word]` for each of PT-GCN's channels, by name.
    """

    text: str
    words: Sequence[str]
    corners: np.ndarray
    regions: Sequence[tuple[Region, Triplet]]
    prompt_maps: Mapping[str, np.ndarray]


def _shown(text: str, most: int) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _table(axes: Axes, sentence: Explanation, values: np.ndarray, most: float) -> AxesImage:
    image = axes.imshow(values, cmap="Greys", vmin=0, vmax=most, interpolation="nearest")
    places = np.arange(len(sentence.words))
    labels = [_shown(word, MAX_LABEL) for word in sentence.words]
    axes.set_xticks(places, labels, rotation=60, ha="right", rotation_mode="anchor")
    axes.set_yticks(places, labels)
    axes.set(xlabel="Opinion word", ylabel="Aspect word")
    axes.hlines(places - 0.5, -0.5, len(places) - 0.5, "0.88", linewidth=0.5)
    axes.vlines(places - 0.5, -0.5, len(places) - 0.5, "0.88", linewidth=0.5)
    for number, ((top, left, bottom, right), triplet) in enumerate(sentence.regions, 1):
        colour, size = COLOURS[triplet.sentiment], (right - left + 1, bottom - top + 1)
        frame = Rectangle((left - 0.5, top - 0.5), *size, fill=False, color=colour, linewidth=2.5)
        axes.add_patch(frame).set(clip_on=False, zorder=3)
        tag = {"boxstyle": "circle,pad=0.15", "color": colour}
        style = {"color": "white", "ha": "center", "va": "center", "size": 7, "weight": "bold"}
        axes.text(right + 0.5, top - 0.5, str(number), style, bbox=tag, zorder=4)
    return image


def _caption(sentence: Explanation, width: int) -> list[tuple[str, str]]:
    """The sentence and its numbered triplets, as lines with their colours."""
    entries = [(sentence.text, "black")]
    for number, (_, triplet) in enumerate(sentence.regions, 1):
        verdict = f"{triplet.sentiment or 'a pair'}, confidence {triplet.confidence:.2f}"
        entry = f"{number}. aspect “{triplet.aspect}”, opinion “{triplet.opinion}”: {verdict}"
        entries.append((entry, COLOURS[triplet.sentiment]))
    if not sentence.regions:
        entries.append(("No triplet found.", "0.4"))
    wrap = textwrap.TextWrapper(width).wrap
    return [(line, colour) for text, colour in entries for line in wrap(_shown(text, MAX_CAPTION))]


def _draw_sentence(
    figure: SubFigure, sentence: Explanation, caption: list[tuple[str, str]], inches: list[float]
) -> None:
    heading, *rows = figure.subfigures(len(inches), squeeze=False, height_ratios=inches)[:, 0]
    heading.set_facecolor("0.95")
    for index, (line, colour) in enumerate(caption, 1):
        height = 1 - index / (len(caption) + 1)
        heading.text(0.02, height, line, color=colour, size=11, va="center")

    panels = rows[0].subplots(1, 2)
    for axes, title, values in zip(
        panels, CORNERS, sentence.corners.transpose(2, 0, 1), strict=True
    ):
        image = _table(axes, sentence, values, 1)
        axes.set_title(title)
    rows[0].colorbar(image, ax=panels, label="Probability of being a corner", shrink=0.8)

    if maps := sentence.prompt_maps:
        panels = rows[1].subplots(1, len(maps), squeeze=False)[0]
        most = max(float(values.max()) for values in maps.values())
        for axes, (name, values) in zip(panels, maps.items(), strict=True):
            image = _table(axes, sentence, values, most)
            axes.set_title(f"Prompt attention: {name}")
        rows[1].colorbar(image, ax=panels, label="√(aspect score · opinion score)", shrink=0.8)


def draw(sentences: Sequence[Explanation], path: Path) -> None:
    """Write the sentences one below the other."""
    sides = [MARGIN_INCHES + CELL_INCHES * max(12, len(each.words)) for each in sentences]
    maps = len(sentences[0].prompt_maps)
    width = max(sides) * max(2, maps) + 0.6
    captions = [_caption(each, int(11 * width)) for each in sentences]
    inches = [
        [LINE_INCHES * (len(caption) + 1), *[side] * (2 if maps else 1)]
        for caption, side in zip(captions, sides, strict=True)
    ]
    heights = list(map(sum, inches))
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does")
        figure = Figure(figsize=(width, sum(heights)), layout="constrained")
        parts = figure.subfigures(len(sentences), squeeze=False, height_ratios=heights)[:, 0]
        for arguments in zip(parts, sentences, captions, inches, strict=True):
            _draw_sentence(*arguments)
        figure.savefig(path, dpi=110)
