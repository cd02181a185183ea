"""Recording a run of `mine` in MLflow."""

import os
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any

from aste.jobs.environment import environment

# By default MLflow tries a server that is down for about four minutes.
PATIENCE = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2"}


def run_metrics(summary: Mapping[str, Any], has_changed: bool) -> dict[str, float]:
    """The counts of the whole output, and as `run_*` those of this run alone."""
    last = dict(summary["last_run"])
    own = last.pop("statuses") | last | {"reviews_per_second": summary["reviews_per_second"]}
    return {
        **{name: summary[name] for name in ("reviews", "triplets")},
        **summary["statuses"],
        **{f"run_{name}": float(value) if has_changed else 0 for name, value in own.items()},
    }


def load_mlflow() -> None:
    """Ahead of `record`, which reports any error."""
    with suppress(Exception):
        import_module("aste.jobs.tracking")


def record(
    parameters: Mapping[str, Any], metrics: Mapping[str, float], started: float, failed: bool
) -> None:
    """The run has ended and its results are safe, so MLflow's being down is no reason to fail."""
    metrics = {**metrics, "seconds": time.perf_counter() - started}
    try:
        from aste.jobs.tracking import recording

        with environment(PATIENCE | os.environ):
            with recording("mine", parameters) as run:
                run.log(metrics, 0)
            if failed:
                run.client.set_terminated(run.run_id, "FAILED")
    except Exception as error:  # Each of MLflow's stores has errors of its own.
        print(f"aste: this run is not recorded in MLflow. {error}", file=sys.stderr)
