"""Corner detection and region classification (T-T section 4.3, PT-GCN section 3.5)."""

from fractions import Fraction
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from aste.model.grid import Grid, take
from aste.records import SENTIMENTS
from aste.settings import ModelSettings

INVALID = len(SENTIMENTS)
"""The class of a region that is no triplet; the others index `SENTIMENTS`."""
MIN_CORNERS = 5


class Decoded(NamedTuple):
    """What the decoder makes of a batch.

    Attributes:
        corner_logits: Float `[cells, 2]`, for being a top-left and a bottom-right corner.
        regions: Long `[regions, 5]`, each candidate's sentence and then the fields of `Region`.
        region_logits: Float `[regions, classes + 1]`; the last is for being no triplet.
    """

    corner_logits: Tensor
    regions: Tensor
    region_logits: Tensor


class Gold(NamedTuple):
    """A batch's labels.

    Attributes:
        corners: Bool `[cells, 2]`, True on top-left and on bottom-right corners.
        regions: Long `[triplets, 5]`, as in `Decoded`.
        classes: Long `[triplets]`.
    """

    corners: Tensor
    regions: Tensor
    classes: Tensor


def propose_regions(corner_scores: Tensor, grid: Grid, top_k: float, max_span: int) -> Tensor:
    """Pair each sentence's best top-left corners with the best bottom-right ones beyond them.

    Args:
        corner_scores: Float `[cells, 2]`.

    Returns:
        Long `[regions, 5]`, as in `Decoded`.
    """
    k = Fraction(top_k).limit_denominator(1000)  # In floats, 0.29 * 100 rounds down to 28.
    device, sizes = corner_scores.device, (grid.lengths * grid.lengths)[:, None]
    place = torch.arange(grid.words * grid.words + MIN_CORNERS, device=device)
    is_cell = place < sizes
    scores = take(corner_scores.T, (grid.offsets[:, None] + place) * is_cell, 1)
    most = torch.sym_max(MIN_CORNERS, grid.words * k.numerator // k.denominator)
    best = torch.where(is_cell, scores, -torch.inf).topk(most, dim=2).indices

    allowed = (grid.lengths * k.numerator // k.denominator).clamp(min=MIN_CORNERS)[:, None]
    is_kept = torch.arange(most, device=device) < torch.minimum(allowed, sizes)
    rows, columns = best // grid.lengths[:, None], best % grid.lengths[:, None]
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
    steps = torch.arange(max_span, device=table.device)
    # Each row of a region is pooled, and then the rows. A run that is shorter than `max_span`
    # repeats its end, which leaves the maximum as it is.
    cells, _ = grid.locate(sentence, top, torch.minimum(left + steps, right))
    torch._check(regions.shape[0] < 2**31)  # Or the exporter's bound on the rows overflows int64.
    region, step = (top + steps <= bottom).nonzero().unbind(1)
    down = step[:, None] * take(take(grid.lengths, sentence), region)
    rows = take(table, take(cells, region) + down).amax(1)
    heights = bottom - top + 1
    pooled = take(rows, heights.cumsum(0) - heights + torch.minimum(steps, heights - 1)).amax(1)
    last, _ = grid.locate(sentence, bottom, right)
    return torch.cat([take(table, cells[:, 0]), take(table, last[:, 0]), pooled], 1)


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
            ranking = ranking.masked_fill(gold_corners, torch.inf)
        regions = propose_regions(ranking, grid, self.top_k, self.max_span)
        features = describe_regions(table, grid, regions, self.max_span)
        return Decoded(corner_logits, regions, self.classifier(features).float())


def region_classes(regions: Tensor, gold: Gold) -> Tensor:
    """The class of each candidate: its gold sentiment, or `INVALID`."""
    matches = (regions[:, None, :] == gold.regions[None, :, :]).all(2)
    return F.pad(torch.where(matches, gold.classes, INVALID), (0, 1), value=INVALID).amin(1)


def boundary_loss(decoded: Decoded, gold: Gold, alpha: float) -> Tensor:
    """alpha * L1 + (1 - alpha) * L2, summed over the batch (T-T Eq. 6 and 8, PT-GCN Eq. 3.12)."""
    corners = F.binary_cross_entropy_with_logits(
        decoded.corner_logits, gold.corners.float(), reduction="sum"
    )
    classes = region_classes(decoded.regions, gold)
    if decoded.region_logits.shape[1] == 2:  # The pair head: valid or not.
        classes = (classes == INVALID).long()
    regions = F.cross_entropy(decoded.region_logits, classes, reduction="sum")
    return alpha * corners + (1 - alpha) * regions
