"""What each Ray Train worker runs."""

import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import ray.train
import ray.train.torch
import torch

from aste.extraction.evaluate import Answers
from aste.extraction.extractor import Extractor
from aste.extraction.torch_engine import TorchEngine
from aste.formats.folder import ModelFolder
from aste.jobs.checkpoint import DEV_SIZE, METRIC, STATE, best_epoch, read_state
from aste.jobs.prepare import read_tables
from aste.jobs.progress import Update
from aste.learning.learner import Learner
from aste.model.weights import load_network
from aste.records import Example
from aste.text.pieces import PieceSplitter

PROGRESS_SECONDS = 1.0


def _run_epoch(
    learner: Learner, epoch: int, progress: Callable[[Update], None]
) -> dict[str, float]:
    totals = torch.zeros(2, dtype=torch.float64)
    told = started = time.monotonic()
    for count, loss in learner.run_epoch(epoch):
        totals += torch.tensor([count, loss])
        if learner.rank == 0 and time.monotonic() > told + PROGRESS_SECONDS:
            progress(Update(learner.step, learner.steps, {}))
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


def _save(learner: Learner, state: dict[str, Any], metrics: dict[str, float], into: Path) -> None:
    state["history"].append(metrics)
    if best_epoch(state["history"]) is metrics:
        weights = learner.network.state_dict()
        state["best"] = {name: tensor.to("cpu", copy=True) for name, tensor in weights.items()}
    # It can be gigabytes, so it is written where it stays. Only a reported folder is ever read.
    folder = into / f"epoch-{metrics['epoch']}-{uuid.uuid4().hex}"
    folder.mkdir()
    torch.save({**state, "learner": learner.state_dict()}, folder / STATE)
    ray.train.report(
        {"history": list(state["history"]), "epochs": learner.epochs},
        ray.train.Checkpoint.from_directory(folder),
        checkpoint_upload_mode=ray.train.CheckpointUploadMode.NO_UPLOAD,
    )


def train_worker(
    start: ModelFolder,
    tables: Path,
    dev: Sequence[Example],
    checkpoints: Path,
    threads: int,
    progress: Callable[[Update], None],
    may_go_on: Callable[[int], bool],
) -> None:
    """Train, and report a checkpoint with the `history` and the planned `epochs` after each epoch.

    Args:
        start: Holds the settings and the first weights.
        may_go_on: Asked with the number of each finished epoch, and must answer all workers alike.
    """
    settings = start.settings
    torch.set_num_threads(threads)
    network = load_network(start).to(ray.train.torch.get_device())
    learner = Learner(network, read_tables(tables), settings.training)
    engine = TorchEngine(network, learner.bf16)
    extractor = Extractor(engine, PieceSplitter(start.tokenizer()), settings.model)

    state: dict[str, Any] = {"history": []}
    if checkpoint := ray.train.get_checkpoint():
        state = read_state(Path(checkpoint.path))
        learner.load_state_dict(state.pop("learner"))

    for epoch in range(len(state["history"]), learner.epochs):
        metrics = _run_epoch(learner, epoch, progress)
        if learner.rank > 0:
            ray.train.report({})  # A barrier: every rank must call it.
        else:
            for name, scores in Answers.of(dev, extractor).scores().items():
                metrics[f"dev_{name}_f1"] = scores["f1"]
            metrics[METRIC] = metrics[f"dev_{settings.model.task}_f1"]
            metrics[DEV_SIZE] = sum(len(example.labels) for example in dev)
            progress(Update(learner.step, learner.steps, metrics))
            _save(learner, state, metrics, checkpoints)
        if not may_go_on(epoch + 1):
            return
