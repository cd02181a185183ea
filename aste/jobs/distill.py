"""The distillation job: teachers label raw reviews, and a student learns from that and gold."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from aste.errors import AsteError
from aste.extraction.locate import open_model
from aste.formats.sources import find_sources
from aste.formats.storage import Place
from aste.jobs import stages
from aste.jobs.lesson import read_lesson
from aste.jobs.registry import resolve_model
from aste.jobs.stages import Trained
from aste.jobs.train import run_training
from aste.records import PathLike, listed_paths


def distill(
    teacher: PathLike | Sequence[PathLike],
    corpus: PathLike | Sequence[PathLike],
    data: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    model: PathLike | None = None,
    text_column: str | None = None,
    encoding: str = "utf-8-sig",
    workers: int | None = None,
    name: str = "aste",
    overwrite: bool = False,
) -> Trained:
    """Train a student to answer as a teacher does, and register it. Called again, it resumes.

    The arguments that are not named here are those of `train`.

    Args:
        teacher: A model as `--model` takes it, or several, whose scores are averaged.
        corpus: Unlabelled review files, folders or globs, local or `s3://`.
        data: Labelled folders. Their dev and test sentences are left out of the corpus.
        text_column: Needed unless one column of each file is plainly the text.
    """
    teacher, corpus = listed_paths(teacher), listed_paths(corpus)
    if not (teacher and corpus):
        raise AsteError("Distillation needs at least one teacher and one corpus file.")
    stages.check_options(workers, name)
    base = stages.open_base(model)
    chosen = stages.choose_settings(preset, base, settings or {})
    splits = stages.read_splits(data)
    sources = find_sources(corpus, without=Place.of(out))
    with TemporaryDirectory() as downloads:
        teachers = [
            open_model(resolve_model(each, os.path.join(downloads, str(number))))
            for number, each in enumerate(teacher)
        ]
        lesson = read_lesson(teachers, sources, text_column, encoding)
        return run_training(Path(out), chosen, base, splits, workers, name, overwrite, lesson)
