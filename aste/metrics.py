"""Exact-match precision, recall and F1, in percent."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypedDict

from aste.records import Label


class Score(TypedDict):
    precision: float
    recall: float
    f1: float


Scores = dict[str, Score]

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


def score(gold: Iterable[Iterable[Label]], predicted: Iterable[Iterable[Label]]) -> Scores:
    """Micro-averaged scores, given the gold and the predicted labels of each text.

    Under `sentence`, a text counts as correct only if its two sets of triplets are equal.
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
    return scores
