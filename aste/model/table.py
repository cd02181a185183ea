"""The aspect-by-opinion table (T-T Eq. 2 and 3, PT-GCN Eq. 3.2 and 3.3)."""

import math

import torch
from torch import Tensor, nn

from aste.model.grid import Grid, constant, take
from aste.settings import ModelSettings

MAX_DISTANCE = 16
TENSOR_SLICES = 64
"""PT-GCN's t."""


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
    reaches = [2**level - 1 for level in levels]
    level_of, reach = take(constant([levels, reaches], words), last - first, 1)
    start = grid.sentence * grid.words
    return torch.maximum(
        take(maxima, (start + first) * len(runs) + level_of),
        take(maxima, (start + last - reach) * len(runs) + level_of),
    )


def distance_embedding(settings: ModelSettings) -> nn.Embedding | None:
    if not settings.distance_embedding:
        return None
    embedding = nn.Embedding(2 * MAX_DISTANCE + 1, settings.table_width)
    nn.init.normal_(embedding.weight, std=0.1)
    return embedding


def distance_index(grid: Grid) -> Tensor:
    return (grid.column - grid.row).clamp(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE


class _Table(nn.Module):
    """A dense layer over each cell's two words, their bilinear term and the words between them.

    A linear map of a concatenation is a sum of linear maps, so the layer is held in parts, and
    whatever depends on one word alone is computed once for that word.
    """

    def _add_cell_layers(self, width: int, slices: int, settings: ModelSettings) -> None:
        self.max_words, self.slices = settings.max_sentence_words, slices
        self.dense_bilinear = nn.Linear(slices, settings.table_width, bias=False)
        self.dense_pooled = nn.Linear(width, settings.table_width)
        self.distance = distance_embedding(settings)

    def _linear_terms(self, rows: Tensor, columns: Tensor, grid: Grid) -> Tensor:
        """Spread two `[batch, words, table_width]` over the rows and the columns."""
        start = grid.sentence * grid.words
        by_row = take(rows.flatten(0, 1), start + grid.row)
        return by_row + take(columns.flatten(0, 1), start + grid.column)

    def _bilinear_term(self, contracted: Tensor, opinions: Tensor, grid: Grid) -> Tensor:
        """`contracted` is `[batch, words, slices * width]`, each aspect word times the tensor."""
        contracted = contracted.reshape(opinions.shape[0], -1, opinions.shape[2])
        # `[batch, opinion_word, aspect_word * slices]`
        products = (opinions @ contracted.transpose(1, 2)).reshape(-1, self.slices)
        opinion_word = grid.sentence * grid.words + grid.column
        return self.dense_bilinear(take(products, opinion_word * grid.words + grid.row))

    def _add_span_terms(self, table: Tensor, words: Tensor, grid: Grid) -> Tensor:
        table = table + self.dense_pooled(span_maxima(words, grid, self.max_words))
        if self.distance is not None:
            table = table + self.distance(distance_index(grid))
        return table


def _bilinear_tensor(width: int, slices: int) -> nn.Linear:
    tensor = nn.Linear(width, slices * width, bias=False)
    nn.init.normal_(tensor.weight, std=1 / width)
    return tensor


class BiaffineTable(_Table):
    """T-T's Eq. 3 and the dense layer after it."""

    def __init__(self, width: int, settings: ModelSettings) -> None:
        super().__init__()
        slices = round(math.sqrt(width))
        self.aspect = nn.Linear(width, width)
        self.opinion = nn.Linear(width, width)
        self.w1_aspect = nn.Linear(width, width, bias=False)
        self.w1_opinion = nn.Linear(width, width, bias=False)
        self.w2 = _bilinear_tensor(width, slices)
        self.dense_affine = nn.Linear(width, settings.table_width, bias=False)
        self._add_cell_layers(width, slices, settings)

    def forward(self, words: Tensor, grid: Grid) -> Tensor:
        """From float `[batch, words, width]` to `[cells, table_width]`."""
        aspects, opinions = self.aspect(words), self.opinion(words)
        rows = self.dense_affine(self.w1_aspect(aspects))
        columns = self.dense_affine(self.w1_opinion(opinions))
        table = self._linear_terms(rows, columns, grid)
        table = table + self._bilinear_term(self.w2(aspects), opinions, grid)
        return self._add_span_terms(table, words, grid)


class TensorTable(_Table):
    """PT-GCN's Eq. 3.2 and 3.3."""

    def __init__(self, width: int, settings: ModelSettings) -> None:
        super().__init__()
        self.w1 = _bilinear_tensor(width, TENSOR_SLICES)
        self.dense_aspect = nn.Linear(width, settings.table_width, bias=False)
        self.dense_opinion = nn.Linear(width, settings.table_width, bias=False)
        self._add_cell_layers(width, TENSOR_SLICES, settings)

    def forward(self, words: Tensor, grid: Grid) -> Tensor:
        """From float `[batch, words, width]` to `[cells, table_width]`."""
        table = self._linear_terms(self.dense_aspect(words), self.dense_opinion(words), grid)
        table = table + self._bilinear_term(self.w1(words), words, grid)
        return self._add_span_terms(table, words, grid).relu()
