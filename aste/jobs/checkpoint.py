"""What a training worker saves after each epoch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

STATE = "state.pt"
METRIC = "dev_f1"
"""What epochs and trials are compared by: the F1 of triplets, or of pairs for that task."""
DEV_SIZE, MIN_DEV_TRIPLETS = "dev_triplets", 100
"""On fewer, chance would pick the best epoch, and often a half-trained one. So the last is kept."""


def read_state(checkpoint: Path) -> dict[str, Any]:
    """The `learner`'s state, the `history` of metrics by epoch, and the `best` weights."""
    import torch

    return dict(torch.load(checkpoint / STATE, map_location="cpu", weights_only=True))


def best_epoch(history: Sequence[dict[str, float]]) -> dict[str, float]:
    """The metrics of the epoch with the highest dev F1; of equals, the last."""
    if history[-1].get(DEV_SIZE, MIN_DEV_TRIPLETS) < MIN_DEV_TRIPLETS:
        return history[-1]
    return max(reversed(history), key=lambda metrics: metrics[METRIC])
