"""Linear layers for int8: one that trains on the integer grid, and one that exports to it."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from aste.formats.compact import WEIGHT_LIMIT, runs_in_int8

OPSET = 21


def replace_large_layers(network: nn.Module, replacement: Callable[[nn.Linear], nn.Module]) -> None:
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Linear) and runs_in_int8(layer.weight.shape):
            network.set_submodule(name, replacement(layer))


class _OnGrid(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias

    def grid(self) -> tuple[Tensor, Tensor]:
        """The weight in whole steps `[outputs, inputs]`, and each row's step `[outputs, 1]`."""
        weight = self.weight.detach()
        step = weight.abs().amax(1, keepdim=True).clamp(min=1e-12) / WEIGHT_LIMIT
        return (weight / step).round(), step


class RoundedLinear(_OnGrid):
    """Computes with rounded weights and passes gradients to the unrounded ones."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__(linear)
        # Stored weights sit in the middle of their steps, where small updates would never change
        # the rounding. Spreading them over the steps changes no output.
        steps, step = self.grid()
        spread = torch.rand(steps.shape, generator=torch.Generator().manual_seed(0)).to(step) - 0.5
        self.weight.data += 0.99 * spread * step * (steps.abs() < WEIGHT_LIMIT)

    def forward(self, rows: Tensor) -> Tensor:
        steps, step = self.grid()
        return F.linear(rows, self.weight + (steps * step - self.weight.detach()), self.bias)


def _quantize(rows: Tensor, *scale_and_zero_point: Tensor) -> Tensor:
    """Bytes for `[rows, width]`, given `[rows, 1]` scales and, unless they are 0, zero points."""
    return torch.onnx.ops.symbolic(
        "::QuantizeLinear",
        (rows, *scale_and_zero_point),
        {"axis": 1, "block_size": rows.shape[1]},
        dtype=torch.uint8,
        shape=rows.shape,
        version=OPSET,
    )


class Int8Linear(_OnGrid):
    """An integer product in ONNX Runtime's operators; it can only be exported.

    Each input row has its own range. One range for the whole tensor, as in the usual dynamic
    quantization, would make a sentence's result depend on its batch.
    """

    def forward(self, inputs: Tensor) -> Tensor:
        steps, step = self.grid()
        rows = inputs.flatten(0, -2)
        below = -rows.amin(1, keepdim=True).clamp(max=0)
        scale = (rows.amax(1, keepdim=True).clamp(min=1e-12) + below) / 255
        zero_point = _quantize(below, scale)
        quantized = _quantize(rows, scale, zero_point)
        product = torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (quantized, steps.T.to(torch.int8), torch.tensor(1.0), step.flatten()),
            dtype=torch.float32,
            shape=(rows.shape[0], steps.shape[0]),
            version=1,
        )
        # One small product takes out each row's zero point and adds the bias.
        sums = -steps.sum(1) * step.flatten()
        per_row = F.pad(zero_point.float() * scale, (0, 1), value=1.0)
        per_output = torch.stack([sums, torch.zeros_like(sums) if self.bias is None else self.bias])
        outputs = torch.addmm(product * scale, per_row, per_output)
        return outputs.reshape(*inputs.shape[:-1], steps.shape[0])
