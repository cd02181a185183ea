"""The layout of a batch's tables.

Tables are stored packed, as `[cells, width]`: each sentence's n-by-n cells in row order, and no
padding. So no arithmetic is spent on padding, and none can leak into a result.
"""

from typing import NamedTuple

from torch import Tensor


class Grid(NamedTuple):
    """Rows are aspect words and columns are opinion words.

    Attributes:
        sentence, row, column: Long `[cells]`, where each cell lies.
        lengths: Long `[batch]`, the words in each sentence.
        offsets: Long `[batch]`, each sentence's first cell.
        words: The padded number of words.
    """

    sentence: Tensor
    row: Tensor
    column: Tensor
    lengths: Tensor
    offsets: Tensor
    words: int

    @classmethod
    def of(cls, is_word: Tensor) -> "Grid":
        """Lay out the tables for bool `[batch, words]`, False on padding."""
        sentence, row, column = (is_word[:, :, None] & is_word[:, None, :]).nonzero().unbind(1)
        lengths = is_word.sum(1)
        sizes = lengths * lengths
        return cls(sentence, row, column, lengths, sizes.cumsum(0) - sizes, is_word.shape[1])

    def locate(self, sentence: Tensor, row: Tensor, column: Tensor) -> tuple[Tensor, Tensor]:
        """Find cells by coordinates that broadcast together.

        Returns:
            Each cell's index, and whether it lies inside its table. One outside has index 0.
        """
        length = take(self.lengths, sentence)
        inside = ((row >= 0) & (row < length)) & ((column >= 0) & (column < length))
        return (take(self.offsets, sentence) + row * length + column) * inside, inside


def take(source: Tensor, index: Tensor, dim: int = 0) -> Tensor:
    """Index one axis with a tensor of any shape; faster than `source[index]` in both directions."""
    taken = source.index_select(dim, index.flatten())
    return taken.reshape(*source.shape[:dim], *index.shape, *source.shape[dim + 1 :])
