"""Recording a run in MLflow. Only the driver writes, so workers need no access."""

import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import Param
from mlflow.exceptions import MlflowException
from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID

from aste.errors import AsteError
from aste.jobs.environment import environment
from aste.jobs.registry import tracking_uri


class Recorder:
    """Writes to the run that is noted in `id_file`, or else to a new one, which it notes there."""

    def __init__(self, run_name: str, id_file: Path | None, parent: str | None = None) -> None:
        self.client = mlflow.MlflowClient()
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME", "aste")
        found = self.client.get_experiment_by_name(name)
        experiment = found.experiment_id if found else self.client.create_experiment(name)
        self.run_id = id_file.read_text() if id_file and id_file.exists() else ""
        if not (self.run_id and self.client.search_runs([experiment], f"run_id = '{self.run_id}'")):
            tags = {MLFLOW_PARENT_RUN_ID: parent} if parent else {}
            run = self.client.create_run(experiment, tags=tags, run_name=run_name)
            self.run_id = run.info.run_id
            if id_file:
                id_file.write_text(self.run_id)

    def log(self, metrics: Mapping[str, float], step: int) -> None:
        for name, value in metrics.items():
            self.client.log_metric(self.run_id, name, value, step=step)

    def child(self, name: str, parameters: Mapping[str, Any], id_file: Path) -> Recorder:
        """Start or continue a nested run. Any number may be open, each until its `end`."""
        child = Recorder(name, id_file, self.run_id)
        self.client.update_run(child.run_id, status="RUNNING")
        self.client.log_batch(
            child.run_id, params=[Param(k, str(v)) for k, v in parameters.items()]
        )
        return child

    def end(self, outcome: str) -> None:
        self.client.set_tag(self.run_id, "outcome", outcome)
        status = {"failed": "FAILED", "interrupted": "KILLED"}.get(outcome, "FINISHED")
        self.client.set_terminated(self.run_id, status)

    def attach(self, file: Path) -> None:
        self.client.log_artifact(self.run_id, str(file))

    def register(self, model: Path, name: str) -> str:
        """Store a model folder with the run as a new version of `name`, and return its URI."""
        # MLflow warns that it cannot check the fields of the triplets that `predict` returns.
        with warnings.catch_warnings(record=True):
            logged = mlflow.pyfunc.log_model(
                name="model",
                python_model=str(Path(__file__).with_name("pyfunc.py")),
                artifacts={"model": str(model)},
                pip_requirements=[f"aste=={version('aste')}"],
                registered_model_name=name,
            )
        return f"models:/{name}/{logged.registered_model_version}"


@contextmanager
def recording(
    name: str, parameters: Mapping[str, Any], id_file: Path | None = None
) -> Iterator[Recorder]:
    """Start a run, or continue that of an interrupted job."""
    with (
        environment({"MLFLOW_TRACKING_URI": tracking_uri()}),
        redirect_stdout(sys.stderr),  # MLflow prints links there, and it is kept for results.
    ):
        try:
            recorder = Recorder(name, id_file)
            with mlflow.start_run(recorder.run_id, nested=mlflow.active_run() is not None):
                mlflow.log_params(dict(parameters))
                yield recorder
        except MlflowException as error:
            raise AsteError(f"Cannot record the run in MLflow: {error}") from None
