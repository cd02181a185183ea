"""What Ray Tune runs for each trial: a Ray Train job with one worker."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ray.train import TrainingFailedError
from ray.tune.integration.ray_train import TuneReportCallback

from aste.formats.folder import ModelFolder
from aste.jobs.trainer import Crew, fit
from aste.jobs.tuning.referee import may_go_on
from aste.records import Example


@dataclass(frozen=True, repr=False)
class Assignment:
    number: int
    start: ModelFolder
    tables: Path
    folder: Path


def drive_trial(
    config: dict[str, Assignment], dev: Sequence[Example], crew: Crew, referee: Any
) -> dict[str, Any]:
    """Returns the worker's last report with its `checkpoint`, or else an `error`."""
    task = config["assignment"]
    try:
        checkpoint, report = fit(
            task.start,
            task.tables,
            dev,
            task.folder,
            crew,
            may_go_on=partial(may_go_on, referee, task.number),
            callbacks=[TuneReportCallback()],
        )
    except TrainingFailedError as error:
        return {"error": str(error).strip().splitlines()[-1]}
    return report | {"checkpoint": str(checkpoint.relative_to(task.folder))}
