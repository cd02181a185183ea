"""Scoring through the raw-text path."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, overload

from aste.extraction.breakdown import break_down
from aste.extraction.extractor import Extractor
from aste.formats.labels import read_labels
from aste.metrics import Scores, score
from aste.records import Example, Label, PathLike


def _predict(examples: Sequence[Example], extractor: Extractor) -> list[list[Label]]:
    found = extractor.extract(example.text for example in examples)
    return [[triplet.label for triplet in triplets] for triplets in found]


def score_examples(examples: Sequence[Example], extractor: Extractor) -> Scores:
    return score((example.labels for example in examples), _predict(examples, extractor))


@overload
def evaluate(
    file: PathLike, extractor: Extractor | None = None, *, breakdown: Literal[False] = False
) -> Scores: ...
@overload
def evaluate(
    file: PathLike, extractor: Extractor | None = None, *, breakdown: bool
) -> dict[str, Any]: ...
def evaluate(
    file: PathLike, extractor: Extractor | None = None, *, breakdown: bool = False
) -> dict[str, Any]:
    """Score an extractor, by default the bundled model's, on a labelled file.

    The extractor gets each text as a plain string, and splits it into sentences and words itself.

    Args:
        breakdown: Add the key `breakdown`, which holds `distance`, `spans` and `errors`.

    Returns:
        `precision`, `recall` and `f1` in percent, under each of `triplet`, `pair`,
        `aspect_sentiment` and `sentence`.
    """
    examples = read_labels(Path(file))
    predicted = _predict(examples, extractor or Extractor.load())
    scores = score((example.labels for example in examples), predicted)
    return {**scores, "breakdown": break_down(examples, predicted)} if breakdown else scores
