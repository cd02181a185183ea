"""The commands that make a model, and fetch its data."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import aste
from aste.cli.common import MODEL_KINDS, Encoding, Overwrite, print_scores
from aste.errors import AsteError

if TYPE_CHECKING:
    from aste.jobs.stages import Trained

Data = Annotated[list[Path], Option(help="Folders of train, dev and test files.")]
MoreData = Annotated[list[Path] | None, Argument(hidden=True, metavar="")]
Base = Annotated[str | None, Option(help=f"Start from `bundled`, {MODEL_KINDS}.")]
Name = Annotated[str, Option(help="The name to register in MLflow.")]
ModelOut = Annotated[Path, Option(help="The model folder to write.")]
Preset = Annotated[str | None, Option(help="fast (the default), accurate, tt or ptgcn.")]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting; may be repeated.")
]
Trainers = Annotated[int | None, Option(help="By default, one for each GPU, or else 1.")]


def _settings(changes: list[str] | None) -> dict[str, str]:
    if bad := [change for change in changes or () if "=" not in change]:
        raise AsteError(f"--set takes KEY=VALUE, not {bad[0]!r}.")
    return dict(change.split("=", 1) for change in changes or ())


def _print_trained(trained: Trained, out: Path) -> None:
    print(f"Wrote {out} and registered it as {trained.uri}. On dev:")
    print_scores(trained.dev_scores)
    for number, scores in enumerate(trained.teacher_scores, 1):
        print()
        print_scores(scores, f"teacher {number}")


def train(
    data: Data,
    out: ModelOut,
    more_data: MoreData = None,
    preset: Preset = None,
    changes: Changes = None,
    model: Base = None,
    workers: Trainers = None,
    name: Name = "aste",
    overwrite: Overwrite = False,
) -> None:
    """Train a model on Ray and record it in MLflow. Run it again to resume."""
    trained = aste.train(
        [*data, *(more_data or ())],
        out,
        preset=preset,
        settings=_settings(changes),
        model=model,
        workers=workers,
        name=name,
        overwrite=overwrite,
    )
    _print_trained(trained, out)


def distill(
    teacher: Annotated[list[str], Option(help=f"`bundled`, {MODEL_KINDS}; or several.")],
    corpus: Annotated[list[str], Option(help="Unlabelled review files, folders or globs.")],
    data: Data,
    out: ModelOut,
    text_column: Annotated[str | None, Option(help="The corpus's column of review text.")] = None,
    encoding: Encoding = "utf-8-sig",
    preset: Preset = None,
    changes: Changes = None,
    model: Base = None,
    workers: Trainers = None,
    name: Name = "aste",
    overwrite: Overwrite = False,
) -> None:
    """Train a fast model on what a teacher finds in raw reviews. Run it again to resume."""
    trained = aste.distill(
        teacher,
        corpus,
        data,
        out,
        preset=preset,
        settings=_settings(changes),
        model=model,
        text_column=text_column,
        encoding=encoding,
        workers=workers,
        name=name,
        overwrite=overwrite,
    )
    _print_trained(trained, out)


def tune(
    space: Path,
    data: Data,
    out: Annotated[Path, Option(help="The folder for the ranked trials and the best model.")],
    more_data: MoreData = None,
    model: Base = None,
    workers: Annotated[
        int | None, Option(help="Trials at once; by default, one for each GPU, or else 1.")
    ] = None,
    name: Name = "aste",
    overwrite: Overwrite = False,
) -> None:
    """Search the settings in the YAML file SPACE on Ray Tune. Run it again to resume."""
    folders = [*data, *(more_data or ())]
    tuned = aste.tune(
        space, folders, out, model=model, workers=workers, name=name, overwrite=overwrite
    )
    rows = [list(tuned.trials[0]), *(row.values() for row in tuned.trials)]
    cells = [["-" if value is None else str(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(*map(str.rjust, row, widths, strict=True), sep="  ")
    print(f"Wrote {out} and registered the best model as {tuned.best.uri}. For aste train:")
    print(tuned.options)


def fetch(
    name: str,
    out: Annotated[Path, Option(help="The benchmark goes to OUT/NAME.")] = Path("data"),
    mirror: Annotated[str | None, Option(help="A URL that serves NAME/FILE.")] = None,
) -> None:
    """Download a benchmark, such as 14res, 14lap, 15res or 16res, and check its hash."""
    print(aste.fetch(name, out, mirror=mirror))
