"""Scoring through the raw-text path."""

from collections.abc import Sequence
from pathlib import Path

from aste.extraction.extractor import Extractor
from aste.formats.labels import read_labels
from aste.metrics import Scores, score
from aste.records import Example, PathLike


def score_examples(examples: Sequence[Example], extractor: Extractor) -> Scores:
    predicted = extractor.extract(example.text for example in examples)
    return score(
        (example.labels for example in examples),
        ([triplet.label for triplet in triplets] for triplets in predicted),
    )


def evaluate(file: PathLike, extractor: Extractor | None = None) -> Scores:
    """Score an extractor, by default the bundled model's, on a labelled file.

    The extractor gets each text as a plain string, and splits it into sentences and words itself.

    Returns:
        `precision`, `recall` and `f1` in percent, under each of `triplet`, `pair`,
        `aspect_sentiment` and `sentence`.
    """
    examples = read_labels(Path(file))
    return score_examples(examples, extractor or Extractor.load())
