"""The PT-GCN relation encoder (sections 3.2 to 3.4)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from aste.model.bags import bag_sums
from aste.model.grid import Grid, constant, take
from aste.settings import ModelSettings


class PromptAttention(nn.Module):
    """Eq. 3.1: how strongly each mask slot points at each word."""

    def __init__(self, width: int, settings: ModelSettings) -> None:
        super().__init__()
        self.is_gate = settings.prompt_attention == "gate"
        self.w = nn.Linear(width, width, bias=False)
        nn.init.normal_(self.w.weight, std=1 / width)  # Larger, and the scores start saturated.

    def forward(self, words: Tensor, slots: Tensor, is_word: Tensor) -> Tensor:
        """Score `[batch, words, width]` against `[batch, slots, width]`.

        Returns:
            Float `[batch, words, channel, 2]`: the aspect slot's score, then the opinion slot's.
        """
        logits = (words @ self.w(slots).transpose(1, 2)).float()
        logits = torch.where(is_word[:, :, None], logits, -torch.inf)
        return (logits.sigmoid() if self.is_gate else logits.softmax(1)).unflatten(2, (-1, 2))


class Edges(NamedTuple):
    """The edges into each cell: from itself, and from above, below, the left and the right.

    Attributes:
        sources: Long `[cells, 5]`.
        weights: Float `[cells, 5, channel]`; 0 where a source lies beyond the table's edge.
    """

    sources: Tensor
    weights: Tensor


def table_edges(scores: Tensor, grid: Grid) -> Edges:
    """Eq. 3.4 and 3.5: an edge along an axis weighs what that axis's slot gives its source's word.

    Args:
        scores: The result of `PromptAttention`.
    """
    down, right = constant([[0, -1, 1, 0, 0], [0, 0, 0, -1, 1]], scores)
    sentence = grid.sentence[:, None]
    rows, columns = grid.row[:, None] + down, grid.column[:, None] + right
    sources, inside = grid.locate(sentence, rows, columns)
    is_sideways = right.abs()
    word = sentence * grid.words + rows + is_sideways * (columns - rows)
    weights = take(scores.transpose(2, 3).flatten(0, 2), (2 * word + is_sideways) * inside)
    is_self = ((down == 0) & (right == 0))[:, None]
    return Edges(sources, torch.where(is_self, 1.0, weights * inside[:, :, None]))


class GraphChannel(nn.Module):
    """Eq. 3.6, normalised before the activation, and the linear layer that ends a channel."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        width = settings.table_width
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(width, width), nn.LayerNorm(width))
            for _ in range(settings.layers)
        )
        self.output = nn.Linear(width, settings.channel_width)

    def forward(self, table: Tensor, sources: Tensor, weights: Tensor) -> Tensor:
        """From `[cells, table_width]` to `[cells, channel_width]`, over `[cells, 5]` edges."""
        for layer in self.layers:
            table = F.relu(layer(bag_sums(table, sources, weights)))
        return self.output(table)


class PromptGraph(nn.Module):
    """One graph convolution for each pair of slots, over the same cells."""

    def __init__(self, word_width: int, settings: ModelSettings) -> None:
        super().__init__()
        self.attention = PromptAttention(word_width, settings)
        self.channels = nn.ModuleList(GraphChannel(settings) for _ in settings.channels)

    def forward(self, table: Tensor, grid: Grid, scores: Tensor) -> Tensor:
        """Eq. 3.7, `[cells, channels * channel_width]`, given the `scores` of `attention`."""
        sources, weights = table_edges(scores, grid)
        channels = zip(self.channels, weights.unbind(2), strict=True)
        return torch.cat([channel(table, sources, each) for channel, each in channels], 1)
