"""What a batch should decode to, and the loss. A label is a probability; a person's is 1."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from aste.model.decoder import Decoded
from aste.model.grid import Grid


class Gold(NamedTuple):
    """A batch's labels.

    Attributes:
        regions: Long `[triplets, 5]`, as in `Decoded`, no two alike.
        shares: Float `[triplets, sentiments]`. What a row lacks of 1 is for being no triplet.
        knows_diagonal: Bool `[batch]`. False where implicit aspects are neither marked nor denied.
    """

    regions: Tensor
    shares: Tensor
    knows_diagonal: Tensor

    def corners(self, grid: Grid) -> Tensor:
        """Float `[cells, 2]`, for being a top-left and a bottom-right corner."""
        sentence, rows, columns = self.regions[:, :1], self.regions[:, 1::2], self.regions[:, 2::2]
        cells, _ = grid.locate(sentence, rows, columns)
        valid = self.shares.sum(1, keepdim=True).expand(-1, 2)
        return valid.new_zeros(len(grid.row), 2).scatter_add(0, cells, valid).clamp(max=1)

    def roles(self, words: int) -> Tensor:
        """Float `[batch, words, 2]`, for lying in a triplet's rows and in its columns."""
        place = torch.arange(words, device=self.regions.device)[:, None]
        inside = (self.regions[:, None, 1:3] <= place) & (place <= self.regions[:, None, 3:])
        valid = inside * self.shares.sum(1)[:, None, None]
        empty = valid.new_zeros(len(self.knows_diagonal), words, 2)
        return empty.index_add(0, self.regions[:, 0], valid).clamp(max=1)

    def classes(self, regions: Tensor, sentiments: int) -> Tensor:
        """Float `[regions, sentiments + 1]`. The pair head has one class for all sentiments."""
        matches = (regions[:, None, :] == self.regions[None, :, :]).all(2)
        shares = matches.float() @ self.shares
        valid = shares.sum(1, keepdim=True)
        return torch.cat([shares if sentiments > 1 else valid, (1 - valid).clamp(min=0)], 1)


def boundary_loss(decoded: Decoded, gold: Gold, alpha: float, mean: bool = False) -> Tensor:
    """alpha * L1 + (1 - alpha) * L2, summed over the batch (T-T Eq. 6 and 8, PT-GCN Eq. 3.12).

    A pruned table's word picker counts towards L1.

    Args:
        mean: Divide each sentence's L1 by its n² cells, and its L2 by its candidates.
    """
    grid, regions, logits = decoded.grid, decoded.regions, decoded.region_logits
    sentence = regions[:, 0]
    per_cell = per_region = logits.new_ones(len(grid.lengths))
    if mean:
        per_cell = per_cell / grid.lengths**2
        per_region = per_region / sentence.bincount(minlength=len(grid.lengths))

    is_known = gold.knows_diagonal[grid.sentence] | (grid.row != grid.column)
    weights = (is_known * per_cell[grid.sentence])[:, None]
    first = F.binary_cross_entropy_with_logits(
        decoded.corner_logits, gold.corners(grid), weights, reduction="sum"
    )
    if decoded.word_logits is not None:
        is_word = torch.arange(grid.words, device=logits.device) < grid.lengths[:, None]
        weights = (is_word * per_cell[:, None])[..., None]
        first = first + F.binary_cross_entropy_with_logits(
            decoded.word_logits, gold.roles(grid.words), weights, reduction="sum"
        )
    is_known = gold.knows_diagonal[sentence] | (regions[:, 1::2] != regions[:, 2::2]).any(1)
    second = -(gold.classes(regions, logits.shape[1] - 1) * logits.log_softmax(1)).sum(1)
    return alpha * first + (1 - alpha) * (second * is_known * per_region[sentence]).sum()
