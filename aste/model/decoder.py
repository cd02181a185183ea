"""Corner detection and region classification (T-T section 4.3, PT-GCN section 3.5)."""

from fractions import Fraction
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from aste.model.bags import bag_maxima
from aste.model.grid import Grid, take
from aste.settings import ModelSettings

MIN_CORNERS = 5
GOLD_LEAD = 1000.0
"""More than any corner's logit."""


class Decoded(NamedTuple):
    """What the decoder makes of a batch.

    Attributes:
        corner_logits: Float `[cells, 2]`, for being a top-left and a bottom-right corner.
        regions: Long `[regions, 5]`, each candidate's sentence and then the fields of `Region`.
        region_logits: Float `[regions, classes + 1]`; the last is for being no triplet.
        word_logits: From a pruned table, those of its `WordPicker`.
    """

    grid: Grid
    corner_logits: Tensor
    regions: Tensor
    region_logits: Tensor
    word_logits: Tensor | None = None


def propose_regions(corner_scores: Tensor, grid: Grid, top_k: float, max_span: int) -> Tensor:
    """Pair each sentence's best top-left corners with the best bottom-right ones beyond them.

    Args:
        corner_scores: Float `[cells, 2]`.

    Returns:
        Long `[regions, 5]`, as in `Decoded`.
    """
    k = Fraction(top_k).limit_denominator(1000)  # In floats, 0.29 * 100 rounds down to 28.
    # Both are padded: a batch may have no cell, and a table fewer places than are asked for.
    scores = F.pad(corner_scores.T, (1, 0), value=-torch.inf)
    cells = F.pad(grid.cells.flatten(1), (0, MIN_CORNERS))
    most = torch.sym_max(MIN_CORNERS, grid.words * k.numerator // k.denominator)
    values, best = take(scores, cells, 1).topk(most, dim=2)

    allowed = (grid.lengths * k.numerator // k.denominator).clamp(min=MIN_CORNERS)[:, None]
    is_kept = (torch.arange(most, device=best.device) < allowed) & (values[0] > -torch.inf)
    rows = best // grid.words
    columns = best - rows * grid.words  # The exporter has no remainder by a size.
    # `[batch, top_left, bottom_right]`
    height = rows[1, :, None, :] - rows[0, :, :, None]
    width = columns[1, :, None, :] - columns[0, :, :, None]
    fits = (torch.minimum(height, width) >= 0) & (torch.maximum(height, width) < max_span)
    sentence, first, last = (fits & is_kept[:, :, None] & is_kept[:, None, :]).nonzero().unbind(1)
    corners = torch.stack([rows, columns], 3)
    return torch.cat(
        [sentence[:, None], corners[0][sentence, first], corners[1][sentence, last]], 1
    )


def describe_regions(table: Tensor, grid: Grid, regions: Tensor, max_span: int) -> Tensor:
    """Eq. 7: each region's two corners and the maximum over its cells, `[regions, 3 * width]`."""
    sentence, top, left, bottom, right = regions[:, :, None].unbind(1)
    # Most regions are far shorter than the limit. An exported graph cannot look.
    if not torch.compiler.is_exporting() and len(regions):
        max_span = int((regions[:, 3:] - regions[:, 1:3]).max()) + 1
    steps = torch.arange(max_span, device=table.device)
    # Each row of a region is pooled, and then the rows. A run that is shorter than `max_span`
    # repeats its end, which leaves the maximum as it is.
    torch._check(regions.shape[0] < 2**31)  # Or the exporter's bound on the rows overflows int64.
    region, step = (top + steps <= bottom).nonzero().unbind(1)
    first_row = (sentence * grid.words + top) * grid.words + torch.minimum(left + steps, right)
    cells = take(grid.cells.flatten(), take(first_row, region) + step[:, None] * grid.words)
    corners, _ = grid.locate(sentence, regions[:, 1::2], regions[:, 2::2])
    # The top-left corner stands in for a cell that was pruned.
    rows = bag_maxima(table, torch.where(cells > 0, cells - 1, take(corners[:, :1], region)))
    heights = bottom - top + 1
    pooled = bag_maxima(rows, heights.cumsum(0) - heights + torch.minimum(steps, heights - 1))
    return torch.cat([take(table, corners).flatten(1), pooled], 1)


class BoundaryDecoder(nn.Module):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.top_k, self.max_span = settings.top_k, settings.max_span_words
        width = len(settings.channels) * settings.channel_width or settings.table_width
        self.corners = nn.Linear(width, 2)
        nn.init.constant_(self.corners.bias, -5.0)  # About one cell in 200 is a corner.
        self.classifier = nn.Linear(3 * width, len(settings.classes) + 1)

    def forward(self, table: Tensor, grid: Grid, gold_corners: Tensor | None = None) -> Decoded:
        """In training, `gold_corners` are ranked first, so the classifier learns from step one."""
        corner_logits = self.corners(table).float()
        ranking = corner_logits.detach()
        if gold_corners is not None:
            ranking = ranking + GOLD_LEAD * gold_corners
        regions = propose_regions(ranking, grid, self.top_k, self.max_span)
        features = describe_regions(table, grid, regions, self.max_span)
        return Decoded(grid, corner_logits, regions, self.classifier(features).float())
