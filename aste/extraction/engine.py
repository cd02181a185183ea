"""What the extractor needs of whatever runs the network."""

from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np

from aste.text.pieces import Batch

Prediction = tuple[np.ndarray, np.ndarray]
"""The result of `Network.predict`: candidate regions, and their class probabilities."""


class Engine(Protocol):
    batch_pieces: int
    """The batch size at which the engine is efficient."""

    def run(self, batches: Iterable[Batch[np.ndarray]]) -> Iterator[Prediction]:
        """Predict batches, in order. A batch's sentences all have the same number of pieces."""
        ...
