"""Generating the int8 engine's ONNX graph from the PyTorch network.

The graph holds no weights. It names those of `model.safetensors` and says how to quantize them,
which ONNX Runtime does once, as it loads.
"""

import logging
import warnings
from typing import Any

import onnx
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

from aste.formats.folder import GRAPH, WEIGHTS, ModelFolder
from aste.model.int8 import OPSET, Int8Linear, replace_large_layers
from aste.model.network import Network
from aste.model.weights import load_network
from aste.text.pieces import Batch, Pieces, pad


class _Exported(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, *batch: Tensor) -> tuple[Tensor, Tensor]:
        return self.network.predict(Batch(*batch))


class _FusedAttention(nn.Module):
    """BERT's self-attention as one operator. Sentences of one length need no mask."""

    def __init__(self, attention: Any) -> None:
        super().__init__()
        self.query, self.key, self.value = attention.query, attention.key, attention.value
        self.heads: int = attention.num_attention_heads

    def forward(self, pieces: Tensor, *_: object, **__: object) -> tuple[Tensor, None]:
        attended = torch.onnx.ops.symbolic(
            "com.microsoft::MultiHeadAttention",
            (self.query(pieces), self.key(pieces), self.value(pieces)),
            {"num_heads": self.heads},
            dtype=pieces.dtype,
            shape=pieces.shape,
            version=1,
        )
        return attended, None


def _trace(network: Network) -> torch.onnx.ONNXProgram:
    # Sizes that differ from each other, so that the exporter takes none of them for a constant.
    words = network.settings.max_sentence_words - 1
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
    for name, module in list(network.named_modules()):
        if name.endswith(".attention.self"):  # ModernBERT has none, and keeps its own.
            network.set_submodule(name, _FusedAttention(module))
    if int8:
        replace_large_layers(network, Int8Linear)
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
