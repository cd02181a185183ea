"""The aspect-by-opinion table (T-T, Eq. 2 and 3)."""

import math

import torch
from torch import Tensor, nn

from aste.model.grid import Grid, take
from aste.settings import ModelSettings

MAX_DISTANCE = 16


def span_maxima(words: Tensor, grid: Grid, max_words: int) -> Tensor:
    """Max-pool the words from each cell's row to its column, in either order.

    Two runs of one power-of-two length cover any span, so a cell costs two look-ups.

    Args:
        words: Float `[batch, words, width]`.

    Returns:
        Float `[cells, width]`.
    """
    positions = torch.arange(grid.words, device=words.device)
    runs = [words]
    for level in range(max_words.bit_length() - 1):
        ahead = (positions + 2**level).clamp(max=grid.words - 1)
        runs.append(torch.maximum(runs[-1], take(runs[-1], ahead, 1)))
    maxima = torch.stack(runs, 2).flatten(0, 2)

    first, last = torch.minimum(grid.row, grid.column), torch.maximum(grid.row, grid.column)
    levels = [count.bit_length() - 1 for count in range(1, max_words + 1)]
    level_of = take(torch.tensor(levels, device=words.device), last - first)
    reach = take(
        torch.tensor([2**level - 1 for level in levels], device=words.device), last - first
    )
    start = grid.sentence * grid.words
    return torch.maximum(
        take(maxima, (start + first) * len(runs) + level_of),
        take(maxima, (start + last - reach) * len(runs) + level_of),
    )


class BiaffineTable(nn.Module):
    """Eq. 3 and the dense layer after it, without the concatenations.

    A linear map of a concatenation is a sum of linear maps, so the paper's W1 and dense layer are
    held in parts, and whatever depends on one word alone is computed once for that word.
    """

    def __init__(self, width: int, settings: ModelSettings) -> None:
        super().__init__()
        self.max_words = settings.max_sentence_words
        self.slices = round(math.sqrt(width))
        self.aspect = nn.Linear(width, width)
        self.opinion = nn.Linear(width, width)
        self.w1_aspect = nn.Linear(width, width, bias=False)
        self.w1_opinion = nn.Linear(width, width, bias=False)
        self.w2 = nn.Linear(width, self.slices * width, bias=False)
        nn.init.normal_(self.w2.weight, std=1 / width)
        self.dense_affine = nn.Linear(width, settings.table_width, bias=False)
        self.dense_bilinear = nn.Linear(self.slices, settings.table_width, bias=False)
        self.dense_pooled = nn.Linear(width, settings.table_width)
        self.distance = None
        if settings.distance_embedding:
            self.distance = nn.Embedding(2 * MAX_DISTANCE + 1, settings.table_width)
            nn.init.normal_(self.distance.weight, std=0.1)

    def forward(self, words: Tensor, grid: Grid) -> Tensor:
        """From float `[batch, words, width]` to `[cells, table_width]`."""
        aspects, opinions = self.aspect(words), self.opinion(words)
        aspect_word = grid.sentence * grid.words + grid.row
        opinion_word = grid.sentence * grid.words + grid.column

        rows = self.dense_affine(self.w1_aspect(aspects)).flatten(0, 1)
        columns = self.dense_affine(self.w1_opinion(opinions)).flatten(0, 1)
        contracted = self.w2(aspects).reshape(words.shape[0], -1, words.shape[2])
        # `[batch, opinion_word, aspect_word * slices]`
        bilinear = (opinions @ contracted.transpose(1, 2)).reshape(-1, self.slices)

        table: Tensor = (
            take(rows, aspect_word)
            + take(columns, opinion_word)
            + self.dense_bilinear(take(bilinear, opinion_word * grid.words + grid.row))
            + self.dense_pooled(span_maxima(words, grid, self.max_words))
        )
        if self.distance is not None:
            distance = (grid.column - grid.row).clamp(-MAX_DISTANCE, MAX_DISTANCE)
            table = table + self.distance(distance + MAX_DISTANCE)
        return table
