"""What the extractor needs of whatever runs the network."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np

from aste.text.pieces import Batch

Prediction = tuple[np.ndarray, np.ndarray]
"""The result of `Network.predict`: candidate regions, and their class probabilities."""


class Engine(Protocol):
    pads: bool
    """Whether sentences with different numbers of pieces may share a batch."""

    def batch_size(self, pieces: int) -> int:
        """How many sentences of this length the engine runs best at once; perhaps under 1."""
        ...

    def run(self, batches: Iterable[Batch[np.ndarray]]) -> Iterator[Prediction]:
        """Predict batches, in order."""
        ...


def plan_batches(lengths: Sequence[int], engine: Engine) -> Iterator[np.ndarray]:
    """The indices of each batch's sentences, the longest first."""
    order = np.argsort(-np.array(lengths), kind="stable")
    negated, start = -np.array(lengths)[order], 0
    while start < len(order):
        end = start + max(1, engine.batch_size(-int(negated[start])))
        if not engine.pads:
            end = min(end, int(negated.searchsorted(negated[start], "right")))
        yield order[start:end]
        start = end
