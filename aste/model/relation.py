"""The T-T relation encoder (section 4.2)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from aste.model.grid import Grid, take
from aste.model.stripes import Stripes, plan_full, plan_stripes, stripe_attention
from aste.settings import ModelSettings


class TableConvolution(nn.Module):
    """A 3-by-3 convolution over packed tables, with zeros beyond each table's edge."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.kernel = nn.Linear(9 * width, width)

    def forward(self, table: Tensor, grid: Grid) -> Tensor:
        steps = torch.arange(-1, 2, device=table.device)
        cells, inside = grid.locate(
            grid.sentence[:, None, None],
            grid.row[:, None, None] + steps[:, None],
            grid.column[:, None, None] + steps,
        )
        zero_first = torch.cat([table.new_zeros(1, table.shape[1]), table])
        return self.kernel(take(zero_first, cells + inside).flatten(1))


class StripeLayer(nn.Module):
    """A BERT layer whose attention is striped."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        width = settings.table_width
        self.heads = settings.heads
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.merge = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width, eps=1e-12)
        self.expand = nn.Linear(width, settings.feed_forward_width)
        self.contract = nn.Linear(settings.feed_forward_width, width)
        self.output_norm = nn.LayerNorm(width, eps=1e-12)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, table: Tensor, stripes: Stripes) -> Tensor:
        query, key, value = (
            project(table).unflatten(1, (self.heads, -1)).transpose(0, 1)
            for project in (self.query, self.key, self.value)
        )
        attended = stripe_attention(query, key, value, stripes).transpose(0, 1).flatten(1)
        table = self.attention_norm(table + self.dropout(self.merge(attended)))
        return self.output_norm(table + self.dropout(self.contract(F.gelu(self.expand(table)))))


class TableTransformer(nn.Module):
    """Convolution, stripe layers with every second one shifted, and a gated residual."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.block_width, self.window_width = settings.block_width, settings.window_width
        self.is_full = settings.attention == "full"
        self.shifts = (0, self.block_width // 2) if settings.loop_shift else (0,)
        self.convolution = TableConvolution(settings.table_width)
        self.layers = nn.ModuleList(StripeLayer(settings) for _ in range(settings.layers))
        if self.layers:
            self.gate = nn.Parameter(torch.zeros(settings.table_width))

    def _fits_one_window(self, grid: Grid) -> bool:
        """Then stripes are full attention with more padding. An exported graph cannot choose."""
        is_exporting = torch.compiler.is_exporting()
        return not is_exporting and grid.words <= self.block_width * self.window_width

    def forward(self, table: Tensor, grid: Grid) -> Tensor:
        """From float `[cells, table_width]` to the same."""
        first = table = F.gelu(self.convolution(table, grid))
        if not self.layers:
            return table
        if self.is_full or self._fits_one_window(grid):
            plans = [plan_full(grid)]  # A shift only reorders the keys, and so changes nothing.
        else:
            sizes = self.block_width, self.window_width
            plans = [plan_stripes(grid, *sizes, shift) for shift in self.shifts]
        for index, layer in enumerate(self.layers):
            table = layer(table, plans[index % len(plans)])
        return first + self.gate.sigmoid() * (table - first)
