import itertools
import math

import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from aste.model.stripes import fused_attention, plan_full, plan_stripes, stripe_attention
from tests.model.packing import grid_of


def dense_attention(query, key, value, n, b, w, shift):
    """Sections 4.2.1 and 4.2.2 as written: pad, roll, attend under an n²-by-n² mask, roll back."""
    side = math.ceil(n / b)
    size = side * b

    def lay_out(cells):
        square = F.pad(cells.unflatten(1, (n, n)), (0, 0, 0, size - n, 0, size - n))
        return square.roll((-shift, -shift), (1, 2)).flatten(1, 2)

    reaches = torch.zeros(side**2, side**2, dtype=torch.bool)
    steps = range(-(w // 2), w // 2 + 1)
    for block, down, right in itertools.product(range(side**2), steps, steps):
        reaches[block, (block + down * side + right) % side**2] = True
    block_of = torch.tensor([i // b * side + j // b for i in range(size) for j in range(size)])
    mask = reaches[block_of][:, block_of] & lay_out(torch.ones(1, n * n, 1)).flatten().bool()

    attended = F.scaled_dot_product_attention(*map(lay_out, (query, key, value)), attn_mask=mask)
    return attended.unflatten(1, (size, size)).roll((shift, shift), (1, 2))[:, :n, :n].flatten(1, 2)


@given(
    lengths=st.lists(st.integers(1, 13), min_size=1, max_size=3),
    b=st.integers(1, 5),
    w=st.sampled_from([1, 3, 5]),
    shifted=st.booleans(),
    attend=st.sampled_from([stripe_attention, fused_attention]),
)
def test_values_and_gradients_equal_those_under_a_dense_mask(lengths, b, w, shifted, attend):
    torch.manual_seed(0)
    sizes, shift = [n * n for n in lengths], b // 2 * shifted
    inputs = torch.randn(3, 2, sum(sizes), 4, dtype=torch.float64, requires_grad=True)

    fast = attend(*inputs, plan_stripes(grid_of(lengths), b, w, shift))
    parts = zip(inputs.split(sizes, 2), lengths, strict=True)
    literal = torch.cat([dense_attention(*part, n, b, w, shift) for part, n in parts], 1)

    torch.testing.assert_close(fast, literal)
    upstream = torch.randn_like(fast)
    torch.testing.assert_close(*(torch.autograd.grad(y, inputs, upstream) for y in (fast, literal)))


def test_full_attention_covers_a_sentences_whole_table_and_no_other():
    torch.manual_seed(0)
    inputs = torch.randn(3, 2, 9 + 1 + 25, 4)

    result = stripe_attention(*inputs, plan_full(grid_of([3, 1, 5])))

    tables = [F.scaled_dot_product_attention(*part) for part in inputs.split([9, 1, 25], 2)]
    torch.testing.assert_close(result, torch.cat(tables, 1))


def test_a_cell_is_compared_with_its_neighbour_blocks_only():
    stripes = plan_stripes(grid_of([60]), block_width=3, window_width=3, shift=0)

    assert stripes.keys.shape == (20 * 20, 9 * 9)
