"""Running the training workers on Ray Train."""

import logging
import uuid
from collections.abc import Callable, Sequence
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
from aste.jobs.progress import Update
from aste.model.hardware import KEEP_FREED_MEMORY
from aste.records import Example

CHECKPOINTS = "checkpoints"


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


@dataclass(frozen=True)
class Crew:
    """How many workers there are, and what each one gets."""

    workers: int
    resources: dict[str, float]
    threads: int
    embedded: bool


def hire(workers: int | None, embedded: bool) -> Crew:
    """By default every GPU, or else one worker with a whole machine's CPUs."""
    gpus = usable_gpus()
    workers = workers or gpus or 1
    if 0 < gpus < workers:
        raise AsteError(f"--workers is {workers}, but there are {gpus} GPUs.")
    largest_node = max(node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"])
    threads = 1 if gpus else max(1, min(int(largest_node), cpus() // workers))
    share = min(threads, 100 * cpus() // workers / 100)  # Under 1 if workers outnumber CPUs.
    return Crew(workers, {"CPU": share, "GPU": int(gpus > 0)}, threads, embedded)


def fit(
    start: ModelFolder,
    tables: Path,
    dev: Sequence[Example],
    storage: Path,
    crew: Crew,
    *,
    progress: Callable[[Update], None] = lambda update: None,
    may_go_on: Callable[[int], bool] = lambda epoch: True,
    callbacks: Sequence[Any] = (),
) -> tuple[Path, dict[str, Any]]:
    """Train, from the last checkpoint in `storage` if any. Returns the last one and its report."""
    logging.getLogger("ray.train").setLevel(logging.ERROR)

    def work() -> None:
        from aste.jobs.train_worker import train_worker  # Slow, and only workers need it.

        train_worker(start, tables, dev, storage / CHECKPOINTS, crew.threads, progress, may_go_on)

    on_gpu = crew.resources["GPU"] > 0
    trainer = TorchTrainer(
        work,
        torch_config=LocalTorchConfig(folder=storage) if crew.embedded else None,
        scaling_config=ScalingConfig(
            num_workers=crew.workers,
            use_gpu=on_gpu,
            resources_per_worker=crew.resources,
        ),
        run_config=RunConfig(  # type: ignore[call-arg]  # mypy sees the class of Ray Train V1.
            name=CHECKPOINTS,
            storage_path=str(storage),
            checkpoint_config=CheckpointConfig(num_to_keep=2),
            failure_config=FailureConfig(max_failures=2),
            callbacks=list(callbacks),
            worker_runtime_env=None if on_gpu else {"env_vars": KEEP_FREED_MEMORY},
        ),
    )
    try:
        result = trainer.fit()
    except SystemExit:  # Ray Train answers Ctrl-C by exiting as if it had succeeded.
        raise KeyboardInterrupt from None
    assert result.checkpoint is not None and result.metrics is not None
    return Path(result.checkpoint.path), result.metrics
