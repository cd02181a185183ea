import math

import pytest
import torch

from aste.model.decoder import Decoded
from aste.model.loss import Gold, boundary_loss
from tests.model.packing import grid_of

REGIONS = torch.tensor([[0, 0, 1, 0, 1], [0, 1, 1, 1, 1]])


def decoded():
    probabilities = torch.tensor([[0.1, 0.2, 0.3, 0.4]] * 2)
    return Decoded(grid_of([2]), torch.zeros(4, 2), REGIONS, probabilities.log())


def gold(shares, knows_diagonal=True):
    return Gold(REGIONS[:1], torch.tensor([shares]), torch.tensor([knows_diagonal]))


def test_alpha_weighs_the_corner_loss_against_the_region_loss():
    loss = boundary_loss(decoded(), gold([0.0, 1.0, 0.0]), 0.3)

    assert loss.item() == pytest.approx(0.3 * 8 * math.log(2) - 0.7 * math.log(0.2 * 0.4))


def test_an_unknown_diagonal_costs_nothing():
    loss = boundary_loss(decoded(), gold([0.0, 1.0, 0.0], knows_diagonal=False), 0.3)

    assert loss.item() == pytest.approx(0.3 * 4 * math.log(2) - 0.7 * math.log(0.2))


def test_soft_labels_reach_corners_words_and_classes():
    soft = Gold(
        torch.tensor([[0, 0, 2, 1, 2], [0, 1, 2, 1, 2]]),
        torch.tensor([[0.5, 0.25, 0], [0.125, 0, 0]]),
        torch.tensor([True]),
    )

    top_left, bottom_right = soft.corners(grid_of([3])).T.reshape(2, 3, 3).tolist()
    assert top_left == [[0, 0, 0.75], [0, 0, 0.125], [0, 0, 0]]
    assert bottom_right == [[0, 0, 0], [0, 0, 0.875], [0, 0, 0]]
    assert soft.roles(3).tolist() == [[[0.75, 0], [0.875, 0], [0, 0.875]]]
    assert soft.classes(soft.regions, 3).tolist() == [[0.5, 0.25, 0, 0.25], [0.125, 0, 0, 0.875]]
    assert soft.classes(soft.regions, 1).tolist() == [[0.75, 0.25], [0.125, 0.875]]


def test_means_are_taken_within_each_sentence():
    regions = torch.cat([REGIONS, torch.tensor([[2, 0, 1, 0, 1]])])
    logits = torch.tensor([[0.1, 0.2, 0.3, 0.4]] * 3).log()
    three = Decoded(grid_of([2, 1, 3]), torch.zeros(14, 2), regions, logits)
    labels = Gold(REGIONS[:1], torch.tensor([[0.0, 1.0, 0.0]]), torch.tensor([True] * 3))

    loss = boundary_loss(three, labels, 0.3, mean=True)

    second = -math.log(0.2 * 0.4) / 2 - math.log(0.4)
    assert loss.item() == pytest.approx(0.3 * 3 * 2 * math.log(2) + 0.7 * second)
