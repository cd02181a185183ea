"""The table of `fast`: only the rows and columns that may hold a triplet, cell by cell.

No cell reads another, so leaving one out changes none of the rest.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from aste.model.grid import Grid, take
from aste.model.table import distance_embedding, distance_index, span_maxima
from aste.settings import ModelSettings


class WordPicker(nn.Module):
    """Scores each word as part of an aspect and of an opinion, and lays out the likely cells."""

    def __init__(self, width: int, settings: ModelSettings) -> None:
        super().__init__()
        self.prune_below, self.extra = settings.prune_below, settings.dropout
        self.roles = nn.Linear(width, 2)
        nn.init.constant_(self.roles.bias, -2.0)

    def forward(self, words: Tensor, is_word: Tensor, needed: Tensor | None) -> tuple[Tensor, Grid]:
        """Returns the logits `[batch, words, 2]` and the grid.

        Args:
            needed: In training, like the logits: above 0 where the labels have a row or a column.
        """
        logits = self.roles(words).float()
        is_kept = logits.sigmoid() >= self.prune_below
        if needed is not None:
            # Some others too, so that the table learns to refuse what the picker lets through.
            is_kept = is_kept | (needed > 0) | (torch.rand_like(logits) < self.extra)
        return logits, Grid.of(is_word, is_kept[:, :, 0, None] & is_kept[:, None, :, 1])


class CellTable(nn.Module):
    """A feed-forward network on a cell's two words, their product and the words between them."""

    def __init__(self, width: int, settings: ModelSettings) -> None:
        super().__init__()
        self.max_words = settings.max_sentence_words
        outer, inner = settings.table_width, settings.feed_forward_width
        self.query = nn.Linear(width, width)
        self.dense = nn.Linear(4 * width, outer)
        self.distance = distance_embedding(settings)
        self.layers = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(outer),
                nn.Linear(outer, inner),
                nn.GELU(),
                nn.Linear(inner, outer),
                nn.Dropout(settings.dropout),
            )
            for _ in range(settings.layers)
        )

    def forward(self, words: Tensor, grid: Grid) -> Tensor:
        """From float `[batch, words, width]` to `[cells, table_width]`."""
        start, flat = grid.sentence * grid.words, words.flatten(0, 1)
        aspect, opinion = take(flat, start + grid.row), take(flat, start + grid.column)
        between = span_maxima(words, grid, self.max_words)
        table = self.dense(torch.cat([aspect, opinion, self.query(aspect) * opinion, between], 1))
        if self.distance is not None:
            table = table + self.distance(distance_index(grid))
        table = F.gelu(table)
        for layer in self.layers:
            table = table + layer(table)
        return table
