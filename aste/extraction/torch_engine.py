"""Running the network as it is defined, in float32 on a CPU, and in bf16 on a GPU that has it."""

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
BUDGETS = {"cpu": (2**9, 2**20), "cuda": (2**16, 2**25)}


class TorchEngine:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.device = next(network.parameters()).device
        self.pads = self.device.type == "cuda"  # There a batch's launch costs more than padding.
        self.bf16 = self.pads and has_fast_bf16(self.device)

    def batch_size(self, pieces: int) -> int:
        most_pieces, most_values = BUDGETS[self.device.type]
        values = self.network.table_values(pieces)
        return min(most_pieces // pieces, most_values // values)

    @classmethod
    def load(cls, folder: ModelFolder, device: str) -> "TorchEngine":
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
