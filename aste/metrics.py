"""Precision, recall and F1 in percent, false alarms, and the error of confidences."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypedDict

import numpy as np

from aste.records import Label


class Score(TypedDict):
    precision: float
    recall: float
    f1: float


class FalseAlarms(TypedDict):
    """Of the `texts` with no gold triplet, the `count` that got one; `rate` is in percent."""

    texts: int
    count: int
    rate: float


Scores = dict[str, Score]
CALIBRATION_BINS = 10

# What of one text's labels has to match.
VIEWS: dict[str, Callable[[frozenset[Label]], set[Hashable]]] = {
    "triplet": set,
    "pair": lambda labels: {(label.aspect, label.opinion) for label in labels},
    "aspect_sentiment": lambda labels: {(label.aspect, label.sentiment) for label in labels},
    "sentence": lambda labels: {labels} if labels else set(),
}


def percent(part: int, whole: int) -> float:
    return round(100 * part / whole, 2) if whole else 0.0


def from_counts(correct: int, gold: int, predicted: int) -> Score:
    return Score(
        precision=percent(correct, predicted),
        recall=percent(correct, gold),
        f1=percent(2 * correct, gold + predicted),
    )


def _overlap(one: Label, other: Label) -> bool:
    if one.aspect and other.aspect:
        is_same_aspect = one.aspect.overlaps(other.aspect)
    else:
        is_same_aspect = one.aspect == other.aspect
    return (
        is_same_aspect and one.sentiment == other.sentiment and one.opinion.overlaps(other.opinion)
    )


def _overlap_matches(wanted: frozenset[Label], found: frozenset[Label]) -> int:
    """The most overlapping pairs that use no label twice."""
    from scipy.optimize import linear_sum_assignment

    pairs = np.array([[_overlap(one, other) for other in found] for one in wanted], ndmin=2)
    return int(pairs[linear_sum_assignment(pairs, maximize=True)].sum())


def score(gold: Iterable[Iterable[Label]], predicted: Iterable[Iterable[Label]]) -> Scores:
    """Micro-averaged scores, given the gold and the predicted labels of each text.

    Under `sentence`, a text counts as correct only if its two sets of triplets are equal.
    Under `overlap`, both spans need only overlap the gold ones; all else is exact.
    """
    texts = list(zip(map(frozenset, gold), map(frozenset, predicted), strict=True))
    scores = {}
    for name, view in VIEWS.items():
        viewed = [(view(wanted), view(found)) for wanted, found in texts]
        scores[name] = from_counts(
            correct=sum(len(wanted & found) for wanted, found in viewed),
            gold=sum(len(wanted) for wanted, _ in viewed),
            predicted=sum(len(found) for _, found in viewed),
        )
    scores["overlap"] = from_counts(
        correct=sum(_overlap_matches(wanted, found) for wanted, found in texts),
        gold=sum(len(wanted) for wanted, _ in texts),
        predicted=sum(len(found) for _, found in texts),
    )
    return scores


def false_alarms(
    gold: Iterable[Sequence[Label]], predicted: Iterable[Sequence[Label]]
) -> FalseAlarms:
    alarms = [bool(found) for wanted, found in zip(gold, predicted, strict=True) if not wanted]
    return FalseAlarms(texts=len(alarms), count=sum(alarms), rate=percent(sum(alarms), len(alarms)))


def calibration_error(confidences: Sequence[float], is_right: Sequence[bool]) -> float:
    """The mean gap between confidence and precision, over bins of equal width; from 0 to 1."""
    bins = np.minimum(np.multiply(confidences, CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    gaps = np.bincount(bins, np.subtract(confidences, is_right))
    return round(float(np.abs(gaps).sum()) / max(1, len(confidences)), 4)
