"""The tuning job: a search space and labelled folders in, ranked trials and the best model out."""

import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aste.errors import AsteError
from aste.jobs import stages
from aste.jobs.cluster import cluster
from aste.jobs.stages import Trained
from aste.jobs.storage import check_shared
from aste.jobs.tuning.results import Row, ranked_rows, write_plots, write_table
from aste.jobs.tuning.space import Space, read_space
from aste.jobs.tuning.trials import Ledger, Trial, ranked
from aste.jobs.workspace import fingerprint, workspace
from aste.learning.splits import Splits
from aste.records import PathLike

if TYPE_CHECKING:
    from aste.jobs.tracking import Recorder

MODEL = "model"
REPORTS = TABLE, PLOTS, OPTIONS = "trials.csv", "sensitivity.png", "options.txt"


@dataclass(frozen=True)
class Tuned:
    """A finished sweep.

    Attributes:
        trials: The rows of `trials.csv`, best first.
        best: The best trial's model. Its run is the parent of the trials' runs.
        settings: That trial's fixed and searched settings, as `train` takes them.
        options: The same with the preset, as `aste train` takes them.
    """

    trials: list[Row]
    best: Trained
    settings: dict[str, Any]
    options: str


def _check_is_free(out: Path, overwrite: bool) -> None:
    is_ours = stages.file_names(out) == {MODEL, *REPORTS} and stages.is_just_a_model(out / MODEL)
    stages.check_is_free(out, overwrite, kind="sweep", is_ours=is_ours)


def _parameters(space: Space, splits: Splits) -> dict[str, Any]:
    """All that decides a sweep: a run's parameters, with their values for those searched."""
    shared = stages.run_parameters(space.settings(next(space.probes())), splits, space.base)
    searched = {name: repr(values) for name, values in space.search.items()}
    return shared | searched | space.file.model_dump(include={"trials", "grace_epochs"})


def _search(
    space: Space, splits: Splits, job: Path, workers: int | None, recorder: Recorder
) -> tuple[Ledger, Trial]:
    """Returns all trials, and the best."""
    if len(ranked(Ledger(job).trials.values())) < space.file.trials:
        with cluster() as embedded:
            from aste.jobs.tuning.sweep import Sweep, run_trials

            run_trials(Sweep(space, splits, job, recorder), workers, embedded)
    ledger = Ledger(job)
    if not (best_first := ranked(ledger.trials.values())):
        raise AsteError(f"Every trial failed, the first with {ledger.trials[1].error}")
    return ledger, best_first[0]


def tune(
    space: PathLike,
    data: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    model: PathLike | None = None,
    workers: int | None = None,
    name: str = "aste",
    overwrite: bool = False,
) -> Tuned:
    """Search for settings and register the best model. Called again, it resumes a sweep.

    Args:
        space: A YAML file that says what to search.
        data: Folders of `train`, `dev` and `test` files, which are pooled.
        model: A model for every trial to start from, as in `train`.
        workers: How many trials run at once: by default one for each GPU, or else one.
        name: The registered model that gets a new version.
        overwrite: Replace a sweep's results in `out`, once the new ones are finished.
    """
    out = Path(out).resolve()
    stages.check_options(workers, name)
    base = stages.open_base(model)
    splits = stages.read_splits(data)
    _check_is_free(out, overwrite)
    searched = read_space(Path(space), base)
    parameters = _parameters(searched, splits)

    from aste.jobs.tracking import recording

    with workspace(stages.unfinished(out), out) as work:
        check_shared(work)
        job = work / fingerprint(parameters)
        job.mkdir(exist_ok=True)
        with recording(out.name, parameters, job / "run-id") as recorder:
            ledger, best = _search(searched, splits, job, workers, recorder)
            rows = ranked_rows(ledger.trials.values())
            origin = [] if model is None else [f"--model={model}"]
            options = shlex.join([*origin, *searched.options(best.point)])
            write_table(rows, job / TABLE)
            write_plots(searched, rows, job / PLOTS)
            (job / OPTIONS).write_text(options + "\n", encoding="utf-8")
            for report in REPORTS:
                recorder.attach(job / report)
            folder = ledger.folder(best)
            start = stages.write_start(folder, searched.settings(best.point), base)
            trained = stages.finish(start, folder / best.checkpoint, splits, base, recorder, name)
        _check_is_free(out, overwrite)
        stages.move_model(trained.path, out / MODEL)
        for report in REPORTS:
            shutil.move(job / report, out / report)
    return Tuned(
        rows, replace(trained, path=out / MODEL), searched.file.fixed | best.point, options
    )
