"""What each Ray Train worker runs."""

import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ray.train
import ray.train.torch
import torch
from ray.util.queue import Queue

from aste.extraction.evaluate import score_examples
from aste.extraction.extractor import Extractor
from aste.extraction.torch_engine import TorchEngine
from aste.formats.folder import ModelFolder
from aste.jobs.prepare import read_tables
from aste.jobs.progress import Update
from aste.learning.learner import Learner
from aste.model.weights import load_network
from aste.records import Example
from aste.text.pieces import PieceSplitter

STATE = "state.pt"
PROGRESS_SECONDS = 1.0


def read_state(checkpoint: ray.train.Checkpoint) -> dict[str, Any]:
    """The `learner`'s state, the `history` of metrics by epoch, and the `best` weights."""
    with checkpoint.as_directory() as folder:
        return dict(torch.load(Path(folder) / STATE, map_location="cpu", weights_only=True))


def best_epoch(history: Sequence[dict[str, float]]) -> dict[str, float]:
    """The metrics of the epoch with the highest dev F1; of equals, the last."""
    return max(reversed(history), key=lambda metrics: metrics["dev_triplet_f1"])


def _run_epoch(learner: Learner, epoch: int, progress: Queue) -> dict[str, float]:
    totals = torch.zeros(2, dtype=torch.float64)
    told = started = time.monotonic()
    for count, loss in learner.run_epoch(epoch):
        totals += torch.tensor([count, loss])
        if learner.rank == 0 and time.monotonic() > told + PROGRESS_SECONDS:
            progress.put_nowait(Update(learner.step, learner.steps, {}))
            told = time.monotonic()
    totals = totals.to(learner.device)
    torch.distributed.all_reduce(totals)
    sentences, loss = totals.tolist()
    seconds = time.monotonic() - started
    return {
        "epoch": epoch + 1,
        "sentences": sentences,
        "loss": loss / sentences,
        "seconds": seconds,
    }


def train_worker(
    start: ModelFolder, tables: Path, dev: Sequence[Example], threads: int, progress: Queue
) -> None:
    """`start` holds the settings and first weights; `progress` carries `Update`s to the driver."""
    settings = start.settings
    torch.set_num_threads(threads)
    network = load_network(start).to(ray.train.torch.get_device())
    learner = Learner(network, read_tables(tables), settings.training)
    extractor = Extractor(TorchEngine(network), PieceSplitter(start.tokenizer()), settings.model)

    state: dict[str, Any] = {"history": []}
    if checkpoint := ray.train.get_checkpoint():
        state = read_state(checkpoint)
        learner.load_state_dict(state.pop("learner"))

    for epoch in range(len(state["history"]), learner.epochs):
        metrics = _run_epoch(learner, epoch, progress)
        if learner.rank > 0:
            ray.train.report(metrics)  # A barrier: every rank must call it.
            continue
        for name, scores in score_examples(dev, extractor).items():
            metrics[f"dev_{name}_f1"] = scores["f1"]
        progress.put(Update(learner.step, learner.steps, metrics))
        state["history"].append(metrics)
        if best_epoch(state["history"]) is metrics:
            state["best"] = {k: v.to("cpu", copy=True) for k, v in network.state_dict().items()}
        with TemporaryDirectory() as folder:
            torch.save({**state, "learner": learner.state_dict()}, Path(folder) / STATE)
            ray.train.report(metrics, ray.train.Checkpoint.from_directory(folder))
