"""The layout of a batch's tables.

Tables are stored packed, as `[cells, width]`: each sentence's n-by-n cells in row order, and no
padding. So no arithmetic is spent on padding, and none can leak into a result.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor


class Grid(NamedTuple):
    """Rows are aspect words and columns are opinion words.

    Attributes:
        sentence, row, column: Long `[cells]`, where each cell lies.
        lengths: Long `[batch]`, the words in each sentence.
        offsets: Long `[batch]`, each sentence's first cell.
        cells: Long `[batch, words, words]`, each cell's index plus 1, and 0 where there is none.
        words: The padded number of words.
    """

    sentence: Tensor
    row: Tensor
    column: Tensor
    lengths: Tensor
    offsets: Tensor
    cells: Tensor
    words: int

    @classmethod
    def of(cls, is_word: Tensor, is_kept: Tensor | None = None) -> Grid:
        """Lay out the tables for bool `[batch, words]`, False on padding.

        Args:
            is_kept: Bool `[batch, words, words]`, for tables that lack some cells.
        """
        is_cell = is_word[:, :, None] & is_word[:, None, :]
        if is_kept is not None:
            is_cell = is_cell & is_kept
        sentence, row, column = is_cell.nonzero().unbind(1)
        ones = is_cell.long()
        cells, sizes = ones.flatten().cumsum(0).view_as(ones) * ones, ones.sum((1, 2))
        offsets = sizes.cumsum(0) - sizes
        return cls(sentence, row, column, is_word.sum(1), offsets, cells, is_word.shape[1])

    def locate(self, sentence: Tensor, row: Tensor, column: Tensor) -> tuple[Tensor, Tensor]:
        """Find cells by coordinates that broadcast together.

        Returns:
            Each cell's index, and whether its table has it. One that it lacks has index 0.
        """
        inside = ((row >= 0) & (row < self.words)) & ((column >= 0) & (column < self.words))
        place = ((sentence * self.words + row) * self.words + column) * inside
        cells = take(self.cells.flatten(), place) * inside
        return (cells - 1).clamp(min=0), cells > 0


def take(source: Tensor, index: Tensor, dim: int = 0) -> Tensor:
    """Index one axis with a tensor of any shape; faster than `source[index]` in both directions."""
    taken = source.index_select(dim, index.flatten())
    return taken.reshape(*source.shape[:dim], *index.shape, *source.shape[dim + 1 :])


def constant(rows: Sequence[Sequence[int]], beside: Tensor) -> Tensor:
    """Numbers on a tensor's device. `torch.tensor` would wait for all that a GPU has queued."""
    return torch.tensor(rows).to(beside.device, non_blocking=True)
