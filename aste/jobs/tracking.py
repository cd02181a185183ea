"""Recording a training run in MLflow. Only the driver writes, so workers need no access."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
from mlflow.exceptions import MlflowException

from aste.errors import AsteError
from aste.jobs.registry import tracking_uri

EXPERIMENT = "aste"


class Recorder:
    def __init__(self, run_id: str) -> None:
        self.client, self.run_id = mlflow.MlflowClient(), run_id

    def log(self, metrics: Mapping[str, float], step: int) -> None:
        for name, value in metrics.items():
            self.client.log_metric(self.run_id, name, value, step=step)

    def register(self, model: Path, name: str) -> str:
        """Store a model folder with the run as a new version of `name`, and return its URI."""
        logged = mlflow.pyfunc.log_model(
            name="model",
            python_model=str(Path(__file__).with_name("pyfunc.py")),
            artifacts={"model": str(model)},
            pip_requirements=[f"aste=={version('aste')}"],
            registered_model_name=name,
        )
        return f"models:/{name}/{logged.registered_model_version}"


@contextmanager
def recording(name: str, parameters: Mapping[str, Any], id_file: Path) -> Iterator[Recorder]:
    """Start a run, or continue the one that an interrupted job noted in `id_file`."""
    try:
        mlflow.set_tracking_uri(tracking_uri())
        experiment = mlflow.set_experiment(EXPERIMENT).experiment_id
        noted = id_file.read_text() if id_file.exists() else ""
        known = noted and mlflow.MlflowClient().search_runs([experiment], f"run_id = '{noted}'")
    except MlflowException as error:
        raise AsteError(f"Cannot record the run in MLflow: {error}") from None
    # MLflow prints links to standard output, which is kept for results.
    with (
        redirect_stdout(sys.stderr),
        mlflow.start_run(noted if known else None, run_name=name) as run,
    ):
        id_file.write_text(run.info.run_id)
        mlflow.log_params(dict(parameters))
        yield Recorder(run.info.run_id)
