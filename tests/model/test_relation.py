import pytest
import torch
from torch.nn import functional as F

from aste.model.relation import TableConvolution, TableTransformer
from aste.model.stripes import plan_stripes
from aste.settings import ModelSettings
from tests.model.packing import grid_of, unpack


def test_the_packed_convolution_equals_conv2d():
    torch.manual_seed(0)
    lengths, convolution = [4, 1, 6], TableConvolution(3)
    table = torch.randn(53, 3)
    kernel = convolution.kernel.weight.reshape(3, 3, 3, 3).permute(0, 3, 1, 2)

    results = unpack(convolution(table, grid_of(lengths)), lengths)

    for result, square in zip(results, unpack(table, lengths), strict=True):
        expected = F.conv2d(square.permute(2, 0, 1), kernel, convolution.kernel.bias, padding=1)
        torch.testing.assert_close(result, expected.permute(1, 2, 0))


@pytest.mark.parametrize(
    ("changes", "window", "shifts"),
    [
        ({}, 3, [0, 1, 0, 1]),
        ({"loop_shift": False}, 3, [0, 0, 0, 0]),
        ({"attention": "full"}, 7, [0, 1, 0, 1]),
        ({"attention": "full", "loop_shift": False}, 7, [0, 0, 0, 0]),
    ],
)
def test_layers_attend_and_shift_as_set_and_the_result_is_gated(changes, window, shifts):
    torch.manual_seed(0)
    sizes = {"table_width": 4, "heads": 2, "feed_forward_width": 8, "block_width": 2}
    relation = TableTransformer(ModelSettings(layers=4, **sizes, **changes)).eval()
    torch.nn.init.normal_(relation.gate)
    table, grid = torch.randn(121, 4), grid_of([11])

    first = last = F.gelu(relation.convolution(table, grid))
    for layer, shift in zip(relation.layers, shifts, strict=True):
        last = layer(last, plan_stripes(grid, 2, window, shift))
    w3 = relation.gate.sigmoid()

    torch.testing.assert_close(relation(table, grid), w3 * last + (1 - w3) * first)
