"""What training and tuning both do before their workers start, and after they end."""

import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aste.errors import AsteError
from aste.extraction.calibration import fit_calibration
from aste.extraction.evaluate import Answers
from aste.extraction.extractor import EngineName, Extractor
from aste.extraction.locate import open_model
from aste.formats.folder import CARD, GRAPH, LANGUAGES, MODEL_FILES, ModelFolder
from aste.jobs.card import model_card
from aste.jobs.checkpoint import best_epoch, read_state
from aste.jobs.lesson import Lesson
from aste.jobs.registry import resolve_model
from aste.learning.splits import Splits, pool
from aste.metrics import Scores
from aste.records import PathLike, listed_paths
from aste.settings import SHAPE_SETTINGS, Settings, preset_settings
from aste.text.language import languages_of

if TYPE_CHECKING:
    from aste.jobs.tracking import Recorder


@dataclass(frozen=True)
class Trained:
    """A finished model: its folder, its MLflow URI and run, and its dev scores on `int8`."""

    path: Path
    uri: str
    run_id: str
    dev_scores: Scores
    teacher_scores: Sequence[Scores] = ()


def check_options(workers: int | None, name: str) -> None:
    if workers is not None and workers < 1:
        raise AsteError(f"workers is {workers}, but must be at least 1.")
    if not name or set(name) & set("/:@"):
        raise AsteError(f"{name!r} cannot name a registered model: leave out / : and @.")


def open_base(model: PathLike | None) -> ModelFolder | None:
    return None if model is None else open_model(resolve_model(model))


def read_splits(data: PathLike | Sequence[PathLike]) -> Splits:
    return pool(list(map(Path, listed_paths(data))))


def choose_settings(
    preset: str | None, base: ModelFolder | None, changes: Mapping[str, Any]
) -> Settings:
    if base is None:
        return preset_settings(preset or "fast").override(changes)
    # The architecture is the base model's; a preset can only bring its way of training.
    training = preset_settings(preset).training if preset else base.settings.training.gentler()
    settings = Settings(model=base.settings.model, training=training).override(changes)
    for name in SHAPE_SETTINGS:
        if settings.flat()[name] != base.settings.flat()[name]:
            raise AsteError(f"{name} cannot change when training starts from an existing model.")
    return settings


def for_data(settings: Settings, base: ModelFolder | None, marks_implicit: bool) -> Settings:
    """The settings without `implicit_aspects`, if neither the labels nor `base` have any."""
    can_learn = marks_implicit or (base is not None and base.settings.model.implicit_aspects)
    return settings if can_learn else settings.override({"implicit_aspects": False})


def _origin(settings: Settings, base: ModelFolder | None) -> str:
    return f"the model `{base.fingerprint()}`" if base else f"`{settings.model.encoder}`"


def run_parameters(settings: Settings, splits: Splits, base: ModelFolder | None) -> dict[str, Any]:
    """All that decides what a run learns."""
    sources = {"data_fingerprint": splits.fingerprint(), "origin": _origin(settings, base)}
    return settings.flat() | sources


def write_start(job: Path, settings: Settings, base: ModelFolder | None) -> ModelFolder:
    """The untrained model as a folder in `job`, so that workers download nothing."""
    from aste.model.weights import encoder_config, new_network

    path = job / "start"
    if base is None:
        network, tokenizer = new_network(settings)
        weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
        folder = ModelFolder(path, settings, encoder_config(network))
    else:
        weights, tokenizer = base.weights(), base.tokenizer()
        folder = ModelFolder(path, settings, base.encoder_config)
    folder.write(weights, tokenizer)
    if base and base.settings.model == settings.model:  # A graph depends on nothing else.
        shutil.copyfile(base.path / GRAPH, path / GRAPH)
    return folder


def finish(
    start: ModelFolder,
    checkpoint: Path,
    splits: Splits,
    base: ModelFolder | None,
    recorder: Recorder,
    name: str,
    lesson: Lesson | None = None,
) -> Trained:
    """Write the best weights as a whole model folder beside `start`, score it and register it."""
    from aste.extraction.export import export_graph

    state = read_state(checkpoint)
    folder = ModelFolder(start.path.with_name("model"), start.settings, start.encoder_config)
    folder.write({key: tensor.numpy() for key, tensor in state["best"].items()}, start.tokenizer())
    inherited = base.languages() if base else []
    if inherited or not base:  # A base model that names no language may know any.
        folder.write_languages({*inherited, *languages_of(e.text for e in splits.train)})
    if (start.path / GRAPH).exists():
        shutil.copyfile(start.path / GRAPH, folder.path / GRAPH)
    else:
        print("Generating the int8 engine.", file=sys.stderr)
        export_graph(folder)
    engines: tuple[EngineName, ...] = "fp32", "int8"
    answers = {
        str(engine): Answers.of(splits.dev, Extractor.load(folder.path, engine=engine))
        for engine in engines
    }
    replace(folder, calibration=fit_calibration(*answers["int8"].outcomes())).write_config()
    scores = {engine: each.scores() for engine, each in answers.items()}
    epoch = int(best_epoch(state["history"])["epoch"])
    teachers = [
        Answers.of(splits.dev, Extractor.load(teacher.path)).scores()
        for teacher in (lesson.teachers if lesson else ())
    ]
    scores |= {f"teacher {number}, int8": each for number, each in enumerate(teachers, 1)}
    card = model_card(start.settings, splits, _origin(start.settings, base), epoch, scores, lesson)
    (folder.path / CARD).write_text(card, encoding="utf-8")
    recorder.log({f"final_dev_{view}_f1": s["f1"] for view, s in scores["int8"].items()}, 0)
    for number, each in enumerate(teachers, 1):
        recorder.log({f"teacher_{number}_dev_triplet_f1": each["triplet"]["f1"]}, 0)
    uri = recorder.register(folder.path, name)
    return Trained(folder.path, uri, recorder.run_id, scores["int8"], teachers)


def file_names(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()} if folder.is_dir() else set()


def is_just_a_model(folder: Path) -> bool:
    return file_names(folder) - {CARD, LANGUAGES} == set(MODEL_FILES)


def check_is_free(out: Path, overwrite: bool, *, kind: str, is_ours: bool) -> None:
    """`is_ours` says whether `out` holds a `kind` of result and nothing else."""
    if out.is_file() or (file_names(out) and not is_ours):
        raise AsteError(f"{out} exists and is not just a {kind}. Give --out a new folder.")
    if file_names(out) and not overwrite:
        raise AsteError(f"{out} holds a {kind}. Give --out a new folder, or pass --overwrite.")


def move_model(finished: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    (out / LANGUAGES).unlink(missing_ok=True)
    for path in finished.iterdir():
        shutil.move(path, out / path.name)


def unfinished(out: Path) -> Path:
    """The work folder of a job that writes `out`."""
    return out.with_name(f".{out.name}.unfinished")
