"""From the classifier's probability to the chance that a triplet is exactly right."""

from collections.abc import Sequence

import numpy as np

from aste.formats.folder import Calibration

LEAST = 1e-4
"""Confidences have four digits, so a fit sees none that is nearer to 0 or 1."""
MIN_SLOPE = 0.01
"""Above 0, so that calibration never changes the order of triplets."""


def _logits(probabilities: Sequence[float] | np.ndarray) -> np.ndarray:
    clipped = np.clip(np.asarray(probabilities, np.float64), LEAST, 1 - LEAST)
    return np.log(clipped / (1 - clipped))


def calibrate(probabilities: np.ndarray, calibration: Calibration | None) -> np.ndarray:
    if calibration is None:
        return probabilities
    return 1 / (1 + np.exp(-calibration.slope * _logits(probabilities) - calibration.intercept))


def fit_calibration(confidences: Sequence[float], is_right: Sequence[bool]) -> Calibration | None:
    """Platt scaling, with his targets that stay off 0 and 1. None if there is nothing to fit."""
    from scipy.optimize import minimize

    if not confidences:
        return None
    logits, right = _logits(confidences), sum(is_right)
    targets = np.where(is_right, (right + 1) / (right + 2), 1 / (len(is_right) - right + 2))

    def loss(line: np.ndarray) -> float:
        scaled = line[0] * logits + line[1]
        return float(np.mean(np.logaddexp(0, scaled) - targets * scaled))

    line = minimize(loss, [1.0, 0.0], bounds=[(MIN_SLOPE, None), (None, None)]).x
    return Calibration(*line.round(4).tolist())
