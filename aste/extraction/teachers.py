"""Soft labels: what one model, or several on average, make of each candidate region."""

from collections.abc import Iterable, Sequence

import numpy as np

from aste.extraction.extractor import Extractor, Words
from aste.records import Region

LEAST_SHARE = 0.02
"""A region that a teacher thinks less likely than this to be a triplet counts as none."""


def soft_labels(
    teachers: Sequence[Extractor], sentences: Iterable[Words]
) -> dict[Words, dict[Region, np.ndarray]]:
    """For each distinct sentence, the probability of each sentiment in each likely region."""
    labels: dict[Words, dict[Region, np.ndarray]] = {words: {} for words in sentences}
    for teacher in teachers:
        for batch, (regions, probabilities) in teacher.predict(labels):
            is_likely = probabilities[:, -1] < 1 - LEAST_SHARE
            shares = probabilities[is_likely, :-1] / len(teachers)
            for (row, *corners), share in zip(regions[is_likely].tolist(), shares, strict=True):
                found, region = labels[batch[row]], Region(*corners)
                found[region] = found.get(region, 0) + share
    return labels
