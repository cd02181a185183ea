"""Running the training workers on Ray Train, and following them from the driver."""

import logging
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
import torch
from ray.train import CheckpointConfig, FailureConfig, RunConfig, ScalingConfig
from ray.train.backend import Backend
from ray.train.torch import TorchConfig, TorchTrainer

from aste.errors import AsteError
from aste.formats.folder import ModelFolder
from aste.jobs.cluster import cpus, usable_gpus
from aste.jobs.progress import Log, following
from aste.jobs.train_worker import read_state, train_worker
from aste.records import Example


@dataclass
class LocalTorchConfig(TorchConfig):
    """Workers on one machine meet through a file: PyTorch's TCP store listens on every address."""

    folder: Path = Path()

    @property
    def backend_cls(self) -> type[Backend]:
        return _FileBackend


class _FileBackend(Backend):
    share_cuda_visible_devices = True

    def on_start(self, worker_group: Any, backend_config: Any) -> None:
        join = torch.distributed.init_process_group
        store, size = str(backend_config.folder / f"store-{uuid.uuid4().hex}"), len(worker_group)

        def meet(rank: int) -> None:
            shared = torch.distributed.FileStore(store, size)
            join(backend_config.backend, store=shared, rank=rank, world_size=size)

        ray.get([worker_group.execute_single_async(rank, meet, rank) for rank in range(size)])


def _scaling(workers: int | None) -> tuple[ScalingConfig, int]:
    """Every GPU, or else one worker with a whole machine's CPUs; and the threads of each."""
    gpus = usable_gpus()
    workers = workers or gpus or 1
    if 0 < gpus < workers:
        raise AsteError(f"--workers is {workers}, but there are {gpus} GPUs.")
    largest_node = max(node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"])
    threads = 1 if gpus else max(1, min(int(largest_node), cpus() // workers))
    share = min(threads, 100 * cpus() // workers / 100)  # Under 1 if workers outnumber CPUs.
    resources = {"CPU": share, "GPU": int(gpus > 0)}
    scaling = ScalingConfig(num_workers=workers, use_gpu=gpus > 0, resources_per_worker=resources)
    return scaling, threads


def fit(
    start: ModelFolder,
    tables: Path,
    dev: Sequence[Example],
    *,
    storage: Path,
    workers: int | None,
    embedded: bool,
    log: Log,
) -> dict[str, Any]:
    """Train, from the last checkpoint in `storage` if there is one, and return the final state."""
    logging.getLogger("ray.train").setLevel(logging.ERROR)
    scaling, threads = _scaling(workers)
    with following(log) as progress:
        trainer = TorchTrainer(
            lambda: train_worker(start, tables, dev, threads, progress),
            torch_config=LocalTorchConfig(folder=storage) if embedded else None,
            scaling_config=scaling,
            run_config=RunConfig(
                name="checkpoints",
                storage_path=str(storage),
                checkpoint_config=CheckpointConfig(num_to_keep=2),
                failure_config=FailureConfig(max_failures=2),
            ),
        )
        try:
            checkpoint = trainer.fit().checkpoint
        except SystemExit:  # Ray Train answers Ctrl-C by exiting as if it had succeeded.
            raise KeyboardInterrupt from None
    assert checkpoint is not None
    return read_state(checkpoint)
