"""Where a model is right and wrong: the analyses of T-T's Figures 4 and 5 and PT-GCN's Table 4."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypedDict

from aste.formats.labels.fields import given_words
from aste.metrics import Score, from_counts, percent
from aste.records import Example, Label, Span

# By their largest distance. These give the sample counts in the caption of T-T's Figure 4.
DISTANCES = {"0-5": 5, "6-10": 10, "11-15": 15, "16+": float("inf")}
BUCKETS = {
    "distance": (*DISTANCES, "implicit"),
    "spans": ("single", "multi", "multi_aspect", "multi_opinion", "implicit"),
}
ERRORS = ("entity", "sentiment", "other")


class Bucket(Score):
    gold: int
    predicted: int
    correct: int


class Errors(TypedDict):
    """`rate` is in percent of all predictions."""

    count: int
    rate: float


class Breakdown(TypedDict):
    distance: dict[str, Bucket]
    spans: dict[str, Bucket]
    errors: dict[str, Errors]


def _buckets(label: Label, words: Sequence[Span]) -> list[tuple[str, str]]:
    """Each `(group, bucket)` that a triplet counts in."""
    if label.aspect is None:
        return [(group, "implicit") for group in BUCKETS]
    aspect, opinion = (
        [i for i, word in enumerate(words) if word.overlaps(span)]
        for span in (label.aspect, label.opinion)
    )
    distance = max(aspect + opinion) - min(aspect + opinion)
    band = next(name for name, largest in DISTANCES.items() if distance <= largest)
    sizes = {"multi_aspect": len(aspect), "multi_opinion": len(opinion)}
    long = [name for name, size in sizes.items() if size > 1]
    return [
        ("distance", band),
        *(("spans", name) for name in ["multi" if long else "single", *long]),
    ]


def _error(wrong: Label, gold: Iterable[Label]) -> str:
    """Which one part of a prediction would have to change to make it a gold triplet."""
    differences = {
        tuple(ours != theirs for ours, theirs in zip(wrong, label, strict=True)) for label in gold
    }
    if (False, False, True) in differences:
        return "sentiment"
    return "entity" if differences & {(True, False, False), (False, True, False)} else "other"


def break_down(examples: Sequence[Example], predicted: Sequence[Sequence[Label]]) -> Breakdown:
    """Triplet scores by bucket, and wrong predictions by kind, given each text's predictions.

    A prediction's own spans decide its bucket. Predictions with no sentiment are scored as pairs.
    """
    pairs_only = any(label.sentiment is None for labels in predicted for label in labels)
    counts: Counter[tuple[str, str, str]] = Counter()
    errors: Counter[str] = Counter()
    for (text, labels, _), found in zip(examples, map(set, predicted), strict=True):
        gold = {label._replace(sentiment=None) if pairs_only else label for label in labels}
        words = given_words(text)
        for side, each in {"gold": gold, "predicted": found, "correct": gold & found}.items():
            counts.update((*bucket, side) for label in each for bucket in _buckets(label, words))
        errors.update(_error(label, gold) for label in found - gold)

    def scored(group: str, name: str) -> Bucket:
        correct, gold, found = (counts[group, name, s] for s in ("correct", "gold", "predicted"))
        return {
            **from_counts(correct, gold, found),
            "gold": gold,
            "predicted": found,
            "correct": correct,
        }

    total = sum(len(set(labels)) for labels in predicted)
    return Breakdown(
        distance={name: scored("distance", name) for name in BUCKETS["distance"]},
        spans={name: scored("spans", name) for name in BUCKETS["spans"]},
        errors={
            kind: Errors(count=errors[kind], rate=percent(errors[kind], total)) for kind in ERRORS
        },
    )
