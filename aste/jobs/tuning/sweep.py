"""Running a sweep's trials on Ray Tune, and recording them as they go."""

import logging
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import ray
import ray.tune
from ray.tune.search import Searcher

from aste.jobs.cluster import cpus
from aste.jobs.environment import environment
from aste.jobs.prepare import prepare
from aste.jobs.progress import beside_driver, progress_bar
from aste.jobs.stages import for_data, run_parameters, write_start
from aste.jobs.tracking import Recorder
from aste.jobs.trainer import hire
from aste.jobs.tuning.referee import Referee
from aste.jobs.tuning.search import propose, should_stop
from aste.jobs.tuning.space import Space, describe
from aste.jobs.tuning.trial_driver import Assignment, drive_trial
from aste.jobs.tuning.trials import Ledger, Trial, ranked
from aste.learning.splits import Splits

TUNE_ENVIRONMENT = {
    "RAY_AIR_NEW_OUTPUT": "0",  # The new output prints a banner even when told to be silent.
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # It would end the sweep as if all trials had run.
}


class Sweep(Searcher):
    """Hands Ray Tune the interrupted and failed trials of the ledger, and then new ones."""

    def __init__(self, space: Space, splits: Splits, job: Path, parent: Recorder) -> None:
        super().__init__()
        self.space, self.splits, self.job, self.parent = space, splits, job, parent
        self.ledger = Ledger(job)
        self.trials = self.ledger.trials.values()
        self.waiting = [trial for trial in self.trials if not trial.has_result]
        self.running: dict[str, tuple[Trial, Recorder]] = {}
        self.referee: Any = ray.remote(Referee).options(**beside_driver()).remote()
        self.bar = progress_bar("Tuning", "trials", len(ranked(self.trials)), space.file.trials)

    def __getstate__(self) -> dict[str, Any]:
        return {}  # Ray Tune pickles its searcher, for a way of resuming that we do not use.

    def _next_trial(self) -> Trial | None:
        if self.waiting:
            trial = self.waiting.pop(0)
            return (
                trial
                if trial.status == "running"
                else Trial(number=trial.number, point=trial.point)
            )
        point = propose(self.space, self.trials)
        return Trial(number=len(self.trials) + 1, point=point) if point else None

    def suggest(self, trial_id: str) -> Any:
        if (trial := self._next_trial()) is None:
            return Searcher.FINISHED
        self.ledger.save(trial)
        settings, folder = self.space.settings(trial.point), self.ledger.folder(trial)
        settings = for_data(settings, self.space.base, self.splits.marks_implicit)
        start = write_start(folder, settings, self.space.base)
        tables = prepare(self.splits, start, self.job)
        parameters = run_parameters(settings, self.splits, self.space.base)
        id_file = folder.with_suffix(".run-id")
        recorder = self.parent.child(f"trial-{trial.number}", parameters, id_file)
        self.running[trial_id] = trial, recorder
        return {"assignment": Assignment(trial.number, start, tables, folder)}

    def on_trial_result(self, trial_id: str, result: dict[str, Any]) -> None:
        if "history" not in result:
            return
        trial, recorder = self.running[trial_id]
        for metrics in result["history"][len(trial.history) :]:
            recorder.log(metrics, int(metrics["epoch"]))
        trial.history = result["history"]
        self.ledger.save(trial)
        stop = should_stop(trial, self.trials, self.space.file.grace_epochs)
        self.referee.tell.remote(trial.number, len(trial.history), not stop)

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        trial, recorder = self.running.pop(trial_id)
        if result and "checkpoint" in result:
            trial.checkpoint = result["checkpoint"]
            trial.status = "stopped" if len(trial.history) < result["epochs"] else "finished"
            outcome = f"at epoch {len(trial.history)} with dev F1 {trial.score:.2f}"
        else:
            trial.status, trial.error = "failed", (result or {}).get("error", "Its driver died.")
            outcome = f"with {trial.error}"
        recorder.end(trial.status)
        self.ledger.save(trial)
        line = f"Trial {trial.number} ({describe(trial.point)}) {trial.status} {outcome}"
        self.bar.write(line, file=sys.stderr)
        self.bar.update()

    def close(self) -> None:
        """Any trial that still runs ends with its epoch."""
        ray.kill(self.referee)
        self.bar.close()
        for _, recorder in self.running.values():
            recorder.end("interrupted")


def run_trials(sweep: Sweep, workers: int | None, embedded: bool) -> None:
    """Run what is left of the sweep, one trial on each of `workers`."""
    logging.getLogger("ray.tune").setLevel(logging.ERROR)
    # With a whole CPU for each, a trial that ends leaves one for preparing the next one's tables.
    crew = hire(min(hire(workers, embedded).workers, cpus()), embedded)
    driver = ray.tune.with_parameters(
        drive_trial, dev=sweep.splits.dev, crew=replace(crew, workers=1), referee=sweep.referee
    )
    # A trial's driver stays on this node. It needs no CPU, but Ray Tune wants some resource.
    here = ray.tune.PlacementGroupFactory(
        [{"memory": 1}], bundle_label_selector=[beside_driver()["label_selector"]]
    )
    shutil.rmtree(sweep.job / "tune", ignore_errors=True)
    with environment(TUNE_ENVIRONMENT):
        try:
            ray.tune.Tuner(
                ray.tune.with_resources(driver, here),
                tune_config=ray.tune.TuneConfig(
                    search_alg=sweep,
                    num_samples=sweep.space.file.trials - len(ranked(sweep.trials)),
                    max_concurrent_trials=crew.workers,
                    reuse_actors=True,
                    trial_dirname_creator=lambda trial: trial.trial_id,
                ),
                run_config=ray.tune.RunConfig(name="tune", storage_path=str(sweep.job), verbose=0),
            ).fit()
        finally:
            sweep.close()
