"""Running the network as it is defined, in PyTorch."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch

from aste.errors import AsteError
from aste.extraction.engine import Prediction
from aste.formats.folder import ModelFolder
from aste.model.hardware import computing, has_fast_bf16
from aste.model.network import Network
from aste.model.weights import load_network
from aste.text.pieces import Batch

# The most pieces, and the most values of a table, in one batch.
BF16_BUDGET, FP32_BUDGET = (2**10, 2**23), (2**9, 2**20)
GPU_PIECES, GPU_BYTES_A_VALUE = 2**16, 2**9


class TorchEngine:
    def __init__(self, network: Network, bf16: bool | None = None) -> None:
        """By default in float32 on a CPU, and in bf16 on a GPU that has it."""
        self.network = network
        self.device = next(network.parameters()).device
        on_gpu = self.device.type == "cuda"
        self.bf16 = (on_gpu and has_fast_bf16(self.device)) if bf16 is None else bf16
        # Launching a batch, or rounding the weights for it, costs more than padding does.
        self.pads = on_gpu or self.bf16
        self.budget = BF16_BUDGET if self.bf16 else FP32_BUDGET
        if on_gpu:
            memory = torch.cuda.get_device_properties(self.device).total_memory
            self.budget = GPU_PIECES, memory // GPU_BYTES_A_VALUE

    def batch_size(self, pieces: int) -> int:
        most_pieces, most_values = self.budget
        values = self.network.table_values(pieces)
        return min(most_pieces // pieces, most_values // values)

    @classmethod
    def load(cls, folder: ModelFolder, device: str) -> TorchEngine:
        if device == "cuda" and not torch.cuda.is_available():
            raise AsteError("The cuda engine needs a GPU and a CUDA build of PyTorch; use int8.")
        return cls(load_network(folder).to(device))

    @torch.inference_mode()
    def run(self, batches: Iterable[Batch[np.ndarray]]) -> Iterator[Prediction]:
        self.network.eval()
        for batch in batches:
            tensors = Batch(*(torch.from_numpy(array).to(self.device) for array in batch))
            with computing(self.device, self.bf16):
                regions, probabilities = self.network.predict(tensors)
            yield regions.cpu().numpy(), probabilities.cpu().numpy()
