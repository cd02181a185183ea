"""Progress bars on standard error, and the updates that training workers send to one."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from tqdm import tqdm

from aste.jobs.checkpoint import METRIC

if TYPE_CHECKING:
    from ray.util.queue import Queue

Log = Callable[[dict[str, float], int], None]


class Update(NamedTuple):
    """`metrics` is filled at the end of an epoch."""

    step: int
    steps: int
    metrics: dict[str, float]


def progress_bar(action: str, unit: str, done: int, total: int) -> tqdm[Any]:
    """A bar that redraws seldom when it writes to a log."""
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(
        desc=action, unit=f" {unit}", initial=done, total=total, mininterval=interval, miniters=1
    )


def beside_driver() -> dict[str, Any]:
    """The options of an actor that takes no CPU, and is not lost with a worker's node."""
    import ray

    node = ray.get_runtime_context().get_node_id()
    return {"num_cpus": 0, "label_selector": {"ray.io/node-id": node}}


def _follow(updates: Queue, log: Log) -> None:
    if (update := updates.get()) is None:
        return
    with progress_bar("Training", "steps", update.step, update.steps) as bar:
        while update is not None:
            bar.update(update.step - bar.n)
            if metrics := update.metrics:
                log(metrics, int(metrics["epoch"]))
                bar.set_postfix(epoch=int(metrics["epoch"]), dev_f1=metrics[METRIC])
            update = updates.get()


@contextmanager
def following(log: Log) -> Iterator[Queue]:
    """A queue whose `Update`s move a progress bar and are logged."""
    from ray.util.queue import Queue

    updates = Queue(actor_options=beside_driver())
    follower = threading.Thread(target=_follow, args=(updates, log), daemon=True)
    follower.start()
    try:
        yield updates
    finally:
        updates.put(None)
        follower.join()
