"""Reductions over bags of rows, which spare the copy of each row that `take` would make.

`source` is `[rows, width]`, `bags` is long `[bags, size]`, and a result is `[bags, width]`.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from aste.model.grid import take


def bag_sums(source: Tensor, bags: Tensor, weights: Tensor) -> Tensor:
    """`weights` is like `bags`, and sets the precision."""
    if torch.compiler.is_exporting():  # ONNX has no bags, and would loop over them.
        return (weights[:, None, :] @ take(source, bags)).squeeze(1)
    return F.embedding_bag(bags, source.to(weights.dtype), mode="sum", per_sample_weights=weights)


def bag_maxima(source: Tensor, bags: Tensor) -> Tensor:
    """A bag notes where each maximum lies, which pays only if a gradient will follow it there."""
    if source.requires_grad and not torch.compiler.is_exporting():
        return F.embedding_bag(bags, source, mode="max")
    return take(source, bags).amax(1)
