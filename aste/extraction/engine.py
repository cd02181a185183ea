"""What the extractor needs of whatever runs the network."""

from collections import defaultdict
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


def _equal_lengths(lengths: Iterable[int], engine: Engine) -> Iterator[list[int]]:
    waiting: dict[int, list[int]] = defaultdict(list)
    for index, length in enumerate(lengths):
        waiting[length].append(index)
        if len(waiting[length]) >= engine.batch_size(length):
            yield waiting.pop(length)
    yield from (waiting[length] for length in sorted(waiting, reverse=True))


def _similar_lengths(lengths: Sequence[int], engine: Engine) -> Iterator[list[int]]:
    order, start = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True), 0
    while start < len(order):
        end = start + max(1, engine.batch_size(lengths[order[start]]))
        yield order[start:end]
        start = end


def plan_batches(lengths: Iterable[int], engine: Engine) -> Iterator[list[int]]:
    """The indices of each batch's sentences.

    An engine that does not pad gets a batch as soon as it is full, and so can work while later
    lengths are still being computed.
    """
    if engine.pads:
        return _similar_lengths(list(lengths), engine)
    return _equal_lengths(lengths, engine)
