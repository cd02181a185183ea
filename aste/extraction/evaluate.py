"""Scoring through the raw-text path."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aste.extraction.breakdown import break_down
from aste.extraction.extractor import Extractor
from aste.formats.labels import read_labels
from aste.metrics import Scores, calibration_error, false_alarms, score
from aste.records import Example, Label, PathLike, Triplet


@dataclass(frozen=True)
class Answers:
    """What an extractor finds in labelled texts; implicit aspects only where they are marked."""

    examples: Sequence[Example]
    found: list[list[Triplet]]

    @classmethod
    def of(cls, examples: Sequence[Example], extractor: Extractor) -> Answers:
        texts = zip(examples, extractor.extract(each.text for each in examples), strict=True)
        found = [[t for t in ts if t.aspect or example.marks_implicit] for example, ts in texts]
        return cls(examples, found)

    @property
    def gold(self) -> list[tuple[Label, ...]]:
        return [example.labels for example in self.examples]

    @property
    def predicted(self) -> list[list[Label]]:
        return [[triplet.label for triplet in triplets] for triplets in self.found]

    def scores(self) -> Scores:
        return score(self.gold, self.predicted)

    def outcomes(self) -> tuple[list[float], list[bool]]:
        """Each prediction's confidence, and whether it is exactly right, as a pair if it is one."""
        is_right = [
            label in wanted or (not label.sentiment and label[:2] in [w[:2] for w in wanted])
            for wanted, found in zip(self.gold, self.predicted, strict=True)
            for label in found
        ]
        return [triplet.confidence for triplets in self.found for triplet in triplets], is_right


def evaluate(
    file: PathLike,
    extractor: Extractor | None = None,
    *,
    breakdown: bool = False,
    explicit: bool = False,
) -> dict[str, Any]:
    """Score an extractor, by default the bundled model's, on a labelled file.

    The extractor gets each text as a plain string, and splits it into sentences and words itself.

    Args:
        breakdown: Add the key `breakdown`, which holds `distance`, `spans` and `errors`.
        explicit: Leave implicit aspects out on both sides, as for a file that marks none.

    Returns:
        `precision`, `recall` and `f1` in percent, under each of `triplet`, `pair`,
        `aspect_sentiment`, `sentence` and `overlap`; `false_alarms`; and `calibration`.
    """
    examples = read_labels(Path(file))
    if explicit:
        examples = [Example(e.text, tuple(x for x in e.labels if x.aspect)) for e in examples]
    answers = Answers.of(examples, extractor or Extractor.load())
    scores = {
        **answers.scores(),
        "false_alarms": false_alarms(answers.gold, answers.predicted),
        "calibration": {"error": calibration_error(*answers.outcomes())},
    }
    return scores | {"breakdown": break_down(examples, answers.predicted)} if breakdown else scores
