"""The training job: labelled folders in, a model folder and an MLflow run out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from aste.formats.folder import ModelFolder
from aste.jobs import stages
from aste.jobs.cluster import cluster
from aste.jobs.lesson import Lesson
from aste.jobs.progress import Log, following
from aste.jobs.stages import Trained
from aste.jobs.storage import check_shared
from aste.jobs.workspace import fingerprint, workspace
from aste.learning.splits import Splits
from aste.records import PathLike
from aste.settings import Settings


def _check_is_free(out: Path, overwrite: bool) -> None:
    stages.check_is_free(out, overwrite, kind="model", is_ours=stages.is_just_a_model(out))


def _learn(
    job: Path,
    start: ModelFolder,
    splits: Splits,
    lesson: Lesson | None,
    workers: int | None,
    log: Log,
) -> Path:
    """Returns the last checkpoint."""
    with cluster() as embedded:
        from aste.jobs.labelling import label_corpus
        from aste.jobs.prepare import prepare
        from aste.jobs.trainer import fit, hire

        crew = hire(workers, embedded)
        tables = label_corpus(lesson, splits, start, job) if lesson else prepare(splits, start, job)
        with following(log) as progress:
            return fit(start, tables, splits.dev, job, crew, progress=progress.put)[0]


def run_training(
    out: Path,
    settings: Settings,
    base: ModelFolder | None,
    splits: Splits,
    workers: int | None,
    name: str,
    overwrite: bool,
    lesson: Lesson | None = None,
) -> Trained:
    """All of `train` and `distill` that follows the reading of their arguments."""
    out = out.resolve()
    marks_implicit = splits.marks_implicit or bool(lesson and lesson.marks_implicit)
    settings = stages.for_data(settings, base, marks_implicit)
    _check_is_free(out, overwrite)
    parameters = stages.run_parameters(settings, splits, base)
    parameters |= lesson.parameters() if lesson else {}

    from aste.jobs.tracking import recording

    with workspace(stages.unfinished(out), out) as work:
        check_shared(work)
        job = work / fingerprint(parameters)
        start = stages.write_start(job, settings, base)
        with recording(out.name, parameters, job / "run-id") as recorder:
            checkpoint = _learn(job, start, splits, lesson, workers, recorder.log)
            trained = stages.finish(start, checkpoint, splits, base, recorder, name, lesson)
        _check_is_free(out, overwrite)
        stages.move_model(trained.path, out)
    return replace(trained, path=out)


def train(
    data: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    model: PathLike | None = None,
    workers: int | None = None,
    name: str = "aste",
    overwrite: bool = False,
) -> Trained:
    """Train a model and register it in MLflow. Called again, it resumes an interrupted run.

    Args:
        data: Folders of `train`, `dev` and `test` files, which are pooled.
        preset: `fast`, the default, `accurate`, `tt` or `ptgcn`.
        settings: Changes to the preset.
        model: A model to start from: `bundled`, a folder, a Hugging Face id or an MLflow URI.
        workers: By default one for each GPU, or else one that uses all CPUs.
        name: The registered model that gets a new version.
        overwrite: Replace a model in `out`, once the new one is finished.
    """
    stages.check_options(workers, name)
    base = stages.open_base(model)
    chosen = stages.choose_settings(preset, base, settings or {})
    return run_training(Path(out), chosen, base, stages.read_splits(data), workers, name, overwrite)
