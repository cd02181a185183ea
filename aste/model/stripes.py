"""Stripe attention and the loop-shift (T-T, sections 4.2.1 and 4.2.2)."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from aste.model.grid import Grid, take


class Stripes(NamedTuple):
    """Which cells attend to which.

    Attributes:
        queries: Long `[blocks, b²]`, the cells of each block.
        keys: Long `[blocks, w² * b²]`, the cells of its neighbours.
        is_key: Bool, like `keys`; False on padding and on a neighbour that is reached again.
        slots: Long `[cells]`, each cell's place in the flattened `queries`.
    """

    queries: Tensor
    keys: Tensor
    is_key: Tensor
    slots: Tensor


def plan_stripes(grid: Grid, block_width: int, window_width: int, shift: int) -> Stripes:
    """Cut each table into l-by-l blocks, with l = ceil(n / b) for its sentence's own n.

    Args:
        shift: How far the table, padded to l * b, is first rolled up and left. Only attention
            can see the roll, so the blocks move and the cells stay where they are.
    """
    b, device = block_width, grid.lengths.device
    sides = (grid.lengths + b - 1) // b
    blocks = Grid.of(torch.arange((grid.words + b - 1) // b, device=device) < sides[:, None])
    side = take(sides, blocks.sentence)[:, None]

    within = torch.arange(b, device=device)
    rows = (blocks.row[:, None] * b + within + shift) % (side * b)
    columns = (blocks.column[:, None] * b + within + shift) % (side * b)
    queries, is_cell = grid.locate(
        blocks.sentence[:, None, None], rows[:, :, None], columns[:, None]
    )
    queries, is_cell = queries.flatten(1), is_cell.flatten(1)

    # Eq. 5, on the flat block index modulo l².
    step = torch.arange(window_width**2, device=device)
    down, right = step // window_width - window_width // 2, step % window_width - window_width // 2
    flat = ((blocks.row[:, None] + down) * side + blocks.column[:, None] + right) % (side * side)
    neighbours = take(blocks.offsets, blocks.sentence)[:, None] + flat
    # Where l < w, the first l steps along each axis already reach every block once.
    is_new = (step // window_width < side) & (step % window_width < side)
    is_key = take(is_cell, neighbours) & is_new[:, :, None]

    padded = take(sides, grid.sentence) * b
    row, column = (grid.row - shift) % padded, (grid.column - shift) % padded
    block, _ = blocks.locate(grid.sentence, row // b, column // b)
    slots = (block * b + row % b) * b + column % b
    return Stripes(queries, take(queries, neighbours).flatten(1), is_key.flatten(1), slots)


def plan_full(grid: Grid) -> Stripes:
    """Full attention: each table is one block, and its own only neighbour."""
    place = torch.arange(grid.words * grid.words, device=grid.lengths.device)
    is_cell = place < (grid.lengths * grid.lengths)[:, None]
    cells = (grid.offsets[:, None] + place) * is_cell
    within = grid.row * take(grid.lengths, grid.sentence) + grid.column
    return Stripes(cells, cells, is_cell, grid.sentence * grid.words * grid.words + within)


def fused_attention(query: Tensor, key: Tensor, value: Tensor, stripes: Stripes) -> Tensor:
    """`stripe_attention` in one kernel that stores no scores. A CPU's is slower in bf16."""

    def by_block(values: Tensor, cells: Tensor) -> Tensor:
        return take(values.transpose(0, 1), cells).transpose(1, 2)

    attended = F.scaled_dot_product_attention(
        by_block(query, stripes.queries),
        by_block(key, stripes.keys),
        by_block(value, stripes.keys),
        stripes.is_key[:, None, None],
    )
    return take(attended.transpose(1, 2).flatten(0, 1), stripes.slots).transpose(0, 1)


def stripe_attention(query: Tensor, key: Tensor, value: Tensor, stripes: Stripes) -> Tensor:
    """Attend within neighbouring blocks only. Inputs and result are `[heads, cells, width]`."""
    if query.is_cuda:
        return fused_attention(query, key, value, stripes)
    query, key, value = query.contiguous(), key.contiguous(), value.contiguous()
    query = take(query * query.shape[2] ** -0.5, stripes.queries, 1)
    scores = query @ take(key, stripes.keys, 1).transpose(2, 3)
    scores += torch.where(stripes.is_key, 0.0, -torch.inf).to(scores.dtype)[:, None, :]
    attended = F.softmax(scores, dim=3) @ take(value, stripes.keys, 1)
    return take(attended.flatten(1, 2), stripes.slots, 1)
