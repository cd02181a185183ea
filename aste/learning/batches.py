"""Which tables go together in a step, and their tensors."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from aste.learning.tables import Table
from aste.model.loss import Gold
from aste.records import SENTIMENTS
from aste.text.pieces import Batch, pad

# Lengths are blurred by up to this factor, so that batches differ from epoch to epoch.
LENGTH_NOISE = 1.25


def plan_epoch(lengths: Sequence[int], batch_size: int, seed: int, epoch: int) -> list[np.ndarray]:
    """Shuffled batches of similar length that hold every index once. All workers get one plan."""
    random = np.random.default_rng([seed, epoch])
    order = np.argsort(np.array(lengths) * random.uniform(1, LENGTH_NOISE, len(lengths)))
    batches = np.array_split(order, math.ceil(len(lengths) / batch_size))
    return [batches[index] for index in random.permutation(len(batches))]


def collate(tables: Sequence[Table], device: torch.device) -> tuple[Batch[Tensor], Gold]:
    regions = np.concatenate([table.regions for table in tables]).reshape(-1, 4)
    rows = np.repeat(np.arange(len(tables)), [len(table.regions) // 4 for table in tables])
    gold = (
        np.column_stack([rows, regions]),
        np.concatenate([table.shares for table in tables]).reshape(-1, len(SENTIMENTS)),
        np.array([table.knows_diagonal for table in tables]),
    )

    def move(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(device, non_blocking=True)

    return Batch(*map(move, pad([table.pieces for table in tables]))), Gold(*map(move, gold))
