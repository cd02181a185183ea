"""Running the network as it is defined, in float32, on a CPU or a GPU."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch

from aste.errors import AsteError
from aste.extraction.engine import Prediction
from aste.formats.folder import ModelFolder
from aste.model.network import Network
from aste.model.weights import load_network
from aste.text.pieces import Batch


class TorchEngine:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.device = next(network.parameters()).device
        # Memory goes to the table, and so with its width.
        budget = 2**19 if self.device.type == "cuda" else 2**15
        self.batch_pieces: int = budget // max(64, network.table_width)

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
            regions, probabilities = self.network.predict(tensors)
            yield regions.cpu().numpy(), probabilities.cpu().numpy()
