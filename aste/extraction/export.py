"""Generating the int8 engine's ONNX graph from the PyTorch network.

The graph holds no weights. It names those of `model.safetensors` and says how to quantize them,
which ONNX Runtime does once, as it loads.
"""

import logging
import warnings

import onnx
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

from aste.formats.folder import GRAPH, WEIGHTS, ModelFolder
from aste.model.network import Network
from aste.model.weights import load_network
from aste.text.pieces import Batch, Pieces, pad

OPSET = 20
# Below these sizes, quantizing the input costs more than the integer product saves.
MIN_INPUTS, MIN_OUTPUTS = 256, 64
# Without VNNI, x86 adds pairs of 8-bit products in 16 bits; weights this small cannot overflow it.
WEIGHT_LIMIT = 64


class Int8Linear(nn.Module):
    """A linear layer in integers, for export only.

    Each input row has its own scale. One scale for the whole tensor, as in the usual dynamic
    quantization, would make a sentence's result depend on its batch.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias

    def forward(self, rows: Tensor) -> Tensor:
        weight_scale = self.weight.abs().amax(1).clamp(min=1e-12) / WEIGHT_LIMIT
        weight = (self.weight.T / weight_scale).round().to(torch.int8)
        row_scale = rows.abs().amax(-1, keepdim=True).clamp(min=1e-12) / 127
        one, zero_point = torch.tensor(1.0), torch.tensor(128, dtype=torch.uint8)
        quantized = torch.onnx.ops.symbolic(
            "::QuantizeLinear",
            (rows / row_scale, one, zero_point),
            dtype=torch.uint8,
            shape=rows.shape,
            version=OPSET,
        )
        product = torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (quantized, weight, one, weight_scale, zero_point),
            dtype=torch.float32,
            shape=(*rows.shape[:-1], weight.shape[1]),
            version=1,
        )
        return product * row_scale if self.bias is None else product * row_scale + self.bias


class _Exported(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, *batch: Tensor) -> tuple[Tensor, Tensor]:
        return self.network.predict(Batch(*batch))


def _trace(network: Network) -> torch.onnx.ONNXProgram:
    # Sizes that differ from each other, so that the exporter takes none of them for a constant.
    words = network.table.max_words - 1
    example = pad([Pieces([5] * (words + 2), [-1, *range(words), -1], words)] * 3)
    any_size = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            _Exported(network).eval(),
            tuple(map(torch.from_numpy, example)),
            input_names=Batch._fields,
            output_names=["regions", "probabilities"],
            dynamic_shapes=((any_size,) * len(example),),
            opset_version=OPSET,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    return program


def export_graph(folder: ModelFolder, *, int8: bool = True) -> None:
    """Write a folder's graph. Without `int8` it should agree with PyTorch to rounding error."""
    network = load_network(folder)
    network.encoder.transformer.set_attn_implementation("eager")
    for name, layer in list(network.named_modules()) if int8 else []:
        if isinstance(layer, nn.Linear) and (
            layer.in_features >= MIN_INPUTS and layer.out_features >= MIN_OUTPUTS
        ):
            network.set_submodule(name, Int8Linear(layer))
    program = _trace(network)

    # The optimiser would fold weights into new constants, so it sees them as inputs.
    graph, weights = program.model.graph, network.state_dict()
    for name in weights:
        value = graph.initializers.pop(f"network.{name}")
        value.name, value.const_value = name, None
        graph.inputs.append(value)
    program.optimize()
    ClearMetadataAndDocStringPass()(program.model)  # It holds stack traces, with local paths.

    model = program.model_proto
    del model.graph.input[len(Batch._fields) :]
    for name, weight in weights.items():
        placeholder = model.graph.initializer.add(name=name, dims=weight.shape)
        placeholder.data_type = onnx.TensorProto.FLOAT
        placeholder.data_location = onnx.TensorProto.EXTERNAL
        placeholder.external_data.add(key="location", value=WEIGHTS)
    (folder.path / GRAPH).write_bytes(model.SerializeToString())
