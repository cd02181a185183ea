"""Running a model folder's graph on the CPU with ONNX Runtime."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from joblib import cpu_count

from aste.errors import AsteError
from aste.extraction.engine import Prediction
from aste.formats.folder import GRAPH, ModelFolder, damaged
from aste.text.pieces import Batch

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read on import.

import onnxruntime

# A batch reads every weight once, whatever its size; one beyond these falls out of a core's cache.
DENSE_BATCH_PIECES, PRUNED_BATCH_PIECES = 192, 384


class Int8Engine:
    """Each batch runs on one thread, so a result is the same to the bit for any thread count."""

    pads = False

    def __init__(self, folder: ModelFolder, threads: int | None = None) -> None:
        self.threads: int = cpu_count() if threads is None else threads
        if self.threads < 1:
            raise AsteError(f"threads is {threads}, but must be at least 1.")
        is_pruned = folder.settings.model.architecture == "pruned"
        self.batch_pieces = PRUNED_BATCH_PIECES if is_pruned else DENSE_BATCH_PIECES
        weights = folder.weights()
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        options.add_external_initializers(list(weights), values)
        try:
            self.session = onnxruntime.InferenceSession(
                folder.path / GRAPH,
                options,
                providers=["CPUExecutionProvider"],
                disabled_optimizers=["SkipLayerNormFusion"],  # Slower than the two that it fuses.
            )
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise damaged(folder.path / GRAPH) from error

    def batch_size(self, pieces: int) -> int:
        return self.batch_pieces // pieces

    def _predict(self, batch: Batch[np.ndarray]) -> Prediction:
        regions, probabilities = self.session.run(None, batch._asdict())
        return regions, probabilities

    def run(self, batches: Iterable[Batch[np.ndarray]]) -> Iterator[Prediction]:
        pool = ThreadPoolExecutor(self.threads)
        try:
            yield from pool.map(self._predict, batches)
        finally:
            pool.shutdown(cancel_futures=True)  # An error in `batches` does not wait for the queue.
