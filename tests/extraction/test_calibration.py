import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aste.extraction.calibration import calibrate, fit_calibration
from aste.metrics import calibration_error


def test_overconfidence_is_taken_out():
    random = np.random.default_rng(0)
    logits = random.normal(3, 2, 5000)
    stated, true = 1 / (1 + np.exp(-logits)), 1 / (1 + np.exp(1 - 0.5 * logits))
    is_right = (random.random(5000) < true).tolist()

    fitted = fit_calibration(stated.tolist(), is_right)

    assert fitted == pytest.approx((0.5, -1), abs=0.1)
    assert calibration_error(stated, is_right) > 0.2
    assert calibration_error(calibrate(stated, fitted), is_right) < 0.02


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=20))
def test_any_outcomes_give_a_curve_that_keeps_the_order(outcomes):
    curve = calibrate(np.linspace(0, 1, 50), fit_calibration(*zip(*outcomes, strict=True)))

    assert (np.diff(curve) >= 0).all() and curve[0] >= 0 and curve[-1] <= 1


def test_a_model_that_finds_nothing_is_not_calibrated():
    assert fit_calibration([], []) is None
